"""The page as a co-author gets it: sent alone, opened as a file, and perhaps on a phone."""

import re
import shutil

import pytest

import avr_bench as ab
from avr_bench.report.charts.scales import scale_of
from avr_bench.report.page import writing
from pages import cells, choose, needs_chromium, opened, shown, visit

pytestmark = [pytest.mark.slow, needs_chromium]
SUITE = {
    "profiles": 100,
    "alternatives": 5,
    "winners": [2, 3],
    "distributions": ["ic", "urn", "mallows"],
    "rules": ["borda", "cc", "lex-cc", "stv", "bounds"],
    "axioms": ["classic"],
    "measures": ["coverage"],
}
DRAWN = {"leaderboard", "rules-by-axiom", "distances-least"}


def sent_alone(folder, suite, drawn=DRAWN):
    results = ab.run(suite, folder / "out", jobs=0, progress=False)
    with pytest.MonkeyPatch.context() as patch:
        drawings = writing.drawings
        patch.setattr(writing, "drawings", lambda *a: [d for d in drawings(*a) if d.name in drawn])
        shutil.copy(writing.write_report(results)[0], folder)
    return results


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    return sent_alone(tmp_path_factory.mktemp("sent"), SUITE)


@pytest.fixture
def page(browser, ran):
    with opened(browser, ran.folder.parent) as page:
        yield page


def test_the_first_screen_says_what_was_run_and_who_won(page, ran):
    first, second = ran.leaderboard[:2]
    text, box = page.inner_text("header"), page.locator("header").bounding_box()
    assert box["y"] + box["height"] < 800
    assert "compares voting rules" in text and "the same 600 elections" in text
    assert f"{first['rule']} is best" in text and f"Next is {second['rule']}" in text
    assert f"{second['avr'] - first['avr']:.4f}"[1:] in text
    families = page.locator(".family").all_inner_texts()
    assert len(families) == 2
    assert all(re.search(r"mean, over .*\. \w", family) for family in families)


def test_no_link_is_dead(page, ran):
    links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    assert all(link.startswith(("#", "data:")) for link in links)
    with page.expect_download() as download:
        page.click("header >> text=avr.csv")
    assert download.value.path().read_bytes() == (ran.folder / "avr.csv").read_bytes()


def test_one_view_has_an_axiom_under_each_distribution(page):
    choose(page, axiom="pareto")
    page.check("[name=spread]")
    together = {row[1]: row[-3:] for row in cells(page, ".leaderboard")}
    for i, distribution in enumerate(SUITE["distributions"]):
        visit(page, axiom="pareto", distribution=distribution)
        assert {row[1]: row[2] for row in shown(page)} == {
            r: rates[i] for r, rates in together.items()
        }


def test_rules_that_differ_only_by_ties_are_no_distance_apart(page, ran):
    figure = page.locator("figure", has_text="least distance")
    headings = figure.locator("th").all_text_contents()
    rows = {row[0]: row for row in cells(page, "figure:has-text('least distance')")}
    assert rows["cc"][headings.index("lex-cc")] == "0" != rows["cc"][headings.index("borda")]


def test_the_page_can_be_dark(page):
    page.emulate_media(color_scheme="dark")
    text, paper = (
        int(re.search(r"\d+", page.evaluate(f"getComputedStyle(document.body).{name}"))[0])
        for name in ("color", "backgroundColor")
    )
    assert paper < 50 and text > 200


def test_a_lost_sort_is_best_first(page):
    for _ in range(2):
        page.click(".leaderboard button:text-is('pareto')")
    assert "reversed" in page.url
    choose(page, axiom="condorcet-winner")
    means = [float(row[2]) for row in shown(page)[:4]]
    assert means == sorted(means) and means[0] < means[-1]


def test_the_pinned_column_covers_neither_the_focus_nor_half_an_interval(page):
    page.check("[name=intervals]")
    page.evaluate("document.querySelector('.scroll').scrollLeft = 9999")
    edges = """() => {
        const pin = document.querySelector("th.pin").getBoundingClientRect().right;
        const boxes = [...document.querySelectorAll(".leaderboard th:not(.pin)")];
        const left = document.activeElement.getBoundingClientRect().left;
        const cut = boxes.map((th) => th.getBoundingClientRect())
            .some((box) => box.left < pin - 2 && box.right > pin + 2);
        return [left >= pin - 1, cut];
    }"""
    page.locator(".leaderboard th button").nth(3).focus()
    page.wait_for_function(f"() => ({edges})().join() === 'true,false'")


def test_the_interval_of_a_share_stays_possible(browser, tmp_path):
    tiny = {"profiles": 2, "winners": 1, "distributions": ["ic"], "voters": 3}
    results = sent_alone(tmp_path, SUITE | tiny, set())
    rows = results.boards[0].measures["coverage"].rows()
    assert all(0 <= row["low"] <= row["high"] <= 1 for row in rows)
    with opened(browser, tmp_path) as page:
        choose(page, metric="coverage")
        ends = [float(end) for row in shown(page) for end in row[3].split("–")]
        assert min(ends) >= 0 and max(ends) == 1


@pytest.mark.parametrize("highest", [0.0004, 0.019, 0.036, 0.17, 0.39, 0.95, 1])
def test_no_point_lies_above_the_last_tick(ran, highest):
    metric = ran.boards[0].avr.metric
    assert max(scale_of(metric, [0, highest]).ticks) >= highest

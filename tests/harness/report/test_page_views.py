"""The page as a set of views: finding one's way, on a desk, on a phone and on paper."""

import io
import re
import shlex
import subprocess
import sys

import pytest
from matplotlib.image import imread

import avr_bench as ab
from helpers import needs
from pages import cells, choose, downloaded, needs_chromium, opened, shown, visit

pytestmark = [pytest.mark.slow, needs_chromium]
SUITE = {
    "profiles": 60,
    "alternatives": 5,
    "voters": 12,
    "winners": [2, 3],
    "distributions": [
        {"use": "urn", "sweep": {"alpha": [0.1, 0.3, 1]}},
        {"use": "euclidean", "as": "it's flat"},
        {"use": "euclidean", "as": "disc", "space": "uniform-ball"},
    ],
    "rules": ["borda", "stv", "pav", "greedy-monroe", "bounds"],
    "axioms": ["classic", "monotonicity", "committee-monotonicity"],
    "measures": ["coverage"],
}
HEIGHT = 800  # of the screen that `opened` gives


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """An ordinary run with its whole report, made by the command, which draws on all cores."""
    results = ab.run(SUITE, tmp_path_factory.mktemp("views"), jobs=0, progress=False)
    subprocess.run([sys.executable, "-m", "avr_bench", "report", results.folder], check=True)
    return results


@pytest.fixture
def page(browser, ran):
    with opened(browser, ran.folder) as page:
        yield page


def views_in_sight(page):
    return page.locator(".view:visible").evaluate_all("views => views.map(view => view.id)")


def screens(page):
    return page.evaluate("document.documentElement.scrollHeight") / HEIGHT


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")


@pytest.mark.parametrize("width", [1280, 390])
def test_the_overview_is_short_and_has_the_finding_the_table_and_its_figure(page, width):
    page.set_viewport_size({"width": width, "height": HEIGHT})
    assert views_in_sight(page) == ["board-1"] and screens(page) <= 4
    assert page.locator("table:visible").count() == page.locator("img:visible").count() == 1
    header = page.inner_text("header")
    assert "over 13 axioms" in header and "13 axioms, 2 inter-profile axioms" in header


def test_each_view_opens_with_a_question_and_one_exhibit(page):
    links = page.locator("nav a[data-board]").all()[1:]
    assert len(links) >= 8
    for link in links:
        link.click()
        assert ["#" + view for view in views_in_sight(page)] == [link.get_attribute("href")]
        assert page.inner_text("h2:visible").endswith("?") and screens(page) < 2
        assert page.locator(":is(img, table):visible").count() == 1
        page.wait_for_selector(f"[href='{link.get_attribute('href')}'][aria-current]")


def test_the_bar_stays_in_sight_and_back_returns_to_the_place(page):
    page.click("nav >> text=Inter-profile")
    unfold(page)
    page.locator(".inter-profile .examples a", has_text="stv").last.click()
    assert views_in_sight(page) == ["glossary"] and page.inner_text("dt:target") == "stv"
    bar, term = (page.locator(selector).bounding_box() for selector in ("nav", "dt:target"))
    assert bar["y"] == 0 and bar["height"] <= term["y"] < HEIGHT

    page.go_back()
    assert views_in_sight(page) == ["board-1-inter-profile"]
    page.wait_for_function("() => scrollY > 500")
    page.go_back()
    assert views_in_sight(page) == ["board-1"]
    page.goto(page.url + "#no-such-view")
    assert views_in_sight(page) == ["board-1"]


def test_a_line_through_two_points_is_only_a_file(page, ran):
    assert (ran.folder / "figures/avr-by-k.pdf").is_file()
    assert page.locator("img[alt*='against seats'], img[alt*='number of seats']").count() == 0
    assert page.locator("nav >> text=Sizes").count() == 0


def test_a_sweep_and_the_winners_lead_with_their_standard_figures(page):
    page.click("nav >> text=Sweeps")
    assert "each rule violates each axiom, against alpha" in page.inner_text("figcaption:visible")
    page.click("nav >> text=Winners in space")
    assert "under it's flat and disc" in page.inner_text("figcaption:visible")
    assert page.locator("#board-1-space img").count() == 3


def test_an_example_says_all_that_is_needed_to_follow_it(page, ran):
    page.click("nav >> text=Inter-profile")
    unfold(page)
    for witness in ran.witnesses:
        title = f"{witness['rule']} violates {witness['axiom']}"
        example = page.locator(".examples details", has=page.get_by_text(re.compile(f"^{title}:")))
        text = example.inner_text()
        assert re.search(
            rf"{witness['n']} voters?, {witness['m']} alternatives, {witness['k']}", text
        )
        assert "Ties favour the earlier of A, B" in text
        assert ("approves" in text) == (witness["rule"] in ("pav", "greedy-monroe"))
        assert example.locator("a").all_inner_texts() == [witness["rule"], witness["axiom"]]


def test_a_reference_opens_its_example(page):
    page.click("nav >> text=Axioms")
    page.click("text=Examples in which one axiom did not")
    page.click("text=Which example shows what")
    page.locator("a[href='#example-1-2']").first.click()
    page.wait_for_selector("#example-1-2 table")
    assert "but violates" in page.inner_text("#example-1-2")


def test_on_a_phone_no_figure_shrinks_and_hidden_columns_are_announced(page):
    page.set_viewport_size({"width": 390, "height": HEIGHT})
    page.reload()
    page.evaluate("document.body.classList.add('whole')")
    unfold(page)
    ratios = page.evaluate("[...document.images].map(image => image.width / image.naturalWidth)")
    assert len(ratios) > 12 and min(ratios) > 0.95
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.wait_for_function(
        """() => [...document.querySelectorAll(".scroll")]
            .filter((table) => table.scrollWidth > table.clientWidth + 2)
            .map((table) => table.previousElementSibling)
            .every((sign) => !sign.hidden && sign.innerText.includes("→"))"""
    )
    page.evaluate("document.querySelector('.scroll').scrollLeft = 9999")
    page.wait_for_function(
        "() => /^← \\d+ more columns$/.test(document.querySelector('.more').innerText)"
    )


def test_figures_are_dark_on_a_dark_page(page):
    page.emulate_media(color_scheme="dark")
    pixels = imread(io.BytesIO(page.locator("img:visible").screenshot()))[..., :3]
    assert pixels.mean() < 0.2 and pixels.max() > 0.8


@pytest.mark.parametrize("metric", ["AVR", "coverage"])
def test_each_sort_arrow_points_the_way_that_its_column_runs(page, metric):
    choose(page, metric=metric)
    page.check("[name=spread]")
    for column in (0, 2, 4, 8):
        for _ in range(2):
            heading = page.locator(".leaderboard th").nth(column)
            heading.click()
            values = [float(row[column]) for row in cells(page, ".leaderboard")[:4]]
            is_falling = heading.get_attribute("aria-sort") == "descending"
            assert values == sorted(values, reverse=is_falling) != values[::-1]


def test_a_downloaded_table_names_its_axiom(page):
    visit(page, axiom="pareto", spread="yes")
    headings, *rows = (line.split(",") for line in downloaded(page, "csv").splitlines())
    assert {row[headings.index("axiom")] for row in rows} == {"pareto"}


@pytest.mark.parametrize(
    "view",
    [
        {"distribution": "it's flat", "k": 3, "axiom": "family:excellence", "intervals": "yes"},
        {"metric": "IVR", "axiom": "monotonicity", "distribution": "urn(alpha=0.3)"},
        {"metric": "measure:coverage", "k": 2, "spread": "yes"},
    ],
)
def test_the_shown_command_writes_the_view_as_latex(page, ran, cli, monkeypatch, view):
    visit(page, **view)
    monkeypatch.chdir(ran.folder)
    monkeypatch.setattr("avr_bench.report.page.writing.drawings", lambda *_: [])
    before = (ran.folder / "report.html").read_bytes()
    assert cli(*shlex.split(page.inner_text(".command"))[1:])[0] == 0
    assert (ran.folder / "report.html").read_bytes() == before

    files = page.inner_text(".command-files").split(" and ")
    latex, *_ = [(ran.folder / name).read_text() for name in files]
    for _, rule, mean, interval in shown(page):
        if view.get("axiom") == "monotonicity":  # One rate is written with its longer arm.
            rate, arm = re.search(rf"(?m)^{rule} & ([\d.]+)\$\\pm\$([\d.]+)", latex).groups()
            longer = max(abs(float(end) - float(mean)) for end in interval.split("–"))
            assert [float(rate), float(arm)] == pytest.approx([float(mean), longer], abs=6e-4)
        elif "spread" in view:
            assert re.search(rf"& {rule} & \S* & {mean} ", latex), rule
        else:
            assert f"& {rule} & {mean} & {interval.replace('–', '--')} &" in latex


@needs("pdftotext")
def test_the_page_prints_whole(page, ran, tmp_path):
    page.click("nav >> text=Ties")
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", tmp_path / "page.pdf", "-"], encoding="utf-8")
    text = " ".join(text.split())
    questions = page.locator("h2").all_text_contents()[1:]
    assert all(question in text for question in questions) and "are bounds" in text
    assert text.count("Ties favour") == len(ran.witnesses) > 0
    assert views_in_sight(page) == ["board-1-ties"] and page.locator("[open]").count() <= 1

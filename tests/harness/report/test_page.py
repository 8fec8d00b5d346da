"""The report's web page in a browser: its filters, sorting, downloads and layout."""

import csv
import io
import json
import re
import shutil
import subprocess

import pytest

import avr_bench as ab
from avr_bench.display.table import rate_text
from avr_bench.display.tables.measure_tables import ranked_rows
from avr_bench.report.page import board_content, gallery, leaderboard_data, writing
from avr_bench.report.view import checked_view
from helpers import needs, profile_of
from pages import (
    AWKWARD,
    PLUGINS,
    SUITE,
    cells,
    choose,
    downloaded,
    expected,
    needs_chromium,
    opened,
    shown,
    status,
    visit,
)

pytestmark = [pytest.mark.slow, needs_chromium]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """Partial results with several boards, files, sweeps, weights and every kind of metric."""
    folder = tmp_path_factory.mktemp("page")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        (folder / "mine.py").write_text(PLUGINS)
        for i in range(4):
            ballots = [(3, [i, (i + 1) % 4]), (2, [3, 0, 1]), (2 + i, [2, 1])]
            ab.write_profile(profile_of(ballots, 4), f"{i}.soi")
        results = ab.run(SUITE, folder / "out", jobs=0, progress=False)
        (folder / "mine.py").rename("gone.py")  # the report must do without the plugins
        drawings = writing.drawings
        patch.setattr(
            writing,
            "drawings",
            lambda *given: [d for d in drawings(*given) if d.name == "rules-by-axiom"],
        )
        writing.write_report(results)
    return results


@pytest.fixture(scope="module")
def tab(browser, ran):
    with opened(browser, ran.folder) as page:
        yield page


@pytest.fixture
def page(tab):
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.evaluate("location.hash = ''")
    visit(tab)
    return tab


def test_every_metric_follows_the_filters_on_every_board(page, ran):
    assert len(ran.boards) == 2 and ran.boards[1].cells[0].files
    sampled = [{"distribution": "urn(alpha=1)"}, {"distribution": AWKWARD[0], "m": 4, "n": 7}]
    for number, board in enumerate(ran.boards, 1):
        for where in [{}, {"k": 2}, *(sampled if number == 1 else [])]:
            for metric in ("AVR", "IVR", *board.measures):
                key = f"measure:{metric}" if metric in board.measures else metric
                visit(page, number, metric=key, **where)
                assert shown(page, number) == expected(board, metric, **where), (metric, where)


def test_cells_of_one_profile(browser, tmp_path, monkeypatch):
    suite = SUITE | {"plugins": [], "distributions": ["ic"], "rules": ["borda", "sntv"]}
    results = ab.run(suite | {"profiles": 1, "measures": ["gini"]}, tmp_path, jobs=0)
    monkeypatch.setattr(writing, "drawings", lambda *_: [])
    writing.write_report(results)
    with opened(browser, tmp_path) as page:
        for where in ({}, {"m": 5, "k": 2, "n": 7}):
            for key in ("AVR", "measure:gini"):
                visit(page, metric=key, **where)
                assert shown(page) == expected(results.boards[0], key.split(":")[-1], **where)


def test_an_axiom_filter_keeps_the_weights_and_speaks_of_no_bounds(page):
    assert "are bounds: min, max" in status(page, "legend")
    choose(page, distribution="urn(alpha=1)", m=5, k=2, axiom="all excellence")
    narrowed = {
        "plugins": [],
        "distributions": [{"use": "urn", "sweep": {"alpha": [1]}}],
        "alternatives": 5,
        "winners": 2,
        "axioms": ["excellence"],
        "rules": SUITE["rules"][:-2],
        "measures": [],
    }
    rows = ranked_rows(ab.run(SUITE | narrowed, jobs=0).boards[0].avr)
    assert shown(page)[:-2] == [row[:4] for row in rows]
    assert "bound" not in status(page, "legend") and "condorcet-winner 0.5" in status(
        page, "legend"
    )
    assert "80 of 960 profiles (distribution = urn(alpha=1), m = 5, k = 2)" in status(page)
    assert "µs" not in page.text_content("#board-1 .leaderboard")


def test_back_reload_and_section_links_keep_the_view(page, ran):
    def view():
        return page.input_value("#board-1 select[name=distribution]"), shown(page)

    everything = view()
    choose(page, distribution=AWKWARD[0])
    filtered = (AWKWARD[0], expected(ran.boards[0], distribution=AWKWARD[0]))
    assert view() == filtered != everything and shown(page, 2) == expected(ran.boards[1])
    page.click("nav >> text=Ties")
    page.reload()
    assert view() == filtered and page.url.endswith("#board-1-ties")
    page.goto("about:blank")
    for _ in range(2):
        page.go_back()
        assert view() == filtered
    page.go_back()
    assert view() == everything


def test_sorting_keeps_bounds_apart(page):
    heading = page.locator("#board-1 .leaderboard button", has_text="rule")
    heading.click()
    names = [row[1] for row in shown(page)]
    assert names[:-2] == sorted(names[:-2]) and names[-2:] == ["max", "min"]
    heading.click()
    page.reload()
    assert [row[1] for row in shown(page)][:-2] == names[:-2][::-1]


def test_an_empty_table_says_why_and_can_be_reset(page, ran):
    choose(page, metric="far", m=5)
    assert not shown(page) and "far cannot serve the profiles with m = 5. Set m" in status(page)
    visit(page, distribution="<b>gone")
    assert not shown(page) and "asks for distribution = <b>gone" in status(page)
    page.click("#board-1 button[name=reset]")
    assert shown(page) == expected(ran.boards[0]) and page.url.endswith("report.html")


def test_downloads_hold_the_shown_table_as_text(page):
    choose(page, k=2)
    page.check("#board-1 [name=intervals]")
    rows, table = list(csv.DictReader(io.StringIO(downloaded(page, "csv")))), shown(page)
    assert [row["rule"] for row in rows] == [re.sub("^=", "'=", row[1]) for row in table]
    assert [rate_text(float(row["AVR"]), 4) for row in rows] == [row[2] for row in table]
    assert {(row["k"], row["profiles"]) for row in rows} == {("2", "480")}
    first = [rate_text(float(rows[0][f"jr {end}"]), 4) for end in ("low", "high")]
    assert "–".join(first) in page.locator("#board-1 tbody tr >> nth=0 >> small").all_inner_texts()


def test_names_are_text_and_are_explained_and_links_lead_somewhere(page, ran):
    text = page.text_content("body")
    assert page.locator("i, b").count() == 0 and "<i>&_" in text
    assert "These results are partial: the rule broken failed" in text
    assert "Where best and worst are far apart" in text
    page.click("#board-1 .leaderboard >> text='=1+1'")
    assert "single transferable vote" in page.text_content("dt:target + dd")
    assert "A <b>large</b> offset." in page.text_content("#glossary")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    files = set(page.evaluate("[...document.querySelectorAll('a[download]')].map(a => a.title)"))
    assert {"avr.csv", "measures.csv", "figures/sampled-rankings-rules-by-axiom.pdf"} <= files
    assert all((ran.folder / name).is_file() for name in files)
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(node => '#' + node.id)")
    assert {link for link in links if link[0] == "#"} <= set(ids)


def test_a_figure_gives_its_values(page, ran):
    board = ran.boards[0]
    rates = {rule: list(map(rate_text, board.rates[r])) for r, rule in enumerate(board.rules)}
    assert {row[0]: row[1:] for row in cells(page, "#board-1-axioms .values")} == rates
    path = ran.folder / "figures/sampled-rankings-rules-by-axiom.csv"
    with path.open(encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    assert {row[0]: row[1:] for row in rows} == {
        re.sub("^=", "'=", rule): texts for rule, texts in rates.items()
    }


def test_the_ranking_by_distribution_and_the_conflicts(page, ran):
    under = {row[1]: row for row in expected(ran.boards[0], distribution=AWKWARD[0])}
    rows = cells(page, "#board-1-everywhere > .scroll")
    assert {row[1]: row[-1].split() for row in rows} == {
        rule: [mean, f"({rank or '–'})"] for rule, (rank, _, mean, _) in under.items()
    }
    found = [row for row in ran.conflicts if row["board"] == ran.boards[0].name]
    assert found and [row[1:3] for row in cells(page, "#board-1-conflicts > .scroll")] == [
        [", ".join(row["axioms"]), str(row["profiles"])] for row in found
    ]
    ballots = [f"{row[0]}: {row[1]}" for row in cells(page, "#board-1-conflicts .examples")]
    assert ballots == [line for row in found for line in row["ballots"]]


def test_the_bar_offers_one_leaderboard_at_a_time(page, ran):
    page.select_option("nav select", label=ran.boards[1].name)
    page.wait_for_selector("#board-2 .leaderboard")
    page.click("nav a:visible >> text=Axioms")
    assert page.url.endswith("#board-2-axioms") and page.locator(".view:visible").count() == 1


def test_a_phone_pins_the_names(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('.scroll').forEach(s => s.scrollLeft = 9999)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    name, last = (
        page.locator(f".leaderboard td{selector}").first.bounding_box()
        for selector in (".pin", ":last-child")
    )
    assert 0 < name["x"] < name["x"] + name["width"] < last["x"] < 390


@needs("pdftotext")
def test_printing_loses_no_column(page, tmp_path):
    page.check("#board-1 [name=intervals]")
    wanted = page.locator("#board-1 .leaderboard :is(small, td:last-child)").all_inner_texts()
    page.pdf(path=tmp_path / "page.pdf", format="A4", page_ranges="1-4")
    text = subprocess.check_output(["pdftotext", tmp_path / "page.pdf", "-"], encoding="utf-8")
    assert len(set(wanted)) > 30 and set(wanted) <= set(text.split())
    assert page.locator(".piece").count() == 0


def test_a_crowded_page_says_what_it_left_out(browser, ran, tmp_path, monkeypatch):
    shutil.copytree(ran.folder, tmp_path / "out")
    manifest = json.loads((path := tmp_path / "out/manifest.json").read_bytes())
    del manifest["descriptions"]  # as in older folders
    path.write_text(json.dumps(manifest))
    drawings = writing.drawings
    monkeypatch.setattr(
        writing,
        "drawings",
        lambda *given: [d for d in drawings(*given) if d.name == "rules-by-axiom"],
    )
    monkeypatch.setattr(leaderboard_data, "MOST_BYTES", 28_000)
    monkeypatch.setattr(gallery, "MOST_FIGURE_BYTES", 0)
    monkeypatch.setattr(board_content, "MOST_CHARACTERS", 4000)
    writing.write_report(ab.load_results(tmp_path / "out"))
    with opened(browser, tmp_path / "out") as page:
        text = page.text_content("body")
        for words in (
            "there is no filter by m or k or n",
            "It is in figures/sampled-rankings-rules-by-axiom.svg",
            "examples/implications.json has them all",
            "These results hold no descriptions",
        ):
            assert words in text
        for metric in ("AVR", "IVR", "far"):
            choose(page, distribution="urn(alpha=1)", metric=metric)
            assert shown(page) == expected(ran.boards[0], metric, distribution="urn(alpha=1)")
            visit(page, 2, metric=metric.replace("far", "measure:far"))
            assert shown(page, 2) == expected(ran.boards[1], metric)


def test_a_wide_table_is_cut_and_a_selection_is_named(tmp_path, monkeypatch):
    sweep = {"use": "urn", "sweep": {"alpha": list(range(1, 43))}}
    sizes = {"profiles": 2, "alternatives": 3, "winners": 1, "voters": 3}
    suite = sizes | {"distributions": [sweep], "rules": ["borda", "sntv"], "axioms": ["jr"]}
    results = ab.run(suite, tmp_path, jobs=0)
    monkeypatch.setattr(writing, "drawings", lambda *_: [])
    text = writing.write_report(results)[0].read_text("utf-8")
    assert '44 columns of 46. <a download="leaderboard-by-distribution.tex"' in text
    assert "alpha=42" in (tmp_path / "tables/leaderboard-by-distribution.tex").read_text()
    text = writing.write_report(results, view=checked_view(results, "borda"))[0].read_text("utf-8")
    assert "cover a selection" in text and "46. The LaTeX file of a report without a" in text

"""The figures and tables for papers: what they hold, and that they are legible and fit."""

import io
import re
import subprocess
from itertools import combinations

import numpy as np
import pytest
from matplotlib.text import Text

import avr_bench as ab
from avr_bench.cli import main
from avr_bench.display.table import rate_text
from avr_bench.report.figures.figure_list import drawings
from avr_bench.report.latex_files import latex_tables
from avr_bench.report.view import checked_view
from helpers import needs, profile_of

LONG = "_a_rule_whose_name_goes_on_and_on_and_on_for_far_too_long_to_fit_in_any_column_"
ODD = r"$\x{$ Zoë Łś α"
URN = {"use": "urn", "sweep": {"alpha": [0.1, 1]}}
RESAMPLING = {"use": "resampling", "sweep": {"p": [0.3, 0.6], "phi": [0.2, 0.5, 0.9]}}
SUITE = {
    "profiles": 60,
    "alternatives": 5,
    "voters": 9,
    "winners": [1, 2],
    "distributions": [URN, "euclidean-10d-gaussian-cube"],
    "rules": [
        "classic",
        {"use": "stv", "as": LONG},
        {"use": "bloc", "as": ODD},
        {"use": "thiele", "sweep": {"weights": [[1], [1, 1]]}},
        "bounds",
    ],
    "axioms": ["classic"],
    "weights": {"condorcet-winner": 0.5, "jr": 3},
    "measures": ["coverage"],
}


@pytest.fixture(scope="module")
def results():
    return ab.run(SUITE, jobs=0)


@pytest.fixture(scope="module")
def column(results):
    return ab.figures(results, width=3.3, highlight="stv")


@pytest.fixture(scope="module")
def grid():
    rules = ["bloc", "cc", "bounds"]
    small = {
        "distributions": [RESAMPLING],
        "rules": rules,
        "axioms": ["jr", "pareto"],
        "weights": {"jr": 3},
    }
    return ab.run(SUITE | small | {"winners": 2}, jobs=0)


def planned(results, **options):
    view, entries = checked_view(results, **options), results.entries("distributions")
    return {drawing.name: drawing for drawing in drawings(results.boards[0], entries, (), view)}


def text_boxes(figure):
    """Each text that drawing the figure draws, with its box."""
    drawn, draw = [], Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            drawn.append((text, text.get_window_extent(renderer).frozen()))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", noting)
        figure.savefig(io.BytesIO(), format="pdf")
    return drawn


def faults(figure):
    boxes, (width, height) = text_boxes(figure), figure.get_size_inches() * 72
    found = [f"small: {text}" for text, _ in boxes if text.get_fontsize() < 7]
    found += [
        f"clipped: {text}"
        for text, box in boxes
        if min(box.x0, box.y0, width - box.x1, height - box.y1) < 0
    ]
    found += [f"{a} on {b}" for (a, one), (b, two) in combinations(boxes, 2) if one.overlaps(two)]
    return found if boxes else ["no text"]


def test_text_is_legible_in_a_column(column, grid):
    figures = column | {
        f"grid {k}": v for k, v in ab.figures(grid, width=3.3).items() if "sweep" in k
    }
    assert {figure.get_figwidth() for figure in figures.values()} == {3.3}
    assert max(figure.get_figheight() for figure in figures.values()) < 10
    assert {name: found for name, figure in figures.items() if (found := faults(figure))} == {}


def test_labels_stand_by_their_points(results):
    rules = ["borda", "stv", "cc", "pav", "sntv", "mav", "random", "monroe"]
    figure = planned(results, rules=rules, width=3.3)["map"].draw()
    boxes, (axes,) = text_boxes(figure), figure.axes
    marks = [line for line in axes.lines if len(line.get_xdata()) == 1]
    assert sorted(text.get_text() for text, _ in boxes) == sorted(rules)
    for (_, box), mark in zip(boxes, marks, strict=True):
        point = axes.transData.transform(mark.get_xydata()[0]) * 72 / figure.dpi
        assert 2 < np.linalg.norm(point - point.clip(box.min, box.max)) < 15


@needs("pdffonts")
def test_pdf_fonts_are_plain_and_embedded(column, tmp_path):
    column["leaderboard"].savefig(path := tmp_path / "a.pdf")
    fonts, text = (
        subprocess.run(command, capture_output=True, text=True, check=True)
        for command in (["pdffonts", path], ["pdftotext", path, "-"])
    )
    assert [line.split()[1:4] for line in fonts.stdout.splitlines()[2:]] == [
        ["TrueType", "WinAnsi", "yes"]
    ]
    assert "greedy-monroe" in text.stdout and fonts.stderr == text.stderr == ""


def test_a_sweep_has_a_line_for_each_axiom_and_measure(results, column):
    def lines(name):
        return {line.get_label(): list(line.get_ydata()) for line in column[name].axes[0].lines}

    def mean(rows, key, **where):
        return np.mean([row[key] for row in rows if where.items() <= row.items()])

    urns, axioms = ["urn(alpha=0.1)", "urn(alpha=1)"], results.boards[0].axioms
    assert lines("sweep-urn-alpha-axioms") == {
        a: pytest.approx(
            [mean(results.avr, "rate", rule="stv", axiom=a, distribution=d) for d in urns]
        )
        for a in axioms
    }
    assert lines("sweep-urn-alpha-measures")["cc"] == pytest.approx(
        [mean(results.measures, "mean", rule="cc", distribution=d) for d in urns]
    )
    by = results.leaderboard_by("distribution")
    assert lines("sweep-urn-alpha-avr")["cc"] == pytest.approx(
        [mean(by, "avr", rule="cc", distribution=d) for d in urns]
    )
    assert set(lines("sweep-thiele-weights-axioms")) == set(axioms)


def test_two_swept_parameters_give_a_heat_map(grid):
    table = planned(grid, highlight="max")["sweep-resampling-p-by-phi-avr"].numbers()
    rates = [
        rate_text(row["avr"]) for row in grid.leaderboard_by("distribution") if row["rule"] == "max"
    ]
    assert list(table.headings) == ["p", "0.2", "0.5", "0.9"] and len(set(rates)) > 1
    assert table.rows == [["0.3", *rates[:3]], ["0.6", *rates[3:]]]


def test_one_rule_across_distributions(results):
    table = planned(results, highlight="CC")["rule-cc-by-distribution"].numbers()
    assert table.rows == [
        [
            r["distribution"],
            f"{rate_text(r['avr'], 4)} #{r['rank']}",
            f"{rate_text(r['low'], 4)}–{rate_text(r['high'], 4)}",
        ]
        for r in results.leaderboard_by("distribution")
        if r["rule"] == "cc"
    ]


@pytest.mark.parametrize("source", ["urn", "files"])
def test_a_selection_gives_what_a_run_of_it_alone_gives(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for i in range(4):
        ballots = [(3, [i, (i + 1) % 4]), (2, [3, 0, 1]), (2 + i, [2, 1])]
        ab.write_profile(profile_of(ballots, 5), f"{i}.soi")
    kept = URN if source == "urn" else {"use": "files", "paths": "*.soi"}
    rules, axioms = (
        ["borda", "cc", "sntv"],
        ["condorcet-winner", "pareto", "dummett", "consistency"],
    )
    alone = SUITE | {"distributions": [kept], "rules": rules, "axioms": axioms}
    alone["weights"] = {"pareto": 2, "dummett": 4, "condorcet-winner": 2}
    more = {
        "distributions": ["ic", kept],
        "rules": ["pav", *rules],
        "axioms": ["jr", "monotonicity", *axioms],
    }
    whole, (expected,) = ab.run(alone | more, jobs=0), ab.run(alone, jobs=0).boards
    part = checked_view(whole, "borda, CC,sntv", axioms, source).selected_part(whole.boards[-1])
    assert part.avr.rows() == expected.avr.rows() and part.means.any()
    assert part.inter_profile.rows() == expected.inter_profile.rows()
    assert part.measure_rows() == expected.measure_rows()
    assert part.denominators() == expected.denominators() and part.ties() == []
    assert (part.distances == expected.distances).all()


def test_a_selection_without_committee_axioms_has_no_diagnostics():
    sizes = {"profiles": 10, "alternatives": 3, "distributions": ["ic"], "rules": ["borda", "cc"]}
    whole = ab.run(sizes | {"axioms": ["jr", "monotonicity"]}, jobs=0, progress=False)
    tables = latex_tables(whole, whole.boards[0], checked_view(whole, axioms="monotonicity"))
    assert "inter-profile" in tables and not {"ties", "denominators"} & tables.keys()


def test_min_is_no_bound_on_some_of_the_axioms(results):
    def everything(**options):
        tables = latex_tables(results, results.boards[0], checked_view(results, **options))
        captions = [figure.caption for figure in planned(results, **options).values()]
        return b"".join(tables.values()).decode() + "".join(captions)

    narrowed = everything(axioms="jr")
    assert "bound" in everything() and "bound" not in narrowed
    assert "Unranked: min, max" in narrowed and "pale bar" not in narrowed


def test_square_root_and_log_axes_say_so(column):
    for name, figure in column.items():
        words = " ".join(text.get_text() for text, _ in text_boxes(figure)).replace("\n", "")
        scales = {scale for axes in figure.axes for scale in (axes.get_xscale(), axes.get_yscale())}
        assert "function" not in scales or "square-root" in words, name
        assert "log" not in scales or "log scale" in words, name


def test_a_sweep_has_a_panel_for_each_axiom_with_a_line_for_each_rule(grid):
    figure = planned(grid)["sweep-resampling-phi-by-axiom"].draw()
    assert [axes.get_title() for axes in figure.axes] == ["jr", "pareto"]
    for axes in figure.axes:
        assert {line.get_label() for line in axes.lines} == {"bloc", "cc", "min", "max"}
        for line in axes.lines:
            where = {"rule": line.get_label(), "axiom": axes.get_title()}
            rows = [row for row in grid.avr if where.items() <= row.items()]
            rates = [np.mean([r["rate"] for r in rows if r["phi"] == x]) for x in (0.2, 0.5, 0.9)]
            assert list(line.get_ydata()) == pytest.approx(rates)
    assert "pooled over p" in figure.caption


def test_winners_are_pooled_on_one_scale_with_their_distance_from_the_centre():
    spaces = [{"use": "euclidean", "as": s, "space": s} for s in ("uniform-cube", "uniform-ball")]
    sizes = {"profiles": 150, "alternatives": 8, "voters": 20, "winners": [1, 3]}
    suite = sizes | {"distributions": spaces, "rules": ["borda", "sntv"], "axioms": []}
    results = ab.run(suite, jobs=0, progress=False)
    distances = {"borda": [], "sntv": []}
    for row in results.per_profile():
        points = results.profile(row).coordinates.alternatives[list(row["committee"])]
        distances[row["rule"]].extend(np.linalg.norm(points, axis=1))

    figures = planned(results, width=3.3)
    names = [name for name in figures if name.startswith("winners")]
    assert names == ["winners", "winners-uniform-cube", "winners-uniform-ball"]
    exact = [np.mean(distances[rule]) for rule in ("borda", "sntv")]
    assert list(figures["winners"].chart.distances[2:]) == pytest.approx(exact, abs=0.001)
    figure = figures["winners"].draw()
    voters, _, borda, _ = (image.get_array().max() for image in figure.axes[0].images)
    assert borda > 1.3 * voters and faults(figure) == []


def test_what_is_drawn_is_bounded_and_says_so():
    many = {
        "distributions": [{"use": "urn", "sweep": {"alpha": list(range(1, 43))}}],
        "rules": [{"use": "borda", "as": f"r{i}"} for i in range(45)],
    }
    sizes = {"profiles": 1, "alternatives": 3, "winners": 1, "voters": 3, "axioms": ["jr"]}
    found = planned(ab.run(many | sizes, jobs=0), highlight="r44")
    assert [row[0] for row in found["map"].numbers().rows] == [f"r{i}" for i in (*range(24), 44)]
    assert "Left out: 20 of 45 rules" in found["map"].caption
    assert "Left out: 18 of 42 distributions" in found["rules-by-k-m3"].caption
    assert "rules-by-k-m3-2" not in found


def test_the_command_selects_and_shows_progress(grid, capsys):
    options = ["--rules", "bloc", "--highlight", "cc", "--axioms", "jr", "--width", "3.3"]
    only = ["--distributions", grid.cells[0].cell.distribution]
    assert main(["report", str(grid.folder), *options, *only]) == 0
    table = (grid.folder / "tables/leaderboard.tex").read_text()
    assert r"\textbf{cc}" in table and " bloc &" in table and " min &" not in table
    assert 'width="237.6pt"' in (grid.folder / "figures/leaderboard.svg").read_text()
    assert re.search(r"(\d+) of \1 figures", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rules": ["bordo"]}, "Did you mean 'borda'"),
        ({"axioms": []}, "at least one axiom"),
        ({"highlight": "nobody"}, "unknown rule"),
        ({"width": 239}, "in inches"),
        ({"width": float("nan")}, "in inches"),
    ],
)
def test_bad_options(results, options, message):
    with pytest.raises(ab.InputError, match=message):
        ab.figures(results, **options)

"""The LaTeX that avr-bench writes, compiled as part of a paper."""

import re

import pytest

import avr_bench as ab
from avr_bench.display.renderers.latex import LatexWriter
from avr_bench.display.table import Table
from avr_bench.report.latex_files import latex_tables
from avr_bench.report.view import checked_view
from helpers import needs
from typesetting import inputs, typeset

pytestmark = [needs("pdflatex"), needs("pdftotext")]
IN_FLOAT = r"\begin{table}{}\caption{A caption.}\end{table}\clearpage"
NAMED = [
    {"use": "borda", "latex": "$k$-Borda"},
    {"use": "sav", "latex": "[sav]"},  # This must not be read as an option of the row before.
    {"use": "sntv", "as": "a > b_$k$"},
    {"use": "thiele", "latex": r"\textsc{Thiele}", "sweep": {"weights": [[1], [1, 1]]}},
]
SUITE = {
    "profiles": 60,
    "alternatives": 7,
    "voters": 30,
    "winners": [2, 3],
    "distributions": [
        {"use": "urn", "latex": r"P\'olya", "sweep": {"alpha": [0.1, 1]}},
        {"use": "ic", "as": "borda"},  # It shares a rule's label, but not its LaTeX name.
        "euclidean",
    ],
    "rules": ["classic", *NAMED, "bounds"],
    "axioms": ["classic", {"use": "jr", "latex": r"\textsc{jr}"}],
    "measures": [{"use": "coverage", "latex": r"$\gamma$"}],
}


@pytest.fixture(scope="module")
def results():
    return ab.run(SUITE, jobs=0, progress=False)


def written(folder, results, **options):
    """Write the LaTeX files of a report, and return their contents by name."""
    tables = latex_tables(results, results.boards[0], checked_view(results, **options))
    for name, data in tables.items():
        (folder / f"{name}.tex").write_bytes(data)
    return {name: data.decode() for name, data in tables.items()}


@pytest.mark.parametrize("options", ["", "twocolumn", "12pt,a5paper"])
def test_every_file_of_a_report_fits_the_paper(results, tmp_path, options):
    files = written(tmp_path, results, highlight="greedy-monroe")
    assert {"conflict-examples", "winners", "rules-by-axiom-intervals"} <= files.keys()
    assert typeset(tmp_path, inputs(files), options).faults == []


def test_tables_fit_a_float_and_stay_legible(results, tmp_path):
    files = written(tmp_path, results)
    del files["conflict-examples"]  # This is running text.
    assert typeset(tmp_path, inputs(files, IN_FLOAT)).faults == []
    # A word in 6-point type is a little over 5 points tall.
    assert min(typeset(tmp_path, inputs(files)).word_heights) > 5


@pytest.mark.parametrize("around", ["{}", IN_FLOAT])
def test_a_huge_table_with_wide_labels_loses_no_cell(tmp_path, around):
    labels = [letter * 90 for letter in "WmM@候0_ß"] + [f"rule-{i}" for i in range(60)]
    rows = [[label, *(f"{r}.{c:03}" for c in range(20))] for r, label in enumerate(labels)]
    headings = ["rule", "W" * 90, *(f"a-long-heading-{c}" for c in range(19))]
    (tmp_path / "huge.tex").write_text(LatexWriter().table(Table("Huge", headings, rows)))
    paper = typeset(tmp_path, inputs(["huge"], around))
    assert paper.faults == []
    assert {cell for row in rows for cell in row[1:]} <= set(paper.text.split())


def test_only_a_given_name_is_typeset_as_it_is(results, tmp_path):
    files = written(tmp_path, results, highlight="borda")
    assert r"\textbf{$k$-Borda} &" in files["leaderboard"]
    assert r"\textsc{Thiele}(weights={[}1{]}) &" in files["leaderboard"]
    assert r"a \textgreater{} b\_\$k\$ &" in files["leaderboard"]
    assert r"\textsc{jr}" in files["rules-by-axiom"] and r"\textsc{jr}" in files["implications"]
    assert r"$\gamma$ $\uparrow$" in files["measures"]
    assert (
        r"P\'olya(alpha=0.1) & P\'olya(alpha=1) & borda &" in files["leaderboard-by-distribution"]
    )
    assert "borda" in {row["rule"] for row in results.leaderboard}


def test_a_latex_name_changes_no_result_and_survives_a_merge(cli, here):
    suite = {"profiles": 20, "alternatives": 4, "distributions": ["ic"], "axioms": ["jr"]}
    plain = ab.run(suite | {"rules": ["borda"]}, "plain", jobs=0, progress=False)
    ab.run(suite | {"rules": ["borda"]}, "named", jobs=0, progress=False)
    named = ab.run(suite | {"rules": NAMED[:1]}, "named", jobs=0, progress=False)
    assert named.suite.rules == plain.suite.rules
    assert "rule borda" in named.manifest["timings"]["reused"]
    assert cli("merge", "plain", "named", "--out", "both")[0] == 0
    assert "$k$-Borda &" in written(here, ab.load_results("both"))["leaderboard"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"use": "borda", "latex": "\textsc{B}"}, "single quotes"),
        ({"use": "borda", "latex": ["B"]}, "one line of text"),
        ({"use": "classic", "latex": "B"}, "cannot take one name"),
    ],
)
def test_bad_latex_names(entry, message):
    with pytest.raises(ab.InputError, match=message):
        ab.run({"alternatives": 3, "distributions": ["ic"], "rules": [entry]}, jobs=0)


def test_ordinary_words_are_not_cut():
    assert "lexicographically" in LatexWriter().document(["It is lexicographically last."])


def test_a_table_over_some_axioms_names_them(results, tmp_path):
    written(tmp_path, results, axioms="pareto")
    assert "Axioms: pareto." in typeset(tmp_path, inputs(["leaderboard-by-distribution"])).text


@pytest.mark.slow
def test_the_table_of_properties_and_its_examples(cli, here):
    rules = "{use: borda, latex: $k$-Borda}", "{use: stv, as: 'a > b'}", "bloc"
    axioms = "jr", "dummett", "pareto", "committee-monotonicity"
    options = "--profiles", 3000, "-j", 0, "--out", "out"
    assert cli("properties", *rules, "--axioms", *axioms, *options)[0] == 0
    table, examples = (
        (here / f"out/{name}.tex").read_text() for name in ("properties", "examples")
    )
    assert r"\checkmark" in table and "dagger" not in table and "& $k$-Borda &" in table
    labels = re.findall(r"\\label\{(.*?)\}", examples)
    assert len(labels) > 5 and set(labels) == set(re.findall(r"\\ref\{(.*?)\}", table))
    assert r"$\succ$" in examples
    assert set(re.findall(r"\S+ \\textgreater\{\} \w", examples)) == {r"a \textgreater{} b"}

    # Short pages put many of the breaks next to an example.
    short_pages = r"\usepackage{hyperref}\setlength{\textheight}{17\baselineskip}"
    paper = typeset(here, inputs(["out/properties", "out/examples"]), packages=short_pages)
    assert paper.faults == [] and "claims it as proven" in paper.text
    marks = re.findall(r"no \(\d+\)", (here / "out/properties.md").read_text())
    assert re.findall(r"no \(\d+\)", paper.text) == marks
    for page in paper.pages:
        assert page.count("Example ") == len(re.findall(r"voters +ballot", page))


def test_an_anomaly_has_its_changed_ballots_and_both_counts(cli, here):
    profile = ab.counterexample("stv", "monotonicity", profiles=50_000).profile
    ab.write_profile(profile, "poll.soc")
    options = "--rules", "stv", "--axioms", "monotonicity", "--save-rounds", "anomaly.tex"
    assert cli("elect", "poll.soc", *options)[0] == 0
    paper = typeset(here, inputs(["anomaly"]), "twocolumn")
    latex = (here / "anomaly.tex").read_text()
    assert paper.faults == [] and "U+" not in latex
    assert latex.count("The count of stv") == 2 and "The ballots that change" in latex
    lost, gained = (re.findall(rf"\d+ & (.*) & {sign}1 ", latex) for sign in (r"\$-\$", r"\+"))
    assert len(lost) == len(gained) == 1 and lost != gained and r"$\succ$" in lost[0]

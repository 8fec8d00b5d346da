"""The table of which rules keep which axioms: its statuses, examples and files."""

import json
import shlex
from contextlib import chdir
from pathlib import Path

import pytest

import avr_bench as ab
from counterexample_checks import confirms
from helpers import needs
from typesetting import inputs, typeset

PLUGIN_SOURCE = """
import avr_bench as ab

@ab.rule("boaster", needs="approvals", satisfies=["jr"])
def boaster(profile, k):
    support = profile.counts @ profile.approvals
    return sorted(range(profile.m), key=lambda a: -support[a])[:k]
"""
QUICK = {"seconds": 1, "jobs": 0, "progress": False}


def test_each_status():
    claimed_by_none = ab.axiom("lenient", needs="approvals")(lambda profile, committee: False)
    axioms = ["jr", "pareto", claimed_by_none, "unanimity"]
    rows = ab.properties(["bloc", "cc"], axioms, ballots="approval", **QUICK)
    statuses = [row["status"] for row in rows]
    assert statuses[:4] == ["refuted", "proven", "open", "n/a"]
    assert statuses[4:6] == ["proven", "refuted-by-tie"]
    for row in rows:
        assert (row["example"] is not None) == row["status"].startswith("refuted")
        assert not row["example"] or confirms(row["rule"], row["axiom"], row["example"])
    assert "Cleared in full" in rows[2]["note"] and "need rankings" in rows[3]["note"]


def test_a_claim_counts_only_for_its_own_ballots():
    def status(ballots):
        return ab.properties("borda", "condorcet-loser", ballots=ballots, **QUICK)[0]["status"]

    assert (status("complete"), status("short")) == ("proven", "refuted")


def test_one_example_settles_the_stronger_axioms():
    rows = ab.properties("bloc", ["core", "ejr", "jr"], **QUICK)
    assert len({str(row["example"].profile.approval_sets) for row in rows}) == 1
    assert all(confirms("bloc", row["axiom"], row["example"]) for row in rows)


def test_a_rule_that_draws_lots():
    rows = ab.properties("rsd", ["jr", "monotonicity"], **QUICK)
    assert [row["status"] for row in rows] == ["refuted", "n/a"]
    assert confirms("rsd", "jr", rows[0]["example"])


def test_a_refuted_claim_is_an_error(cli, here):
    (here / "mine.py").write_text(PLUGIN_SOURCE)
    code, out, errors = cli(
        "properties", "boaster", "--axioms", "jr", "--plugins", "mine.py", "--seconds", 100
    )
    assert code == 1 and "no (1)!" in out and "claims to satisfy jr" in errors
    assert cli("explain", "boaster", "jr", "--plugins", "mine.py")[0] == 1
    exec(PLUGIN_SOURCE, scope := {})
    with pytest.raises(ab.PluginError, match="claims to satisfy jr"):
        ab.properties(scope["boaster"], "jr", **QUICK | {"seconds": 100})


@needs("pdflatex")
@pytest.mark.slow
def test_the_folder_replays_and_typesets(cli, here):
    rules = "{use: bloc, as: 'a_b & <c>'}", "stv"
    options = "--axioms", "jr,core", "participation", "--out", "out", "--seconds", 5
    code, out, _ = cli("properties", *rules, *options, "--json")
    rows = json.loads(out)
    assert code == 0 and rows == json.loads((here / "out/properties.json").read_text())
    refuted = [row for row in rows if row["example"]]
    commands = (here / "out/replay.txt").read_text().splitlines()
    for row, command in zip(refuted, commands, strict=True):
        with chdir("out"):
            (found,) = json.loads(cli(*shlex.split(command)[1:], "--json")[1])["rules"].values()
        assert found["violated"] == [row["axiom"]]
        assert found["committee"] == row["example"]["committee"]
    assert len(refuted) == 5 and "<c>" not in (here / "out/properties.md").read_text()
    assert typeset(here, inputs(["out/properties", "out/examples"])).faults == []

    (here / "out/examples/mine.soc").write_text("mine")
    assert cli("properties", "stv", "--axioms", "jr", "--out", "out", "-j", 0)[0] == 0
    assert sorted(path.name for path in (here / "out/examples").iterdir()) == [
        "mine.soc",
        "stv-jr.soc",
    ]
    (here / "out/properties.tex").write_text("edited")
    assert cli("properties", "stv", "--axioms", "jr", "--out", "out")[0] == 2


def test_each_cell_shows_its_ballots_and_conditions(cli):
    axioms = "pareto", "unanimity", "priceability"
    options = "--profiles", 3000, "-j", 0, "--markdown"
    out = cli("properties", "thiele", "seq-phragmen", "--axioms", *axioms, *options)[1]
    out = out.replace("\\", "")
    assert "| pareto | ✓ A [1] |" in out and "| unanimity | ✓ C [1] | ✓ C |" in out
    assert "[1] Shown only with weights at the default. [2] Shown only if at least k" in out
    (row,) = ab.properties({"use": "thiele", "weights": [1]}, "pareto", **QUICK)
    assert row["status"] == "refuted-by-tie" and row["rule_title"] == "thiele(weights=[1])"


@pytest.mark.parametrize(
    ("rule", "axiom", "file", "status"),
    [
        ("mes", "fjr", "mes-fjr.cat", "refuted"),
        ("monroe", "pjr-plus", "monroe-pjr.cat", "refuted"),
        ("monroe", "independence-of-clones", "monroe-clones.cat", "refuted"),
        ("meek", "independence-of-clones", "meek-clones.soc", "refuted-by-tie"),
    ],
)
@pytest.mark.slow
def test_examples_reach_what_the_search_does_not(rule, axiom, file, status):
    path = Path(__file__).parents[3] / "docs/reference/examples" / file
    (row,) = ab.properties(rule, axiom, examples=[path], profiles=10, jobs=0, progress=False)
    assert row["status"] == status and row["example"].profile.n == ab.read_profile(path).n


def test_an_example_counts_only_against_a_claim_for_its_own_ballots():
    short = ab.counterexample("borda", "condorcet-loser", ballots="short").profile
    assert (
        ab.properties("borda", "condorcet-loser", examples=short, **QUICK)[0]["status"] == "proven"
    )
    with pytest.raises(ab.InputError, match="example 0 cannot be an example"):
        ab.properties("bloc", "jr", examples=ab.Profile.from_approvals([[0], []], m=3), **QUICK)

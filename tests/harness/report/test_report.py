"""The files of a report: its figures, its LaTeX and its counterexamples to implications."""

import json
from xml.etree import ElementTree

import pytest

import avr_bench as ab
from avr_bench.cli import main
from helpers import needs, profile_of
from pages import AWKWARD
from typesetting import inputs, typeset

SUITE = {
    "profiles": 300,
    "alternatives": [4, 5],
    "voters": [7, 30],
    "winners": [1, 2],
    "distributions": [
        {"use": "urn", "sweep": {"alpha": [0.1, 1]}},
        {"use": "ic", "as": AWKWARD[0]},
        {"use": "files", "paths": "*.soi"},
    ],
    "rules": [
        "borda",
        "cc",
        *({"use": "stv", "as": name} for name in AWKWARD),
        {"use": "thiele", "sweep": {"weights": [[1], [1, 1]]}},
        "bounds",
    ],
    "axioms": ["classic", {"use": "pjr", "as": "<i>&_"}],
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for i in range(4):
            ab.write_profile(
                profile_of([(3, [i, (i + 1) % 4]), (2, [3, 0, 1]), (2 + i, [2, 1])], 4), f"{i}.soi"
            )
        ab.run(SUITE, "out", jobs=0)
        assert main(["report", "out"]) == 0
    return folder


@pytest.mark.slow
def test_figures(home):
    figures = {path.name for path in (home / "out/figures").glob("sampled-*")}
    for name in (
        "leaderboard",
        "rules-by-axiom",
        "avr-by-k",
        "rules-by-k-m5",
        "axioms-by-distribution",
        "distances",
        "map",
        "avr-by-n",
        "avr-by-m",
        "sweep-urn-alpha-axioms",
        "sweep-thiele-weights-avr",
    ):
        assert {f"sampled-rankings-{name}.{suffix}" for suffix in ("pdf", "svg")} <= figures
    assert set(AWKWARD) <= set(
        ElementTree.parse(home / "out/figures/sampled-rankings-map.svg").getroot().itertext()
    )


@needs("pdflatex")
def test_latex_compiles(home):
    assert (
        main(
            ["explain", "{use: borda, as: 'a_b% [#]'}", "jr", "--latex", str(home / "example.tex")]
        )
        == 0
    )
    parts = [*sorted((home / "out/tables").glob("*.tex")), home / "example.tex"]
    paper = typeset(home, inputs(path.relative_to(home) for path in parts))
    assert len(parts) > 12 and paper.faults == []


def test_counterexamples_to_implications_are_true(home):
    stored = json.loads((home / "out/examples/implications.json").read_text())
    examples = [e for e in stored["counterexamples"] if e["board"] == "Sampled rankings"]
    apart = [
        row
        for row in ab.load_results(home / "out").implications
        if row["board"] == "Sampled rankings" and row["committees"]
    ]
    assert len(examples) == len(apart) > 100
    for example in (e for e in examples if "<i>&_" not in (e["kept"], e["violated"])):
        lines = [line.split(": ") for line in stored["profiles"][example["profile"]]["ballots"]]
        profile = ab.Profile.from_rankings(
            [map("ABCDE".index, order.split(" > ")) for _, order in lines],
            [int(n) for n, _ in lines],
        )
        committee = list(map("ABCDE".index, example["committee"]))
        assert ab.violates(example["violated"], profile, committee) and not ab.violates(
            example["kept"], profile, committee
        )

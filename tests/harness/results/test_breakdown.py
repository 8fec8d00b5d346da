"""Leaderboards that are split by distribution or by size."""

import json

import pytest

import avr_bench as ab
from avr_bench.display.tables import breakdown_tables
from avr_bench.errors import InputError

SUITE = {
    "profiles": 40,
    "voters": [5, 8],
    "alternatives": [5, 4],
    "winners": [1, 2],
    "distributions": ["ic", "urn"],
    "rules": ["borda", "sntv", "bloc", "min"],
    "axioms": ["jr", "condorcet-winner", "dummett"],
    "weights": {"jr": 3},
}


@ab.measure("seats", better="higher")
def seats(profile, committee):
    """How many of the first voter's two favourites are elected."""
    return len({*profile.rankings[0][:2]} & {*committee})


def run(**changes):
    return ab.run(SUITE | changes, jobs=0, progress=False)


@pytest.fixture(scope="module")
def results():
    return run()


@pytest.mark.parametrize(
    ("by", "key", "value"),
    [
        ("distribution", "distributions", "urn"),
        ("m", "alternatives", 4),
        ("k", "winners", 2),
        ("n", "voters", 8),
    ],
)
def test_a_part_is_the_leaderboard_of_running_it_alone(results, by, key, value):
    alone = run(**{key: [value]}).boards[0].rows()
    for row in alone:
        del row["seconds_per_profile"]
    part = [row for row in results.leaderboard_by(by) if row.pop(by) == value]
    assert part == alone


def test_best_and_worst_ranks_stand_beside_the_pooled_one(results):
    parts = results.leaderboard_by("Distribution")
    ((name, table),) = breakdown_tables.tables(results.boards[0])
    assert (name, table.headings[3:]) == ("leaderboard-by-distribution", ["all", "ic", "urn"])
    for row, line in zip(results.leaderboard[:-1], table.rows, strict=False):
        ranks = [part["rank"] for part in parts if part["rule"] == row["rule"]]
        assert (row["best_rank"], row["worst_rank"]) == (min(ranks), max(ranks))
        assert [text.split()[1] for text in line[4:]] == [f"({rank})" for rank in ranks]
    assert results.leaderboard[-1]["best_rank"] is None
    with pytest.raises(InputError, match="distribution"):
        results.leaderboard_by("rule")


def test_a_suite_without_axioms_is_split_by_its_first_measure():
    found = run(axioms=[], weights=None, measures=[seats], rules=["borda", "sntv"])
    ((_, table),) = breakdown_tables.tables(found.boards[0], "m")
    assert table.headings[4:] == ["m = 4", "m = 5"]
    alone = run(axioms=[], weights=None, measures=[seats], rules=["borda", "sntv"], alternatives=4)
    means = {row["rule"]: row["mean"] for row in alone.measure_leaderboard}
    shown = {row[1]: float(row[4].split()[0]) for row in table.rows}
    assert shown == pytest.approx(means, abs=5e-4)


def test_show_prints_stored_results_by_size(results, cli):
    code, out, _ = cli("show", results.folder, "--by", "k")
    assert code == 0 and "AVR by k" in out and "k = 2" in out and "Weights: jr 3; 1 for" in out
    (board,) = json.loads(cli("show", results.folder, "--by", "m", "--json")[1])["boards"]
    assert board["by_m"] == results.leaderboard_by("m")


def test_run_shows_only_the_top_of_many_rules(cli, here):
    rules = [{"use": "borda", "as": f"rule{i:02}"} for i in range(41)]
    sizes = {"alternatives": 3, "winners": 1, "voters": 3, "rules": [*rules, "min"]}
    (here / "s.yaml").write_text(json.dumps(SUITE | sizes))
    code, out, _ = cli("run", "s.yaml", "--jobs", 0, "--by", "distribution")
    assert code == 0 and "rule19" in out and "rule20" not in out and "  min " in out
    assert "results/s/avr.csv" in out and "avr-bench show results/s --all --by=distribution" in out
    assert "rule40" in cli("show", "results/s", "--all", "--markdown")[1]

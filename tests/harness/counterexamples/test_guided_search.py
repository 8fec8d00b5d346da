"""The search for counterexamples that a measure guides, on known failures and theorems."""

import re
from itertools import count

import pytest

import avr_bench as ab
from avr_bench.elections.profile_text import marked_lines
from avr_bench.support import activity
from counterexample_checks import confirms, lines_of

pytestmark = pytest.mark.slow

LONG = 600  # seconds, which no search here needs


@pytest.mark.parametrize(
    ("rule", "axiom"),
    [
        ("seq-pav", "pareto"),
        ("seq-phragmen", "pareto"),
        ("pav", "committee-monotonicity"),
        ("rev-seq-pav", "jr"),
        ("seq-phragmen", "ejr"),
        ("pav", "independence-of-clones"),
    ],
)
def test_textbook_failures_are_found_with_no_tie_to_blame(rule, axiom):
    example = ab.counterexample(rule, axiom, seconds=LONG)
    profile = example.profile
    assert not example.depends_on_tie and not profile.ranked and confirms(rule, axiom, example)
    assert len({*map(frozenset, profile.approval_sets)}) == len(profile.counts)


def test_the_machines_speed_does_not_change_the_example(monkeypatch):
    quick = ab.counterexample("seq-pav", "pareto", seconds=LONG, seed=3)
    ticks = count()
    monkeypatch.setattr(activity, "clock", lambda: next(ticks) * 0.003)
    slow = ab.counterexample("seq-pav", "pareto", seconds=1e9, seed=3)
    assert lines_of(slow.profile) == lines_of(quick.profile)


def test_a_failure_that_every_tie_order_but_one_avoids_is_marked():
    example = ab.counterexample("cc", "pareto", seconds=1)
    assert example.depends_on_tie and confirms("cc", "pareto", example)


@pytest.mark.parametrize(
    ("rule", "axiom"),
    [
        ("seq-phragmen", "monotonicity"),
        ("bloc", "strategyproofness"),
        ("seq-phragmen", "priceability"),
    ],
)
def test_theorems_about_approval_ballots_stand(cli, rule, axiom):
    for options in ([], ["--exhaustive"]):
        assert "no violation" in cli("explain", rule, axiom, "--seconds", 0.5, *options)[1]


def test_on_rankings_such_an_example_says_what_it_means(cli):
    out = cli("explain", "bloc", "strategyproofness", "--ballots", "complete", "--seconds", LONG)[1]
    assert "refutes no theorem about approval ballots" in " ".join(out.split())


def test_a_real_failure_of_priceability_has_no_blank_ballot():
    example = ab.counterexample("bloc", "priceability", seconds=LONG)
    approved = example.profile.approved
    assert approved.any(axis=1).all() and approved[:, example.committee].any(axis=0).all()


def test_a_users_guide_leads_to_what_chance_misses():
    def spread(batch, committees):
        return (batch.support.std(axis=1) / batch.n)[:, None] + 0.0 * committees[:, :, 0]

    seen = []

    def watched(batch, committees):
        seen.append(batch.m)
        return spread(batch, committees)

    options = {"form": "committees", "needs": "approvals", "pure": True}
    guide = ab.measure("spread", better="lower", **options)(watched)
    axiom = ab.axiom("even", guide=guide, **options)(
        lambda batch, committees: (spread(batch, committees) > 0.499) & (batch.m > 7)
    )
    example = ab.counterexample("bloc", axiom, seconds=LONG)
    assert (
        seen and example.profile.m == 8 and ab.violates(axiom, example.profile, example.committee)
    )


@pytest.mark.parametrize("k", [2, 5])
def test_blocs_jr_alpha_reaches_half_of_k(k):
    found = ab.worst_case("bloc", "jr-alpha", k=k, seconds=3)
    assert found.value == k / 2 == ab.value("jr-alpha", found.profile, found.committee)
    assert found.committee == ab.elect("bloc", found.profile)


def test_pavs_ejr_plus_alpha_stays_below_one():
    found = ab.worst_case("pav", "ejr-plus-alpha", m=5, profiles=100_000)
    assert [(row["m"], row["k"]) for row in found.curve] == [(5, k) for k in range(1, 5)]
    assert all(row["searched_m"] == [5] for row in found.curve)
    assert 0.5 <= found.value == max(row["value"] for row in found.curve) < 1


def test_a_measure_where_higher_is_better_is_climbed_down(cli):
    code, out, errors = cli("explain", "bloc", "coverage", "-k", 2, "--seconds", 2, "--save", "x")
    value = float(re.search(r"coverage is ([\d.]+)", " ".join(out.split()))[1])
    assert code == 0 and value < 0.5 and "--measures coverage" in errors
    assert "The search covered k = 2 and m = " in " ".join(out.split())


@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"m": 3, "k": 3},
        {"m": 1},
        {"k": 1.5},
        {"seconds": 0},
        {"ballots": "x"},
        {"profiles": 0},
    ],
)
def test_impossible_requests(options):
    with pytest.raises(ab.InputError):
        ab.worst_case("bloc", "jr-alpha", **options)


def test_a_change_is_marked_on_one_profile():
    profile = ab.Profile.from_rankings([["A", "B", "C"], ["C", "B", "A"]], [2, 1])
    assert marked_lines(profile, profile.moving(0, 1, 0)) == [
        (2, "A > B > C", -1, ""),
        (1, "C > B > A", 0, ""),
        (0, "B > A > C", 1, ""),
    ]
    assert marked_lines(profile, profile.withdrawing(1))[0].ballot == "A > [B] > C"

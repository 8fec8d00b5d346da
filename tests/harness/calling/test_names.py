"""Plugins see the alternatives' names, wherever those have been moved to."""

import json

import numpy as np
import pytest

import avr_bench as ab
from helpers import group

NAMES = ["Ann", "Bo", "Cy", "Di", "Ed"]
RANKINGS = [[0, 1, 2, 3, 4], [1, 0, 2, 4], [2, 4], [1, 2]]
WARD = ab.Profile.from_rankings(RANKINGS, [4, 3, 2, 1], names=NAMES)
SUITE = {"winners": 2, "axioms": ["jr"]}


@ab.rule("reserved", pure=True)
def reserved(profile, k):
    """Di has a seat, and the other seats go to the first names in the alphabet."""
    return sorted(range(profile.m), key=lambda a: (profile.names[a] != "Di", profile.names[a]))[:k]


@ab.rule("reserved-scores", form="scores")
def reserved_scores(batch):
    return 2 * (batch.names == "Di") + (batch.names == "Ann")


@pytest.mark.parametrize("ties", ["first", "last", "random"])
@pytest.mark.parametrize("rule", [reserved, reserved_scores])
def test_a_rule_can_reserve_a_seat_by_name(rule, ties):
    backwards = WARD.keeping(range(5)[::-1])
    assert ab.elect(rule, WARD, 2, ties=ties, seed=1) == (0, 3)
    assert ab.elect(rule, [WARD, backwards, WARD], 2, ties=ties) == [(0, 3), (1, 4), (0, 3)]
    assert ab.winners(rule, WARD, 2) == [(0, 3)]


def test_names_that_are_numbers_keep_their_places_under_another_tie_order():
    unnamed = ab.Profile.from_rankings(RANKINGS)
    assert ab.elect(lambda profile, k: [profile.names.index("1")], unnamed, 1, ties="last") == (1,)


def test_axioms_and_measures_see_the_names():
    def seats_di(profile, committee):
        return "Di" in [profile.names[a] for a in committee]

    assert ab.violates(seats_di, WARD, ["Di"]) and not ab.violates(seats_di, WARD, ["Bo"])
    assert ab.value(seats_di, [WARD, WARD], [[3], [1]]) == [1, 0]


@pytest.mark.parametrize("axiom", [*group("axiom", "inter-profile"), *group("axiom", "anomalies")])
def test_changed_profiles_keep_their_names(axiom):
    seen = set()

    def watching(profile, k):
        seen.add(profile.names)
        return ab.elect("stv", profile, k)

    ab.witness(axiom, WARD, rule=watching, k=2, seed=0)
    changed = [WARD, *map(WARD.withdrawing, range(5)), *map(WARD.cloning, range(5))]
    assert seen and seen <= {profile.names for profile in changed}


def test_a_clone_and_a_withdrawal_are_named_as_a_single_profiles_are():
    batch = ab.Batch.of([WARD], 2)
    for changes, edit in (
        (ab.changes.clonings, WARD.cloning),
        (ab.changes.withdrawals, WARD.withdrawing),
    ):
        names = [change.build(np.array([0])).profiles[0].names for change in changes(batch)]
        assert names == [edit(a).names for a in range(5)]


@pytest.mark.parametrize("jobs", [0, 1])
def test_a_run_hands_over_the_names_of_a_file_and_of_its_resamples(here, jobs):
    ab.write_profile(WARD, "ward.soi")
    resampled = {"use": "resample", "paths": "ward.soi"}
    distributions = [{"use": "files", "paths": "ward.soi"}, {"use": "truncated", "of": resampled}]
    results = ab.run(
        SUITE, distributions=distributions, rules=[reserved], alternatives=5, profiles=20, jobs=jobs
    )
    rows = list(results.per_profile())
    elected = {frozenset(results.profile(row).names[a] for a in row["committee"]) for row in rows}
    assert len(rows) == 21 and elected == {frozenset({"Ann", "Di"})}


def test_the_shuffle_moves_only_names_that_were_given():
    mixture = {"use": "mixed", "of": ["ic", ab.distribution("ward")(lambda rng, n, m: WARD)]}
    drawn = ab.sample(mixture, n=10, m=5, profiles=40, seed=1)
    named = [profile for profile in drawn if profile.names != tuple("01234")]
    assert 0 < len(named) < len(drawn) and len({profile.names for profile in named}) > 1
    assert all(profile.ballot_text(0) == "Ann > Bo > Cy > Di > Ed" for profile in named)


def test_a_witness_on_a_sampled_profile_has_the_names_that_the_rule_saw(here):
    @ab.rule("jealous")
    def jealous(profile, k):
        """Ann wins while Ed stands, and else Bo."""
        wanted = "Ann" if "Ed" in profile.names else "Bo"
        return sorted(range(profile.m), key=lambda a: profile.names[a] != wanted)[:k]

    suite = {"winners": 1, "alternatives": 5, "voters": 10, "profiles": 3, "rules": [jealous]}
    ward = ab.distribution("ward")(lambda rng, n, m: WARD)
    ab.run(suite, "out", distributions=[ward], axioms=["independence-of-losers"], jobs=0)
    (witness,) = json.loads((here / "out/examples/witnesses.json").read_text())["witnesses"]
    assert witness["before"] == ["Ann"] and "Ed withdraws" in witness["sentence"]

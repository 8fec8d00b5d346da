"""What an example says is enough to work out the rule's committees again."""

import re

import pytest

import avr_bench as ab
from avr_bench.elections.profile_text import marked_lines

SUITE = {
    "profiles": 150,
    "alternatives": 5,
    "voters": 9,
    "winners": [2, 3],
    "distributions": ["ic"],
    "axioms": ["monotonicity", "committee-monotonicity", "participation"],
}


def elected(rule, ballots, order, k):
    """Return the names elected from (voters, approved names), with ties broken in that order."""
    cast = [(voters, names) for voters, names in ballots if voters]
    sets = [[order.index(name) for name in names] for _, names in cast]
    profile = ab.Profile.from_approvals(sets, [voters for voters, _ in cast], m=len(order))
    return sorted(order[a] for a in ab.elect(rule, profile, k))


@pytest.mark.parametrize(
    ("ties", "approval"), [("first", "top-k"), ("random", "top-k"), ("first", 3)]
)
def test_a_stored_witness_gives_the_approvals_and_tie_order_that_the_rule_saw(ties, approval):
    suite = SUITE | {"rules": ["pav", "cc", "mes"], "ties": ties, "approval": approval}
    witnesses = ab.run(suite, jobs=0, progress=False).witnesses
    assert len(witnesses) > 3
    for witness in witnesses:
        order = re.findall("[A-E]", witness["setting"].partition("earlier of")[2])
        before, after = [], []
        for line, approves in zip(witness["ballots"], witness["approvals"], strict=True):
            voters, change = re.fullmatch(r"(\d+): .*?(?:\((.\d+)\))?", line).groups(default=0)
            before.append((int(voters), re.findall("[A-E]", approves)))
            after.append((int(voters) + int(change), re.findall("[A-E]", approves)))

        assert (witness["m"], witness["n"]) == (len(order), sum(voters for voters, _ in before))
        assert elected(witness["rule"], before, order, witness["k"]) == witness["before"]
        assert elected(witness["rule"], after, order, len(witness["after"])) == witness["after"]


def test_the_order_of_the_changed_ballots_is_given_where_it_matters():
    results = ab.run(SUITE | {"rules": ["greedy-monroe", "stv"]}, jobs=0, progress=False)
    by_pair = {(witness["rule"], witness["axiom"]): witness for witness in results.witnesses}
    assert by_pair["stv", "monotonicity"]["ballot_order"] == ""

    witness = by_pair["greedy-monroe", "monotonicity"]
    ballots = re.findall(r"(\d+) × ([A-E >]+)", witness["ballot_order"])
    rankings = [["ABCDE".index(name) for name in text.split(" > ")] for _, text in ballots]
    changed = ab.Profile.from_rankings(rankings, [int(voters) for voters, _ in ballots])
    committee = ab.elect("greedy-monroe", changed, witness["k"])
    assert ["ABCDE"[a] for a in committee] == witness["after"]


def test_the_voters_who_are_left_out_are_marked_where_they_stand():
    profile = ab.Profile.from_rankings([[0, 1], [1, 0], [0, 1]], [3, 2, 2])
    first_six = ab.Profile.from_rankings([[0, 1], [1, 0], [0, 1]], [3, 2, 1])
    assert [line.change for line in marked_lines(profile, first_six)] == [0, 0, -1]


def test_a_rule_that_reads_approvals_through_its_axioms_shows_them(cli):
    rule = "{use: max, axioms: [jr, condorcet-winner]}"
    code, out, _ = cli("explain", rule, "condorcet-winner", "--profiles", 300)
    assert code == 0 and "approves" in out and "Voters approve their top" in out

"""E Pluribus Hugo."""

import avr_bench as ab
from avr_bench.kernels import (
    Committees,
    Space,
    Tie,
    elects_in_rounds,
    flags,
    helper,
    last_of,
    poll,
    record_excluded,
    record_round,
    record_tallies,
    watches_ties,
)
from avr_bench_rules.shared.common_claims import ONE_ORDER, UNANIMOUS
from avr_bench_rules.shared.seats import seat_the_rest
from avr_bench_rules.shared.split_points import Split, remove, split_points


@ab.rule(
    "eph",
    form="committees",
    needs="approvals",
    groups=["classic"],
    satisfies=[UNANIMOUS, *ONE_ORDER],
    anonymous=True,
    neutral=True,
    pure=True,
)
def eph(batch: ab.Batch, *, hugo: bool = False) -> Committees:
    """E Pluribus Hugo: of the two with fewest split points, the less approved is eliminated.

    Each voter splits one point among the remaining alternatives that they approve. Of those with at
    most the second-lowest total, all with the fewest approvals go, or as many of them as leaves k.
    With `hugo: true`, the awards' own tie rule applies: of those with the fewest approvals, only
    the ones with the lowest total go.

    Quinn and Schneier (2016) describe the rule, which makes the Hugo Awards' shortlists, in "A
    proportional voting system for awards nominations resistant to voting blocs".
    """
    return _eph(batch, batch.approval_lists, hugo)


@elects_in_rounds
def _eph(space: Space, committee: Committees, election: ab.ApprovalLists, hugo: bool) -> None:
    split, m = split_points(space, election), len(election.support)
    spare, at_risk = m - len(committee), flags(space, m)
    while spare:
        poll(space)
        record_round("points")
        record_tallies(split.points, split.out)
        bar, fewest = split.points[_second_lowest(split)], election.n
        for a in range(m):
            at_risk[a] = not split.out[a] and split.points[a] <= bar
            if at_risk[a]:
                fewest = min(fewest, election.support[a])
        if hugo:
            for a in range(m):
                if at_risk[a] and election.support[a] == fewest and split.points[a] < bar:
                    bar = split.points[a]
            for a in range(m):
                at_risk[a] = at_risk[a] and split.points[a] <= bar
        going = 0
        for a in range(m):
            at_risk[a] = at_risk[a] and election.support[a] == fewest
            going += at_risk[a]
        is_tie, loser = going > spare, m - 1  # since then only some of them can go
        while going and spare:
            while not at_risk[loser]:
                loser -= 1
            a = loser
            if is_tie and watches_ties(space):
                a = last_of(space, Tie(at_risk, going), (), True)
            split.out[a], at_risk[a], going, spare = True, False, going - 1, spare - 1
            record_excluded(a, "the fewest approvals of those with the fewest points")
            if spare:
                remove(split, election, a)
    seat_the_rest(committee, 0, split.out)


@helper
def _second_lowest(split: Split) -> int:
    lowest = second = -1
    for a in range(len(split.points)):
        if not split.out[a] and (second < 0 or split.points[a] < split.points[second]):
            second = a
            if lowest < 0 or split.points[a] < split.points[lowest]:
                lowest, second = a, lowest
    return second

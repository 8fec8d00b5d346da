"""Greedy Monroe."""

import numpy as np

import avr_bench as ab
from avr_bench.kernels import (
    Committees,
    Flags,
    Ints,
    Space,
    elects_in_rounds,
    first_of,
    flags,
    ints,
    poll,
    record_elected,
    record_figure,
    record_round,
    record_tallies,
    tied_with,
)
from avr_bench_rules.shared.common_claims import STEP_BY_STEP


@ab.rule(
    "greedy-monroe",
    form="committees",
    needs="approvals",
    groups=["classic"],
    satisfies=["jr", *STEP_BY_STEP],
    neutral=True,
    pure=True,
)
def greedy_monroe(batch: ab.Batch) -> Committees:
    """k times, elects the most approved and removes a district of its voters, in ballot order.

    Only voters who are not yet assigned count. The winner is assigned at most ⌈n/k⌉ of its
    approvers for each of the first n mod k seats, and at most ⌊n/k⌋ after that. Skowron,
    Faliszewski and Slinko (2015) defined the rule for rankings, and Sánchez-Fernández et al. (2017)
    adapted it to approvals.
    """
    return _fill_districts(batch, batch.approved, batch.counts, batch.support, batch.n)


@elects_in_rounds
def _fill_districts(
    space: Space, committee: Committees, approved: Flags, counts: Ints, support: Ints, n: int
) -> None:
    k, m = len(committee), len(support)
    placed, left = ints(space, len(counts)), ints(space, m)  # left: approvers without a district
    district, moved = ints(space, len(counts) + 1), ints(space, len(counts) + 1)
    elected = flags(space, m)
    for a in range(m):
        left[a] = support[a]
    for seat in range(k):
        poll(space)
        winner = 0
        for a in range(m):
            winner = a if left[a] > left[winner] else winner
        record_round("approvers without a district")
        record_tallies(left, elected)
        tie = tied_with(space, winner, left, elected)
        if tie.size > 1:
            winner = first_of(space, tie, (elected, placed), seat == k - 1 or left[winner] == 0)
        record_elected(winner, "the most such approvers")
        committee[seat], elected[winner], left[winner] = winner, True, -1
        room, size = n // k + (seat < n % k), 0
        record_figure("district", room)
        for v in range(len(counts) if seat + 1 < k else 0):
            voters = min(room, (counts[v] - placed[v]) * approved[winner, v])
            district[size], moved[size] = v, voters
            placed[v], room, size = placed[v] + voters, room - voters, size + (voters > 0)
        for a in range(m):
            gone = 0
            for i in range(size):
                gone += moved[i] * approved[a, np.uint64(district[i])]
            left[a] -= gone

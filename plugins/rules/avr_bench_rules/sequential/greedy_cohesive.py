"""The greedy justified candidate rule."""

import avr_bench as ab
from avr_bench.kernels import (
    Committees,
    Ints,
    Space,
    elects_in_rounds,
    first_of,
    flags,
    helper,
    ints,
    poll,
    record_elected,
    record_figure,
    record_round,
    record_tallies,
    tied_with,
)
from avr_bench_rules.sequential.sequential_thiele import add_by_gain, worths
from avr_bench_rules.shared.common_claims import STEP_BY_STEP, UNANIMOUS


@ab.rule(
    "gjcr",
    form="committees",
    needs="approvals",
    satisfies=[UNANIMOUS, "ejr-plus", "homogeneity", *STEP_BY_STEP],
    anonymous=True,
    neutral=True,
    pure=True,
)
def gjcr(batch: ab.Batch) -> Committees:
    """Adds outsiders who show a violation of ejr-plus, largest groups first; then seq-pav.

    For ℓ from k down to 1: while some outsider is approved by voters who deserve ℓ seats and each
    approve fewer than ℓ members, the one with most such voters is added. This is the greedy
    justified candidate rule of Brill and Peters (2023). It may leave seats empty, and filling them
    by seq-pav is our choice.
    """
    return _gjcr(batch, batch.approval_lists, worths(batch.k))


@elects_in_rounds
def _gjcr(space: Space, committee: Committees, election: ab.ApprovalLists, worth: Ints) -> None:
    k, m, seated = len(committee), len(election.support), 0
    elected, members = flags(space, m), ints(space, len(election.ballots))
    wanting = ints(space, m)  # its approvers who approve fewer than `seats` members
    for a in range(m):
        wanting[a] = election.support[a]
    for seats in range(k, 0, -1):
        for s in range(len(members)):
            if members[s] == seats:
                _satisfy(wanting, election, s)
        while seated < k:
            poll(space)
            best = -1
            for a in range(m):
                if not elected[a] and (best < 0 or wanting[a] > wanting[best]):
                    best = a
            if wanting[best] * k < seats * election.n:
                break
            record_round("approvers who are short of seats")
            record_tallies(wanting, elected)
            record_figure("seats deserved", seats)
            record_figure("quota", seats * election.n / k)
            tie = tied_with(space, best, wanting, elected)
            if tie.size > 1:
                best = first_of(space, tie, (elected,), seated == k - 1)
            record_elected(best, "the most such approvers, and enough to deserve those seats")
            committee[seated], elected[best], seated = best, True, seated + 1
            for s in election.approvers[best]:
                members[s] += 1
                if members[s] == seats:
                    _satisfy(wanting, election, s)
    if seated < k:
        add_by_gain(space, committee, seated, election, worth)


@helper
def _satisfy(wanting: Ints, election: ab.ApprovalLists, s: int) -> None:
    for a in election.ballots[s]:
        wanting[a] -= election.counts[s]

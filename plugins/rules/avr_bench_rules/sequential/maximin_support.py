"""The maximin support method."""

import avr_bench as ab
from avr_bench.kernels import (
    Committees,
    Flags,
    Ints,
    Space,
    Tie,
    backing_of,
    elects_in_rounds,
    first_of,
    flags,
    helper,
    ints,
    is_recording,
    large_helper,
    new_payments,
    record_elected,
    record_round,
    record_tally,
    watches_ties,
)
from avr_bench_rules.shared.common_claims import ONE_AT_A_TIME, PRICEABLE, UNANIMOUS


@ab.rule(
    "maximin-support",
    form="committees",
    needs="approvals",
    # While a group is short of seats, their common outsider keeps the backing at n/k or more. So
    # it ends at n/k, with every vote used, which that group's too few members cannot do.
    # With budgets of 1/backing, an outsider who was still affordable would have left more backing
    # than did the member that brought it down to its final value. So it is priceable.
    satisfies=[UNANIMOUS, "pjr-plus", PRICEABLE, *ONE_AT_A_TIME],
    anonymous=True,
    neutral=True,
    pure=True,
)
def maximin_support(batch: ab.Batch) -> Committees:
    """Adds, k times, the alternative that leaves the highest backing.

    The backing of W is the least, over non-empty S ⊆ W, of (voters who approve someone in S)/|S|.
    It is the most support that every member can have if voters divide their votes among the members
    that they approve. Sánchez-Fernández, Fernández García, Fisteus and Brill (2021) defined it.
    """
    return _maximin_support(batch, batch.approval_lists)


@elects_in_rounds
def _maximin_support(space: Space, committee: Committees, election: ab.ApprovalLists) -> None:
    """Each outsider has a ceiling on what it would leave, which comes from some S that holds it.

    Backing only falls as W grows, so ceilings stay true. Only the highest is ever worked out, and
    it wins if it is still the highest then. The set that held it down lowers the others' too.
    """
    k, m = len(committee), len(election.support)
    approvers, counts = election.approvers, election.counts
    payments, elected = new_payments(space, approvers, counts, k), flags(space, m)
    ceilings, exact = ints(space, m, 2), flags(space, m)  # a ceiling is voters over size
    covered, newcomers = flags(space, len(counts)), ints(space, m)
    for a in range(m):
        ceilings[a, 0], ceilings[a, 1], exact[a] = election.support[a], 1, True
    size = 0  # of the set that was worked out last
    for seat in range(k):
        doubted = _to_work_out(ceilings, elected, exact, watches_ties(space))
        while doubted >= 0:
            committee[seat], exact[doubted] = doubted, True
            voters, size = backing_of(space, payments, approvers, counts, committee, seat + 1)
            _lower(ceilings, doubted, voters, size)
            _lower_all(ceilings, election, elected, payments.members[:size], covered, newcomers)
            doubted = _to_work_out(ceilings, elected, exact, watches_ties(space))
        best = _highest(ceilings, elected)
        record_round("backing if elected")
        for a in range(m if is_recording() else 0):
            if not elected[a]:
                record_tally(a, ceilings[a, 0] / ceilings[a, 1])
        if watches_ties(space):
            tie = _level_with(space, best, ceilings, elected)
            if tie.size > 1:
                best = first_of(space, tie, (elected,), seat == k - 1 or ceilings[best, 0] == 0)
        record_elected(best, "leaves the highest backing")
        committee[seat], elected[best] = best, True
        _lower_all(ceilings, election, elected, payments.members[:size], covered, newcomers)
        _lower_all(ceilings, election, elected, committee[: seat + 1], covered, newcomers)
        for a in range(m):
            if not elected[a]:
                _lower(ceilings, a, ceilings[best, 0], ceilings[best, 1])
                exact[a] = ceilings[a, 0] == 0


@large_helper
def _lower_all(
    ceilings: Ints,
    election: ab.ApprovalLists,
    elected: Flags,
    among: Ints | Committees,
    covered: Flags,
    newcomers: Ints,
) -> None:
    """Lower each outsider's ceiling to the ratio of a set S: itself, and the members `among`."""
    for b in range(len(covered)):
        covered[b] = False
    for a in range(len(newcomers)):
        newcomers[a] = election.support[a]
    voters, size = 0, 1
    for member in among:
        size += elected[member]
        for b in election.approvers[member]:
            if elected[member] and not covered[b]:
                covered[b], voters = True, voters + election.counts[b]
                for a in election.ballots[b]:
                    newcomers[a] -= election.counts[b]
    for a in range(len(newcomers)):
        if not elected[a]:
            _lower(ceilings, a, voters + newcomers[a], size)


@helper
def _to_work_out(ceilings: Ints, elected: Flags, exact: Flags, with_ties: bool) -> int:
    """Return an outsider whose exact backing is still needed, or −1.

    The winner needs only the highest ceiling. A tie needs all that equal it, and the record all.
    """
    best = _highest(ceilings, elected)
    if not exact[best]:
        return best
    if with_ties:
        for a in range(len(exact)):
            if not (elected[a] or exact[a]) and (is_recording() or _are_equal(ceilings, a, best)):
                return a
    return -1


@helper
def _level_with(space: Space, best: int, ceilings: Ints, elected: Flags) -> Tie:
    members, size = flags(space, len(elected)), 0
    for a in range(len(elected)):
        members[a] = not elected[a] and _are_equal(ceilings, a, best)
        size += members[a]
    return Tie(members, size)


@helper
def _are_equal(ceilings: Ints, a: int, b: int) -> bool:
    return bool(ceilings[a, 0] * ceilings[b, 1] == ceilings[b, 0] * ceilings[a, 1])


@helper
def _highest(ceilings: Ints, elected: Flags) -> int:
    best = -1
    for a in range(len(elected)):
        if not elected[a] and (
            best < 0 or ceilings[a, 0] * ceilings[best, 1] > ceilings[best, 0] * ceilings[a, 1]
        ):
            best = a
    return best


@helper
def _lower(ceilings: Ints, a: int, voters: int, size: int) -> None:
    if voters * ceilings[a, 1] < ceilings[a, 0] * size:
        ceilings[a, 0], ceilings[a, 1] = voters, size

"""Justified representation and EJR+, which ask about one alternative at a time."""

from typing import Any

import avr_bench as ab
from avr_bench.kernels import (
    Committees,
    Flags,
    Ints,
    Space,
    VoterSets,
    count,
    helper,
    judges,
)
from avr_bench_axioms.shared.families import (
    CLASSIC,
    DROOP_IMPLIES_HARE,
    EXTENDED,
    Committee,
    Quota,
    alone,
    grievance,
    names,
    proportionality,
    quorums,
    winners_approved,
)
from avr_bench_axioms.shared.satisfaction import approving_at_least


@proportionality(
    "jr", implies=[DROOP_IMPLIES_HARE], needs="approvals", groups=CLASSIC, guide="jr-alpha"
)
def jr(batch: ab.Batch, committees: Committees, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve a seat and approve a common alternative may not all approve no winner.

    Voters deserve a seat if they number at least n/k, or more than n/(k + 1) with `quota: droop`.
    This is justified representation, defined by Aziz, Brill, Conitzer, Elkind, Freeman and Walsh
    (2017).
    """
    violated: Flags = _seats_owed(committees, batch.approver_sets, quorums(batch, quota), 1) > 0
    return violated


@proportionality(
    "ejr-plus",
    needs="approvals",
    groups=EXTENDED,
    implies=["ejr", "pjr-plus", DROOP_IMPLIES_HARE],
    guide="ejr-plus-alpha",
)
def ejr_plus(batch: ab.Batch, committees: Committees, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve ℓ seats and approve a common outsider may not each approve under ℓ.

    EJR+ is violated when such voters each approve fewer than ℓ members. It is stronger than ejr,
    since they need agree on only one outsider. Brill and Peters (2023) defined it.
    """
    violated: Flags = (
        _seats_owed(committees, batch.approver_sets, quorums(batch, quota), batch.k) > 0
    )
    return violated


@jr.witness
@ejr_plus.witness
def _unrepresented(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    batch, committees = alone(profile.approval_only(), committee)
    seats = int(_seats_owed(committees, batch.approver_sets, quorums(batch, quota), batch.k)[0, 0])
    behind = profile.approved & (winners_approved(profile, committee) < seats)[:, None]
    behind[:, list(committee)] = False
    outsider = [int((profile.counts @ behind).argmax())]
    group = behind[:, outsider[0]]
    winners = "no winner" if seats == 1 else f"fewer than {seats} winners each"
    says = f"all approve {names(profile, outsider)} and {winners}"
    return grievance(profile, group, outsider, says, seats)


@judges
def _seats_owed(
    space: Space, committee: Committees, approvers: VoterSets, quorums: Ints, most: int
) -> int:
    """The least ℓ ≤ most such that an outsider's approvers with under ℓ members deserve ℓ, or 0."""
    at_least = approving_at_least(space, approvers, committee, most)
    for seats in range(1, most + 1):
        if _most_agreeing(approvers, committee, ~at_least[seats], quorums[seats]) >= quorums[seats]:
            return seats
    return 0


@judges
def most_short_per_seat(
    space: Space, committee: Committees, approvers: VoterSets, n: int, most: int
) -> float:
    """The most approvers of an outsider with under ℓ members each, over ℓn/k, for any ℓ ≤ most."""
    at_least, alpha = approving_at_least(space, approvers, committee, most), 0.0
    for seats in range(1, most + 1):
        voters = _most_agreeing(approvers, committee, ~at_least[seats], 1)
        alpha = max(alpha, voters * len(committee) / (seats * n))
    return alpha


@helper
def _most_agreeing(approvers: VoterSets, committee: Committees, voters: Any, least: int) -> int:
    """The most of these voters who approve the same outsider, or 0 if they are under `least`."""
    most = seat = 0
    if count(voters) >= least:
        for a in range(len(approvers)):
            if seat < len(committee) and committee[seat] == a:
                seat += 1
            else:
                most = max(most, count(approvers[a] & voters))
    return most

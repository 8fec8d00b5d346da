"""Axioms violated when enough voters rally behind one outsider."""

import numpy as np

import avr_bench as ab
from avr_bench.kernels import (
    Flags,
    Ints,
    alternatives_of,
    fill_at_least,
    first,
    heads,
    kernel,
    members,
    words,
)
from avr_bench_axioms.common import (
    CLASSIC,
    EXTENDED,
    ROOT,
    Committee,
    Quota,
    alone,
    grievance,
    names,
    proportionality,
    quorums,
    winners_approved,
)


@proportionality("jr", needs="approvals", groups=CLASSIC)
def jr(batch: ab.Batch, committees: Ints, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve a seat and approve a common alternative may not all approve no winner."""
    violated: Flags = _wanted(batch.approvers, committees, quorums(batch, quota), 1) != 0
    return violated


@proportionality("ejr-plus", needs="approvals", groups=EXTENDED)
def ejr_plus(batch: ab.Batch, committees: Ints, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve ℓ seats and approve a common outsider may not each approve under ℓ."""
    violated: Flags = _wanted(batch.approvers, committees, quorums(batch, quota), batch.k) != 0
    return violated


@jr.witness
@ejr_plus.witness
def _unrepresented(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    batch, committees = alone(profile.approval_only(), committee)
    for seats in range(1, batch.k + 1):
        if wanted := _wanted(batch.approvers, committees, quorums(batch, quota), seats)[0, 0]:
            break
    outsider = alternatives_of(wanted)[:1]
    group = (winners_approved(profile, outsider) > 0) & (
        winners_approved(profile, committee) < seats
    )
    winners = "no winner" if seats == 1 else f"fewer than {seats} winners each"
    says = f"all approve {names(profile, outsider)} and {winners}"
    return grievance(profile, group, outsider, says, seats)


@proportionality("local-stability", groups=ROOT)
def local_stability(batch: ab.Batch, committees: Ints, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve a seat may not all prefer the same outsider to every winner."""
    violated: Flags = _preferred(batch.orders, committees, quorums(batch, quota)) != 0
    return violated


@local_stability.witness
def _blocking(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    batch, committees = alone(profile, committee)
    outsider = alternatives_of(_preferred(batch.orders, committees, quorums(batch, quota))[0, 0])[
        :1
    ]
    group = profile.places[:, outsider[0]] < profile.places[:, list(committee)].min(axis=1)
    says = f"all prefer {names(profile, outsider)} to every winner"
    return grievance(profile, group, outsider, says, seats=1)


@kernel
def _wanted(approvers: ab.Approvers, committees: Ints, quorums: Ints, most_seats: int) -> Ints:
    """The outsiders approved by voters who deserve ℓ ≤ most_seats, and each approve under ℓ."""
    voters, of = approvers
    found = np.empty(committees.shape, np.int64)
    at_least = np.empty((words(voters), most_seats + 1), np.int64)
    for p in range(committees.shape[0]):
        for i in range(committees.shape[1]):
            fill_at_least(at_least, voters, of, p, committees[p, i])
            wanted = 0
            for seats in range(1, most_seats + 1):
                for a in members(first(of.shape[2]) & ~committees[p, i]):
                    behind = 0
                    for w in range(words(voters)):
                        behind += heads(voters, p, w, of[p, w, a] & ~at_least[w, seats])
                    wanted |= (behind >= quorums[p, seats]) << a
            found[p, i] = wanted
    return found


@kernel
def _preferred(orders: ab.Orders, committees: Ints, quorums: Ints) -> Ints:
    """The outsiders that voters who deserve a seat all prefer to every member."""
    voters, prefer = orders.voters, orders.prefer
    found = np.empty(committees.shape, np.int64)
    for p in range(committees.shape[0]):
        for i in range(committees.shape[1]):
            committee, preferred = committees[p, i], 0
            for outsider in members(first(prefer.shape[2]) & ~committee):
                behind = 0
                for w in range(words(voters)):
                    group = voters.everyone[p, w]
                    for member in members(committee):
                        group &= prefer[p, w, outsider, member]
                    behind += heads(voters, p, w, group)
                preferred |= (behind >= quorums[p, 1]) << outsider
            found[p, i] = preferred
    return found

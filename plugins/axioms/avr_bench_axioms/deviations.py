"""Axioms violated when enough voters would rather have a set of alternatives of their own."""

from functools import partial
from itertools import combinations
from math import comb

import numpy as np

import avr_bench as ab
from avr_bench.kernels import (
    Flags,
    Ints,
    alternatives_of,
    fill_at_least,
    kernel,
    members,
    size_of,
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
    some,
    winners_approved,
)
from avr_bench_axioms.search import Search, satisfying_set

_EJR, _FJR, _CORE, _PJR = range(4)
_limit = ab.size_limit(lambda m, k: comb(m, min(k, m // 2)), 10_000_000, "sets of alternatives")
_searched = partial(proportionality, needs="approvals", check=_limit)


@_searched("pjr")
def pjr(batch: ab.Batch, committees: Ints, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve ℓ seats and agree on ℓ alternatives must approve ℓ winners in all."""
    return _deviations(batch, committees, quota, _PJR).astype(bool)


@_searched("ejr", groups=CLASSIC)
def ejr(batch: ab.Batch, committees: Ints, *, quota: Quota = "hare") -> Flags:
    """Of voters who deserve ℓ seats and agree on ℓ alternatives, one must approve ℓ winners."""
    return _deviations(batch, committees, quota, _EJR).astype(bool)


@_searched("fjr", groups=EXTENDED)
def fjr(batch: ab.Batch, committees: Ints, *, quota: Quota = "hare") -> Flags:
    """Of voters who deserve |T| seats and each approve j of T, one must approve j winners."""
    return _deviations(batch, committees, quota, _FJR).astype(bool)


@_searched("core", groups=ROOT)
def core(batch: ab.Batch, committees: Ints, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve |T| seats may not each approve more of T than of the committee."""
    return _deviations(batch, committees, quota, _CORE).astype(bool)


def _deviations(batch: ab.Batch, committees: Ints, quota: Quota, standard: int) -> Ints:
    """For each committee, a set T that shows a violation, or 0."""
    shared = Search.over(batch), batch.approvers, committees, quorums(batch, quota)
    if standard == _PJR:  # only a committee that violates EJR can violate PJR
        return _short_as_a_group(*shared, _each_short(*shared, _EJR))
    return _each_short(*shared, standard)


@kernel
def _each_short(
    search: Search, approvers: ab.Approvers, committees: Ints, quorums: Ints, standard: int
) -> Ints:
    voters, k = approvers.voters, quorums.shape[1] - 1
    found = np.empty(committees.shape, np.int64)
    at_least = np.empty((words(voters), k + 1), np.int64)
    for p in range(committees.shape[0]):
        for i in range(committees.shape[1]):
            fill_at_least(at_least, voters, approvers.of, p, committees[p, i])
            seats, target, deviation = 1, 1, 0
            while seats <= k and not deviation:
                # In the core each voter needs one more than they have. Else all need `target`.
                for w in range(words(voters)):
                    for j in range(seats + 1):
                        bar = j if standard == _CORE else target * (j >= target)
                        search.needing[0, w, j] = at_least[w, 0] & ~at_least[w, bar]
                deviation = satisfying_set(search, approvers, p, seats, quorums[p, seats])
                if standard == _FJR and target > 1:
                    target -= 1
                else:
                    seats = target = seats + 1
            found[p, i] = deviation
    return found


@kernel
def _short_as_a_group(
    search: Search, approvers: ab.Approvers, committees: Ints, quorums: Ints, suspects: Ints
) -> Ints:
    voters, k = approvers.voters, quorums.shape[1] - 1
    found = np.zeros(committees.shape, np.int64)
    for p in range(committees.shape[0]):
        for i in range(committees.shape[1]):
            unapproved = committees[p, i] if suspects[p, i] else 0
            while unapproved and not found[p, i]:
                seats = k - size_of(unapproved) + 1
                for w in range(words(voters)):
                    group = voters.everyone[p, w]
                    for member in members(unapproved):
                        group &= ~approvers.of[p, w, member]
                    for j in range(seats + 1):
                        search.needing[0, w, j] = group if j == seats else 0
                found[p, i] = satisfying_set(search, approvers, p, seats, quorums[p, seats])
                unapproved = (unapproved - 1) & committees[p, i]  # the next subset
    return found


def _evidence(
    profile: ab.Profile, committee: Committee, quota: Quota, standard: int
) -> tuple[Committee, int, Ints, Ints]:
    """The set T, the voters it takes, and how many of T and of the winners each ballot approves."""
    batch, committees = alone(profile.approval_only(), committee)
    wanted = alternatives_of(_deviations(batch, committees, quota, standard)[0, 0])
    quorum = int(quorums(batch, quota)[0, len(wanted)])
    return wanted, quorum, winners_approved(profile, wanted), winners_approved(profile, committee)


@pjr.witness
def _group(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    wanted, quorum, would_get, _ = _evidence(profile, committee, quota, _PJR)
    seats = len(wanted)
    unapproved = combinations(committee, len(committee) - seats + 1)
    groups = ((would_get == seats) & (winners_approved(profile, rest) == 0) for rest in unapproved)
    group = next(group for group in groups if profile.counts[group].sum() >= quorum)
    winners = "no winner" if seats == 1 else f"at most {some(seats - 1, 'winner')} between them"
    return grievance(
        profile, group, wanted, f"all approve {names(profile, wanted)}, and {winners}", seats
    )


@ejr.witness
def _cohesive(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    wanted, _, would_get, get = _evidence(profile, committee, quota, _EJR)
    seats = len(wanted)
    winners = "no winner" if seats == 1 else f"fewer than {seats} winners each"
    says = f"all approve {names(profile, wanted)}, and {winners}"
    return grievance(profile, (would_get == seats) & (get < seats), wanted, says, seats)


@fjr.witness
def _weakly_cohesive(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    wanted, quorum, would_get, get = _evidence(profile, committee, quota, _FJR)
    groups = {j: (would_get >= j) & (get < j) for j in range(1, len(wanted) + 1)}
    target = max(j for j, group in groups.items() if profile.counts[group].sum() >= quorum)
    says = f"each approve at least {target} of {names(profile, wanted)}, and fewer of the winners"
    return grievance(profile, groups[target], wanted, says, len(wanted))


@core.witness
def _blocking(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    wanted, _, would_get, get = _evidence(profile, committee, quota, _CORE)
    says = f"each approve more of {names(profile, wanted)} than of the winners"
    if len(wanted) == 1:
        says = f"all approve {names(profile, wanted)}, and no winner"
    return grievance(profile, would_get > get, wanted, says, len(wanted))

"""Axioms about cohesive groups: voters who deserve ℓ seats and agree on ℓ alternatives."""

from collections.abc import Callable

import numpy as np

import avr_bench as ab
from avr_bench.kernels import Array, Committees, Flags, Ints, Space, VoterSets, judges, voter_sets
from avr_bench_axioms.searches.intersections import look_among, new_intersections, next_group
from avr_bench_axioms.shared.families import (
    CLASSIC,
    DROOP_IMPLIES_HARE,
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


@proportionality("pjr", needs="approvals", implies=["jr", DROOP_IMPLIES_HARE])
def pjr(batch: ab.Batch, committees: Committees, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve ℓ seats and agree on ℓ alternatives must approve ℓ winners in all.

    Proportional justified representation is violated when such voters approve fewer than ℓ members
    between them. It is weaker than ejr, and Sánchez-Fernández et al. (2017) defined it.
    """
    return _judged(_short_together, batch, committees, quota)[0]


@proportionality(
    "ejr",
    needs="approvals",
    groups=CLASSIC,
    implies=["pjr", DROOP_IMPLIES_HARE],
    guide="ejr-plus-alpha",
)
def ejr(batch: ab.Batch, committees: Committees, *, quota: Quota = "hare") -> Flags:
    """Of voters who deserve ℓ seats and agree on ℓ alternatives, one must approve ℓ winners.

    Extended justified representation is violated when such voters each approve fewer than ℓ
    members. Aziz, Brill, Conitzer, Elkind, Freeman and Walsh (2017) defined it.
    """
    return _judged(_each_short, batch, committees, quota)[0]


@judges
def _each_short(
    space: Space, committee: Committees, approvers: VoterSets, quorums: Ints, proof: Ints
) -> int:
    """The least ℓ that shows a violation, or 0. The proof is the ℓ alternatives."""
    k = len(committee)
    at_least = approving_at_least(space, approvers, committee, k)
    agreeing = new_intersections(space, approvers, k)
    for seats in range(1, k + 1):
        look_among(agreeing, ~at_least[seats], seats, quorums[seats])
        if next_group(space, agreeing):
            for i in range(seats):
                proof[i] = agreeing.order[i]
            return seats
    return 0


@judges
def _short_together(
    space: Space, committee: Committees, approvers: VoterSets, quorums: Ints, proof: Ints
) -> int:
    """As above, but the proof goes on with k − ℓ + 1 members whom none of the group approves."""
    k = len(committee)
    at_least = approving_at_least(space, approvers, committee, k)
    others = voter_sets(space, approvers, k)
    for seat in range(k):
        others[seat] = ~approvers[committee[seat]]
    agreeing, shunning = new_intersections(space, approvers, k), new_intersections(space, others, k)
    for seats in range(1, k + 1):
        look_among(agreeing, ~at_least[seats], seats, quorums[seats])
        while next_group(space, agreeing):
            look_among(shunning, agreeing.groups[seats], k - seats + 1, quorums[seats])
            if next_group(space, shunning):
                for i in range(k + 1):
                    proof[i] = (
                        agreeing.order[i] if i < seats else committee[shunning.order[i - seats]]
                    )
                return seats
    return 0


def _judged(
    judge: Callable[..., Array], batch: ab.Batch, committees: Committees, quota: Quota
) -> tuple[Flags, Committee, Committee]:
    """The verdicts and, for a single committee, the two parts of the proof."""
    proof = np.zeros((len(batch), batch.k + 1), np.int64)
    seats = judge(committees, batch.approver_sets, quorums(batch, quota), proof)
    wanted, rest = proof[0, : seats[0, 0]].tolist(), proof[0, seats[0, 0] :].tolist()
    return seats > 0, tuple(sorted(wanted)), tuple(rest)


@pjr.witness
def _group(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    _, wanted, shunned = _judged(_short_together, *alone(profile.approval_only(), committee), quota)
    seats = len(wanted)
    group = (winners_approved(profile, wanted) == seats) & (winners_approved(profile, shunned) == 0)
    winners = (
        "no winner" if seats == 1 else f"at most {ab.counted(seats - 1, 'winner')} between them"
    )
    says = f"all approve {names(profile, wanted)}, and {winners}"
    return grievance(profile, group, wanted, says, seats)


@ejr.witness
def _cohesive(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    _, wanted, _ = _judged(_each_short, *alone(profile.approval_only(), committee), quota)
    seats = len(wanted)
    would_get, get = winners_approved(profile, wanted), winners_approved(profile, committee)
    winners = "no winner" if seats == 1 else f"fewer than {seats} winners each"
    says = f"all approve {names(profile, wanted)}, and {winners}"
    return grievance(profile, (would_get == seats) & (get < seats), wanted, says, seats)

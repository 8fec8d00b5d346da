"""PJR+, which takes one maximum flow for each outsider."""

import numpy as np

import avr_bench as ab
from avr_bench.kernels import Committees, Flags, Ints, Space, judges
from avr_bench_axioms.searches.spending import new_market, put_on_sale, spend
from avr_bench_axioms.shared.families import (
    DROOP_IMPLIES_HARE,
    Committee,
    Quota,
    alone,
    grievance,
    names,
    winners_approved,
)


@ab.axiom(
    "pjr-plus", form="committees", needs="approvals", implies=["pjr", DROOP_IMPLIES_HARE], pure=True
)
def pjr_plus(batch: ab.Batch, committees: Committees, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve ℓ seats and approve a common outsider must approve ℓ winners in all.

    PJR+ is violated when such voters approve fewer than ℓ members between them. It is stronger than
    pjr and weaker than ejr-plus. See Brill and Peters (2023).
    """
    violated: Flags = _judged(batch, committees, quota)[0] >= 0
    return violated


@pjr_plus.witness
def _group(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    outsiders, theirs = _judged(*alone(profile.approval_only(), committee), quota)
    outsider, seats = int(outsiders[0, 0]), int(theirs.sum()) + 1
    shunned = [member for member, is_theirs in zip(committee, theirs, strict=True) if not is_theirs]
    group = profile.approved[:, outsider] & (winners_approved(profile, shunned) == 0)
    winners = (
        "no winner" if seats == 1 else f"at most {ab.counted(seats - 1, 'winner')} between them"
    )
    says = f"all approve {names(profile, [outsider])}, and {winners}"
    return grievance(profile, group, [outsider], says, seats)


def _judged(batch: ab.Batch, committees: Committees, quota: Quota) -> tuple[Ints, Flags]:
    """Each committee's outsider and, for a single committee, the seats that its group approves."""
    theirs = np.zeros((len(batch), batch.k), bool)
    return _affordable(committees, batch.approval_lists, int(quota == "droop"), theirs), theirs[0]


@judges
def _affordable(
    space: Space, committee: Committees, lists: ab.ApprovalLists, droop: int, theirs: Flags
) -> int:
    """An outsider whose approvers can still afford it after paying all they can for members, or −1.

    A seat costs n and a voter has k, or k + 1 under Droop's quota. What the approvers cannot spend
    is the most by which any group of them has more than its members cost.
    """
    market = new_market(space, lists, committee)
    budget, enough = len(committee) + droop, lists.n + droop
    for a in range(len(lists.approvers)):
        unspent = lists.support[a] * budget
        if market.seat_of[a] >= 0 or unspent < enough:
            continue
        put_on_sale(market, lists.n)
        for ballot in lists.approvers[a]:
            unspent -= lists.counts[ballot] * budget - spend(space, market, ballot, budget)
            if unspent < enough:
                break
        if unspent >= enough:
            for seat in range(len(committee)):
                theirs[seat] = market.reached[seat]
            return a
    return -1

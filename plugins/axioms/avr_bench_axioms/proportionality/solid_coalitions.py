"""Proportionality for solid coalitions: voters who share a top set."""

from collections.abc import Callable
from functools import partial

import numpy as np

import avr_bench as ab
from avr_bench.kernels import (
    Committees,
    Flags,
)
from avr_bench_axioms.shared.families import (
    CLASSIC,
    DROOP_IMPLIES_HARE,
    EXTENDED,
    ROOT,
    Committee,
    Quota,
    alone,
    grievance,
    names,
    proportionality,
    quorums,
    seats_deserved,
)
from avr_bench_axioms.shared.top_sets import Demands, demands

# A majority is more than n/(k + 1) voters, whatever k is.
_MAJORITY_WINS = ab.Implication("majority-winner", when={"quota": "droop"})


@proportionality("solid-coalitions", groups=CLASSIC, implies=[DROOP_IMPLIES_HARE, _MAJORITY_WINS])
def solid_coalitions(batch: ab.Batch, committees: Committees, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve a seat and rank the same alternative first must get it.

    Voters deserve a seat if they number at least n/k, or more than n/(k + 1) with `quota: droop`.
    This is Dummett's condition for one seat, as stated by Elkind, Faliszewski, Skowron and Slinko
    (2017).
    """
    return _of_size_one(batch, quota).unmet_by(batch, committees)


@proportionality(
    "dummett", groups=ROOT, implies=["solid-coalitions", "unanimity", DROOP_IMPLIES_HARE]
)
def dummett(
    batch: ab.Batch, committees: Committees, *, quota: Quota = "hare", round_down: bool = False
) -> Flags:
    """Voters who deserve ℓ seats and share a top set of size ℓ must get all of it.

    Voters deserve ℓ seats if they number at least ℓn/k, or more than ℓn/(k + 1) with `quota:
    droop`. With `round_down`, ⌊ℓn/k⌋ voters, and at least one, suffice. This is the condition of
    Dummett (1984), in the form stated by Caiata, Armstrong and Larson (2025).
    """
    return _up_to_size_k(batch, quota, round_down).unmet_by(batch, committees)


@proportionality("psc", groups=EXTENDED, implies=["dummett", DROOP_IMPLIES_HARE], guide="psc-alpha")
def psc(batch: ab.Batch, committees: Committees, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve ℓ seats and share a top set of any size must get ℓ of it, or all.

    Proportionality for solid coalitions is violated when fewer than min(ℓ, |S|) of such a top set S
    are elected. It follows Dummett (1984); see also Tideman (1995) and Aziz and Lee (2020).
    """
    return _of_any_size(batch, quota).unmet_by(batch, committees)


def _of_size_one(batch: ab.Batch, quota: Quota) -> Demands:
    return demands(batch, [1], quorums(batch, quota)[:, 1:2])


def _up_to_size_k(batch: ab.Batch, quota: Quota, round_down: bool) -> Demands:
    sizes, needed = range(1, batch.k + 1), quorums(batch, quota)[:, 1:]
    if round_down:
        needed = np.clip(batch.n[:, None] * np.array(sizes) // batch.k, 1, needed)
    return demands(batch, sizes, needed)


def _of_any_size(batch: ab.Batch, quota: Quota) -> Demands:
    needed = quorums(batch, quota)
    found = demands(batch, range(1, batch.m), needed[:, 1:2].repeat(batch.m - 1, axis=1))
    deserved = seats_deserved(batch, found.voters, quota)
    return found._replace(seats=np.minimum(found.seats, deserved))


def _let_down(
    profile: ab.Profile, committee: Committee, demands_of: Callable[[ab.Batch], Demands]
) -> ab.Witness:
    batch, _ = alone(profile, committee)
    group, top, seats = demands_of(batch).first_unmet(batch, committee)
    says = f"all rank {names(profile, top)} first, who is not elected"
    if len(top) > 1:
        elected = len(set(top) & set(committee))
        says = f"all put {names(profile, top)} above the rest, and get {elected} of them"
    return grievance(profile, group, top, says, seats)


@solid_coalitions.witness
def _first(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    return _let_down(profile, committee, partial(_of_size_one, quota=quota))


@dummett.witness
def _top(
    profile: ab.Profile, committee: Committee, *, quota: Quota, round_down: bool
) -> ab.Witness:
    return _let_down(profile, committee, partial(_up_to_size_k, quota=quota, round_down=round_down))


@psc.witness
def _solid(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    return _let_down(profile, committee, partial(_of_any_size, quota=quota))

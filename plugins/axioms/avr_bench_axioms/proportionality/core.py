"""The core."""

import avr_bench as ab
from avr_bench.kernels import (
    Committees,
    Flags,
)
from avr_bench_axioms.searches.deviations import Demand, deviations, evidence
from avr_bench_axioms.shared.families import (
    DROOP_IMPLIES_HARE,
    ROOT,
    Committee,
    Quota,
    grievance,
    names,
    proportionality,
)


@proportionality(
    "core", needs="approvals", groups=ROOT, implies=["fjr", DROOP_IMPLIES_HARE], guide="core-alpha"
)
def core(batch: ab.Batch, committees: Committees, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve |T| seats may not each approve more of T than of the committee.

    A committee is in the core if no group of voters could spend its share of the seats on a
    non-empty set T that all of them like better. Aziz, Brill, Conitzer, Elkind, Freeman and Walsh
    (2017) introduced core stability for committees.
    """
    return deviations(batch, committees, quota, _demands)[0]


def _demands(k: int, longest: int) -> list[Demand]:
    """Any number of T will do for a voter, if it is more than they have."""
    return [Demand(seats, least=1, most=seats) for seats in range(1, k + 1)]


@core.witness
def _blocking(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    wanted, _, would_get, get = evidence(profile, committee, quota, _demands)
    says = f"each approve more of {names(profile, wanted)} than of the winners"
    if len(wanted) == 1:
        says = f"all approve {names(profile, wanted)}, and no winner"
    return grievance(profile, would_get > get, wanted, says, len(wanted))

"""Full justified representation."""

import avr_bench as ab
from avr_bench.kernels import Committees, Flags
from avr_bench_axioms.searches.deviations import Demand, deviations, evidence
from avr_bench_axioms.shared.families import (
    DROOP_IMPLIES_HARE,
    EXTENDED,
    Committee,
    Quota,
    grievance,
    names,
    proportionality,
)


@proportionality(
    "fjr",
    needs="approvals",
    groups=EXTENDED,
    implies=["ejr", DROOP_IMPLIES_HARE],
    guide="core-alpha",
)
def fjr(batch: ab.Batch, committees: Committees, *, quota: Quota = "hare") -> Flags:
    """Of voters who deserve |T| seats and each approve j of T, one must approve j winners.

    Full justified representation is stronger than ejr, since the voters need not approve the same
    part of the set T. It is as stated by Lackner and Skowron (2023); Peters, Pierczyński and
    Skowron (2021) show that it can always be met.
    """
    return deviations(batch, committees, quota, _demands)[0]


def _demands(k: int, longest: int) -> list[Demand]:
    """All the voters must approve the same number j of T."""
    return [
        Demand(seats, least=j, most=j)
        for seats in range(1, k + 1)
        for j in range(min(seats, longest), 0, -1)
    ]


@fjr.witness
def _weakly_cohesive(profile: ab.Profile, committee: Committee, *, quota: Quota) -> ab.Witness:
    wanted, quorum, would_get, get = evidence(profile, committee, quota, _demands)
    groups = {j: (would_get >= j) & (get < j) for j in range(1, len(wanted) + 1)}
    target = max(j for j, group in groups.items() if profile.counts[group].sum() >= quorum)
    says = f"each approve at least {target} of {names(profile, wanted)}, and fewer of the winners"
    return grievance(profile, groups[target], wanted, says, len(wanted))

"""Local stability."""

import avr_bench as ab
from avr_bench.kernels import (
    Committees,
    Flags,
    Places,
    Space,
    best_places,
    count,
    judges,
)
from avr_bench_axioms.shared.families import (
    DROOP_IMPLIES_HARE,
    ROOT,
    Committee,
    Quota,
    grievance,
    names,
    proportionality,
    quorums,
)


@proportionality(
    "local-stability",
    groups=ROOT,
    implies=["solid-coalitions", DROOP_IMPLIES_HARE],
    guide="local-stability-alpha",
)
def local_stability(batch: ab.Batch, committees: Committees, *, quota: Quota = "hare") -> Flags:
    """Voters who deserve a seat may not all prefer the same outsider to every winner.

    Voters deserve a seat if they number at least n/k, or more than n/(k + 1) with `quota: droop`.
    On some profiles no committee is locally stable. Aziz, Elkind, Faliszewski, Lackner and Skowron
    (2017) introduced the axiom, with the Droop quota. The default quota is as in Caiata, Armstrong
    and Larson (2025).
    """
    violated: Flags = rallying(committees, batch.place_sets) >= quorums(batch, quota)[:, 1:2]
    return violated


@local_stability.witness
def _blocking(profile: ab.Profile, committee: Committee) -> ab.Witness:
    prefers = profile.places < profile.places[:, list(committee)].min(axis=1, keepdims=True)
    outsider = int((profile.counts @ prefers).argmax())
    says = f"all prefer {names(profile, [outsider])} to every winner"
    return grievance(profile, prefers[:, outsider], [outsider], says, seats=1)


@judges
def rallying(space: Space, committee: Committees, places: Places) -> int:
    """The most voters who all prefer the same outsider to every member."""
    best_member, most = best_places(space, places, committee), 0
    for a in range(len(places)):
        most = max(most, count(places[a] < best_member))
    return most

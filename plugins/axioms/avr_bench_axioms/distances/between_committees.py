"""The built-in distances."""

import avr_bench as ab
from avr_bench.kernels import (
    Committees,
    Floats,
    Ints,
    Space,
    VoterSets,
    count,
    floats,
    helper,
    ints,
    judges,
)
from avr_bench_axioms.distances.matching import cheapest_matching


@ab.distance("overlap", pure=True)
def overlap(profile: ab.Profile, first: tuple[int, ...], second: tuple[int, ...]) -> float:
    """The members that one committee has and the other lacks, over the most that there can be.

    The most is min(k, m − k). This is the distance of Caiata, Armstrong and Larson (2025).
    """
    return ab.overlap(first, second, profile.m)


@ab.distance("jaccard", form="committees", pure=True)
def jaccard(batch: ab.Batch, first: Committees, second: Committees) -> Floats:
    """How unlike the approvers of the two committees' members are, with the members best matched.

    Two alternatives are apart by the voters who approve exactly one of them, over those who approve
    either, or by 0 if there are none. Two committees are apart by the least mean of that over the
    matchings of their members. The idea is from Faliszewski, Lackner, Sornat and Szufa (2023).
    """
    return _jaccard(second, first, batch.approver_sets)


@judges
def _jaccard(space: Space, second: Committees, first: Committees, approvers: VoterSets) -> float:
    """By the triangle inequality, a member of both is best matched with itself."""
    k = len(first)
    leaving, joining = ints(space, k), ints(space, k)
    size = _only_in(first, second, leaving)
    _only_in(second, first, joining)
    apart = floats(space, size, size)
    for i in range(size):
        for j in range(size):
            these, those = approvers[leaving[i]], approvers[joining[j]]
            either = count(these | those)
            apart[i, j] = (either - count(these & those)) / max(either, 1)
    return cheapest_matching(space, apart) / k


@helper
def _only_in(committee: Committees, other: Committees, found: Ints) -> int:
    """List the members that the other lacks, and say how many they are. Both are sorted."""
    size = seat = 0
    for a in committee:
        while seat < len(other) - 1 and other[seat] < a:
            seat += 1
        found[size] = a
        size += other[seat] != a
    return size

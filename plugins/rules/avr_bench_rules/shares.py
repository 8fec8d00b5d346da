"""Rules in which a voter's say in an alternative falls with the others they approve in a set."""

from collections.abc import Sequence
from functools import partial

import numpy as np

import avr_bench as ab
from avr_bench.kernels import (
    Array,
    Flags,
    Ints,
    fill_at_least,
    first,
    heads,
    kernel,
    lowest,
    members,
    only,
    size_of,
    sizes_of,
    words,
)
from avr_bench_rules.exact import Number, above_all, harmonic, weighted_sum

_HUGE = 2**63 - 1
_stepwise = partial(ab.rule, form="committees", needs="approvals")


@_stepwise("seq-cc", groups=["classic"], satisfies=["jr"])
def seq_cc(batch: ab.Batch) -> Ints:
    """Adds, k times, the alternative that raises the cc score most."""
    return _greedy(batch, [1])


@_stepwise("seq-pav", groups=["extended"])
def seq_pav(batch: ab.Batch) -> Ints:
    """Adds, k times, the alternative that raises the pav score most."""
    return _greedy(batch, harmonic(batch.k))


@_stepwise("rev-seq-pav", groups=["extended"])
def rev_seq_pav(batch: ab.Batch) -> Ints:
    """From all alternatives, removes the one that lowers the pav score least until k remain."""
    remaining = np.full(len(batch), first(batch.m))
    for _ in range(batch.m - batch.k):
        loss = _split_points(batch, remaining)
        loss = np.where(_among(remaining, batch.m), loss, above_all(loss))
        remaining ^= 1 << (batch.m - 1 - loss[::-1].argmin(axis=0))
    return remaining


@ab.rule("sav", form="scores", needs="approvals", groups=["extended"], satisfies=["pareto"])
def sav(batch: ab.Batch) -> Array:
    """The k with most points, when each voter splits one among those they approve."""
    return _split_points(batch, np.full(len(batch), first(batch.m))).T


@_stepwise("eph", groups=["classic"])
def eph(batch: ab.Batch) -> Ints:
    """E Pluribus Hugo: of the two with fewest split points, the less approved is eliminated."""
    remaining = np.full(len(batch), first(batch.m))
    while (sizes_of(remaining) > batch.k).any():
        points = _split_points(batch, remaining)
        if points.dtype == object:  # only their order matters, and that fits a machine word
            points = np.unique(points, return_inverse=True)[1].reshape(points.shape)
        _eliminate(remaining, points, batch.support, batch.k)
    return remaining


def _greedy(batch: ab.Batch, weights: Sequence[Number]) -> Ints:
    elected = np.zeros(len(batch), np.int64)
    for seated in range(batch.k):
        useful = weights[: seated + 1]
        supporters = _supporters(batch.approvers, elected, 0, len(useful))
        gain = weighted_sum(useful, supporters, batch.n.max())
        elected |= 1 << np.where(_among(elected, batch.m), -1, gain).argmax(axis=0)
    return elected


def _split_points(batch: ab.Batch, remaining: Ints) -> Array:
    """[a, profile]: its points if each voter splits one among the remaining that they approve."""
    longest = batch.shared(_longest_ballot)
    supporters = _supporters(batch.approvers, remaining, 1, longest)
    return weighted_sum(harmonic(longest), supporters, batch.n.max())


def _longest_ballot(batch: ab.Batch) -> int:
    return max(1, int(sizes_of(batch.approval_masks).max()))


def _among(sets: Ints, m: int) -> Flags:
    """[a, profile]."""
    among: Flags = sets & (1 << np.arange(m))[:, None] != 0
    return among


@kernel
def _supporters(approvers: ab.Approvers, sets: Ints, least: int, levels: int) -> Ints:
    """[j, a, profile]: the voters who approve a, and exactly least + j of the profile's set."""
    voters, of = approvers
    profiles, _, m = of.shape
    supporters = np.empty((levels, m, profiles), np.int64)
    at_least = np.empty((words(voters), least + levels + 1), np.int64)
    for p in range(profiles):
        fill_at_least(at_least, voters, of, p, sets[p])
        for j in range(levels):
            for a in range(m):
                total = 0
                for w in range(words(voters)):
                    exactly = at_least[w, least + j] & ~at_least[w, least + j + 1]
                    total += heads(voters, p, w, exactly & of[p, w, a])
                supporters[j, a, p] = total
    return supporters


@kernel
def _eliminate(remaining: Ints, points: Ints, support: Ints, k: int) -> None:
    """One round of eph on each profile that has more than k left."""
    for p in range(len(remaining)):
        spare = size_of(remaining[p]) - k
        if spare == 0:
            continue
        lowest_points = second_lowest = fewest = _HUGE
        for a in members(remaining[p]):
            second_lowest = min(second_lowest, max(lowest_points, points[a, p]))
            lowest_points = min(lowest_points, points[a, p])
        for a in members(remaining[p]):
            fewest = min(fewest, support[p, a] if points[a, p] <= second_lowest else _HUGE)
        out = 0
        for a in members(remaining[p]):
            out |= ((points[a, p] <= second_lowest) & (support[p, a] == fewest)) << a
        while size_of(out) > spare:
            out ^= only(lowest(out))
        remaining[p] ^= out

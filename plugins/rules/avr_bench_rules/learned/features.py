"""What the equivariant network sees: a profile's two matrices, measured against its quotas.

No feature names an alternative, and their number depends on neither m nor k.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

import avr_bench as ab
from avr_bench.kernels import Array

NODE, EDGE = 30, 12


class Features(NamedTuple):
    nodes: Array  # [profile, a, feature]
    edges: Array  # [profile, a, b, feature]


def features_of(batch: ab.Batch) -> Features:
    # Profiles are the last axis while we compute, since numpy is fastest along a long one.
    within, pairwise = (
        view.transpose(1, 2, 0).astype(float, order="C")
        for view in (batch.ranked_within, batch.pairwise)
    )
    n, m, k = batch.n.astype(float), batch.m, batch.k
    nodes = [*_standing(within, n, m, k), *_contests(pairwise, m, k), *_coalitions(within, n, k)]
    sizes = [2 * k / m - 1, 1 / k, 1 / (m - k), n**-0.5]
    return Features(_stacked(nodes + sizes), _stacked(list(_head_to_head(pairwise, n, k))))


def _stacked(features: list[Any]) -> Array:
    stacked = np.stack(np.broadcast_arrays(*features), dtype=np.float32, casting="unsafe")
    return np.ascontiguousarray(stacked.swapaxes(0, -1))


def _standing(within: Array, n: Array, m: int, k: int) -> Iterator[Array]:
    firsts, approvals, lasts = within[1], within[k], n - within[m - 1]
    for voters in (firsts, approvals, lasts):
        yield 2 * voters / n - 1
        yield 2 * voters > n
    yield from (firsts * k >= n, firsts >= np.maximum(1, n // k), np.minimum(2, firsts * k / n))
    yield from (approvals * k >= n, approvals == n)
    yield 4 * within[1:m].mean(axis=0) / n - 2  # the Borda score
    yield 2 * within[1 : k + 1].mean(axis=0) / n - (k + 1) / m  # and that of the top k places


def _contests(pairwise: Array, m: int, k: int) -> Iterator[Array]:
    """A Condorcet committee's members win at least m − k contests, and a loser's at most k − 1."""
    margins = pairwise - pairwise.swapaxes(0, 1)
    wins, draws = (margins > 0).sum(axis=1), (margins == 0).sum(axis=1) - 1
    yield from (wins >= m - k, wins + draws >= m - k, wins >= k)
    yield np.clip(wins + draws / 2 - (m - k - 0.5), -2, 2)


def _coalitions(within: Array, n: Array, k: int) -> Iterator[Array]:
    """How near an alternative comes, for any ℓ, to a top set whose voters deserve ℓ seats."""
    sizes, inside = np.arange(1, k + 1)[:, None, None], within[1 : k + 1]
    quota = np.ceil(sizes * n / k)
    reaches, nearly = inside >= quota, inside >= np.maximum(1, sizes * n // k)
    reaching = reaches.sum(axis=1, keepdims=True)
    possible, only_option = reaches & (reaching >= sizes), reaches & (reaching == sizes)
    # At least this many voters put all of those that reach the quota on top.
    surely = n - ((n - inside) * reaches).sum(axis=1, keepdims=True)
    for by_size in (
        np.minimum(1.5, inside / quota),
        reaches,
        nearly & (nearly.sum(axis=1, keepdims=True) >= sizes),
        possible,
        possible * np.minimum(1, 4 * (inside - quota) / n),
        only_option,
        only_option & (sizes > 1),
        only_option & (surely >= quota),
        only_option * np.clip(surely / quota, 0, 1),
    ):
        yield by_size.max(axis=0)


def _head_to_head(pairwise: Array, n: Array, k: int) -> Iterator[Array]:
    ours, theirs = pairwise, pairwise.swapaxes(0, 1)
    for ahead, behind in ((ours, theirs), (theirs, ours)):
        yield from (2 * ahead / n - 1, ahead > behind, ahead == 0)
        yield from (ahead * k >= n, np.minimum(2, ahead * k / n) - 1)
    yield np.clip(5 * (ours - theirs) / n, -1, 1)
    yield np.eye(len(pairwise))[:, :, None]

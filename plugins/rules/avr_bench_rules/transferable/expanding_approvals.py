"""The expanding approvals rule."""

from typing import NamedTuple

import avr_bench as ab
from avr_bench.kernels import (
    Array,
    Committees,
    Ints,
    SmallInts,
    Space,
    elects_in_rounds,
    first_of,
    flags,
    helper,
    ints,
    numbers,
    poll,
    ratio,
    record_elected,
    record_figure,
    record_round,
    record_tallies,
    tied_with,
)
from avr_bench_rules.shared.common_claims import DROOP

_BITS = 16  # enough for any alternative's number


class _Mentions(NamedTuple):
    """The pairs of a ballot and an alternative, by the place that the one gives the other."""

    starts: Ints  # [place]
    pairs: Ints  # ballot << _BITS | alternative


@ab.rule(
    "ear",
    form="committees",
    satisfies=[
        ab.Claim("psc", axiom_parameters=DROOP),
        # Up to depth k, voters pay only for what they approve. So a group with fewer than ℓ such
        # members keeps more than a quota, and elects its common outsider before the depth grows.
        ab.Claim("pjr-plus", top_k=True, axiom_parameters=DROOP),
        "homogeneity",
    ],
    aliases=["expanding-approvals"],
    anonymous=True,
    neutral=True,
    pure=True,
)
def ear(batch: ab.Batch) -> Committees:
    """Expanding approvals: voters support their top 1, then 2, …, and each quota buys a seat.

    Voters start with weight 1 and support the alternatives with place below a depth, at first 1.
    If the best supported outsider has more than n/(k + 1), it is elected, and its supporters'
    weights are scaled to remove that quota. Otherwise the depth grows. Once it is m − 1, the best
    supported is elected anyway, and its supporters' weights become 0.

    Aziz and Lee (2020) defined the rule. In this variant the unlisted never get support.
    """
    return _ear(batch, batch.columns, batch.counts, batch.n)


@elects_in_rounds
def _ear(space: Space, committee: Committees, places: SmallInts, counts: Ints, n: int) -> None:
    m, k, seated, depth = len(places), len(committee), 0, 1
    quota, mentions, elected = ratio(n, k + 1), _by_place(space, places), flags(space, m)
    weights, support = numbers(space, len(counts)), numbers(space, m)
    for v in range(len(counts)):
        weights[v] += counts[v]
    _add_support(support, weights, mentions, 0, depth)
    while seated < k:
        poll(space)
        record_round("weight of supporters")
        record_tallies(support, elected)
        record_figure("quota", quota)
        record_figure("depth", depth)
        best = -1
        for a in range(m):
            if not elected[a] and (best < 0 or support[a] > support[best]):
                best = a
        enough = support[best] > quota
        if not enough and depth < m - 1:
            _add_support(support, weights, mentions, depth, depth + 1)
            depth += 1
            continue
        tie = tied_with(space, best, support, elected)
        if tie.size > 1:
            interchangeable = seated == k - 1 or support[best] == 0
            best = first_of(space, tie, (elected, weights, depth), interchangeable)
        committee[seated], elected[best], seated = best, True, seated + 1
        if enough:
            record_elected(best, "the most support, and more than the quota")
        else:
            record_elected(best, "the most support at the greatest depth")
        if seated < k and support[best] > 0:
            kept = 1 - quota / support[best] if enough else ratio(0, 1)
            for v in range(len(counts)):
                if places[best, v] < depth:
                    weights[v] *= kept
            for a in range(m):  # a fresh sum keeps more digits than a difference would
                support[a] = 0
            _add_support(support, weights, mentions, 0, depth)


@helper
def _by_place(space: Space, places: SmallInts) -> _Mentions:
    """A counting sort, which leaves out the last place."""
    (m, ballots), starts = places.shape, ints(space, len(places))
    for a in range(m):
        for v in range(ballots):
            starts[places[a, v]] += places[a, v] < m - 1
    for place in range(1, m):  # for now, where each place ends
        starts[place] += starts[place - 1]
    pairs = ints(space, starts[m - 1])
    for a in range(m):
        for v in range(ballots):
            given = places[a, v]
            if given < m - 1:
                starts[given] -= 1
                pairs[starts[given]] = v << _BITS | a
    return _Mentions(starts, pairs)


@helper
def _add_support(support: Array, weights: Array, mentions: _Mentions, start: int, end: int) -> None:
    """Add each ballot's weight to the alternatives to which it gives places start to end − 1."""
    for i in range(mentions.starts[start], mentions.starts[end]):
        pair = mentions.pairs[i]
        support[pair & (1 << _BITS) - 1] += weights[pair >> _BITS]

"""Rules that elect the k alternatives with most approvals, whole or split."""

from fractions import Fraction

import numpy as np

import avr_bench as ab
from avr_bench.kernels import (
    Array,
    Flags,
    Ints,
    Space,
    per_profile,
)
from avr_bench_rules.shared.common_claims import MONOTONE, SCORING, UNANIMOUS
from avr_bench_rules.shared.whole_weights import weighted_sum


@ab.rule(
    "sav",
    form="scores",
    needs="approvals",
    groups=["extended"],
    satisfies=[
        UNANIMOUS,
        ab.Claim("fixed-majority", ballots="complete", top_k=True),  # where it is bloc
        "pareto",
        *SCORING,
        "committee-monotonicity",
        *MONOTONE,
    ],
    anonymous=True,
    neutral=True,
    pure=True,
)
def sav(batch: ab.Batch) -> Array:
    """The k with most points, when each voter splits one among those they approve.

    In satisfaction approval voting, a voter who approves j alternatives gives 1/j to each. Brams
    and Kilgour (2010) proposed it under this name.
    """
    sizes = np.maximum(1, batch.approved.sum(axis=1))
    lengths, which = np.unique(sizes, return_inverse=True)
    supporters = np.zeros((len(batch), len(lengths), batch.m), np.int64)
    _count_by_length(batch, supporters, which.reshape(sizes.shape), batch.approved, batch.counts)
    shares = [Fraction(1, length) for length in lengths.tolist()]
    return weighted_sum(shares, supporters.transpose(1, 0, 2), batch.n.max())


@per_profile
def _count_by_length(
    space: Space, supporters: Ints, which: Ints, approved: Flags, counts: Ints
) -> None:
    for a in range(len(approved)):
        for v in range(len(counts)):
            supporters[which[v], a] += counts[v] * approved[a, v]


@ab.rule(
    "bloc",
    form="scores",
    needs="approvals",
    groups=["classic"],
    satisfies=[
        # One approval more or fewer changes one score, and never in the voter's favour.
        ab.Claim("strategyproofness", ballots="approval"),
        "pareto",
        ab.Claim("fixed-majority", top_k=True),
        *SCORING,
        "committee-monotonicity",
        "monotonicity",
        "independence-of-losers",
        "resignation-monotonicity",
        "independence-of-clones",
    ],
    aliases=["av", "approval-voting"],
    anonymous=True,
    neutral=True,
    pure=True,
)
def bloc(batch: ab.Batch) -> Ints:
    """The k most approved.

    Each voter gives one point to every alternative that they approve, by default their top k. It is
    a traditional rule, as stated by Elkind, Faliszewski, Skowron and Slinko (2017); with approval
    sets of any size it is called approval voting.
    """
    return batch.support

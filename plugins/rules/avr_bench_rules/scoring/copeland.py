"""Copeland's rule, with and without a quota."""

import avr_bench as ab
from avr_bench.kernels import Ints
from avr_bench_rules.scoring.positional import sntv
from avr_bench_rules.shared.common_claims import ONE_ORDER


@ab.rule(
    "copeland",
    form="scores",
    groups=["extended"],
    satisfies=[
        *("majority-winner", "majority-loser"),  # such an alternative wins, or loses, every contest
        *("condorcet-winner", "condorcet-loser", *ONE_ORDER, "monotonicity"),
    ],
    anonymous=True,
    neutral=True,
    pure=True,
)
def copeland(batch: ab.Batch) -> Ints:
    """The k best by pairwise wins, a pairwise tie counting half.

    An alternative wins against another if more voters prefer it than prefer the other. The
    single-winner method is named after Copeland, who advocated it in 1951, and was anticipated by
    Ramon Llull; see Colomer (2011).
    """
    beats = batch.pairwise > batch.pairwise.transpose(0, 2, 1)
    scores: Ints = beats.sum(axis=2) - beats.sum(axis=1)
    return scores


@ab.rule(
    "quota-copeland",
    form="scores",
    # Moving an alternative up lowers none of its three keys, and raises none of another's.
    satisfies=["majority-winner", "solid-coalitions", "unanimity", "homogeneity", "monotonicity"],
    anonymous=True,
    neutral=True,
    pure=True,
)
def quota_copeland(batch: ab.Batch) -> Ints:
    """Those ranked first by n/k voters win; then copeland decides, and then borda.

    The k best by three keys in turn: being ranked first by voters who deserve a seat, the Copeland
    score, and the Borda score. We know of no published source for this combination.
    """
    m, n = batch.m, batch.n[:, None]
    deserving = sntv(batch) * batch.k >= n
    # Copeland scores differ by less than 2m and Borda scores by less than nm.
    scores: Ints = (deserving * 2 * m + copeland(batch)) * n * m + batch.points
    return scores

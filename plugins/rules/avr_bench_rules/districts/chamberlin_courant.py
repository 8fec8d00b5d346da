"""Chamberlin and Courant's rule on rankings."""

import numpy as np

import avr_bench as ab
from avr_bench.kernels import Committees, Ints, heads, kernel, members, words
from avr_bench_rules.districts.assignment import borda_points
from avr_bench_rules.districts.district_search import best_committee
from avr_bench_rules.shared.common_claims import SCORING


@ab.rule(
    "cc-borda",
    form="committee-scores",
    groups=["extended"],
    satisfies=[*SCORING, ab.Claim("monotonicity", ballots="strict")],
    anonymous=True,
    neutral=True,
    pure=True,
)
def cc_borda(batch: ab.Batch) -> Ints:
    """Maximises the sum over voters of the Borda points of their best member.

    Each voter is represented by the member whom they rank highest, and a member may represent any
    number of voters. Chamberlin and Courant (1983) defined the rule.
    """
    return batch.shared(best_member_points)


@cc_borda.search
def _(batch: ab.Batch, last: bool) -> Committees:
    return best_committee(batch, batch.shared(borda_points), False, last)


def best_member_points(batch: ab.Batch) -> Ints:
    """[profile, committee]: the Borda points that voters give their best member."""
    return _reached(batch.orders, batch.committees)


@kernel
def _reached(orders: ab.Orders, committees: Ints) -> Ints:
    """A voter gives a point for each of their top 1, top 2, … top m − 1 that holds a member."""
    voters, within = orders.voters, orders.within
    scores = np.zeros((len(within), len(committees)), np.int64)
    for p in range(len(within)):
        for w in range(words(voters)):
            for c in range(len(committees)):
                for size in range(1, within.shape[3]):
                    group = 0
                    for a in members(committees[c]):
                        group |= within[p, w, size, a]
                    scores[p, c] += heads(voters, p, w, group)
    return scores

"""Monroe's rule on rankings."""

import avr_bench as ab
from avr_bench.kernels import Committees, Ints
from avr_bench_rules.districts.assignment import borda_points, monroe_scores
from avr_bench_rules.districts.chamberlin_courant import best_member_points
from avr_bench_rules.districts.district_search import best_committee


@ab.rule(
    "monroe-borda",
    form="committee-scores",
    groups=["extended"],
    anonymous=True,
    neutral=True,
    pure=True,
)
def monroe_borda(batch: ab.Batch) -> Ints:
    """Maximises the Borda points that voters give their own member, in districts of equal size.

    Each member is assigned ⌊n/k⌋ or ⌈n/k⌉ voters, and a committee is scored by its best assignment.
    Monroe (1995) proposed the rule.
    """
    return monroe_scores(batch, batch.shared(borda_points), batch.shared(best_member_points))


@monroe_borda.search
def _(batch: ab.Batch, last: bool) -> Committees:
    return best_committee(batch, batch.shared(borda_points), True, last)

"""The best and the worst that any rule could do."""

from functools import partial
from math import comb

import avr_bench as ab
from avr_bench.kernels import Array

table_limit = ab.size_limit(comb, 50_000, "committees")
_bound = partial(
    ab.rule,
    pure=True,
    form="committee-scores",
    needs="any",
    groups=["bounds"],
    bound=True,
    neutral=True,
    check=table_limit,
)
SUITE_AXIOMS = ab.named()


@_bound("min")
def fewest(batch: ab.Batch, *, axioms: ab.Axioms = SUITE_AXIOMS) -> Array:
    """The committee that violates the fewest axioms.

    Every committee is checked against `axioms`, by default the suite's, so no rule can violate
    fewer of them. This is the baseline Min of Caiata, Armstrong and Larson (2025).
    """
    return -ab.count_violations(batch, axioms)


@_bound("max")
def most(batch: ab.Batch, *, axioms: ab.Axioms = SUITE_AXIOMS) -> Array:
    """The committee that violates the most axioms.

    Every committee is checked against `axioms`, by default the suite's, so no rule can violate more
    of them. This is the baseline Max of Caiata, Armstrong and Larson (2025).
    """
    return ab.count_violations(batch, axioms)

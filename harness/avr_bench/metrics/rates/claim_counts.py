"""Which profiles a rule's claims cover, and the first that refutes one."""

import numpy as np

from avr_bench.elections.batch import Batch
from avr_bench.kernels.arrays import Flags, Ints
from avr_bench.metrics.core.job import Claims
from avr_bench.metrics.core.tally import NOWHERE
from avr_bench.plugins.claims import covered_by


def claim_counts(claims: Claims, batch: Batch, violated: Flags, start: int) -> tuple[Ints, Ints]:
    """By rule and axiom: the number of covered profiles, and the first that is violated."""
    claimed = np.zeros(violated.shape[:2], np.int64)
    refuted_at = np.full(violated.shape[:2], NOWHERE)
    for r, a, claim in claims:
        covered = batch.shared(covered_by, claim.scope)
        claimed[r, a] = max(claimed[r, a], np.count_nonzero(covered))
        if (refuted := violated[r, a] & covered).any():
            refuted_at[r, a] = min(refuted_at[r, a], start + refuted.argmax())
    return claimed, refuted_at

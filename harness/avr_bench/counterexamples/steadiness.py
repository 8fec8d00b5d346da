"""Score many violations at once by how little they owe to ties, under a few tie orders.

This only steers a search and picks its candidates. What is said of an example comes from the
careful check in `calling/tie_checks.py`.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.rerunning import ChangedProfiles, Finding, changes_of, verdicts_on
from avr_bench.calling.tie_orders import in_orders, orders_of
from avr_bench.counterexamples.trials import Trials
from avr_bench.elections.ballots import Ballots
from avr_bench.kernels.arrays import Array, Committees, Flags, Floats

# A violation scores 1, and up to 1 more for the share of orders under which it holds. If it holds
# under all, it gets up to 1 more for the share that give the very same committees.
VIOLATED, UNDER_ALL_ORDERS, WITHOUT_TIES = 1, 2, 3


def steadiness(trials: Trials, ballots: Ballots, k: int, orders: int) -> Floats:
    """Return [profile] scores, from 0 for no violation up to `WITHOUT_TIES`."""
    scores = trials.violated(ballots, k).astype(np.float64)
    if orders and len(violating := np.flatnonzero(scores)):
        scores[violating] = trials.each(
            partial(_scores, trials, orders), ballots.take(violating), k
        )
    return scores


def _scores(trials: Trials, orders: int, run: FirstRun) -> Floats:
    if run.is_by_lot:
        return np.full(len(run.batch), VIOLATED, np.float64)
    others = [
        in_orders(run, run.batch, np.tile(order, (len(run.batch), 1)))
        for order in orders_of(run.batch.m, 1 + orders)[run.rule.ties == "first" :]
    ]
    same = np.array(
        [_are_equal(other.elected.committees, run.elected.committees) for other in others]
    )
    if trials.axiom.plugin.changes:
        return _of_best_change(trials, run, others, same)
    findings = np.array([trials.evaluator.findings(trials.axiom, other) for other in others])
    return _combined(findings == Finding.VIOLATED, same)


def _of_best_change(
    trials: Trials, run: FirstRun, others: Sequence[FirstRun], same_before: Flags
) -> Floats:
    """Return each profile's score for the one change that is steadiest."""
    scores = np.zeros(len(run.batch))
    for changes in changes_of(trials.axiom, run.batch):
        changed = ChangedProfiles(changes)
        after = changed.committees(run)
        verdicts = verdicts_on(trials.axiom, changes, run, after)
        if after is None or verdicts is None or not verdicts[1].any():
            continue
        violated, same = np.zeros((2, len(others), len(after)), bool)
        for i, other in enumerate(others):
            other_after = changed.committees(other)
            other_verdicts = verdicts_on(trials.axiom, changes, other, other_after)
            if other_after is not None and other_verdicts is not None:
                violated[i] = other_verdicts[1]
                same[i] = same_before[i, changes.origins] & _are_equal(other_after, after)
        np.maximum.at(scores, changes.origins, verdicts[1] * _combined(violated, same))
    return scores


def _are_equal(left: Committees, right: Committees) -> Flags:
    equal: Flags = (left == right).all(axis=1)
    return equal


def _combined(violated: Array, same: Array) -> Floats:
    """Return the scores of violations, given [order, violation] flags."""
    scores: Floats = VIOLATED + violated.mean(axis=0) + violated.all(axis=0) * same.mean(axis=0)
    return scores

"""Score many violations at once by how little they owe to ties, under a few tie orders.

This only steers a search and picks its candidates. What is said of an example comes from the
careful check in `calling/tie_checks.py`.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.rerunning import ChangedProfiles, Finding, changes_of, verdicts_on
from avr_bench.calling.tie_checks import Clarity
from avr_bench.calling.tie_orders import in_orders, orders_of
from avr_bench.counterexamples.trials import Trials
from avr_bench.elections.ballots import Ballots
from avr_bench.kernels.arrays import Array, Committees, Flags, Floats

# A violation scores 1, and can gain 1 at each of three steps, if it has gained all before. The gain
# is the share of orders under which there is some violation, the same one, and the same committees.
_VIOLATED = 1
SCORES = {
    Clarity.NEEDS_TIE: _VIOLATED,
    Clarity.UNCHECKED: _VIOLATED,
    Clarity.BY_LOT: _VIOLATED,
    Clarity.OTHER_CHANGES: 2,
    Clarity.NEEDS_BALLOT_ORDER: 3,  # since the order of the ballots is not varied here
    Clarity.SURVIVES_TIES: 3,
    Clarity.NO_TIE: 4,
}
"""The least score of an example with each clarity."""


def steadiness(trials: Trials, ballots: Ballots, k: int, orders: int) -> Floats:
    """Return [profile] scores, from 0 for no violation up to 4 for one without a tie."""
    scores = trials.violated(ballots, k).astype(np.float64)
    if orders and len(violating := np.flatnonzero(scores)):
        trials.profiles_left -= (orders - 1) * len(violating)  # each order counts as a profile
        scores[violating] = trials.each(
            partial(_scores, trials, orders), ballots.take(violating), k
        )
    return scores


def _scores(trials: Trials, orders: int, run: FirstRun) -> Floats:
    if run.is_by_lot:
        return np.full(len(run.batch), _VIOLATED, np.float64)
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
    violated = findings == Finding.VIOLATED
    return _VIOLATED + _gain(violated, _gain(violated, same.mean(axis=0)))


def _of_best_change(
    trials: Trials, run: FirstRun, others: Sequence[FirstRun], same_before: Flags
) -> Floats:
    """Return each profile's score for the one change that is steadiest."""
    by_some_change = np.zeros(same_before.shape, bool)  # [order, profile]
    best = np.zeros(len(run.batch))
    for changes in changes_of(trials.axiom, run.batch):
        changed = ChangedProfiles(changes)
        after = changed.committees(run)
        verdicts = verdicts_on(trials.axiom, changes, run, after)
        if after is None or verdicts is None:
            continue
        violated, same = np.zeros((2, len(others), len(after)), bool)
        for i, other in enumerate(others):
            other_after = changed.committees(other)
            other_verdicts = verdicts_on(trials.axiom, changes, other, other_after)
            if other_after is not None and other_verdicts is not None:
                violated[i] = other_verdicts[1]
                same[i] = same_before[i, changes.origins] & _are_equal(other_after, after)
                by_some_change[i, changes.origins[violated[i]]] = True
        np.maximum.at(best, changes.origins, verdicts[1] * _gain(violated, same.mean(axis=0)))
    return _VIOLATED + _gain(by_some_change, best)


def _are_equal(left: Committees, right: Committees) -> Flags:
    equal: Flags = (left == right).all(axis=1)
    return equal


def _gain(holds: Array, further: Array) -> Floats:
    """Return the share of orders under which something holds, plus more if it holds under all."""
    gain: Floats = holds.mean(axis=0) + holds.all(axis=0) * further
    return gain

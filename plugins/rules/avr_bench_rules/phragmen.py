"""Rules in which voters pay for the alternatives that they approve.

Money is scaled so that a voter's share is 1 and a seat costs n/k.
"""

import numpy as np

import avr_bench as ab
from avr_bench.kernels import (
    Floats,
    Ints,
    first,
    has,
    helper,
    kernel,
    lowest,
    members,
    only,
    size_of,
)

_TOLERANCE = 1e-12


@ab.rule(
    "mes",
    form="committees",
    needs="approvals",
    groups=["classic"],
    satisfies=["jr", "pjr", "ejr", "ejr-plus"],
)
def mes(batch: ab.Batch) -> Ints:
    """The Method of Equal Shares, completed by sequential Phragmén."""
    bought, budgets = _buy(batch.merged, batch.support, batch.n, batch.k)
    return _spread_load(batch.merged, batch.support, batch.n, batch.k, bought, budgets)


@ab.rule(
    "seq-phragmen",
    form="committees",
    needs="approvals",
    groups=["extended"],
    satisfies=["jr", "pjr"],
)
def seq_phragmen(batch: ab.Batch) -> Ints:
    """Adds, k times, the alternative whose approvers would then carry the lowest load."""
    nobody, nothing = np.zeros(len(batch), np.int64), np.zeros(batch.merged.sets.shape)
    return _spread_load(batch.merged, batch.support, batch.n, batch.k, nobody, nothing)


@kernel
def _buy(merged: ab.Merged, support: Ints, n: Ints, k: int) -> tuple[Ints, Floats]:
    """What equal shares buy, and the budget that is left to each voter."""
    committees, budgets = np.empty(len(n), np.int64), np.empty(merged.sets.shape)
    payments = np.empty(support.shape[1])  # they only ever rise, so old ones are lower bounds
    for p in range(len(n)):
        price, elected, affordable = n[p] / k, 0, 0
        for s in range(merged.lengths[p]):
            budgets[p, s] = 1.0
        for a in range(support.shape[1]):
            affordable |= (support[p, a] * k >= n[p]) << a
            payments[a] = price / support[p, a]
        while affordable and size_of(elected) < k:
            winner, least = -1, np.inf
            for a in members(affordable):
                if elected and payments[a] < least - _TOLERANCE:
                    payments[a] = _equal_payment(merged, budgets, p, a, price, payments[a])
                    affordable ^= (payments[a] == np.inf) << a
                if payments[a] < least - _TOLERANCE:
                    winner, least = a, payments[a]
            if winner >= 0:
                elected, affordable = elected | only(winner), affordable ^ only(winner)
                for s in range(merged.lengths[p]):
                    budgets[p, s] -= min(budgets[p, s], least) * has(merged.sets[p, s], winner)
        committees[p] = elected
    return committees, budgets


@helper
def _equal_payment(
    merged: ab.Merged, budgets: Floats, p: int, a: int, price: float, payment: float
) -> float:
    """The least ρ ≥ payment at which min(budget, ρ) from each approver pays the price."""
    while True:
        from_poor, funds, rich = 0.0, 0.0, 0
        for s in range(merged.lengths[p]):
            voters = merged.counts[p, s] * has(merged.sets[p, s], a)
            is_rich = budgets[p, s] > payment + _TOLERANCE
            funds += voters * budgets[p, s]
            from_poor += voters * budgets[p, s] * (not is_rich)
            rich += voters * is_rich
        if funds < price * (1 - _TOLERANCE):
            return np.inf
        if rich == 0 or (price - from_poor) / rich <= payment:
            return payment
        payment = (price - from_poor) / rich


@kernel
def _spread_load(
    merged: ab.Merged, support: Ints, n: Ints, k: int, committees: Ints, budgets: Floats
) -> Ints:
    """Fill the committees. A voter's load is minus their budget."""
    for p in range(len(n)):
        price, elected = n[p] / k, committees[p]
        while size_of(elected) < k:
            others = first(support.shape[1]) & ~elected
            winner, least = lowest(others), np.inf
            for a in members(others):
                owed = price
                for s in range(merged.lengths[p]):
                    owed -= merged.counts[p, s] * has(merged.sets[p, s], a) * budgets[p, s]
                load = owed / support[p, a]
                if load + _TOLERANCE * max(1.0, abs(load)) < least:
                    winner, least = a, load
            elected |= only(winner)
            for s in range(merged.lengths[p]):
                budgets[p, s] = -least if has(merged.sets[p, s], winner) else budgets[p, s]
        committees[p] = elected
    return committees

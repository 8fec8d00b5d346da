"""Intervals and tests. docs/results.md explains the choices."""

from collections.abc import Sequence
from math import erfc, sqrt
from typing import Any

import numpy as np

Z95 = 1.959963984540054


def wilson(rate: Any, trials: Any) -> tuple[Any, Any]:
    """The 95% interval for a proportion; of arrays too."""
    spread = Z95**2 / trials
    centre = (rate + spread / 2) / (1 + spread)
    half = np.sqrt(rate * (1 - rate) * spread + spread**2 / 4) / (1 + spread)
    return np.where(rate > 0, centre - half, 0.0), np.where(rate < 1, centre + half, 1.0)


def mean_interval(mean: float, variance: float, units: int) -> tuple[float, float]:
    """Wilson's interval at the number of independent trials that would have this variance."""
    low, high = wilson(mean, mean * (1 - mean) / variance if variance > 1e-24 else units)
    return float(low), float(high)


def variance_of_sum(total: Any, squares: Any, count: int) -> Any:
    """Of `count` independent values. One value alone gives only an upper bound."""
    return squares if count == 1 else (squares - total * (total / count)) * count / (count - 1)


def upper_tail(total: float, variance: float) -> float:
    """The chance of so large a total, were its true mean 0."""
    if variance <= 0:
        return 0.0 if total > 0 else 1.0
    return erfc(total / sqrt(2 * variance)) / 2


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, adjusted so that any false alarm among them has at most that chance."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, i in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[i] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[i]))
    return adjusted

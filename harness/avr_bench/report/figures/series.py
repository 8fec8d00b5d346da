"""Compute the numbers behind the figures, mostly violation rates against something that varies.

A *cell* is one distribution of profiles with one m, k and n, and its result counts the violations
by rule and axiom. To plot against k, for example, the cells are grouped by k, each group's counts
become a [rule, axiom] array of rates, and those arrays are averaged into a curve for each rule or
for each axiom. This file also turns the distances between rules into points for a map of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from avr_bench.kernels.arrays import Floats
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.report.charts.line_charts import Curves
from avr_bench.results.leaderboard import Leaderboard


def group_cells(cells: Iterable[CellResult], field: str) -> dict[Any, list[CellResult]]:
    """Group the cells' results by their value of `field`: "distribution", "m", "k" or "n"."""
    groups = defaultdict(list)
    for result in cells:
        groups[getattr(result.cell, field)].append(result)
    return dict(groups)


def rates_by(cells: Iterable[CellResult], field: str) -> dict[Any, Floats]:
    """Return the [rule, axiom] violation rates at each value of the cells' `field`, such as "k"."""
    rates = {}
    for value, group in group_cells(cells, field).items():
        violations = np.sum([result.counts["violations"] for result in group], axis=0)
        rates[value] = violations / sum(result.profiles for result in group)
    return rates


def rates_by_rule_and_axiom(board: Leaderboard) -> dict[tuple[str, str], float]:
    """Return the violation rates by their labels, with those of the inter-profile axioms."""
    rates = {
        (rule, axiom): float(board.rates[r, a])
        for r, rule in enumerate(board.rules)
        for a, axiom in enumerate(board.axioms)
    }
    if board.inter_profile:
        for rule, by_axiom in board.inter_profile.rates.items():
            rates |= {(rule, axiom): result["rate"] for axiom, result in by_axiom.items()}
    return rates


def rule_curves(board: Leaderboard, rates: Mapping[Any, Floats], rules: Sequence[str]) -> Curves:
    """Return a curve for each rule: its violation rate at each x, as a weighted mean over axioms.

    `rates` has the [rule, axiom] violation rates at each x.
    """
    axiom_weights = board.points
    means = {x: np.average(table, axis=1, weights=axiom_weights) for x, table in rates.items()}
    curves = {}
    for rule in rules:
        r = board.rules.index(rule)
        curves[rule] = {x: float(by_rule[r]) for x, by_rule in means.items()}
    return curves


def rules_to_average(board: Leaderboard) -> list[int]:
    """Return the rules' indices by rank, without the bounds unless there is nothing else.

    The *bounds* `min` and `max` elect the committees with the fewest and the most violations.
    """
    real_rules = [r for r in board.order if not board.is_bound(r)]
    return real_rules or board.order


def axiom_curves(board: Leaderboard, rates: Mapping[Any, Floats]) -> Curves:
    """Return a curve for each axiom: its violation rate at each x, averaged over the rules.

    `rates` has the [rule, axiom] violation rates at each x.
    """
    rule_indices = rules_to_average(board)
    means = {x: table[rule_indices].mean(axis=0) for x, table in rates.items()}
    return {
        axiom: {x: float(by_axiom[a]) for x, by_axiom in means.items()}
        for a, axiom in enumerate(board.axioms)
    }


def classical_scaling(distances: Floats) -> tuple[Floats, float]:
    """Place rules in the plane by classical multidimensional scaling of their distances.

    `distances` is [rule, rule], and says how much two rules' committees differ on average.

    Return the rules' coordinates as [rule, (x, y)], and the share of the spread that the plane
    accounts for: the two largest eigenvalues over the sum of all the positive ones.
    """
    # Centring the squared distances gives the matrix of inner products between the points.
    count = len(distances)
    centring = np.eye(count) - 1 / count
    unit = distances.max() or 1.0  # In this unit, no square can overflow.
    squared = (distances / unit) ** 2
    inner_products = (-centring @ squared @ centring) / 2

    eigenvalues, eigenvectors = np.linalg.eigh(inner_products)  # in rising order
    eigenvalues = eigenvalues.clip(min=0)
    largest_two = slice(-1, -3, -1)
    points = eigenvectors[:, largest_two] * np.sqrt(eigenvalues[largest_two]) * unit
    # An eigenvector's sign is arbitrary, so fix it by putting the first rule at the lower left.
    points *= np.where(points[0] > 0, -1, 1)

    total = eigenvalues.sum()
    explained_share = float(eigenvalues[-2:].sum() / total) if total else 1.0
    return points, explained_share

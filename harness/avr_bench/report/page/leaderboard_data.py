"""Compute the data from which the page's script builds its interactive leaderboard.

A reader can filter the leaderboard by distribution, m, k and n, and choose axioms and a *metric*.
That is the axiom violation rate (AVR), the same rate over inter-profile axioms (IVR), or a measure.
The script (`templates/statistics.js`) then works out the means and their intervals in the browser.
So the page holds no means, but sums and variances, which can be added up over any choice of *cells*
(each one distribution with one m, k and n).

To keep the page small, cells that its filters cannot tell apart are added up beforehand, into a
*part*. If there would still be too many parts, some filters are dropped. With only the filter k,
for example, all the sampled cells with k = 3 make one part.

Variances add up only over independent profiles. One ballot file may appear in several cells, as
with different k, and those results are not independent. So each file has parts of its own, which
carry the file's number as their *unit*. The script treats each unit as one observation.

The keys of the dictionaries that are built here are read by the script. Under `tables`, a
metric names the LaTeX files that hold the same numbers.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from avr_bench.display.file_names import metric_file_stems
from avr_bench.display.tables.leaderboard_tables import weights_notes
from avr_bench.kernels.arrays import Array, Floats
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.fixed_point import as_text, mean_of
from avr_bench.metrics.core.outcome import Outcome, as_words, count_bits
from avr_bench.metrics.core.rule_ranking import RuleRanking
from avr_bench.metrics.inference.statistics import variance_of_sum
from avr_bench.metrics.rates.inter_profile_kind import INTER_PROFILE
from avr_bench.metrics.rates.inter_profile_pool import InterProfilePool
from avr_bench.metrics.rates.rates_kind import RATES
from avr_bench.metrics.values.value_pool import MeasurePool
from avr_bench.plugins.axiom_weights import points_of
from avr_bench.report.charts.style import rule_looks
from avr_bench.results.leaderboard import Leaderboard

Json = dict[str, Any]
# Given the stored data of some of a cell's profiles, such a function returns their violations as
# [rule, axiom, byte], with a bit for each profile.
ViolationReader = Callable[[Outcome], Array]

MOST_BYTES = 2_500_000  # for all the leaderboards of a page
# Estimates of the JSON that one rule adds to one part.
_BYTES_PER_RATE = 4  # for a count of violations, or a variance
_BYTES_PER_MEASURE = 75

_ALL_AXIOMS = ""  # the name of the group that has every axiom; the other groups are families


class _PartKey(NamedTuple):
    """The identity of one part: its unit, and its value under each filter."""

    unit: str | None  # a ballot file or a lone profile; None for a sample of profiles
    filter_values: tuple[Any, ...]


def board_data(board: Leaderboard, prefix: str, most_bytes: int) -> Json | None:
    """Return a leaderboard as JSON data, with as many filters as fit into about `most_bytes`.

    `prefix` starts the names of the leaderboard's files. Return None if it has no metric to rank
    the rules by.
    """
    filters = _filters_that_fit(board, most_bytes)
    metrics = list(_metrics(board, filters))
    if not metrics:
        return None

    looks = rule_looks(board.about_rules)
    rules = [
        {
            "label": rule,
            "unranked": board.is_bound(r),
            "colour": looks[rule].color,
            "seconds": board.seconds.get(rule),
        }
        for r, rule in enumerate(board.rules)
    ]
    filter_choices = {
        field: list(dict.fromkeys(result.identifying_columns()[field] for result in board.cells))
        for field in filters
    }
    return {
        "name": board.name,
        "prefix": prefix,
        "rules": rules,
        "profiles": board.profiles,
        "files": bool(board.cells[0].files),
        "fields": filter_choices,
        "dropped": [field for field in board.varying_columns if field not in filters],
        "metrics": metrics,
    }


def _filters_that_fit(board: Leaderboard, most_bytes: int) -> tuple[str, ...]:
    """Return as many as fit of the fields (distribution, m, k and n) in which the cells differ."""
    counts = len(board.axioms) + len(board.cells[0].inter_profile)
    variances = len(board.families) + 2  # The two are those of the AVR and the IVR.
    rate_bytes = (counts + variances) * _BYTES_PER_RATE
    bytes_per_part = len(board.rules) * (rate_bytes + len(board.measures) * _BYTES_PER_MEASURE)

    for size in range(len(board.varying_columns), 0, -1):
        for filters in combinations(board.varying_columns, size):
            if _part_count(board, filters) * bytes_per_part <= most_bytes:
                return filters
    return ()


def _part_count(board: Leaderboard, filters: Sequence[str]) -> int:
    """Return the number of parts that the leaderboard's violations have with these filters."""
    keys: set[_PartKey] = set()
    for result in board.cells:
        if result.files:
            keys.update(_part_key(result, filters, file) for file in result.files)
        else:
            keys.add(_part_key(result, filters, unit=None))
    return len(keys)


def _part_key(result: CellResult, filters: Sequence[str], unit: str | None) -> _PartKey:
    values = result.identifying_columns()
    return _PartKey(unit, tuple(values[field] for field in filters))


def _part_json(key: _PartKey, profiles: int, unit_numbers: dict[str, int]) -> Json:
    """Return the data that every part has. A new unit gets the next number in `unit_numbers`."""
    unit_number = None
    if key.unit is not None:
        unit_number = unit_numbers.setdefault(key.unit, len(unit_numbers))
    return {"where": list(key.filter_values), "unit": unit_number, "profiles": int(profiles)}


def _metrics(board: Leaderboard, filters: Sequence[str]) -> Iterator[Json]:
    """Yield the data of each metric: the two violation rates where they exist, and the measures."""
    if board.axioms:
        yield _avr_json(board, filters)
    if board.inter_profile and board.inter_profile.fully_judged_rules:
        yield _ivr_json(board, board.inter_profile, filters)
    for label, ranking in board.measures.items():
        yield _measure_json(board, label, ranking, filters)


def _avr_json(board: Leaderboard, filters: Sequence[str]) -> Json:
    """Return the data of the axiom violation rate (AVR), which is over the committee axioms."""

    def read_violations(outcome: Outcome) -> Array:
        return RATES.record(outcome).violated_bits

    groups = {_ALL_AXIOMS: list(range(len(board.axioms))), **board.families}
    return {
        "key": "AVR",
        "label": "AVR",
        "tables": {"means": "leaderboard-full", "axioms": "rules-by-axiom", "stem": "leaderboard"},
        "rules": list(range(len(board.rules))),
        "axioms": board.axioms,
        "claims": board.claims.tolist(),  # [rule, axiom]: "proven", "refuted" or ""
        "weighted": "".join(weights_notes(board)),
        **_violations_json(board, filters, read_violations, board.weights, groups),
    }


def _ivr_json(board: Leaderboard, pooled: InterProfilePool, filters: Sequence[str]) -> Json:
    """Return the data of the inter-profile violation rate (IVR), for the rules that have one."""
    rule_numbers = pooled.fully_judged_rules

    def read_violations(outcome: Outcome) -> Array:
        return INTER_PROFILE.record(outcome).violated_bits[rule_numbers]

    claims = []
    for r in rule_numbers:
        by_axiom = pooled.rates[board.rules[r]]
        claims.append([by_axiom[axiom]["claim"] or "" for axiom in pooled.axioms])

    weights = [1] * len(pooled.axioms)
    groups = {_ALL_AXIOMS: list(range(len(pooled.axioms)))}
    return {
        "key": "IVR",
        "label": "IVR",
        "tables": {
            "means": "inter-profile",
            "axioms": "inter-profile-by-axiom",
            "stem": "inter-profile",
        },
        "rules": rule_numbers,
        "axioms": pooled.axioms,
        "claims": claims,
        **_violations_json(board, filters, read_violations, weights, groups),
    }


@dataclass
class _ViolationSums:
    """The running totals of one part. The arrays are a plain 0 until something is added."""

    profiles: int = 0
    counts: Any = 0  # [rule, axiom]: the violations
    variances: Any = 0  # [rule, group]: the variance of the weighted sum of a group's violations


def _violations_json(
    board: Leaderboard,
    filters: Sequence[str],
    read_violations: ViolationReader,
    weights: Sequence[float],
    groups: dict[str, list[int]],
) -> Json:
    """Return the groups of axioms that a reader may choose, and the violations in each part.

    `weights` has each axiom's weight, and `groups` the numbers of each group's axioms by its name.
    """
    # This is [group, axiom]: whole numbers in proportion to the weights, and 0 outside the group.
    group_weights = np.zeros((len(groups), len(weights)))
    for row, axiom_numbers in zip(group_weights, groups.values(), strict=True):
        row[axiom_numbers] = points_of(weights[a] for a in axiom_numbers)

    parts = []
    unit_numbers: dict[str, int] = {}
    for key, sums in _sum_violations(board, filters, read_violations, group_weights).items():
        part = _part_json(key, sums.profiles, unit_numbers)
        part["counts"] = sums.counts.tolist()
        if key.unit is None:  # The script finds the variance between ballot files itself.
            part["variances"] = _rounded(sums.variances)
        parts.append(part)

    whole_weights = group_weights.astype(int).tolist()
    return {
        "groups": list(zip(groups, groups.values(), whole_weights, strict=True)),
        "parts": parts,
    }


def _sum_violations(
    board: Leaderboard,
    filters: Sequence[str],
    read_violations: ViolationReader,
    group_weights: Floats,
) -> dict[_PartKey, _ViolationSums]:
    """Read every cell's stored violations, and add them up by part."""
    sums_by_part: dict[_PartKey, _ViolationSums] = defaultdict(_ViolationSums)
    for result in board.cells:
        # A cell's profiles are stored in chunks. For ballot files, each chunk holds one file.
        chunks = map(read_violations, board.outcomes(result))
        if result.files:
            for file, violations in zip(result.files, chunks, strict=True):
                sums = sums_by_part[_part_key(result, filters, file)]
                sums.profiles += 1
                sums.counts += count_bits(as_words(violations))
        else:
            joint: Any = sum(map(_joint_violations, chunks))  # [rule, axiom, axiom]
            counts = joint.diagonal(axis1=1, axis2=2)  # [rule, axiom]
            # A profile's total in a group is the sum of w[a] over its violated axioms a. Its
            # square is then the sum of w[a] * w[b] over the pairs that are both violated.
            totals = counts @ group_weights.T
            squares = np.einsum("ga,rab,gb->rg", group_weights, joint, group_weights)

            sums = sums_by_part[_part_key(result, filters, unit=None)]
            sums.profiles += result.profiles
            sums.counts += counts
            sums.variances += variance_of_sum(totals, squares, result.profiles)
    return sums_by_part


def _joint_violations(violations: Array) -> Array:
    """Return [rule, axiom, axiom]: on how many profiles the rule violated both axioms."""
    words = as_words(violations)  # [rule, axiom, word], with 64 profiles in each word
    axiom_count = words.shape[1]
    return np.stack([count_bits(words[:, a, None] & words) for a in range(axiom_count)], axis=1)


def _rounded(variances: Floats) -> list[list[float]]:
    """Round to nine digits, which is more than any interval shows. A zero becomes a shorter `0`."""
    return [[float(f"{value:.9g}") or 0 for value in row] for row in variances.tolist()]


def _measure_json(
    board: Leaderboard, label: str, ranking: RuleRanking, filters: Sequence[str]
) -> Json:
    """Return the data of one measure, with its possible range and the format of its numbers."""
    limits = MeasurePool(board.cells, board.about["measures"][label]).limits

    # The script must write means as Python does, so it is given the format of a sample.
    sample = ranking.metric.text(0)  # such as "0.0000" or "0.0000e+00"
    mantissa, _, exponent = sample.partition("e")
    _, _, decimals = mantissa.partition(".")
    table_name = f"measure-{metric_file_stems(board)[ranking.metric]}"
    return {
        "key": f"measure:{label}",
        "label": label,
        "tables": {"means": table_name, "stem": table_name},
        "rules": list(range(len(board.rules))),
        "better": ranking.metric.better,
        "within": [limit if np.isfinite(limit) else None for limit in limits],
        "digits": len(decimals),
        "exponent": bool(exponent),
        "parts": list(_measure_parts(ranking, filters)),
    }


class _MeasureSums(NamedTuple):
    """A measure's statistics over one cell, or over one ballot file in a cell.

    The arrays are by rule, and hold exact fixed-point integers (`metrics/core/fixed_point.py`).
    """

    profiles: int
    total: Array
    variance: Array  # of the total
    least: Array
    most: Array


def _measure_parts(ranking: RuleRanking, filters: Sequence[str]) -> Iterator[Json]:
    """Yield each part with, by rule, its exact sum, the standard error of its mean and its range.

    A part with a single profile has only the sum.
    """
    unit_numbers: dict[str, int] = {}
    for key, pieces in _measure_sums(ranking, filters).items():
        # Each of these arrays has a row for each piece.
        sizes, totals, variances, least, most = map(np.array, zip(*pieces, strict=True))
        profiles = int(sizes.sum())
        part = _part_json(key, profiles, unit_numbers)
        part["sums"] = [as_text(total) for total in totals.sum(axis=0)]
        if profiles > 1:
            deviations = map(isqrt, variances.sum(axis=0))
            part["cells"] = len(pieces)
            part["errors"] = [mean_of(deviation, profiles) for deviation in deviations]
            part["least"] = [mean_of(value) for value in least.min(axis=0)]  # as floats
            part["most"] = [mean_of(value) for value in most.max(axis=0)]
        yield part


def _measure_sums(
    ranking: RuleRanking, filters: Sequence[str]
) -> dict[_PartKey, list[_MeasureSums]]:
    """Return, for each part, the statistics of a measure over each piece that belongs to it."""
    pieces = defaultdict(list)
    for cell_number, result in enumerate(ranking.cells):
        measure = result.measures.index(ranking.metric.label)
        if result.files:
            by_file = result.counts["sums_by_file"][..., measure]
            for file, values in zip(result.files, by_file, strict=True):
                pieces[_part_key(result, filters, file)].append(
                    _MeasureSums(
                        profiles=1, total=values, variance=0 * values, least=values, most=values
                    )
                )
            continue

        profiles = result.profiles
        total, squares, least, most = (
            result.counts[name][..., measure] for name in ("sums", "squares", "least", "most")
        )
        # The variance of the total is the number of profiles times the sample variance.
        variance = (profiles * squares - total**2) // max(1, profiles - 1)
        # A lone profile gives no estimate of a variance, so it becomes a unit, like a ballot file.
        unit = None if profiles > 1 else str(cell_number)
        sums = _MeasureSums(profiles, total, variance, least, most)
        pieces[_part_key(result, filters, unit)].append(sums)
    return pieces

"""How rules' values of a measure shifted between two runs, profile by profile."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from math import isqrt, sqrt
from operator import add

from avr_bench.kernels.arrays import Flags
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.fixed_point import mean_of
from avr_bench.metrics.core.standing import Metric
from avr_bench.metrics.inference.paired_tests import ROUNDING, Differences
from avr_bench.plugins.entry_records import EntryRecord
from avr_bench.results.compare.shift import Evidence, Moves
from avr_bench.results.compare.stretches import CellPair, Stretch

_MARGIN = 0.05  # of the baseline's mean, where that is more than its standard deviation

_Key = tuple[str, str]  # the labels of a rule and a measure


@dataclass(frozen=True)
class MeasureShift:
    """One rule's values of one measure, over cells of both runs, weighted as in the baseline."""

    profiles: int
    paired: int  # those that have a partner in the other run
    base_sum: int  # in fixed point
    base_squares: int
    new_sum: int
    least: float  # of the rule's own values in the baseline
    most: float
    losses: Differences  # positive where the new run is worse
    unit: float  # of those

    def __add__(self, other: "MeasureShift") -> "MeasureShift":
        return MeasureShift(
            self.profiles + other.profiles,
            self.paired + other.paired,
            self.base_sum + other.base_sum,
            self.base_squares + other.base_squares,
            self.new_sum + other.new_sum,
            min(self.least, other.least),
            max(self.most, other.most),
            self.losses + other.losses,
            self.unit,
        )

    @property
    def base(self) -> float:
        """The mean in the baseline."""
        return mean_of(self.base_sum, self.profiles)

    @property
    def new(self) -> float:
        """The mean in the new run."""
        return mean_of(self.new_sum, self.profiles)

    @property
    def differing(self) -> int:
        """How many pairs of profiles differ."""
        return self.losses.count

    def p_value(self, worse: bool) -> float:
        """The chance of so large a loss, or gain, if nothing but luck had changed."""
        return self.losses.tail(worse)

    @property
    def error(self) -> float:
        """The standard error of the change."""
        return sqrt(self.losses.squares) / self.paired * self.unit

    def allowance(self, tolerance: float) -> float:
        """The change that a tolerance allows. An outlier widens the range, an offset the mean."""
        share = min(tolerance * self.most - tolerance * self.least, tolerance * abs(self.base))
        return max(share, ROUNDING * abs(self.base))

    @property
    def margin(self) -> float:
        """A worsening so large that a run which cannot rule it out is too small to judge."""
        deviation = mean_of(
            isqrt(self.profiles * self.base_squares - self.base_sum**2), self.profiles
        )
        return max(deviation, _MARGIN * abs(self.base))


def units_of(
    pairs: Sequence[CellPair], rules: Sequence[str], measures: Mapping[str, EntryRecord]
) -> dict[_Key, float]:
    """Return, by rule and measure, a number by which to divide the values in those cells.

    It is as large as the largest value, so that no square overflows. Its sign makes a greater
    quotient a worse one.
    """
    sizes: dict[_Key, float] = defaultdict(float)
    for pair in pairs:
        for key in _keys(pair, rules):
            ends = (_count(cell, end, key) for cell in pair for end in ("least", "most"))
            sizes[key] = max(sizes[key], *(abs(mean_of(end)) for end in ends))
    signs = {label: 1 if measure.better == "lower" else -1 for label, measure in measures.items()}
    return {key: signs[key[1]] * (size or 1.0) for key, size in sizes.items()}


class ValueChanges:
    """Sums up the values that differ between two runs of one cell, as its stretches are added."""

    def __init__(self, pair: CellPair, rules: Sequence[str], units: Mapping[_Key, float]) -> None:
        self.pair = pair
        self.units = {key: units[key] for key in _keys(pair, rules)}
        self.losses = dict.fromkeys(self.units, Differences())
        self.moves: dict[_Key, Moves] = defaultdict(Moves)

    def add(self, start: int, base: Stretch, new: Stretch) -> None:
        """Count the same profiles of both runs, the first of which has the number `start`."""
        for key, unit in self.units.items():
            before, after = base.values_of(*key), new.values_of(*key)
            if (before != after).any():
                before, after = before / unit, after / unit
                self.losses[key] += Differences.of(after, before)
                self._count_moves(key, start, after > before, after < before)

    def _count_moves(self, key: _Key, start: int, worse: Flags, better: Flags) -> None:
        so_far, first = self.moves[key], self.moves[key].first_worse
        if first is None and worse.any():
            first = start + int(worse.argmax())
        self.moves[key] = Moves(
            so_far.worse + int(worse.sum()), so_far.better + int(better.sum()), first
        )

    def shift(self, key: _Key) -> MeasureShift:
        """Return one rule's shift by one measure, once all the cell's stretches have been added."""
        base, new = self.pair
        return MeasureShift(
            profiles=base.profiles,
            paired=min(base.profiles, new.profiles),
            base_sum=_count(base, "sums", key),
            base_squares=_count(base, "squares", key),
            new_sum=_count(new, "sums", key) * base.profiles // new.profiles,
            least=mean_of(_count(base, "least", key)),
            most=mean_of(_count(base, "most", key)),
            losses=self.losses[key],
            unit=abs(self.units[key]),
        )


def measure_evidence(
    cells: Sequence[ValueChanges], measures: Mapping[str, EntryRecord]
) -> Iterator[Evidence]:
    """Pool a leaderboard's cells into the evidence on each rule by each measure of both runs."""
    shifts: dict[_Key, dict[str, list[MeasureShift]]] = defaultdict(lambda: defaultdict(list))
    for changes in cells:
        for key in changes.units:
            shifts[key][changes.pair[0].cell.distribution].append(changes.shift(key))
    for (rule, measure), by_distribution in shifts.items():
        parts = {
            ("distribution", label): reduce(add, of_cells)
            for label, of_cells in by_distribution.items()
        }
        whole = reduce(add, parts.values())
        better = measures[measure].better or "higher"
        metric = Metric(measure, better, False, whole.least, whole.most)
        yield Evidence(rule, metric, whole, parts if len(parts) > 1 else {})


def _keys(pair: CellPair, rules: Sequence[str]) -> list[_Key]:
    shared = [label for label in pair[0].measures if label in pair[1].measures]
    return [(rule, label) for label in shared for rule in rules]


def _count(cell: CellResult, name: str, key: _Key) -> int:
    return int(cell.counts[name][cell.rules.index(key[0]), cell.measures.index(key[1])])

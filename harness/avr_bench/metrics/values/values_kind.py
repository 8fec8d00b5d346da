"""The values of measures, as a kind of result."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np

from avr_bench.calling.judging import distinct_committees
from avr_bench.kernels.arrays import Array, Committees, Floats, Ints
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.kind import Block, Board, Kind, Stored, require
from avr_bench.metrics.core.outcome import Outcome
from avr_bench.metrics.core.standing import Standing
from avr_bench.metrics.core.tally import Counts, Statistic, declared
from avr_bench.metrics.values.readings import Readings, in_use, measure_elected
from avr_bench.metrics.values.value_pool import MeasureStandings
from avr_bench.metrics.values.value_record import MEASURED, Coded, Measured
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Measure

_OF_FILES = declared(sums_by_file=Statistic(("file", "rule", "measures"), dtype=object))


class Values(Kind[Measured, dict[str, Standing]]):
    """Its pool has a standing for each measure, by the measure's label."""

    name = "measures"

    def judges(self, entries: Sequence[Entry[Any]]) -> tuple[Entry[Any], ...] | None:
        return tuple(entry for entry in entries if entry.plugin.kind == "measure") or None

    def compute(self, block: Block) -> tuple[Readings | None, Counts]:
        if not (measures := block.job.judges.get(self.name)):
            return None, {}
        if any(map(block.recall.holds, measures)):
            return self._partly_saved(block, measures), {}
        return measure_elected(measures, block.batch, block.committees, block.job.diagnostics), {}

    def _partly_saved(self, block: Block, measures: Sequence[Entry[Measure]]) -> Readings:
        recall, job = block.recall, block.job
        saved = cast(Measured, recall.saved_record(self.name))
        best = {e: saved.best(e.label)[recall.window] for e in measures if recall.holds(e)}

        def measure(own: Sequence[Entry[Measure]], rules: Any) -> Floats:
            try_all = job.diagnostics and own[0] not in best
            found = measure_elected(own, block.batch, block.committees[rules], try_all)
            for entry, values in zip(own, found.best, strict=True):
                best.setdefault(entry, values)
            return np.stack([values[_places(found.which)] for values in found.values], axis=1)

        grid = recall.answers(self.name, job.rules, measures, measure)
        return _readings(grid, block.committees, [best[entry] for entry in measures])

    def join(self, labels: tuple[str, ...], parts: Sequence[Readings]) -> Measured:
        return Measured.of(labels, parts)

    def tally(self, outcome: Outcome, points: Ints) -> Counts:
        return self.record(outcome).counts() if self.name in outcome.records else {}

    def of_file(self, counts: Counts, points: Ints) -> Counts:
        return {"sums_by_file": counts["sums"]} if "sums" in counts else {}

    def pack(self, record: Measured) -> Stored:
        columns = record.columns.values()
        sizes = {label: [*map(len, column)] for label, column in record.columns.items()}
        narrow = [codes.astype(_code_type(len(levels))).view(np.uint8) for levels, codes in columns]
        arrays = {
            "which": record.which,
            "levels": np.concatenate([column.levels for column in columns]),
            "codes": np.concatenate(narrow),
        }
        return Stored({self.name: sizes}, arrays, compact=True)

    def unpack(self, about: Mapping[str, Any], arrays: Mapping[str, Array]) -> Measured | None:
        if not (sizes := about.get(self.name)):
            return None
        levels, codes, columns = arrays["levels"], arrays["codes"], {}
        for label, (different, count) in sizes.items():
            own = np.frombuffer(codes, _code_type(different), count)
            columns[label] = Coded(levels[:different], own)
            levels, codes = levels[different:], codes[own.nbytes :]
        record = Measured(tuple(columns), columns, arrays["which"])
        record.check(len(about["rules"]), about["profiles"])
        return record

    def merged(self, records: Sequence[Measured], committees: Callable[[], Committees]) -> Measured:
        labels = records[0].labels
        grid = np.concatenate([own.answers(range(len(own.which)), labels) for own in records])
        best = [max((own.best(label) for own in records), key=len) for label in labels]
        return Measured.of(labels, [_readings(grid, committees(), best)])

    def check(self, result: CellResult) -> None:
        if not result.measures:
            return
        require(result, MEASURED | _OF_FILES if result.files else MEASURED)
        if (result.profiles * result.counts["squares"] < result.counts["sums"] ** 2).any():
            raise ValueError("a sum of a measure's values is impossible")

    def reopened(self, record: Measured, result: CellResult) -> tuple[Measured, Counts]:
        return record, {"checksums": record.checksums()}

    def pool(self, board: Board) -> dict[str, Standing]:
        about = board.about["measures"]
        return MeasureStandings(board.cells, about, board.bounds, board.outcomes).by_label


VALUES = Values()


def _code_type(levels: int) -> np.dtype[np.unsignedinteger]:
    return np.min_scalar_type(levels - 1).newbyteorder("<")


def _readings(grid: Floats, committees: Committees, best: list[Floats]) -> Readings:
    """From [rule, measure, profile] values of the [rule, profile, k] committees."""
    _, which = distinct_committees(committees)
    values = np.empty((grid.shape[1], np.count_nonzero(in_use(which))))
    values[:, _places(which)] = grid.transpose(1, 0, 2)
    return Readings(which, list(values), best)


def _places(which: Ints) -> Ints:
    """[rule, profile] places among the values of the distinct committees."""
    distinct = which.max(axis=0) + 1
    places: Ints = which + (distinct.cumsum() - distinct)
    return places

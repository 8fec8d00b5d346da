"""Distances between the rules' committees, as a kind of result.

The members that two rules differ in follow from the stored committees, and give the distance
`overlap`. Any other distance needs the ballots, so its sums are taken as the rules elect.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from avr_bench.calling.judging import distances_among
from avr_bench.kernels.arrays import Floats, Ints
from avr_bench.metrics.core import fixed_point
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.kind import Block, Board, Kind, require
from avr_bench.metrics.core.outcome import Outcome, Record
from avr_bench.metrics.core.tally import Counts, Statistic, declared
from avr_bench.metrics.distances.overlap import mean_overlap, members_apart
from avr_bench.plugins.entry_records import EntryRecord
from avr_bench.plugins.plugin_kinds import OVERLAP
from avr_bench.plugins.plugin_source import OWN_PACKAGE

# The members that one rule elects and the other does not.
_COUNTS = declared(differences=Statistic(("rule", "rule")))
# A cell lacks these under `overlap`, and if its rules were merged from several runs.
declared(distance_sums=Statistic(("rule", "rule"), dtype=object))


class Distances(Kind[Record, Floats | None]):
    """It needs no record of its own, since every chunk keeps the committees."""

    name = "distances"

    def compute(self, block: Block) -> tuple[None, Counts]:
        counts = {"drew_lots": np.array([own.drew_lots for own in block.elected], np.int64)}
        if distance := block.job.distance:
            sums = distances_among(distance, block.batch, block.committees)
            counts["distance_sums"] = np.vectorize(fixed_point.fixed, [object])(sums)
        return None, counts

    def tally(self, outcome: Outcome, points: Ints) -> Counts:
        return {"differences": members_apart(outcome.elected_bits)}

    def check(self, result: CellResult) -> None:
        require(result, _COUNTS)

    def pool(self, board: Board) -> Floats | None:
        if other_than_overlap(board.about["distances"].values()):
            return _mean_of_sums(board.cells)
        return pooled_overlap(board.cells, "differences")


DISTANCES = Distances()


def other_than_overlap(distances: Iterable[EntryRecord]) -> EntryRecord | None:
    """A run's distance, unless that is `overlap`. Runs that record none have that too."""
    return next(
        (own for own in distances if (own.use, own.package) != (OVERLAP, OWN_PACKAGE)), None
    )


def cell_distances(result: CellResult, distances: Iterable[EntryRecord]) -> Floats | None:
    """[rule, rule] means in one cell of a run with that distance, if they are known."""
    if other_than_overlap(distances):
        return _mean_of_sums([result])
    return mean_overlap(result.counts["differences"], result.profiles, result.cell.m, result.cell.k)


def pooled_overlap(cells: Sequence[CellResult], name: str) -> Floats:
    """[rule, rule] means over the cells' profiles, from that count of differing members."""
    # Dividing by one profile leaves each cell's sum of distances.
    sums = [mean_overlap(result.counts[name], 1, result.cell.m, result.cell.k) for result in cells]
    total: Floats = np.sum(sums, axis=0)
    return total / sum(result.profiles for result in cells)


def _mean_of_sums(cells: Sequence[CellResult]) -> Floats | None:
    if not all("distance_sums" in result.counts for result in cells):
        return None
    totals = np.sum([result.counts["distance_sums"] for result in cells], axis=0)
    profiles = sum(result.profiles for result in cells)
    return np.array([[fixed_point.mean_of(own, profiles) for own in row] for row in totals])

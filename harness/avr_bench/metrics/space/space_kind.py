"""Histograms of where the rules' winners lie in the plane, as a kind of result.

Some distributions place voters and alternatives at points in space. For the profiles that have two
dimensions, this kind counts the voters, the alternatives and each rule's winners in the squares of
a grid. The histograms are large, so they are stored only with each chunk of profiles, and are added
up when a figure needs them. A chunk is one stored file of the results of a cell, which is one
distribution at one size.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from avr_bench.kernels.arrays import Floats, Ints
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.kind import Block, Computed, ResultKind
from avr_bench.metrics.core.outcome import ChunkReader
from avr_bench.metrics.core.tally import Statistic, declare_counts
from avr_bench.metrics.space.histograms import Grid, Histograms, count_bins


def _add_histograms(left: Ints, right: Ints) -> Ints:
    """Add two sets of histograms that are in the form of `Histograms.as_rows`."""
    return (Histograms.from_rows(left) + Histograms.from_rows(right)).as_rows()


# A `Statistic` gives the named axes of a stored array, and how to merge two such arrays.
declare_counts(
    # The number of profiles that lie in the plane.
    in_plane=Statistic(()),
    # A histogram of the voters, and one of the alternatives.
    points_at=Statistic((), merge=_add_histograms, chunk_only=True),
    # A histogram of each rule's winners.
    winners_at=Statistic(("rule",), merge=_add_histograms, chunk_only=True),
)


@dataclass(frozen=True)
class Places:
    """The places of the voters, alternatives and winners of some profiles in the plane."""

    profiles: int
    histograms: Histograms  # of the voters, then the alternatives, then each rule's winners


class SpaceKind(ResultKind):
    """The kind of result that counts where the winners lie."""

    def compute(self, block: Block) -> Computed:
        """Make the histograms of those of a block's profiles that lie in the plane."""
        coordinates = block.batch.ballots.coordinates
        if coordinates is None:
            return Computed(counts={})
        planar = np.flatnonzero(coordinates.dimensions == 2)
        if len(planar) == 0:
            return Computed(counts={})

        # Each ballot has one point, which weighs as much as the number of voters who cast it.
        ballot_counts = block.batch.counts[planar]
        is_cast = ballot_counts > 0
        voters = coordinates.voters[planar, :, :2][is_cast]  # rows of (x, y), from all profiles
        alternatives = coordinates.alternatives[planar, :, :2]  # [profile, alternative, x or y]
        grid = Grid.around(voters).union(Grid.around(alternatives.reshape(-1, 2)))

        alternative_bins = grid.bins_of(alternatives)  # indexed by [profile, alternative]
        of_voters = count_bins(grid.bins_of(voters), weights=ballot_counts[is_cast])
        of_alternatives = count_bins(alternative_bins.ravel())
        of_winners = []
        for committees in block.committees:  # one rule's, indexed by [profile, seat]
            winner_bins = np.take_along_axis(alternative_bins, committees[planar], axis=1)
            of_winners.append(count_bins(winner_bins.ravel()))

        counts = {
            "in_plane": np.array(len(planar)),
            "points_at": Histograms(grid, np.array([of_voters, of_alternatives])).as_rows(),
            "winners_at": Histograms(grid, np.array(of_winners)).as_rows(),
        }
        return Computed(counts)


SPACE = SpaceKind()


def planar_cells(cells: Sequence[CellResult]) -> list[CellResult]:
    """Return those of the cells that have any profile in the plane."""
    return [result for result in cells if "in_plane" in result.counts]


def pooled_places(cells: Sequence[CellResult], read_chunks: ChunkReader) -> Places:
    """Add up the stored histograms of some cells, each of which must have profiles in the plane."""
    profiles = sum(int(result.counts["in_plane"]) for result in cells)
    return Places(profiles, reduce(Histograms.__add__, _stored_histograms(cells, read_chunks)))


def mean_distances_from_centre(all_places: Collection[Places]) -> Floats:
    """Return the mean distance from the centre, in the order of `Places.histograms`.

    Each of `all_places` has a centre of its own, which is the mean position of its voters.
    """
    sums = np.sum([places.histograms.distance_sums() for places in all_places], axis=0)
    points = np.sum([places.histograms.counts.sum(axis=1) for places in all_places], axis=0)
    means: Floats = sums / points
    return means


def _stored_histograms(
    cells: Sequence[CellResult], read_chunks: ChunkReader
) -> Iterator[Histograms]:
    """Yield the histograms of each chunk that has any, in the order of `Places.histograms`."""
    for result in cells:
        for outcome in read_chunks(result):
            counts = outcome.counts
            if "winners_at" in counts:
                yield Histograms.from_rows(np.vstack([counts["points_at"], counts["winners_at"]]))

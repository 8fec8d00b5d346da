"""Histograms of points in the plane, which can be added exactly wherever their points lie.

Workers count the points of their own profiles without knowing how far other profiles reach, so each
must choose its own grid. All grids have squares whose side is a power of two, with corners at the
multiples of that side. Every square of a finer grid therefore lies within one square of a coarser
grid. To add two histograms, both are counted again on the finest grid that holds all their points.
The result is the same as if all the points had been counted at once.
"""

from dataclasses import dataclass
from math import frexp
from typing import NamedTuple, Self

import numpy as np

from avr_bench.kernels.arrays import Floats, Ints

# The most squares in a row or a column of a grid. A histogram always has room for the square of
# this number, and the stored files depend on it.
MOST_ACROSS = 64

# A grid starts with squares that are this many binary digits below its largest coordinate, which is
# about the precision of a float.
_MANTISSA_BITS = 52


class Grid(NamedTuple):
    """A rectangle of squares whose side is `2**exponent`.

    On either axis, square i runs from i times the side up to i + 1 times the side. The four bounds
    are the numbers of the outermost squares, and are inclusive.
    """

    exponent: int
    left: int
    bottom: int
    right: int
    top: int

    @classmethod
    def around(cls, points: Floats) -> "Grid":
        """Return the finest grid that holds all the points, which are rows of (x, y)."""
        xs, ys = points[:, 0], points[:, 1]
        bounds = [xs.min(), ys.min(), xs.max(), ys.max()]
        _, largest_exponent = frexp(max(abs(bound) for bound in bounds))
        exponent = largest_exponent - _MANTISSA_BITS
        left, bottom, right, top = _square_numbers(np.array(bounds), exponent).tolist()
        return cls(exponent, left, bottom, right, top).fitted()

    def coarser(self, doublings: int) -> "Grid":
        """Return the grid that covers this one, with the side of a square doubled so many times."""
        return Grid(
            exponent=self.exponent + doublings,
            left=self.left >> doublings,
            bottom=self.bottom >> doublings,
            right=self.right >> doublings,
            top=self.top >> doublings,
        )

    def fitted(self, across: int = MOST_ACROSS) -> "Grid":
        """Return this grid, made just coarse enough to have at most `across` squares each way."""
        grid = self
        while max(grid.right - grid.left, grid.top - grid.bottom) >= across:
            grid = grid.coarser(1)
        return grid

    def union(self, other: "Grid") -> "Grid":
        """Return the finest grid that covers both this grid and another."""
        exponent = max(self.exponent, other.exponent)
        first = self.coarser(exponent - self.exponent)
        second = other.coarser(exponent - other.exponent)
        return Grid(
            exponent=exponent,
            left=min(first.left, second.left),
            bottom=min(first.bottom, second.bottom),
            right=max(first.right, second.right),
            top=max(first.top, second.top),
        ).fitted()

    def bins_of(self, points: Floats) -> Ints:
        """Return the bin of each point, given an array whose last axis is (x, y).

        A bin is a square's position in a histogram. Bins run row after row from the lower left,
        with `MOST_ACROSS` of them to a row.
        """
        x = _square_numbers(points[..., 0], self.exponent)
        y = _square_numbers(points[..., 1], self.exponent)
        return (y - self.bottom) * MOST_ACROSS + (x - self.left)

    def edges(self) -> tuple[Floats, Floats]:
        """Return the coordinates of the squares' edges, on the x axis and on the y axis."""
        xs = np.arange(self.left, self.right + 2)
        ys = np.arange(self.bottom, self.top + 2)
        return np.ldexp(xs, self.exponent), np.ldexp(ys, self.exponent)


def _square_numbers(coordinates: Floats, exponent: int) -> Ints:
    """Return the number of the square of side `2**exponent` that each coordinate falls in."""
    numbers: Ints = np.floor(np.ldexp(coordinates, -exponent)).astype(np.int64)
    return numbers


@dataclass(frozen=True)
class Histograms:
    """Several histograms on one grid."""

    grid: Grid
    counts: Ints  # indexed by [histogram, bin], with bins as in `Grid.bins_of`

    @classmethod
    def from_rows(cls, rows: Ints) -> Self:
        """Return the histograms that `as_rows` wrote."""
        grid_fields = len(Grid._fields)
        return cls(Grid(*rows[0, :grid_fields].tolist()), rows[:, grid_fields:])

    def as_rows(self) -> Ints:
        """Return one array for storing, in which each row holds the grid and then one histogram.

        The grid is repeated so that any selection of the rows can be read back.
        """
        return np.hstack([np.tile(self.grid, (len(self.counts), 1)), self.counts])

    def on(self, grid: Grid) -> "Histograms":
        """Count the same points on another grid, which must cover this one and be no finer."""
        old = self.grid
        if grid == old:
            return self
        # Halving a square's number, rounded down, gives the square of twice the side that holds it.
        doublings = grid.exponent - old.exponent
        columns = np.array([(x >> doublings) - grid.left for x in range(old.left, old.right + 1)])
        rows = np.array([(y >> doublings) - grid.bottom for y in range(old.bottom, old.top + 1)])
        new_bins = (rows[:, None] * MOST_ACROSS + columns).ravel()
        counts = [count_bins(new_bins, weights=image.ravel()) for image in self.images()]
        return Histograms(grid, np.array(counts))

    def __add__(self, other: "Histograms") -> "Histograms":
        grid = self.grid.union(other.grid)
        return Histograms(grid, self.on(grid).counts + other.on(grid).counts)

    def distance_sums(self) -> Floats:
        """Return the sum of each histogram's distances from the mean point of the first histogram.

        Each point is taken to lie at the middle of its square.
        """
        x_edges, y_edges = self.grid.edges()
        half_side = np.ldexp(0.5, self.grid.exponent)
        xs, ys = np.meshgrid(x_edges[:-1] + half_side, y_edges[:-1] + half_side)
        images = self.images()
        centre_x = np.average(xs, weights=images[0])
        centre_y = np.average(ys, weights=images[0])
        sums: Floats = (images * np.hypot(xs - centre_x, ys - centre_y)).sum(axis=(1, 2))
        return sums

    def images(self) -> Ints:
        """Return the counts of just the grid's squares, indexed by [histogram, y, x]."""
        height = self.grid.top - self.grid.bottom + 1
        width = self.grid.right - self.grid.left + 1
        return self.counts.reshape(-1, MOST_ACROSS, MOST_ACROSS)[:, :height, :width]


def count_bins(bins: Ints, weights: Ints | None = None) -> Ints:
    """Return one histogram, given the bin of each point and, optionally, the weight of each."""
    return np.bincount(bins, weights=weights, minlength=MOST_ACROSS**2).astype(np.int64)

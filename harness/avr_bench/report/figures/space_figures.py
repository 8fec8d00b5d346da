"""Plan and draw the figures of where in the plane each rule's winners lie.

Some distributions place voters and alternatives at points in the plane. For those, a run stores
two-dimensional histograms: one of all voters, one of all alternatives, and one of each rule's
winners. A figure shows them side by side as shaded panels on one scale. The first figure pools all
such distributions, and then each has its own.

A `Sheet` holds the figure's width and the highlighted rule, and measures text.
Lengths are in typographic points from the figure's upper left corner, unless noted otherwise.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import isqrt

from matplotlib.patches import Rectangle

from avr_bench.display.file_names import file_stem
from avr_bench.display.table import Table, names_text
from avr_bench.display.tables.space_tables import REFERENCE_TITLES, centre_distance_text
from avr_bench.kernels.arrays import Floats
from avr_bench.metrics.core.rule_ranking import Metric
from avr_bench.metrics.space.histograms import Histograms
from avr_bench.metrics.space.space_kind import mean_distances_from_centre
from avr_bench.report.charts.heat_map import SHADING, colour_bar_room, draw_colour_bar
from avr_bench.report.charts.scales import scale_of
from avr_bench.report.charts.sheet import (
    MARGIN,
    Sheet,
    StyledFigure,
    add_axes,
    add_text,
    midpoints,
    split_evenly,
)
from avr_bench.report.charts.style import HIGHLIGHT_BOX
from avr_bench.report.figures.drawing import Drawing, FigureContext, left_out_note
from avr_bench.support.wording import counted

_MOST_DISTRIBUTIONS = 12  # that get a figure each
_MOST_NAMES = 4  # of distributions, in a caption
_SHARE = Metric("share of a panel's points", is_rate=True)

# With fewer winners the squares are made larger, which shows less detail but also less noise. The
# count in a square of average height then varies by a fifth at most.
_WINNERS_PER_SQUARE = 25
_LEAST_SQUARES_ACROSS = 8  # The limit on the number of squares across is never set below this.

_PANEL_GAP = 6
_NARROWEST_PANEL = 9  # in font sizes


@dataclass(frozen=True)
class HistogramChart:
    """A chart with a panel for each histogram of the plane, all shaded on one scale."""

    titles: Sequence[str]  # one for each histogram
    histograms: Histograms
    distances: Floats  # each histogram's mean distance from the centre

    def numbers(self) -> Table:
        """Return a table with a row for each square, by its centre, and a column for each panel."""
        x_edges, y_edges = self.histograms.grid.edges()
        counts = self.histograms.images().T.tolist()  # [x][y][histogram]
        rows = [
            [f"{x:.10g}", f"{y:.10g}", *map(str, counts[i][j])]
            for i, x in enumerate(midpoints(x_edges))
            for j, y in enumerate(midpoints(y_edges))
        ]
        title = "Points in each square, by its centre"
        return Table(title, ["x", "y", *self.titles], rows, text_columns=0)

    def draw(self, sheet: Sheet) -> StyledFigure:
        """Draw the panels in rows at the sheet's width, each within a square below its title."""
        room = sheet.width - 2 * MARGIN + _PANEL_GAP  # The last panel needs no gap after it.
        most_columns = max(1, int(room // (_NARROWEST_PANEL * sheet.font_size)))
        rows, columns = split_evenly(len(self.titles), most_columns)
        side = room / columns - _PANEL_GAP

        titles = sheet.fit_labels(self.titles, side)
        title_height = sheet.text_height(*titles)
        row_height = title_height + side + sheet.line_height + _PANEL_GAP
        bottom = MARGIN + rows * row_height
        figure = sheet.new_figure(bottom + colour_bar_room(sheet) + MARGIN)

        # Both directions have the same scale, so only the longer one fills the square.
        x_edges, y_edges = self.histograms.grid.edges()
        x_span = x_edges[-1] - x_edges[0]
        y_span = y_edges[-1] - y_edges[0]
        width = side * x_span / max(x_span, y_span)
        height = side * y_span / max(x_span, y_span)

        images = self.histograms.images()
        shares = images / images.sum(axis=(1, 2), keepdims=True)
        scale = scale_of(_SHARE, [shares.max()])
        # All panels share one set of axes that covers the figure, since making axes is slow.
        axes = add_axes(figure, 0, 0, sheet.width, bottom)
        for i, shades in enumerate(scale.position(shares)):
            row, column = divmod(i, columns)
            centre = MARGIN + column * (side + _PANEL_GAP) + side / 2
            left = centre - width / 2
            top = MARGIN + row * row_height + title_height
            extent = left, left + width, top + height, top
            axes.imshow(shades, origin="lower", extent=extent, interpolation="none", **SHADING)
            axes.add_artist(Rectangle((left, top), width, height, fill=False, color="#bbbbbb"))

            box = HIGHLIGHT_BOX if self.titles[i] == sheet.highlight else None
            add_text(figure, centre, top - title_height / 2, titles[i], bbox=box)
            distance = centre_distance_text(self.distances[i])
            add_text(figure, centre, top + height + 0.6 * sheet.line_height, distance)
        axes.set(xlim=(0, sheet.width), ylim=(bottom, 0), aspect="auto")
        axes.set_axis_off()
        draw_colour_bar(figure, sheet, scale, _SHARE.label, top=bottom)
        return figure


def space_drawings(context: FigureContext) -> Iterator[Drawing]:
    """Yield one figure for all the distributions in the plane, and then one for each."""
    labels = list(context.board.places)
    if len(labels) > 1:
        yield _winners_drawing(context, "winners", labels, note="")
    note = left_out_note(_MOST_DISTRIBUTIONS, len(labels), "distribution")
    for label in labels[:_MOST_DISTRIBUTIONS]:
        yield _winners_drawing(context, f"winners-{file_stem(label)}", [label], note)


def _winners_drawing(context: FigureContext, name: str, labels: list[str], note: str) -> Drawing:
    """Return the figure of the winners under the distributions with these labels, at all sizes."""
    board = context.board
    rules, rules_note = context.best_rules
    all_places = [board.places[label] for label in labels]
    pooled = reduce(Histograms.__add__, (places.histograms for places in all_places))

    references = len(REFERENCE_TITLES)
    indices = [*range(references), *(references + board.rules.index(rule) for rule in rules)]
    counts = pooled.counts[indices]
    winners = int(counts[-1].sum())  # Every rule has equally many.
    grid = pooled.grid.fitted(max(_LEAST_SQUARES_ACROSS, isqrt(winners // _WINNERS_PER_SQUARE)))
    chart = HistogramChart(
        titles=[*REFERENCE_TITLES, *rules],
        histograms=replace(pooled, counts=counts).on(grid),
        distances=mean_distances_from_centre(all_places)[indices],
    )

    xs, ys = grid.edges()
    profiles = counted(sum(places.profiles for places in all_places), "profile")
    caption = (
        f"Where each rule's winners lie under {names_text(labels, _MOST_NAMES)}. Below each panel "
        f"is the mean distance from the voters' centre. The panels pool {profiles}, and run from "
        f"{xs[0]:.12g} to {xs[-1]:.12g} across and from {ys[0]:.12g} to {ys[-1]:.12g} upwards."
    )
    return context.drawing("space", name, caption + rules_note + note, chart)

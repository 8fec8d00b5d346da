"""Draw a matrix as a heat map, with darker cells for larger values.

The layout adapts to the figure's width:

- If there are too many columns for one row of cells, the matrix is cut into *bands* of columns,
  which stand one below another.
- Columns' labels lie flat if they fit without cutting a word, and are rotated by 90° otherwise.
- Cells hold their numbers if all of those fit. Otherwise a colour bar explains the shades.

A `Sheet` holds the figure's width and the highlighted rule, and measures text.
Lengths are in typographic points from the figure's upper left corner, unless noted otherwise.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from avr_bench.display.table import Table, distance_text, rate_text, value_text
from avr_bench.kernels.arrays import Floats
from avr_bench.metrics.core.rule_ranking import Metric
from avr_bench.report.charts.scales import Scale, scale_of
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

VIOLATION_RATE = Metric("violation rate", is_rate=True)  # on one axiom
DISTANCE = Metric("distance")  # between two rules' committees
RANK = Metric("rank")  # of a rule
# These are matplotlib's arguments for shades from 0 to 1. They stop short of the darkest blue.
SHADING: dict[str, Any] = {"cmap": "Blues", "vmin": 0, "vmax": 1.05}

_ROW_LABEL_SHARE = 0.46  # the most of the figure's width that rows' labels may take
_LONGEST_ROTATED_LABEL = 15  # in font sizes
_WIDEST_CELL = 10  # in font sizes
_LEAST_HEIGHT_FOR_YLABEL = 8  # in font sizes
_NUMBER_PADDING = 0.5  # in font sizes, added to the height of a row that holds numbers

_ROW_LABEL_GAP = 4  # between a row's label and its cells
_YLABEL_GAP = 2  # between the label of the y axis and those of the rows
_FLAT_LABEL_GAP = 3  # between the labels of neighbouring columns
_NUMBER_GAP = 1.5  # between the numbers in neighbouring cells
_BAND_GAP = 7  # between bands, besides the columns' labels

_COLOUR_BAR_GAP = 2  # above the bar
_COLOUR_BAR_HEIGHT = 6
_COLOUR_BAR_TICK_ROOM = 5  # between the bar and its ticks' labels
_COLOUR_BAR_ROOM = 14  # for the bar with all its gaps, besides its two lines of text
_COLOUR_BAR_STEPS = 48  # shades

_DARK_SHADE = 0.65  # On darker cells, on a scale from 0 to 1, numbers are white.
# This matches a label that was shortened, or that has a line break within a word. A line may end
# after white space or one of - _ ( / and the comma.
_CUT_WORD = r"…|[^-_(/,\s]\n"


@dataclass(frozen=True)
class _Layout:
    """The sizes and fitted labels of a heat map on one sheet."""

    row_labels: list[str]
    column_labels: list[str]
    labels_are_rotated: bool  # those of the columns
    has_numbers: bool  # in its cells
    bands: int
    columns_per_band: int
    room: float  # the width that is available for cells
    cell_width: float
    left: float  # of the cells
    row_edges: Floats  # from the top of a band; drawing stretches them to fill `cells_height`
    cells_height: float  # of one band's cells
    band_height: float  # with the columns' labels and the gap below them


@dataclass(frozen=True)
class HeatMap:
    """A chart of a matrix, with a shaded cell for each value."""

    values: Floats  # [row, column]; NaN where there is no value
    rows: Sequence[str]
    columns: Sequence[str]
    metric: Metric = VIOLATION_RATE
    xlabel: str = ""
    ylabel: str = ""

    def numbers(self) -> Table:
        """Return the matrix as a table, which the report prints under the figure."""
        rows = [[name, *texts] for name, texts in zip(self.rows, self._texts(), strict=True)]
        title = f"{self.metric.label} by {self.xlabel}" if self.xlabel else self.metric.label
        return Table(title, [self.ylabel, *self.columns], rows)

    def draw(self, sheet: Sheet) -> StyledFigure:
        """Draw the heat map at the sheet's width."""
        texts = self._texts()
        scale = self._scale()
        layout = self._layout(sheet, texts)

        bottom = MARGIN + layout.bands * layout.band_height + sheet.text_height(self.xlabel)
        bar_room = 0 if layout.has_numbers else colour_bar_room(sheet)
        figure = sheet.new_figure(bottom + MARGIN + bar_room)

        for band in range(layout.bands):
            columns = slice(band * layout.columns_per_band, (band + 1) * layout.columns_per_band)
            column_labels = layout.column_labels[columns]
            top = MARGIN + band * layout.band_height
            width = layout.cell_width * len(column_labels)
            axes = add_axes(figure, layout.left, top, width, layout.cells_height)

            shades = scale.position(self.values[:, columns])
            _shade_cells(axes, shades, layout.row_edges, border_colour="white")
            _write_numbers(axes, layout, shades, [row[columns] for row in texts])
            self._label_band(axes, sheet, layout, column_labels)

        self._label_axes(figure, sheet, layout, bottom)
        if not layout.has_numbers:
            draw_colour_bar(figure, sheet, scale, self.metric.label, top=bottom)
        return figure

    def _texts(self) -> list[list[str]]:
        """Return each value as text, indexed [row][column]."""
        if self.metric is DISTANCE:
            largest = self.values.max()
            return [[distance_text(value, largest) for value in row] for row in self.values]
        return [[self._value_text(value) for value in row] for row in self.values]

    def _value_text(self, value: float) -> str:
        if np.isnan(value):
            return ""
        if self.metric is RANK:
            return f"{value:.0f}"
        return rate_text(value) if self.metric.is_rate else value_text(value, self.metric)

    def _scale(self) -> Scale:
        """Return the scale from values to shades. For distances it starts at exactly 0."""
        scale = scale_of(self.metric, self.values.flat)
        if self.metric is DISTANCE:
            # The scale is padded at both ends, so it may reach below 0.
            ticks = {value: label for value, label in scale.ticks.items() if value >= 0}
            return replace(scale, low=0, ticks=ticks)
        return scale

    def _layout(self, sheet: Sheet, texts: list[list[str]]) -> _Layout:
        """Work out the widths first, then what fits into a cell, and then the heights."""
        row_labels = sheet.fit_labels(self.rows, _ROW_LABEL_SHARE * sheet.width)
        ylabel_room = sheet.line_height + _YLABEL_GAP if self.ylabel else 0
        left = MARGIN + sheet.text_width(*row_labels) + _ROW_LABEL_GAP + ylabel_room
        room = sheet.width - left - MARGIN

        # This is just enough for a rotated label, as a line's height includes some blank space.
        narrowest_cell = sheet.line_height - 1
        bands, columns_per_band = split_evenly(len(self.columns), int(room // narrowest_cell))
        cell_width = min(room / columns_per_band, _WIDEST_CELL * sheet.font_size)
        left += (room - cell_width * columns_per_band) / 2  # This centres the cells in their room.

        column_labels = sheet.fit_labels(self.columns, cell_width - _FLAT_LABEL_GAP)
        labels_are_rotated = any(re.search(_CUT_WORD, label) for label in column_labels)
        if labels_are_rotated:
            longest = _LONGEST_ROTATED_LABEL * sheet.font_size
            column_labels = sheet.fit_labels(self.columns, longest, most_lines=1)
            labels_height = sheet.text_width(*column_labels)
        else:
            labels_height = sheet.text_height(*column_labels)

        widest_number = sheet.text_width(*(text for row in texts for text in row))
        has_numbers = widest_number + _NUMBER_GAP <= cell_width
        row_edges = sheet.row_edges(row_labels, _NUMBER_PADDING if has_numbers else 0)
        cells_height = row_edges[-1]
        if self.ylabel:
            cells_height = max(cells_height, _LEAST_HEIGHT_FOR_YLABEL * sheet.font_size)

        return _Layout(
            row_labels=row_labels,
            column_labels=column_labels,
            labels_are_rotated=labels_are_rotated,
            has_numbers=has_numbers,
            bands=bands,
            columns_per_band=columns_per_band,
            room=room,
            cell_width=cell_width,
            left=left,
            row_edges=row_edges,
            cells_height=cells_height,
            band_height=cells_height + _BAND_GAP + labels_height,
        )

    def _label_band(
        self, axes: Axes, sheet: Sheet, layout: _Layout, column_labels: list[str]
    ) -> None:
        """Label one band's rows and columns, and mark the row of the highlighted rule."""
        axes.tick_params(length=0)
        rotation = 90 if layout.labels_are_rotated else 0
        axes.set_xticks(np.arange(len(column_labels)) + 0.5, column_labels, rotation=rotation)
        axes.set_yticks(midpoints(layout.row_edges), layout.row_labels)
        for name, label in zip(self.rows, axes.get_yticklabels(), strict=True):
            if name == sheet.highlight:
                label.set_bbox(HIGHLIGHT_BOX)

    def _label_axes(
        self, figure: StyledFigure, sheet: Sheet, layout: _Layout, bottom: float
    ) -> None:
        """Write any `xlabel` just above `bottom`, and any `ylabel` beside the first band."""
        if self.xlabel:
            x = layout.left + layout.cell_width * layout.columns_per_band / 2
            xlabel = sheet.fit_text(self.xlabel, layout.room, most_lines=1)
            add_text(figure, x, bottom - sheet.line_height / 2, xlabel)
        if self.ylabel:
            gaps = _ROW_LABEL_GAP + _YLABEL_GAP
            x = layout.left - sheet.text_width(*layout.row_labels) - gaps - sheet.line_height / 2
            ylabel = sheet.fit_text(self.ylabel, layout.cells_height, most_lines=1)
            add_text(figure, x, MARGIN + layout.cells_height / 2, ylabel, rotation=90)


def colour_bar_room(sheet: Sheet) -> float:
    """Return the height that `draw_colour_bar` takes up."""
    return _COLOUR_BAR_ROOM + 2 * sheet.line_height


def draw_colour_bar(
    figure: StyledFigure, sheet: Sheet, scale: Scale, label: str, top: float
) -> None:
    """Draw a bar of all shades over the middle three fifths of the width, with its labels."""
    top += _COLOUR_BAR_GAP
    width = 0.6 * sheet.width
    axes = add_axes(figure, 0.2 * sheet.width, top, width, _COLOUR_BAR_HEIGHT)
    shades = np.linspace(0, 1, _COLOUR_BAR_STEPS)[None]
    _shade_cells(axes, shades, row_edges=np.array([0.0, 1.0]), border_colour="face")

    ticks = scale.ticks_that_fit(sheet, width, "x")
    positions = [_COLOUR_BAR_STEPS * scale.position(value) for value in ticks]
    axes.set_xticks(positions, ticks.values())

    # The ticks' labels take the first line below the bar, and the label the second.
    text_top = top + (_COLOUR_BAR_HEIGHT + _COLOUR_BAR_TICK_ROOM)
    if scale.kind == "root":
        label += " (square-root scale)"
    label = sheet.fit_text(label, 0.9 * sheet.width, most_lines=1)
    add_text(figure, sheet.width / 2, text_top + 1.5 * sheet.line_height, label)


def _shade_cells(axes: Axes, shades: Floats, row_edges: Floats, border_colour: str) -> None:
    """Fill the axes with cells one unit wide, from [row, column] shades between 0 and 1.

    The first row is at the top. The border colour "face" leaves no visible borders.
    """
    column_edges = np.arange(shades.shape[1] + 1)
    axes.pcolormesh(
        column_edges, row_edges, shades, edgecolors=border_colour, linewidth=0.5, **SHADING
    )
    axes.set_ylim(row_edges[-1], 0)
    axes.spines[:].set_visible(False)


def _write_numbers(axes: Axes, layout: _Layout, shades: Floats, texts: list[list[str]]) -> None:
    """Write one band's numbers into its cells.

    Zeros are written even if the others do not fit, since a shade cannot tell never from rarely.
    """
    row_centres = midpoints(layout.row_edges)
    for (row, column), shade in np.ndenumerate(shades):
        text = texts[row][column]
        if text == "0" or (layout.has_numbers and text):
            y = float(row_centres[row])
            colour = _number_colour(text, shade)
            axes.text(column + 0.5, y, text, color=colour, ha="center", va="center")


def _number_colour(text: str, shade: float) -> str:
    """Return white on a dark cell, grey for a zero, and otherwise near black."""
    if shade > _DARK_SHADE:
        return "white"
    return "#777777" if text == "0" else "#222222"

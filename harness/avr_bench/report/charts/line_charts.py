"""Draw line charts, as a grid of panels above one shared legend.

A *panel* is one set of axes with a title, and holds several named lines. All panels share the x
axis, whose values are numbers or words. They share the y scale too, unless each has a metric of its
own. A chart without titles has one panel, whose title is "", and a lone line may be named "" too.

A *metric* is what the y axis shows, by default the axiom violation rate (AVR). A `Scale` is one
axis's range and ticks, and a `Look` is a line's colour, marker and dash. A `Sheet` holds the
figure's width and the highlighted rule, and measures text.

Lengths are in typographic points from the figure's upper left corner, unless noted otherwise.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from avr_bench.display.table import Table, metric_heading, value_text
from avr_bench.metrics.core.rule_ranking import AVR, Metric
from avr_bench.report.charts.scales import Scale, axis_label, scale_of, scale_through
from avr_bench.report.charts.sheet import (
    MARGIN,
    Sheet,
    StyledFigure,
    add_axes,
    add_text,
    split_evenly,
)
from avr_bench.report.charts.style import HIGHLIGHT_BOX, Look

# The y values of a panel, by the line's name and then by x, as in {"borda": {1: 0.02, 2: 0.05}}.
Curves = dict[str, dict[Any, float]]

_Y_TICK_ROOM = 6  # between a panel and the labels of its y axis's ticks
_X_TICK_ROOM = 5  # between a panel and the labels of its x axis's ticks
_TITLE_ROOM = 6  # between a panel and its title
_LABEL_GAP = 2  # between two texts that would otherwise touch
_WORD_GAP = 4  # between neighbouring words on the x axis
_ROW_GAP = 4  # between rows of panels
_LEAST_COLUMN_GAP = 8  # between panels side by side

# A panel's height is a share of its width, within limits.
_HEIGHT_PER_WIDTH = 0.62
_TALLEST_PANEL = 240
_LOWEST_PANEL = 8  # in font sizes

_NEVER_LOGARITHMIC = ("seats k", "alternatives m")  # labels of the x axis
# A line with more points than this has markers on only some, so that they do not run together.
_MOST_MARKED_POINTS = 40
_THINNED_MARKERS = 20  # about how many are left

_LEGEND_GAP = 4  # above the legend
_MOST_FULL_WIDTH_NAMES = 8  # With more names, each is fitted to half the legend's width.
# These are in font sizes.
_LEGEND_SAMPLE_ROOM = 3.4  # for the sample of a line (2.2), and the gaps after it and its name
_LEGEND_ROW_PADDING = 0.1


class Mark(NamedTuple):
    """A symbol that is drawn over a point of a line, and explained in the legend."""

    x: float
    y: float
    symbol: str  # one of matplotlib's markers
    meaning: str


@dataclass(frozen=True)
class _Grid:
    """The sizes and positions of a chart's panels on one sheet."""

    x_scale: Scale
    ylabel: str  # fitted to the panels' height
    titles: list[str]  # fitted to the panels' width
    rows: int
    columns: int
    left: float  # of the first column
    width: float  # of one panel
    height: float
    column_gap: float
    title_height: float
    # If the last row is not full, panels in the row above it need room for their x axis's ticks.
    last_row_offset: float
    bottom: float  # below the last row's ticks

    def add_panel(self, figure: StyledFigure, index: int) -> Axes:
        """Add the empty axes of one panel. Panels are numbered from 0, row by row."""
        row, column = divmod(index, self.columns)
        left = self.left + column * (self.width + self.column_gap)
        top = MARGIN + self.title_height + row * (self.title_height + self.height + _ROW_GAP)
        if row == self.rows - 1:
            top += self.last_row_offset
        return add_axes(figure, left, top, self.width, self.height)


@dataclass(frozen=True)
class LineChart:
    """A chart of lines in one or more panels."""

    panels: Mapping[str, Curves]  # by title
    looks: Mapping[str, Look]  # by the line's name
    xlabel: str
    metric: Metric = AVR  # of the shared y axis
    # By title. If given, each panel has a y scale for its metric alone, and `metric` is unused.
    panel_metrics: Mapping[str, Metric] = field(default_factory=dict)
    arrows: bool = True  # whether such a panel's title points to its metric's better side
    x_tick_labels: Mapping[Any, str] = field(default_factory=dict)  # in place of numeric x values
    extra_y_values: Iterable[float] = ()  # which the shared y scale must also cover
    marks: Mapping[str, Sequence[Mark]] = field(default_factory=dict)  # by title

    def numbers(self) -> Table:
        """Return a table with a row for each line of each panel, and a column for each x."""
        xs = self.x_values()
        has_titles = any(self.panels)
        rows = []
        for title, curves in self.panels.items():
            metric = self.panel_metrics.get(title, self.metric)
            for name, curve in curves.items():
                labels = [title, name] if has_titles else [name]
                rows.append(
                    labels + [value_text(curve[x], metric) if x in curve else "" for x in xs]
                )

        text_headings = ["panel", "line"] if has_titles else ["line"]
        quantity = "Means" if self.panel_metrics else self.metric.label
        return Table(
            f"{quantity} by {self.xlabel}",
            [*text_headings, *map(str, xs)],
            rows,
            text_columns=len(text_headings),
        )

    def draw(self, sheet: Sheet) -> StyledFigure:
        """Draw the panels, the labels of the axes and the legend at the sheet's width."""
        xs = self.x_values()
        y_scales = self._y_scales()
        grid = self._grid(sheet, xs, y_scales)

        line_names = list(dict.fromkeys(name for curves in self.panels.values() for name in curves))
        if line_names == [""]:
            line_names = []
        symbols = {mark.meaning: mark.symbol for mark in chain(*self.marks.values())}
        legend = _Legend(sheet, [*line_names, *symbols])

        xlabel = f"{self.xlabel} (log scale)" if grid.x_scale.kind == "log" else self.xlabel
        xlabel = sheet.fit_text(xlabel, sheet.width - grid.left - MARGIN)
        xlabel_height = sheet.text_height(xlabel)
        figure = sheet.new_figure(grid.bottom + xlabel_height + legend.height + MARGIN)

        for index, (title, curves) in enumerate(self.panels.items()):
            axes = grid.add_panel(figure, index)
            is_lowest_in_column = index + grid.columns >= len(self.panels)
            needs_y_ticks = index % grid.columns == 0 or bool(self.panel_metrics)
            grid.x_scale.apply(axes, "x", sheet, labelled=is_lowest_in_column)
            y_scales[title].apply(axes, "y", sheet, labelled=needs_y_ticks)
            y_scales[title].draw_grid(axes, "y", sheet)
            axes.set_title(grid.titles[index])

            self._plot_lines(axes, sheet, curves, xs)
            for mark in self.marks.get(title, ()):
                axes.add_artist(_symbol_artist(sheet, mark.symbol, [mark.x], [mark.y]))

        centre = (grid.left + sheet.width - MARGIN) / 2
        add_text(figure, centre, grid.bottom + xlabel_height / 2, xlabel)
        if not self.panel_metrics:
            x = MARGIN + sheet.text_height(grid.ylabel) / 2
            add_text(figure, x, grid.bottom / 2, grid.ylabel, rotation=90)

        samples = [Line2D([], [], **self._line_style(sheet, name)) for name in line_names]
        samples += [_symbol_artist(sheet, symbol, [], []) for symbol in symbols.values()]
        legend.add_to(figure, samples)
        return figure

    def x_values(self) -> list[Any]:
        """Return all lines' x values: numbers in rising order, or words as they first occur."""
        all_curves = (curve for curves in self.panels.values() for curve in curves.values())
        xs = list(dict.fromkeys(chain.from_iterable(all_curves)))
        return xs if any(isinstance(x, str) for x in xs) else sorted(xs)

    def _y_scales(self) -> dict[str, Scale]:
        """Return each panel's y scale, by its title."""
        y_values = {}
        for title, curves in self.panels.items():
            y_values[title] = [y for curve in curves.values() for y in curve.values()]
        if self.panel_metrics:
            return {
                title: scale_of(self.panel_metrics[title], ys) for title, ys in y_values.items()
            }
        shared_scale = scale_of(self.metric, chain(self.extra_y_values, *y_values.values()))
        return dict.fromkeys(self.panels, shared_scale)

    def _x_scale(self, sheet: Sheet, xs: list[Any], room: float) -> Scale:
        """Return the shared x scale. Words stand at 0, 1, 2…, and share the width `room`."""
        if isinstance(xs[0], str):
            word_room = room / (len(xs) + 0.5) - _WORD_GAP
            labels = sheet.fit_labels(xs, word_room, most_lines=3)
            return Scale(-0.5, len(xs) - 0.5, dict(enumerate(labels)))
        if self.x_tick_labels:
            return Scale(min(xs) - 0.5, max(xs) + 0.5, {x: self.x_tick_labels[x] for x in xs})
        return scale_through(xs, may_be_log=self.xlabel not in _NEVER_LOGARITHMIC)

    def _grid(self, sheet: Sheet, xs: list[Any], y_scales: Mapping[str, Scale]) -> _Grid:
        """Work out how many panels stand side by side, then their widths, and then the heights."""
        has_words = isinstance(xs[0], str)
        y_tick_labels = (label for scale in y_scales.values() for label in scale.ticks.values())
        y_ticks_width = sheet.text_width(*y_tick_labels)

        # Panels stand one below another if they need the width for words, or for their own ticks.
        has_wide_ticks = bool(self.panel_metrics) and y_ticks_width > sheet.width / 8
        most_columns = 1 if has_words or has_wide_ticks else sheet.panels_across
        rows, columns = split_evenly(len(self.panels), most_columns)

        # The panels' height depends on this label's lines, so it is fitted to the height that
        # they would have in half the width.
        least_height = (
            rows * _panel_height(sheet, sheet.width / columns / 2) + 2 * sheet.line_height
        )
        ylabel = sheet.fit_text(axis_label(self.metric), least_height, most_lines=3)
        ylabel_room = 0 if self.panel_metrics else sheet.text_height(ylabel) + _LABEL_GAP
        left = MARGIN + y_ticks_width + _Y_TICK_ROOM + ylabel_room
        x_scale = self._x_scale(sheet, xs, room=sheet.width - left)

        # Half the label of the last tick may stand beyond the end of the x axis.
        overhang = 0 if has_words else sheet.text_width(*x_scale.ticks.values()) / 2
        column_gap = max(_LEAST_COLUMN_GAP, 2 * overhang + _LABEL_GAP)
        if self.panel_metrics:
            column_gap = max(column_gap, y_ticks_width + 2 * _Y_TICK_ROOM)
        width = (sheet.width - left - MARGIN - overhang + column_gap) / columns - column_gap
        height = _panel_height(sheet, width)

        titles = list(self.panels)
        if self.panel_metrics and self.arrows:
            titles = [metric_heading(self.panel_metrics[title]) for title in titles]
        titles = sheet.fit_labels(titles, width)
        title_height = sheet.text_height(*titles) + _TITLE_ROOM

        x_ticks_height = sheet.text_height(*x_scale.ticks.values()) + _X_TICK_ROOM
        last_row_is_short = rows > 1 and len(self.panels) % columns != 0
        last_row_offset = x_ticks_height if last_row_is_short else 0
        bottom = MARGIN + rows * (title_height + height) + (rows - 1) * _ROW_GAP + x_ticks_height
        return _Grid(
            x_scale=x_scale,
            ylabel=ylabel,
            titles=titles,
            rows=rows,
            columns=columns,
            left=left,
            width=width,
            height=height,
            column_gap=column_gap,
            title_height=title_height,
            last_row_offset=last_row_offset,
            bottom=bottom + last_row_offset,
        )

    def _line_style(self, sheet: Sheet, name: str) -> dict[str, Any]:
        """Return matplotlib's arguments for a line. A highlighted one is bold, and others fade."""
        marker_size = sheet.font_size / (2 if len(self.panels) == 1 else 3)
        style = asdict(self.looks[name]) | {
            "markersize": marker_size,
            "linewidth": sheet.font_size / 7.5,
            "alpha": None,
            "zorder": 2,
        }
        if name == sheet.highlight:
            style.update(markersize=marker_size + 1, linewidth=sheet.font_size / 3.5, zorder=3)
        elif any(sheet.highlight in curves for curves in self.panels.values()):
            style["alpha"] = 0.4
        return style

    def _plot_lines(self, axes: Axes, sheet: Sheet, curves: Curves, xs: Sequence[Any]) -> None:
        """Draw one panel's lines, with a gap wherever a line lacks one of the x values."""
        positions = range(len(xs)) if isinstance(xs[0], str) else xs
        for name, curve in curves.items():
            style = self._line_style(sheet, name)
            if len(curve) == 1:
                style["marker"] = style["marker"] or "_"  # A lone point shows only by its marker.
            elif len(xs) > _MOST_MARKED_POINTS:
                style["markevery"] = len(xs) // _THINNED_MARKERS
            ys = [curve.get(x, np.nan) for x in xs]
            axes.add_artist(Line2D(positions, ys, label=name, clip_on=False, **style))


def _panel_height(sheet: Sheet, width: float) -> float:
    return max(_LOWEST_PANEL * sheet.font_size, min(_HEIGHT_PER_WIDTH * width, _TALLEST_PANEL))


def _symbol_artist(sheet: Sheet, symbol: str, xs: list[float], ys: list[float]) -> Line2D:
    """Return a hollow black marker at each of the points, to be drawn above all lines."""
    style: dict[str, Any] = {"color": "black", "fillstyle": "none", "linestyle": "", "zorder": 4}
    return Line2D(xs, ys, marker=symbol, markersize=sheet.font_size, clip_on=False, **style)


class _Legend:
    """A legend in as many columns as fit, whose `height` is known before the figure is made."""

    def __init__(self, sheet: Sheet, names: Sequence[str]) -> None:
        self.sheet = sheet
        self.names = names

        room = sheet.width - 2 * MARGIN
        sample_room = _LEGEND_SAMPLE_ROOM * sheet.font_size
        least_columns = 2 if len(names) > _MOST_FULL_WIDTH_NAMES else 1
        # The last tenth of a point keeps rounding from costing a column.
        self.labels = sheet.fit_labels(names, room / least_columns - sample_room - 0.1)

        fitting_columns = int(room // (sample_room + sheet.text_width(*self.labels)))
        self.columns = max(1, min(len(names), fitting_columns))
        labels_by_column = np.array_split(np.array(self.labels), self.columns)
        self.height = _LEGEND_GAP + max(
            sheet.row_edges(labels, _LEGEND_ROW_PADDING)[-1] for labels in labels_by_column
        )

    def add_to(self, figure: StyledFigure, samples: Sequence[Artist]) -> None:
        """Add the legend at the figure's foot, given a sample of each name's line or symbol."""
        if not samples:
            return
        # matplotlib may skip a label that starts with _, so the real labels are set afterwards.
        placeholders = ["name"] * len(samples)
        legend = figure.legend(
            samples,
            placeholders,
            loc="lower center",
            ncols=self.columns,
            handlelength=2.2,
            handletextpad=0.4,
            columnspacing=0.8,
            labelspacing=0.3,
            borderpad=0,
            borderaxespad=MARGIN / self.sheet.font_size,
        )
        for text, name, label in zip(legend.get_texts(), self.names, self.labels, strict=True):
            text.set_text(label)
            if name == self.sheet.highlight:
                text.set_bbox(HIGHLIGHT_BOX)

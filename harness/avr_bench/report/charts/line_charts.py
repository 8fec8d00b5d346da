"""Line charts, in panels that share a legend."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from avr_bench.display.table import Table, heading, number
from avr_bench.metrics.core.standing import AVR, Metric
from avr_bench.report.charts.scales import Scale, scale_of, scale_through
from avr_bench.report.charts.sheet import EDGE, Sheet, StyledFigure, add_axes, write
from avr_bench.report.charts.style import HIGHLIGHT, Look

Curves = dict[str, dict[Any, float]]  # line -> x -> rate


class Mark(NamedTuple):
    """A sign that is drawn over a point of a line, and explained in the legend."""

    x: float
    y: float
    sign: str  # one of matplotlib's markers
    meaning: str


@dataclass(frozen=True)
class Lines:
    """A panel for each title. They share a scale, unless `own` gives each its own metric."""

    panels: Mapping[str, Curves]
    looks: Mapping[str, Look]
    xlabel: str
    metric: Metric = AVR
    own: Mapping[str, Metric] = field(default_factory=dict)
    ticks: Mapping[Any, str] = field(default_factory=dict)  # labels for the numbers across
    also: Iterable[float] = ()  # further values that the shared scale must hold
    arrows: bool = True  # whether a panel's own metric has a better side to point to
    marks: Mapping[str, Sequence[Mark]] = field(default_factory=dict)  # by panel

    def _xs(self) -> list[Any]:
        found = {x: None for p in self.panels.values() for curve in p.values() for x in curve}
        return list(found) if any(isinstance(x, str) for x in found) else sorted(found)

    def numbers(self) -> Table:
        """A row for each line of each panel, and a column for each value across."""
        xs, titled = self._xs(), any(self.panels)
        rows = [
            ([title, name] if titled else [name])
            + [number(curve[x], self.own.get(title, self.metric)) if x in curve else "" for x in xs]
            for title, curves in self.panels.items()
            for name, curve in curves.items()
        ]
        headings = [*(["panel"] if titled else []), "line", *map(str, xs)]
        what = "Means" if self.own else self.metric.label
        return Table(f"{what} by {self.xlabel}", headings, rows, 1 + titled)

    def _scales(self) -> dict[str, Scale]:
        values = {t: [y for c in p.values() for y in c.values()] for t, p in self.panels.items()}
        if self.own:
            return {title: scale_of(self.own[title], ys) for title, ys in values.items()}
        shared = scale_of(self.metric, chain(self.also, *values.values()))
        return dict.fromkeys(values, shared)

    def draw(self, sheet: Sheet) -> StyledFigure:
        """The figure."""
        count, xs, scales = len(self.panels), self._xs(), self._scales()
        words = isinstance(xs[0], str)
        ticks = sheet.wide(*(text for scale in scales.values() for text in scale.ticks.values()))
        most = 1 if words or (self.own and ticks > sheet.width / 8) else sheet.columns
        rows = -(-count // most)
        columns = -(-count // rows)
        left = EDGE + ticks + 6 + (0 if self.own else sheet.line + 2)
        if words:
            labels = sheet.labels(xs, (sheet.width - left) / (len(xs) + 0.5) - 4, 3)
            across = Scale(-0.5, len(xs) - 0.5, dict(enumerate(labels)))
        elif self.ticks:
            across = Scale(min(xs) - 0.5, max(xs) + 0.5, {x: self.ticks[x] for x in xs})
        else:
            across = scale_through(xs, self.xlabel not in ("seats k", "alternatives m"))
        overhang = 0 if words else sheet.wide(*across.ticks.values()) / 2
        gap = max(8, 2 * overhang + 2, ticks + 12 if self.own else 0)
        width = (sheet.width - left - EDGE - overhang + gap) / columns - gap
        height = max(8 * sheet.size, min(0.62 * width, 240))
        pointing = self.own and self.arrows
        named = (heading(self.own[title]) if pointing else title for title in self.panels)
        titles = sheet.labels(named, width)
        above, below = sheet.tall(*titles) + 6, sheet.tall(*across.ticks.values()) + 5
        bottom = EDGE + rows * (above + height) + (rows - 1) * 4 + below
        below_all = below if count % columns and rows > 1 else 0  # a last row that is not full
        xlabel = sheet.fitted(self.xlabel, sheet.width - left - EDGE)
        names = list({name: None for curves in self.panels.values() for name in curves})
        names = names if len(names) > 1 or names[0] else []
        signs = {mark.meaning: mark.sign for mark in chain(*self.marks.values())}
        legend = _Legend(sheet, [*names, *signs])
        figure = sheet.figure(bottom + below_all + sheet.tall(xlabel) + legend.height + EDGE)
        for i, (title, curves) in enumerate(self.panels.items()):
            row, column = divmod(i, columns)
            top = EDGE + above + row * (above + height + 4) + below_all * (row == rows - 1)
            axes = add_axes(figure, left + column * (width + gap), top, width, height)
            across.apply(axes, "x", sheet, i + columns >= count)
            scales[title].apply(axes, "y", sheet, column == 0 or bool(self.own))
            scales[title].grid(axes, "y", sheet)
            axes.set_title(titles[i])
            self._plot(axes, sheet, curves, xs)
            for mark in self.marks.get(title, ()):
                axes.add_artist(_sign(sheet, mark.sign, [mark.x], [mark.y]))
        bottom += below_all
        write(figure, (left + sheet.width - EDGE) / 2, bottom + sheet.tall(xlabel) / 2, xlabel)
        if not self.own:
            ylabel = sheet.fitted(self.metric.label, bottom - 2 * EDGE, 1)
            write(figure, EDGE + sheet.line / 2, bottom / 2, ylabel, rotation=90)
        handles = [Line2D([], [], **self._style(sheet, name)) for name in names]
        legend.add(figure, [*handles, *(_sign(sheet, sign, [], []) for sign in signs.values())])
        return figure

    def _style(self, sheet: Sheet, name: str) -> dict[str, Any]:
        chosen = name == sheet.highlight
        faded = not chosen and any(sheet.highlight in curves for curves in self.panels.values())
        return asdict(self.looks[name]) | {
            "markersize": sheet.size / (2 if len(self.panels) == 1 else 3) + chosen,
            "linewidth": sheet.size / (3.5 if chosen else 7.5),
            "alpha": 0.4 if faded else None,
            "zorder": 2 + chosen,
        }

    def _plot(self, axes: Axes, sheet: Sheet, curves: Curves, xs: Sequence[Any]) -> None:
        places = range(len(xs)) if isinstance(xs[0], str) else xs
        for name, curve in curves.items():
            style = self._style(sheet, name)
            if len(curve) == 1:
                style["marker"] = style["marker"] or "_"
            elif len(xs) > 40:
                style["markevery"] = len(xs) // 20
            ys = [curve.get(x, np.nan) for x in xs]
            axes.add_artist(Line2D(places, ys, label=name, clip_on=False, **style))


def _sign(sheet: Sheet, sign: str, xs: list[float], ys: list[float]) -> Line2D:
    style: dict[str, Any] = {"color": "black", "fillstyle": "none", "linestyle": "", "zorder": 4}
    return Line2D(xs, ys, marker=sign, markersize=sheet.size, clip_on=False, **style)


class _Legend:
    """Names in as many columns as fit below the panels."""

    def __init__(self, sheet: Sheet, names: Sequence[str]) -> None:
        self.sheet, self.names = sheet, names
        room, handle = sheet.width - 2 * EDGE, 3.4 * sheet.size
        self.labels = sheet.labels(names, room / (1 + (len(names) > 8)) - handle - 0.1)
        self.columns = max(1, min(len(names), int(room // (handle + sheet.wide(*self.labels)))))
        stacks = np.array_split(np.array(self.labels), self.columns)
        self.height = 4 + max(sheet.rows(stack, 0.1)[-1] for stack in stacks)

    def add(self, figure: StyledFigure, handles: Sequence[Artist]) -> None:
        if not handles:
            return
        legend = figure.legend(
            handles,
            ["name"] * len(handles),  # matplotlib may skip a label that starts with _
            loc="lower center",
            ncols=self.columns,
            handlelength=2.2,
            handletextpad=0.4,
            columnspacing=0.8,
            labelspacing=0.3,
            borderpad=0,
            borderaxespad=EDGE / self.sheet.size,
        )
        for text, name, label in zip(legend.get_texts(), self.names, self.labels, strict=True):
            text.set_text(label)
            if name == self.sheet.highlight:
                text.set_bbox({"color": HIGHLIGHT, "pad": 0.5})

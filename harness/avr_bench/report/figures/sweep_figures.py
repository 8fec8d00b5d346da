"""Plan the figures of swept parameters: lines against each parameter, and heat maps over two.

A *sweep* runs one plugin at several values of its parameters, and each combination of values is an
*entry* with a label. `sweeps.py` collects the entries' results. A figure plots one or two of the
parameters. If others vary too, each setting of those others is a *slice*, and gets its own panel or
heat map. If `p` and `phi` are swept, the figure against `phi` has a panel for each value of `p`.

A `Drawing` is a planned figure, and is made from the page's section, a file name, a caption and a
chart. A *metric* is a violation rate or a measure, and a *look* is a line's colour and marker.

In a caption, a variable whose name ends in `note` is a sentence on what the figure had no room for,
with a leading space, or "" if everything fits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from avr_bench.display.file_names import file_stem
from avr_bench.metrics.core.rule_ranking import Metric
from avr_bench.report.charts.heat_map import VIOLATION_RATE, HeatMap
from avr_bench.report.charts.line_charts import Curves, LineChart
from avr_bench.report.charts.style import assign_looks
from avr_bench.report.figures import series
from avr_bench.report.figures.drawing import (
    MOST_PANELS,
    MOST_ROWS,
    MOST_RULES,
    Drawing,
    FigureContext,
    left_out_note,
)
from avr_bench.report.figures.paging import paged_drawings
from avr_bench.report.figures.sweeps import UNNAMED_LINE, LineValues, Slices, Sweep, sweeps_in

_MOST_FIGURES = 30  # for one leaderboard, since each takes time to draw and room on the page
_WORDS_PER_PANEL = 3  # values that are not numbers, in the width of one small panel
_MOST_AXIOM_LINES = MOST_RULES
_MOST_HEAT_MAP_COLUMNS = MOST_RULES


def sweep_drawings(context: FigureContext) -> list[Drawing]:
    """Return the figures for all the parameters that the suite sweeps."""
    planned: list[Drawing] = []
    for sweep in sweeps_in(context):
        for parameter in sweep.parameter_values:
            planned += _panel_for_each_axiom(sweep, parameter)
        for y_parameter, x_parameter in combinations(sweep.parameter_values, 2):
            planned += _heat_maps(sweep, y_parameter, x_parameter)
        for parameter in sweep.parameter_values:
            planned += _line_drawings(sweep, parameter)

    note = left_out_note(_MOST_FIGURES, len(planned), "sweep figure")
    return [replace(drawing, caption=drawing.caption + note) for drawing in planned[:_MOST_FIGURES]]


class _CaptionedChart(NamedTuple):
    """A line chart, with the end of its file's name and its caption."""

    name_end: str
    caption: str
    chart: LineChart


@dataclass(frozen=True)
class _ParameterAxis:
    """A swept parameter as the x axis of line charts that have a panel for each slice."""

    label: str
    values: list[Any]  # those that are plotted
    slices: Slices

    def panels(self, line_values: LineValues, lines: Sequence[str]) -> dict[str, Curves]:
        """Return the named lines' curves by the title of each slice that has any values.

        `line_values` has a number for each entry's label and each line, which is a rule or an
        axiom. A curve has those of one line, by the entries' values of this parameter.
        """
        panels = {}
        for title, entries in self.slices.items():
            values_by_x = {}
            for label, (x,) in entries.items():
                if label in line_values and x in self.values:
                    values_by_x[x] = line_values[label]
            if values_by_x:
                panels[title] = {
                    line: {x: float(values[line]) for x, values in values_by_x.items()}
                    for line in lines
                }
        return panels


def _values_that_fit(sweep: Sweep, parameter: str) -> tuple[list[Any], str]:
    """Return the values of a parameter for which an x axis has room, and a note on the rest."""
    values = sweep.parameter_values[parameter]
    if sweep.is_numeric(parameter):
        return values, ""
    most_words = _WORDS_PER_PANEL * sweep.context.sheet.panels_across
    return values[:most_words], left_out_note(most_words, len(values), "value")


def _panel_for_each_axiom(sweep: Sweep, parameter: str) -> Iterator[Drawing]:
    """Yield, for a swept distribution, a panel for each axiom with a line for each rule."""
    context = sweep.context
    axioms = context.board.all_axioms
    if sweep.kind != "distribution" or not axioms:
        return
    rules, rules_note = context.best_rules
    values, values_note = _values_that_fit(sweep, parameter)

    panels: dict[str, Curves] = {axiom: {} for axiom in axioms[:MOST_PANELS]}
    for x in values:
        rates = series.rates_by_rule_and_axiom(context.board_under(sweep.labels_at(parameter, x)))
        for rule, axiom in product(rules, panels):
            if (rule, axiom) in rates:
                panels[axiom].setdefault(rule, {})[x] = rates[rule, axiom]

    xlabel = f"{parameter} of {sweep.name}"
    others = [other for other in sweep.parameter_values if other != parameter]
    caption = f"How often each rule violates each axiom, against {xlabel}"
    caption += f", pooled over {', '.join(others)}." if others else "."
    caption += rules_note + values_note + left_out_note(len(panels), len(axioms), "axiom")
    if panels := {axiom: curves for axiom, curves in panels.items() if curves}:
        chart = LineChart(panels, context.looks, xlabel, VIOLATION_RATE)
        name = f"sweep-{file_stem(f'{sweep.name}-{parameter}')}-by-axiom"
        yield from paged_drawings(context, "sweeps", name, caption, chart)


def _line_drawings(sweep: Sweep, parameter: str) -> Iterator[Drawing]:
    """Yield the figures that plot the axioms' rates and the rules' means against one parameter."""
    slices, slices_note = sweep.slices([parameter])
    values, values_note = _values_that_fit(sweep, parameter)
    note = slices_note + values_note
    axis = _ParameterAxis(f"{parameter} of {sweep.name}", values, slices)

    stem = file_stem(f"{sweep.name}-{parameter}")
    for name_end, caption, chart in (*_axiom_charts(sweep, axis), *_rule_charts(sweep, axis)):
        if chart.panels:
            name = f"sweep-{stem}-{name_end}"
            yield from paged_drawings(sweep.context, "sweeps", name, caption + note, chart)


def _axiom_charts(sweep: Sweep, axis: _ParameterAxis) -> Iterator[_CaptionedChart]:
    """Yield the chart with a line for each axiom, if the sweep has rates by axiom."""
    if not sweep.axiom_rates:
        return
    all_axioms = sweep.context.board.axioms
    axioms = all_axioms[:_MOST_AXIOM_LINES]
    _, rules_phrase = sweep.averaged_rules  # such as ", averaged over the rules"
    caption = f"Each axiom's violation rate against {axis.label}{rules_phrase}."
    caption += left_out_note(len(axioms), len(all_axioms), "axiom")

    panels = axis.panels(sweep.axiom_rates, axioms)
    chart = LineChart(panels, assign_looks(axioms), axis.label, VIOLATION_RATE)
    yield _CaptionedChart("axioms", caption, chart)


def _rule_charts(sweep: Sweep, axis: _ParameterAxis) -> Iterator[_CaptionedChart]:
    """Yield the charts with a line for each rule.

    A violation rate gets a chart to itself, and so does a swept measure. Other measures share one
    chart with a panel for each, which is possible only if the sweep has a single slice.
    """
    rules, rules_note = sweep.context.best_rules
    looks = sweep.context.looks
    if sweep.kind == "rule":  # Each point is then one rule, and together they make a single line.
        rules = [UNNAMED_LINE]
        rules_note = ""
        looks = assign_looks(rules)

    curves_by_measure: dict[Metric, Curves] = {}
    for metric, line_values in sweep.rule_means.items():
        panels = axis.panels(line_values, rules)
        if metric.is_rate or sweep.kind == "measure":
            caption = f"Mean {metric.label} against {axis.label}.{rules_note}"
            chart = LineChart(panels, looks, axis.label, metric)
            yield _CaptionedChart(file_stem(metric.label), caption, chart)
        elif panels and len(axis.slices) == 1:
            curves_by_measure[metric] = next(iter(panels.values()))

    if curves_by_measure:
        panels = {metric.label: curves for metric, curves in curves_by_measure.items()}
        metrics = {metric.label: metric for metric in curves_by_measure}
        caption = f"Each measure's mean against {axis.label}.{rules_note}"
        chart = LineChart(panels, looks, axis.label, panel_metrics=metrics)
        yield _CaptionedChart("measures", caption, chart)


def _heat_maps(sweep: Sweep, y_parameter: str, x_parameter: str) -> Iterator[Drawing]:
    """Yield a heat map over two parameters, for each slice and each metric."""
    slices, note = sweep.slices([y_parameter, x_parameter])
    all_ys = sweep.parameter_values[y_parameter]
    all_xs = sweep.parameter_values[x_parameter]
    ys = all_ys[:MOST_ROWS]
    xs = all_xs[:_MOST_HEAT_MAP_COLUMNS]
    note += left_out_note(len(ys) * len(xs), len(all_ys) * len(all_xs), "pair")

    # A cell has room for only one number, so it holds the mean over these lines.
    rule_numbers, rules_phrase = sweep.averaged_rules
    lines = [sweep.context.board.rules[r] for r in rule_numbers] or [UNNAMED_LINE]

    for slice_title, entries in slices.items():
        title = f"{sweep.name}({slice_title})" if slice_title else sweep.name
        stem = file_stem(f"{title}-{y_parameter}-by-{x_parameter}")
        for metric, line_values in sweep.rule_means.items():
            means = np.full((len(ys), len(xs)), np.nan)
            for label, (y, x) in entries.items():
                if label in line_values and y in ys and x in xs:
                    mean = np.mean([line_values[label][line] for line in lines])
                    means[ys.index(y), xs.index(x)] = mean
            if np.isnan(means).all():
                continue

            name = f"sweep-{stem}-{file_stem(metric.label)}"
            caption = f"Mean {metric.label} by {y_parameter} and {x_parameter} of {title}"
            chart = HeatMap(
                means,
                rows=list(map(str, ys)),
                columns=list(map(str, xs)),
                metric=metric,
                xlabel=x_parameter,
                ylabel=y_parameter,
            )
            yield sweep.context.drawing("sweeps", name, f"{caption}{rules_phrase}.{note}", chart)

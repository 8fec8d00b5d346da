"""Find the parameter sweeps on a leaderboard, and collect the results at each of their settings.

A *sweep* is one item of a suite, such as `{use: urn, sweep: {alpha: [0.1, 1]}}`, that stands for
several *entries*: the same plugin with different values of its parameters, each under its own
label. The plugin may be a distribution, a rule, an axiom or a measure.

A `Sweep` gathers what `sweep_figures.py` plots against those parameters. That is a number for each
entry and each *line* of a chart, where the lines are either the rules or the axioms.
A *metric* is what those numbers measure: the axiom violation rate (AVR), one axiom's rate, or a
measure.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from avr_bench.kernels.arrays import Floats
from avr_bench.metrics.core.rule_ranking import Metric
from avr_bench.plugins.entry_records import EntryRecord
from avr_bench.report.charts.heat_map import VIOLATION_RATE
from avr_bench.report.figures import series
from avr_bench.report.figures.drawing import FigureContext, left_out_note
from avr_bench.results.leaderboard import Leaderboard

_MOST_SLICES = 8  # Each takes a panel or a whole heat map.
UNNAMED_LINE = ""  # the only line, if the swept entries are themselves rules

LineValues = dict[str, dict[str, float]]  # by the entry's label, and then by the line's name
# A slice is the entries that agree in all parameters but the plotted ones. By the slice's title,
# such as "p=0.3", and then by the entry's label, this holds the plotted parameters' values.
# Against phi, it may be {"p=0.3": {"a(p=0.3, phi=1)": (1,), "a(p=0.3, phi=2)": (2,)}, ...}.
Slices = dict[str, dict[str, tuple[Any, ...]]]


@dataclass(frozen=True)
class Sweep:
    """The entries that one item of a suite stands for, with their results on one leaderboard."""

    context: FigureContext  # the leaderboard, as its `board`, with the options for its figures
    kind: str  # "distribution", "rule", "axiom" or "measure"
    name: str  # the entries' label without the swept values
    entries: dict[str, dict[str, Any]]  # the swept values, by label and then by parameter

    @cached_property
    def parameter_values(self) -> dict[str, list[Any]]:
        """Return the distinct values of each parameter that varies.

        If a parameter's values are all finite numbers, they are sorted. Otherwise all of them
        become strings, in the suite's order.
        """
        first_entry = next(iter(self.entries.values()))
        varying = {}
        for parameter in first_entry:
            values = [swept[parameter] for swept in self.entries.values()]
            if all(type(value) in (int, float) and np.isfinite(value) for value in values):
                distinct = sorted(set(values))
            else:
                distinct = list(dict.fromkeys(map(str, values)))
            if len(distinct) > 1:
                varying[parameter] = distinct
        return varying

    def is_numeric(self, parameter: str) -> bool:
        """Return whether a varying parameter's values are plotted as numbers, and not as words."""
        return not isinstance(self.parameter_values[parameter][0], str)

    def _value(self, label: str, parameter: str) -> Any:
        """Return an entry's value of a varying parameter, as `parameter_values` lists it."""
        value = self.entries[label][parameter]
        return value if self.is_numeric(parameter) else str(value)

    def labels_at(self, parameter: str, value: Any) -> list[str]:
        """Return the labels of the entries that have this value of a varying parameter."""
        return [label for label in self.entries if self._value(label, parameter) == value]

    def slices(self, plotted: Sequence[str]) -> tuple[Slices, str]:
        """Group the entries by the parameters other than the `plotted` ones.

        Return the first few groups, and a note for the caption if there are more.
        """
        fixed = [parameter for parameter in self.parameter_values if parameter not in plotted]
        all_slices: Slices = defaultdict(dict)
        for label, swept in self.entries.items():
            title = ", ".join(f"{parameter}={swept[parameter]}" for parameter in fixed)
            all_slices[title][label] = tuple(self._value(label, parameter) for parameter in plotted)
        first_slices = dict(islice(all_slices.items(), _MOST_SLICES))
        return first_slices, left_out_note(len(first_slices), len(all_slices), "setting")

    @cached_property
    def averaged_rules(self) -> tuple[list[int], str]:
        """Return the rules to average in a figure that has no line for each, and words to say so.

        The rules are given by index. They are the rule that the user highlights, or else all but
        `min` and `max`. A sweep of a rule has none, since each entry is already one rule.
        """
        board = self.context.board
        highlight = self.context.sheet.highlight
        if self.kind == "rule":
            return [], ""
        if highlight in board.rules:
            return [board.rules.index(highlight)], f", for {highlight}"
        return series.rules_to_average(board), ", averaged over the rules"

    @cached_property
    def rule_means(self) -> dict[Metric, LineValues]:
        """Return, for each metric that the sweep affects, its mean by entry and rule.

        In a sweep of a rule, each entry has only its own mean, as `UNNAMED_LINE`.
        """
        rules = self.context.board.rules
        by_metric: dict[Metric, LineValues] = defaultdict(dict)
        for label in self.entries:
            for metric, means in self._means_at(label):
                if self.kind == "rule":
                    by_metric[metric][label] = {UNNAMED_LINE: means[rules.index(label)]}
                else:
                    by_metric[metric][label] = dict(zip(rules, means, strict=True))
        return dict(by_metric)

    def _means_at(self, label: str) -> Iterator[tuple[Metric, Floats]]:
        """Yield each metric that the entry with this label affects, with every rule's mean."""
        board = self.context.board
        if self.kind == "rule":
            for ranking in board.rule_rankings:
                yield ranking.metric, ranking.means
        elif self.kind == "axiom":
            yield VIOLATION_RATE, board.rates[:, board.axioms.index(label)]
        elif self.kind == "measure":
            # All versions of the measure share one axis, so they count as one metric.
            first_metric = board.measures[next(iter(self.entries))].metric
            yield replace(first_metric, label=self.name), board.measures[label].means
        else:
            for ranking in self._boards_by_distribution[label].rule_rankings:
                # A measure's metric has the range of its values, which must be that of all entries.
                overall = board.ranking_by(ranking.metric) or ranking
                yield overall.metric, ranking.means

    @cached_property
    def _boards_by_distribution(self) -> dict[str, Leaderboard]:
        """Return the leaderboard under each entry of a swept distribution."""
        return {label: self.context.board_under([label]) for label in self.entries}

    @cached_property
    def axiom_rates(self) -> LineValues:
        """Return the violation rates by entry and axiom, if a rule or a distribution is swept."""
        board = self.context.board
        if self.kind not in ("rule", "distribution") or not board.axioms:
            return {}
        rule_numbers, _ = self.averaged_rules
        by_entry = {}
        for label in self.entries:
            if self.kind == "rule":
                rates = board.rates[board.rules.index(label)]
            else:
                rates = self._boards_by_distribution[label].rates[rule_numbers].mean(axis=0)
            by_entry[label] = dict(zip(board.axioms, rates, strict=True))
        return by_entry


def sweeps_in(context: FigureContext) -> Iterator[Sweep]:
    """Yield the sweeps on the context's leaderboard.

    The entries of each kind that are not swept form a sweep too, in which no parameter varies.
    """
    board = context.board
    distributions = series.group_cells(board.cells, "distribution")
    records_by_kind: dict[str, Mapping[str, EntryRecord]] = {
        "distribution": {label: context.distributions[label] for label in distributions},
        "rule": {label: board.about_rules[label] for label in board.rules},
        "axiom": {label: board.about_axioms[label] for label in board.axioms},
        "measure": {label: board.about["measures"][label] for label in board.measures},
    }
    for kind, records in records_by_kind.items():
        # Entries belong together if they share their name and the names of the swept parameters.
        groups: dict[tuple[str, tuple[str, ...]], dict[str, dict[str, Any]]] = defaultdict(dict)
        for label, record in records.items():
            groups[record.swept_from, tuple(record.swept)][label] = record.swept
        for (name, _), entries in groups.items():
            yield Sweep(context, kind, name, entries)

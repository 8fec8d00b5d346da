"""Check and hold the options of a report: a selection, a highlighted rule and a width.

The options come from `avr-bench report` or `ab.figures`. They shape the figures and the LaTeX
tables, which are meant for a paper. The tables on the web page always cover the whole run.
A run has one or more leaderboards, each of which ranks the rules over some of its profiles.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from avr_bench.errors import InputError, known_spelling, unknown
from avr_bench.report.selection import Names, Selection, selected_labels, selected_sizes
from avr_bench.results.finished_run import Results
from avr_bench.results.formats.history import RunRecord
from avr_bench.results.leaderboard import Leaderboard

# These widths of a figure are in inches.
_DEFAULT_WIDTH = 9.0
_LEAST_WIDTH = 3  # a little less than one column of a two-column paper
_MOST_WIDTH = 20


@dataclass(frozen=True)
class ReportView:
    """The options of one report, which `checked_view` has checked against the results."""

    selection: Selection = field(default_factory=Selection)
    highlight: str | None = None  # the label of the rule that stands out
    width: float = _DEFAULT_WIDTH  # of each figure, in inches
    history: Sequence[RunRecord] = ()  # recorded runs to plot, oldest first
    # The planned figures pass through this as they are drawn, so it can show progress.
    track: Callable[[Sequence[Any]], Iterable[Any]] = iter
    # Selecting axioms reads all stored profiles, so each result is kept, by the leaderboard's name.
    _parts: dict[str, Leaderboard | None] = field(default_factory=dict, repr=False, compare=False)

    def selected_part(self, board: Leaderboard) -> Leaderboard | None:
        """Return the selected part of the leaderboard, or None if none of it is selected."""
        if board.name not in self._parts:
            self._parts[board.name] = self.selection.apply_to(board)
        return self._parts[board.name]


def checked_view(
    results: Results,
    rules: Names = None,
    axioms: Names = None,
    distributions: Names = None,
    highlight: str | None = None,
    width: float | None = None,
    sizes: Mapping[str, int | Iterable[int] | None] | None = None,
) -> ReportView:
    """Return the view with a user's options, or raise an InputError if one cannot be met.

    `rules`, `axioms` and `distributions` select by name, and None selects all. `highlight` names a
    rule that stands out, which is selected too. `width` is in inches. `sizes` selects by "m", "k"
    and "n".
    """
    if width is None:
        width = _DEFAULT_WIDTH
    if not (isinstance(width, Real) and _LEAST_WIDTH <= float(width) <= _MOST_WIDTH):
        raise InputError(
            f"the width is in inches, from {_LEAST_WIDTH} to {_MOST_WIDTH}, and cannot be {width!r}"
        )

    rule_labels = selected_labels("rule", rules, results.entries("rules"))
    if highlight is not None:
        rules_with_results = {rule for board in results.boards for rule in board.rules}
        highlight = known_spelling(str(highlight), rules_with_results)
        if highlight not in rules_with_results:
            raise unknown("rule of this run", highlight, rules_with_results)
        if rule_labels is not None:
            rule_labels.append(highlight)

    selection = Selection(
        rules=rule_labels,
        axioms=selected_labels("axiom", axioms, results.entries("axioms")),
        distributions=selected_labels(
            "distribution", distributions, results.entries("distributions")
        ),
        sizes={
            size: selected_sizes(size, values, (result.cell for result in results.cells))
            for size, values in (sizes or {}).items()
            if values is not None
        },
    )
    view = ReportView(selection, highlight, float(width))
    if not selection.keeps_everything and not any(map(view.selected_part, results.boards)):
        raise InputError(
            "no result has those rules, axioms, distributions and sizes together: select more"
        )
    return view


def checked_trade_offs(results: Results, pairs: Iterable[Sequence[str]]) -> list[list[str]]:
    """Return a user's pairs of metrics, spelled as the results label them.

    A metric is the axiom violation rate (AVR) or a measure, and each pair gets a figure of one
    against the other. Raise an InputError for a metric that no leaderboard has.
    """
    metrics = {ranking.metric.label for board in results.boards for ranking in board.rule_rankings}
    spelled_pairs = [[known_spelling(name, metrics) for name in pair] for pair in pairs]
    for pair in spelled_pairs:
        for label in pair:
            if label not in metrics:
                raise unknown("measure of this run", label, metrics)
    return spelled_pairs


def file_prefix(results: Results, board: Leaderboard) -> str:
    """Return the start of a leaderboard's file names, such as `sampled-rankings-`.

    The only leaderboard of a run needs none, and gets "".
    """
    if len(results.boards) <= 1:
        return ""
    return re.sub("[^a-z0-9]+", "-", f"{board.name.lower()}-")

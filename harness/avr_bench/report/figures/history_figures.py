"""Each rule's mean over the recorded runs, and a badge for the latest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import pairwise

import numpy as np

from avr_bench.display.table import Table, interval, number
from avr_bench.metrics.core.standing import Metric
from avr_bench.report.charts.line_charts import Lines
from avr_bench.report.charts.sheet import Sheet, StyledFigure
from avr_bench.report.charts.style import Look
from avr_bench.report.figures.drawing import Drawing, Subject, left_out
from avr_bench.results.finished_run import Results
from avr_bench.results.formats.history import BoardRecord, RunRecord
from avr_bench.results.recording import same_exam
from avr_bench.support.wording import printable

_MOST_RUNS = 200
_SHARE_FOR_TICKS = 0.7  # of the figure's width, which leaves room for the margins and for gaps


@dataclass(frozen=True)
class History:
    """Lines with bands, and a dashed line wherever the suite changed."""

    runs: Sequence[RunRecord]
    boards: Sequence[BoardRecord]  # one of each run
    rules: Sequence[str]
    metric: Metric
    looks: dict[str, Look]

    @cached_property
    def changes(self) -> list[int]:
        """The places of the runs that measure something else than the one before."""
        neighbours = enumerate(pairwise(self.boards), 1)
        return [place for place, (before, after) in neighbours if not same_exam(before, after)]

    def numbers(self) -> Table:
        """A row for each rule in each run."""
        rows = []
        for i, (run, board) in enumerate(zip(self.runs, self.boards, strict=True)):
            commit = [_commit(run), _date(run), run.subject or ""]
            for rule in (rule for rule in self.rules if rule in board.rules):
                mean, low, high = (np.nan if x is None else x for x in board.rules[rule])
                changed = "changed" if i in self.changes else ""
                numbers = number(mean, self.metric), interval(low, high, self.metric)
                rows.append([*commit, rule, changed, *numbers])
        headings = ["commit", "date", "subject", "rule", "suite", self.metric.label, "95% CI"]
        return Table(f"{self.metric.label} by commit", headings, rows, 5)

    def draw(self, sheet: Sheet) -> StyledFigure:
        """The figure."""
        table = np.array(
            [[board.rules.get(rule, [None] * 3) for board in self.boards] for rule in self.rules],
            float,
        )
        curves = {
            rule: {i: mean for i, mean in enumerate(own[:, 0]) if np.isfinite(mean)}
            for rule, own in zip(self.rules, table, strict=True)
        }
        ticks = {place: self._tick(run, sheet) for place, run in enumerate(self.runs)}
        chart = Lines(
            {"": curves}, self.looks, "commit", self.metric, ticks=ticks, also=table.ravel()
        )
        figure = chart.draw(sheet)
        (axes,) = figure.axes
        for rule, own in zip(self.rules, table, strict=True):
            colour, places = self.looks[rule].color, np.arange(len(own))
            axes.fill_between(places, own[:, 1], own[:, 2], color=colour, alpha=0.15, linewidth=0)
            axes.vlines(places, own[:, 1], own[:, 2], colour, linewidth=0.6, alpha=0.5)
        for place in self.changes:
            axes.axvline(place - 0.5, color="#555555", linestyle="--", linewidth=0.8)
        return figure

    def _tick(self, run: RunRecord, sheet: Sheet) -> str:
        """Return the commit and its date, with its subject if every run has room for one."""
        lines = [_commit(run), _date(run)]
        room = _SHARE_FOR_TICKS * sheet.width / len(self.runs)
        if run.subject and room >= sheet.wide(_date(run)):
            lines.append(sheet.fitted(run.subject, room, most=3))
        return "\n".join(line for line in lines if line)


def of_history(subject: Subject, runs: Sequence[RunRecord]) -> Iterator[Drawing]:
    """The figure of the runs that have this leaderboard, by the same metric."""
    board = subject.board
    if not board.lead:
        return
    metric = board.lead.metric
    own = [run for run in runs if board.name in run.boards]
    own = [run for run in own if run.boards[board.name].metric == metric.label]
    shown = own[-_MOST_RUNS:]
    boards = [run.boards[board.name] for run in shown]
    rules, note = subject.rules
    if not (rules := [rule for rule in rules if any(rule in each.rules for each in boards)]):
        return
    chart = History(shown, boards, rules, metric, dict(subject.looks))
    caption = (
        f"Each rule's {metric.label} over the recorded commits, with its 95% interval, on the "
        "whole suite of the time."
    )
    if chart.changes:
        caption += (
            " A dashed line marks a change to the suite, its profiles or its axioms, across which "
            "means do not compare."
        )
    if any(run.clean is False for run in shown):
        caption += " A * marks uncommitted changes."
    caption += note + left_out(len(shown), len(own), "run", "the latest")
    yield subject.drawing("history", "history", caption, chart)


def _commit(run: RunRecord) -> str:
    if run.commit is None:
        return ""
    return run.commit[:7] if run.clean else f"{run.commit[:7]}*"


def _date(run: RunRecord) -> str:
    return f"{run.date:%Y-%m-%d}"


def badge(results: Results) -> bytes:
    """An SVG badge with the first leaderboard's best rule."""
    lead = next((board.lead for board in results.boards if board.lead and board.lead.ranked), None)
    left, right = "leaderboard", "unranked"
    if lead:
        best = lead.ranked[0]
        left = f"best {lead.metric.label[:30]}"
        right = f"{lead.rules[best][:40]} {number(lead.means[best], lead.metric)}"
    parts, x = [], 0
    for text, colour in ((left, "#555"), (right, "#332288")):
        width = 7 * len(text) + 12
        parts.append(
            f'<rect x="{x}" width="{width}" height="20" fill="{colour}"/><text x="{x + 6}" y="14" '
            f'textLength="{width - 12}" fill="#fff">{escape(printable(text))}</text>'
        )
        x += width
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{x}" height="20" role="img" '
        f'font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">{"".join(parts)}</svg>\n'
    ).encode()

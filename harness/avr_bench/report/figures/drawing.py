"""Define a figure that is planned but not yet drawn, and what one leaderboard's figures share.

Drawing with matplotlib is slow, so a report first lists its figures as `Drawing` objects, each a
chart with its caption and file name, and draws them later.

A run may have hundreds of rules or distributions, but a figure can show only so many. It then keeps
the best or the first, and its caption says what is left out. Many functions in this package
therefore return their data together with a *note*. That is a sentence to append to a caption, with
a leading space, or "" if nothing is left out.
"""

import io
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from avr_bench.display.table import Table
from avr_bench.plugins.entry_records import EntryRecord
from avr_bench.report.charts.line_charts import LineChart
from avr_bench.report.charts.sheet import Sheet, StyledFigure, styled
from avr_bench.report.charts.style import Look
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.support.collector import collector_paused
from avr_bench.support.wording import counted

# Beyond these limits, a figure could no longer be read, or would not fit on a page.
MOST_RULES = 24  # as lines or points, besides the highlighted rule and the bounds
MOST_ROWS = 40  # of a heat map or a chart of means
MOST_PANELS = 24
_MOST_BOUNDS = 4  # Bounds are unranked rules for reference, such as `min` and `max`.

# A figure that would tell the page's reader nothing has this in place of a section. Its files are
# still written, so that a paper's `\includegraphics` does not depend on the data.
FILE_ONLY = ""
_FEWEST_POINTS_FOR_A_TREND = 3

LEFT_OUT = "Left out:"  # starts every note, so that a caller can tell which figures have one


class Chart(Protocol):
    """The data of one figure, which can be drawn or listed."""

    def draw(self, sheet: Sheet) -> StyledFigure:
        """Draw the data at the sheet's width."""

    def numbers(self) -> Table:
        """Return the data as a table."""


@dataclass(frozen=True)
class Drawing:
    """A figure that is not drawn yet, with its caption and its place in the report."""

    section: str  # the key of a section in `display/sections.py`, or `FILE_ONLY`
    name: str  # of its files, without a suffix
    caption: str
    chart: Chart
    sheet: Sheet  # the figure's width, and the rule to highlight

    def numbers(self) -> Table:
        """Return the figure's data as a table."""
        return self.chart.numbers()

    def draw(self) -> StyledFigure:
        """Draw the chart, and return it as a matplotlib figure that has the caption."""
        with styled(self.sheet.font_size):
            figure = self.chart.draw(self.sheet)
        figure.caption = self.caption
        return figure

    @collector_paused()  # matplotlib makes many objects, and keeps them until the figure is done.
    def render(self, suffixes: Sequence[str] = ("svg", "pdf")) -> dict[str, bytes]:
        """Draw the figure, and return the contents of its files by their suffix."""
        figure = self.draw()
        files = {}
        with styled(self.sheet.font_size):
            for suffix in suffixes:
                # Without a date, the same results always give the same file.
                date_key = "Date" if suffix == "svg" else "CreationDate"
                file = io.BytesIO()
                figure.savefig(file, format=suffix, metadata={date_key: None})
                files[suffix] = file.getvalue()
        return files


@dataclass(frozen=True)
class FigureContext:
    """A leaderboard, with everything else that is needed to plan its figures."""

    board: Leaderboard
    distributions: Mapping[str, EntryRecord]  # the suite's, by label
    looks: Mapping[str, Look]  # each rule's colour, marker and dash, by label
    sheet: Sheet

    def drawing(self, section: str, name: str, caption: str, chart: Chart) -> Drawing:
        """Return a planned figure on this context's sheet."""
        if isinstance(chart, LineChart) and len(chart.x_values()) < _FEWEST_POINTS_FOR_A_TREND:
            section = FILE_ONLY
        return Drawing(section, name, caption, chart, self.sheet)

    def limit_rules(self, rules: Sequence[str], most: int = MOST_RULES) -> tuple[list[str], str]:
        """Return the rules that a figure has room for, and a note for its caption.

        `rules` are labels, best first. The result keeps, in that order, the `most` best ranked
        rules, the first few bounds, and the highlighted rule.
        """
        bounds = [rule for rule in rules if self.board.about_rules[rule].bound]
        ranked = [rule for rule in rules if rule not in bounds]
        wanted = {*ranked[:most], *bounds[:_MOST_BOUNDS], self.sheet.highlight}
        limited = [rule for rule in rules if rule in wanted]
        return limited, left_out_note(len(limited), len(rules), "rule", "the best")

    @cached_property
    def best_rules(self) -> tuple[list[str], str]:
        """Return the leaderboard's best rules, as many as a figure has room for, and a note."""
        return self.limit_rules([self.board.rules[r] for r in self.board.order])

    def board_under(self, distributions: Collection[str]) -> Leaderboard:
        """Return the leaderboard over only the distributions with these labels."""
        cells = [result for result in self.board.cells if result.cell.distribution in distributions]
        return replace(self.board, cells=cells)


def left_out_note(room: int, total: int, noun: str, choice: str = "the first") -> str:
    """Return a note such as ` Left out: 6 of 30 rules; the best are shown.`, or "" if all fit.

    A figure has `room` for so many of the `total` items, and `choice` says which those are.
    """
    if room >= total:
        return ""
    return f" {LEFT_OUT} {total - room:,} of {counted(total, noun)}; {choice} are shown."

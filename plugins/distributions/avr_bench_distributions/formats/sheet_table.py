"""Find the table in a spreadsheet export: its header, and its columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from avr_bench_distributions.formats import sheet_words
from avr_bench_distributions.formats.parsing import Row, problem, rows_of, shown, tidy

Layout = Literal["names", "ranks", "approvals", "ranked-list", "approved-list"]

_GRID = re.compile(r"(.*)\[([^][]+)\]")
_MOST_COLUMNS = 1000
_TOTALS = ("total", "totals", "sum", "grand total")


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    cells: list[str]  # tidied, one for each row below the header
    spilling: int | None  # the first line on which a cell seems to have swallowed other rows

    question: str | None = None  # what a form puts before `[Ann]`, in several headings

    @cached_property
    def name(self) -> str:
        match = _GRID.fullmatch(self.heading)
        return tidy(match[2]) if match and self.question is not None else self.heading

    @property
    def key(self) -> str:
        return self.name.casefold()

    @cached_property
    def values(self) -> frozenset[str]:
        """The different things written in it, case-folded."""
        return frozenset(cell.casefold() for cell in set(self.cells)) - sheet_words.BLANK


@dataclass(frozen=True)
class Table:
    header_line: int
    lines: list[int]
    columns: list[Column]

    def rows(self, columns: list[Column]) -> Iterator[Row]:
        """Each ballot's line, with its cells in those columns."""
        rows = zip(self.lines, *(column.cells for column in columns), strict=True)
        return ((line, cells) for line, *cells in rows)


def find_table(text: str) -> Table:
    rows = list(rows_of(text))
    widest = max((_filled(row) for row in rows), default=0)
    if widest < 2:
        raise problem(
            rows[0][0] if rows else 1, "expected a header of several columns, and ballots"
        )
    at = next(i for i, row in enumerate(rows) if _is_header(row, widest))
    (header_line, headings), width = rows[at], len(rows[at][1])
    # Exports that were joined end to end repeat their header.
    body = [row for row in rows[at + 1 :] if row[1] != headings or _is_numeric(headings)]
    if not body:
        raise problem(header_line, "there are no ballots below the header")
    if width > _MOST_COLUMNS:
        raise problem(header_line, f"{width:,} columns is past the limit of {_MOST_COLUMNS:,}")
    for line, cells in body:
        if extra := next(filter(None, cells[width:]), None):
            raise problem(line, f"{shown(extra)} lies beyond the header's {width} columns")
        if cells[0].casefold().rstrip(":") in _TOTALS:
            raise problem(line, "this looks like a row of totals, not a ballot: delete it")
    if sheet_words.is_bookkeeping(tidy(headings[0]).casefold()) and _is_footer(body):
        raise problem(body[-1][0], "this looks like a footer, not a blank ballot: delete it")
    cut_short = len(body[-1][1]) < width and not text.endswith("\n")
    if cut_short and len(body) > 1 and all(len(cells) >= width for _, cells in body[:-1]):
        raise problem(body[-1][0], "this row alone is short: is the file cut off?")
    tidied = {cell: tidy(cell) for cell in {cell for _, cells in body for cell in cells}}
    spilt = {cell for cell in tidied if "\n" in cell and re.search("[,;\t]", cell)}
    matches = (_GRID.fullmatch(tidy(heading)[-1000:]) for heading in headings)
    questions, columns = [match[1].strip() if match else None for match in matches], []
    for i, heading in enumerate(headings):
        raw = [cells[i] if i < len(cells) else "" for _, cells in body]
        spilling = next(
            (row[0] for row, cell in zip(body, raw, strict=True) if cell in spilt), None
        )
        question = questions[i] if questions.count(questions[i]) > 1 else None
        columns.append(
            Column(tidy(heading), [tidied.get(cell, "") for cell in raw], spilling, question)
        )
    return Table(header_line, [line for line, _ in body], columns)


def _filled(row: Row) -> int:
    return sum(map(bool, row[1]))


def _is_header(row: Row, widest: int) -> bool:
    """Titles and notes above a table fill one cell, or two as in `Exported:,today`."""
    unnamed_index = len(row[1]) == 3 and not row[1][0] and _filled(row) == 2
    return _filled(row) >= min(widest, 3) or unnamed_index


def _is_footer(body: list[Row]) -> bool:
    """A last row of one cell, unlike the ids or timestamps above it."""

    def shape(cell: str) -> tuple[bool, ...]:
        return tuple(bool(re.search(mark, cell)) for mark in (r"\d", "@", r"[^\W\d]{4}"))

    *above, last = (shape(cells[0]) for _, cells in body)
    return (
        _filled(body[-1]) == 1
        and bool(body[-1][1][0])
        and len(set(above)) == 1
        and last not in above
        and any(above[0][:2])
    )


def _is_numeric(cells: list[str]) -> bool:
    return all(cell.isdigit() for cell in cells if cell)

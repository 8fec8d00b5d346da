"""Cut a table that is too large for a page into pieces, and say how its headings should stand.

LaTeX does the fitting: it measures each table, and shrinks one that is too wide or too tall. That
alone would make a very large table too small to read. So this file first cuts it up, going only by
the numbers of characters and of lines. A poor cut can cost some size of type, but never the fit.

- Too many columns go on in further *bands*, which stand one below another. Each band repeats the
  leading columns of text, such as the rules' names.
- Too many lines go on in further *boxes*, between which LaTeX may break the page.
"""

import re
from math import ceil
from typing import NamedTuple

import numpy as np

from avr_bench.display.table import Table, fill_lines

_CHARACTERS_PER_LINE = 104  # In small type, so many about fill the width of a two-column page.
_COLUMN_GAP = 2  # characters
_LINES_PER_PAGE = 48  # in small type
# In running text, a narrow table is cut into short boxes, which may then stand side by side.
_LINES_IN_SHORT_BOX = 19
_LINES_ABOVE_ROWS = 3  # for a band's headings and rules

# A longer text is wrapped. A table with few columns has more room for each.
_LONGEST_LINE = 26
_LONGEST_LINE_IF_FEW_COLUMNS = 48
_FEW_COLUMNS = 4
_LONGEST_UNBROKEN_HEADING = 8  # characters; a longer one would widen a column of numbers
# A heading's word reaches to the next hyphen, space or bracket, or else is cut at a line's length.
_HEADING_WORD = rf".{{1,{_LONGEST_LINE}}}?(?:[- (]|$)|.{{{_LONGEST_LINE}}}"


class Piece(NamedTuple):
    """The rows and columns of a table that make up one `tabular`."""

    rows: list[int]
    columns: list[int]

    @property
    def lines(self) -> int:
        """Return about how many lines the piece takes up, if no cell is wrapped."""
        return len(self.rows) + _LINES_ABOVE_ROWS


class Layout(NamedTuple):
    """The way in which a table is set."""

    boxes: list[list[Piece]]  # The pieces of one box stand one below another.
    longest_line: int  # characters, past which a cell's text is wrapped
    rotated_headings: bool  # whether the headings of the columns that are not repeated are rotated
    repeated_columns: int
    heading_lines: list[list[str]]  # each column's heading as it is broken, unless it is rotated


def lay_out(table: Table, in_running_text: bool = False) -> Layout:
    """Return the layout of a table that stands alone, or else `in_running_text`."""
    has_few_columns = len(table.headings) <= _FEW_COLUMNS
    longest_line = _LONGEST_LINE_IF_FEW_COLUMNS if has_few_columns else _LONGEST_LINE
    # In a table of text alone, only the first column says what a row is about.
    repeated = table.text_columns if table.text_columns < len(table.headings) else 1

    cell_widths = [
        min(longest_line, max((len(row[column]) for row in table.rows), default=0))
        for column in range(len(table.headings))
    ]
    heading_lines = list(map(_heading_lines, table.headings, cell_widths))
    flat_widths = [
        max(cell_width, *map(len, lines))
        for cell_width, lines in zip(cell_widths, heading_lines, strict=True)
    ]
    if has_few_columns:
        bands = [list(range(len(table.headings)))]
        rotated_headings = False
    else:
        flat_bands = _bands(flat_widths, repeated)
        rotated_bands = _bands(flat_widths[:repeated] + cell_widths[repeated:], repeated)
        # Rotated headings are harder to read, so they must save a band.
        rotated_headings = len(rotated_bands) < len(flat_bands)
        bands = rotated_bands if rotated_headings else flat_bands

    is_narrow = sum(flat_widths) <= _CHARACTERS_PER_LINE / 2
    most_lines = _LINES_IN_SHORT_BOX if in_running_text and is_narrow else _LINES_PER_PAGE
    row_lines = [max(1, *(ceil(len(cell) / longest_line) for cell in row)) for row in table.rows]
    boxes = []
    for rows in _runs_of_rows(row_lines, most_lines - _LINES_ABOVE_ROWS):
        pieces = _pieces(table, rows, bands, repeated)
        lines_in_piece = sum(row_lines[row] for row in rows) + _LINES_ABOVE_ROWS
        size = max(1, most_lines // lines_in_piece)
        boxes += [pieces[start : start + size] for start in range(0, len(pieces), size)]
    return Layout(boxes, longest_line, rotated_headings, repeated, heading_lines)


def _pieces(table: Table, rows: list[int], bands: list[list[int]], repeated: int) -> list[Piece]:
    """Return a piece of these rows for each band, whose first `repeated` columns name the rows.

    A later band leaves out the rows that are empty in it, as happens in a triangular matrix.
    """
    pieces = [Piece(rows, bands[0])]
    for columns in bands[1:]:
        filled = [row for row in rows if any(table.rows[row][c] for c in columns[repeated:])]
        if filled:
            pieces.append(Piece(filled, columns))
    return pieces


def _heading_lines(heading: str, cell_width: int) -> list[str]:
    """Break a heading after its hyphens and spaces, into lines about as wide as its cells."""
    words = re.findall(_HEADING_WORD, heading)
    return fill_lines(words, max(cell_width, _LONGEST_UNBROKEN_HEADING), len)


def _bands(widths: list[int], repeated: int) -> list[list[int]]:
    """Return the columns of each band, for the fewest bands that fit, with about equally many."""
    first_columns = list(range(repeated))
    other_columns = np.arange(repeated, len(widths))
    bands = [first_columns]
    for band_count in range(1, len(other_columns) + 1):
        shares = np.array_split(other_columns, band_count)
        bands = [first_columns + share.tolist() for share in shares]
        widest = max(sum(widths[column] + _COLUMN_GAP for column in band) for band in bands)
        if widest <= _CHARACTERS_PER_LINE:
            break
    return bands


def _runs_of_rows(row_lines: list[int], most_lines: int) -> list[list[int]]:
    """Cut the rows, given the lines in each, into the fewest runs of about `most_lines` lines."""
    run_count = max(1, ceil(sum(row_lines) / most_lines))
    lines_per_run = sum(row_lines) / run_count
    runs: list[list[int]] = [[]]
    lines_so_far = 0
    for row, lines in enumerate(row_lines):
        if lines_so_far >= len(runs) * lines_per_run:
            runs.append([])
        runs[-1].append(row)
        lines_so_far += lines
    return runs

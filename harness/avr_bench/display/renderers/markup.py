"""Write tables and paragraphs as Markdown, and a table as CSV.

The blocks that arrive here (see `display/table.py`) hold plain text, including labels and
candidates' names that users chose. Every piece of text is escaped, so that it appears as it was
written and cannot act as markup.
"""

import csv
import io
import re
from collections.abc import Iterable

from avr_bench.display.table import Block, Command, Table, on_one_line
from avr_bench.results.csv_tables import escape_formula

# Markdown's own punctuation, and the characters by which it would turn an address into a link.
_MARKDOWN_SPECIALS = r"[\\`*_\[\]|~$#]|(?<=:)/|(?<=www)\."
_HTML_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "@": "&#64;"}


def markdown(blocks: Iterable[Block]) -> str:
    """Return tables and paragraphs as a Markdown document."""
    paragraphs = []
    for block in blocks:
        if isinstance(block, Command):
            # Code is indented and not fenced, since backticks in a command could end a fence.
            paragraphs.append("    " + on_one_line(block))
        elif isinstance(block, str):
            paragraphs.append(_markdown_text(block))
        else:
            paragraphs.append(f"### {_markdown_text(block.title)}")
            paragraphs.append(_markdown_grid(block))
            paragraphs.extend(map(_markdown_text, block.notes))
    return "\n\n".join(paragraphs) + "\n"


def _markdown_grid(table: Table) -> str:
    """Return the table's headings and rows as a Markdown pipe table."""
    alignments = [":--" if c < table.text_columns else "--:" for c in range(len(table.headings))]
    rows = [[_markdown_text(heading) for heading in table.headings], alignments]
    for row in table.rows:
        rows.append([_markdown_text(cell) for cell in row])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _markdown_text(text: str) -> str:
    """Return the text on one line, escaped so that Markdown shows it as it is."""
    # The replacement is a backslash followed by the whole match.
    with_backslashes = re.sub(_MARKDOWN_SPECIALS, r"\\\g<0>", on_one_line(text))
    return "".join(_HTML_ENTITIES.get(character, character) for character in with_backslashes)


def as_csv(table: Table) -> bytes:
    """Return the table as CSV, in which a spreadsheet reads no text as a formula."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(escape_formula, table.headings))
    for row in table.rows:
        cells = []
        for column, cell in enumerate(row):
            # A negative number must stay a number, but an interval such as `-.2 to .1` is text.
            is_text = column < table.text_columns or " " in cell
            cells.append(escape_formula(cell) if is_text else cell)
        writer.writerow(cells)
    return file.getvalue().encode()

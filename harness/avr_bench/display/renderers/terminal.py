"""Print to a terminal or a pipe. Nothing is ever read as markup."""

import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text

from avr_bench.display.table import Block, Command, Table
from avr_bench.errors import ExitCode
from avr_bench.support.wording import printable

_GAP = 2
_RULED = box.Box("    \n    \n────\n    \n────\n    \n    \n    \n")

COMPILING = "Compiling kernels. Those of built-in and pure plugins are kept for later runs."


class _Console(Console):
    def on_broken_pipe(self) -> None:
        with suppress(SystemExit):  # rich's own code, 1, would read as a failed check
            super().on_broken_pipe()
        raise SystemExit(ExitCode.PIPE_CLOSED)


def console(stderr: bool = False) -> Console:
    """A rich console that reads nothing as markup."""
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str, stderr: bool = True) -> None:
    """Print a message, left unwrapped so that paths and commands in it can be copied."""
    console(stderr).print(Text(printable(text)), soft_wrap=True)


def wrapped(text: str, width: int, indent: str = "", hanging: str | None = None) -> str:
    """The text broken between words to that width. `hanging` indents the later lines."""
    return "\n".join(
        textwrap.fill(
            line,
            width,
            initial_indent=indent,
            subsequent_indent=indent if hanging is None else hanging,
            break_on_hyphens=False,
            break_long_words=False,
        )
        for line in printable(text).split("\n")
    )


def show(blocks: Iterable[Block]) -> None:
    """Print tables and paragraphs to fit the terminal."""
    out = console()
    width = min(out.width, 110)
    for i, block in enumerate(blocks):
        if i:
            out.print()
        if isinstance(block, str):
            text = printable(block) if isinstance(block, Command) else wrapped(block, width)
            out.print(Text(text), soft_wrap=True)
            continue
        out.print(Text(wrapped(block.title, width), "bold"), soft_wrap=True)
        gap = _gap(block, out.width)
        for part, columns in enumerate(_fitting(block, out.width, gap)):
            drawn = _rich(block, columns, out.width, gap)
            out.print(Padding(drawn, (part > 0, 0, 0, 0), expand=False))
        for note in block.notes:
            out.print(Text(wrapped(note, width), "dim"), soft_wrap=True)


def _heading(text: str) -> str:
    """On two lines where it breaks well, so that more columns fit."""
    return text.replace("-", "-\n", 1) if len(text) > 8 else text


def _width(table: Table, column: int, total: int) -> int:
    texts = [*_heading(table.headings[column]).split("\n"), *(row[column] for row in table.rows)]
    most = total * 2 // 5 if column < table.text_columns else total // 3
    return max(1, min(most, max(cell_len(printable(text)) for text in texts)))


def _gap(table: Table, total: int) -> int:
    """The space between columns, which is narrowed if that keeps the table in one piece."""
    columns = len(table.headings)
    spare = total - sum(_width(table, c, total) for c in range(columns))
    return 1 if columns - 1 <= spare < (columns - 1) * _GAP else _GAP


def _fitting(table: Table, total: int, gap: int) -> Iterator[list[int]]:
    """The columns in as few groups as fit the width."""
    leading = list(range(table.text_columns))
    group: list[int] = []
    for column in range(table.text_columns, len(table.headings)):
        widths = [_width(table, c, total) + gap for c in (*leading, *group, column)]
        if group and sum(widths) - gap > total:
            yield leading + group
            group = []
        group.append(column)
    yield leading + group


def _rich(table: Table, columns: list[int], total: int, gap: int) -> RichTable:
    drawn = RichTable(
        box=_RULED, show_edge=False, pad_edge=False, padding=(0, gap - 1, 0, 0), header_style=""
    )
    for c in columns:
        heading, left = Text(printable(_heading(table.headings[c]))), c < table.text_columns
        most = _width(table, c, total) if table.text_columns < len(table.headings) else None
        drawn.add_column(
            heading, justify="left" if left else "right", max_width=most, overflow="fold"
        )
    shown = [
        row for row in table.rows if any(row[c] for c in columns[table.text_columns :] or columns)
    ]
    for i, row in enumerate(shown):
        if i and i == len(shown) - table.apart:
            drawn.add_section()
        drawn.add_row(
            *(Text(printable(row[c]), _style(row[c], c < table.text_columns)) for c in columns)
        )
    return drawn


def _style(text: str, is_text: bool) -> str:
    if is_text:
        return ""
    return (
        "bold red"
        if text.endswith("!")
        else "green"
        if text.endswith("✓")
        else "dim"
        if text == "0"
        else ""
    )

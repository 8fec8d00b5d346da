"""Tell a spreadsheet's votes from its counts, its bookkeeping and a form's other questions."""

import re

import avr_bench as ab
from avr_bench_distributions.formats import sheet_words as words
from avr_bench_distributions.formats.parsing import is_whole, problem, shown, tidy
from avr_bench_distributions.formats.sheet_table import Column, Table

_SETTLE = "Name it in the option `count`, `ignore` or `candidates`"


def sort_out(
    table: Table, question: str | None, count: str | None, ignore: list[str], candidates: list[str]
) -> tuple[list[Column], list[Column]]:
    """The columns that may hold votes, and the one with counts if there is one."""
    _check_shape(table)
    ignored = [_named(table, name) for name in ignore]
    columns = [column for column in table.columns if column.heading and column not in ignored]
    grid, listed = _grid(table, columns, question), {name.casefold() for name in candidates}
    others = [column for column in columns if column not in grid and column.key not in listed]
    counted = [_named(table, count)] if count else _count_columns(table, others)
    aside = [column for column in others if column not in counted and _is_bookkeeping(column)]
    votes = grid or [column for column in columns if column not in counted + aside]
    for column in aside + ([] if count else counted):
        if not grid and _reads_as_votes(column, votes):
            raise problem(table.header_line, f"is {shown(column.heading)} a candidate? {_SETTLE}")
    return votes, counted


def _check_shape(table: Table) -> None:
    for i, column in enumerate(table.columns):
        if i and column.values and not column.heading:  # the first may be an index
            raise problem(table.header_line, f"column {i + 1} has no heading")
        # Comments may run over several lines; ids and votes may not.
        if column.spilling and (i == 0 or words.rank_in_heading(column.key)):
            raise problem(
                column.spilling, "a cell runs over several rows: is a quote never closed?"
            )
    first, *rest = (column.key for column in table.columns)
    if re.fullmatch("candidates?|alternatives?", first) or any(
        re.fullmatch(r"(voter|ballot) ?\d+", key) for key in rest
    ):
        raise problem(
            table.header_line,
            "the rows seem to be candidates: transpose it, so that a row is a voter",
        )


def _named(table: Table, name: str) -> Column:
    for column in table.columns:
        if tidy(name).casefold() in (column.key, column.heading.casefold()):
            return column
    raise ab.unknown("column", name, [column.heading for column in table.columns])


def _grid(table: Table, columns: list[Column], question: str | None) -> list[Column]:
    """The columns of one question of a form, headed `Question [Ann]`, `Question [Bo]`…"""
    grids: dict[str, list[Column]] = {}
    for column in columns:
        if column.question is not None:
            grids.setdefault(column.question.casefold(), []).append(column)
    if question is not None:
        return grids.get(tidy(question).casefold()) or [_named(table, question)]
    if len(grids) > 1:
        either = " or ".join(shown(own[0].question or "") for own in grids.values())
        raise problem(
            table.header_line, f"there are several questions: set the option `question` to {either}"
        )
    return next(iter(grids.values()), [])


def _count_columns(table: Table, columns: list[Column]) -> list[Column]:
    keys = {column.key for column in columns}
    unclear = words.COUNT_OR_ID | ({"n"} if "m" in keys else set())  # N follows M, as a candidate
    found = [column for column in columns if words.is_count(column.key) or column.key in unclear]
    if len(found) > 1 or keys & unclear or any(_is_serial_or_tally(c, table) for c in found):
        either = " or ".join(shown(column.heading) for column in found)
        raise problem(table.header_line, f"does {either} hold counts? {_SETTLE}")
    return found


def _is_serial_or_tally(column: Column, table: Table) -> bool:
    """Row numbers under `Voters`, or each row's number of marks under `Votes`."""
    if column.key not in ("voters", "ballots", "votes") or len(column.values) < 2:
        return False
    rows = table.rows([c for c in table.columns if c is not column and not _is_bookkeeping(c)])
    marks = [
        str(sum(cell.casefold() in words.APPROVED | {"1"} for cell in cells)) for _, cells in rows
    ]
    return column.cells in (marks, [str(i + 1) for i in range(max(3, len(marks)))])


def _is_bookkeeping(column: Column) -> bool:
    unanswered = not column.values and bool(re.search(r"[?:]$|^column ?\d+$", column.key))
    return unanswered or words.is_bookkeeping(column.key)


def _reads_as_votes(column: Column, votes: list[Column]) -> bool:
    """A candidate may be called Weight or Time. Then it has marks, or ranks that the rest lack."""
    marks = words.MARKS | {"0", "1"}
    if not column.values or not any(other.values for other in votes):
        return False
    if all(other.values <= marks for other in votes):
        numbering = all(map(is_whole, column.cells)) and len(column.values) == len(column.cells)
        return column.values <= marks and len(set(column.cells)) > 1 and not numbering

    def gapless(cells: tuple[str, ...]) -> bool:
        return {cell for cell in cells if cell} == {
            str(i + 1) for i in range(sum(map(bool, cells)))
        }

    rows = set(zip(column.cells, *(other.cells for other in votes), strict=True))
    return all(map(gapless, rows)) and not all(gapless(row[1:]) for row in rows)

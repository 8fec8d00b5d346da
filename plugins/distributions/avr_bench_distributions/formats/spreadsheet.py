"""The CSV that a form or spreadsheet exports, with a row for each voter."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

import avr_bench as ab
from avr_bench_distributions.formats import sheet_words as words
from avr_bench_distributions.formats.parsing import Ranking, is_whole, problem, shown, tidy, whole
from avr_bench_distributions.formats.sheet_table import Column, Table, find_table

Layout = Literal["names", "ranks", "approvals"]

_SKIPPED = "skipped a rank, which was closed up"
_REPEATED = "repeated a name, which kept its best rank"


@ab.ballot_format("spreadsheet", suffixes=[".csv", ".tsv", ".txt"])
def spreadsheet(
    text: str,
    *,
    layout: Layout | None = None,
    count: str | None = None,
    ignore: list[str] | str | None = None,
    candidates: list[str] | None = None,
) -> ab.Profile:
    """A column for each rank holding names, or one for each candidate holding ranks or marks."""
    table = find_table(text)
    names = [tidy(name) for name in candidates or []]
    ignored = [
        _named(table, name) for name in ([ignore] if isinstance(ignore, str) else ignore or [])
    ]
    columns = [c for c in table.columns if c not in ignored and (c.heading or c.values)]
    others = [c for c in columns if c.key not in {name.casefold() for name in names}]
    counted = _named(table, count) if count else _count_column(table, others)
    ignored = [c for c in others if c is not counted and _is_bookkeeping(table, c)]
    columns = [c for c in columns if c is not counted and c not in ignored]
    # Comments may run over several lines; ids and votes may not.
    for column in (
        c
        for c in table.columns
        if c.spilling and (c is table.columns[0] or words.rank_in_heading(c.key))
    ):
        raise problem(
            column.spilling or 0, "a cell runs over several rows: is a quote never closed?"
        )
    counts = None
    if counted:
        counts = [
            whole(c, line, "a count") for line, c in zip(table.lines, counted.cells, strict=True)
        ]
    tidied: Counter[str] = Counter()
    if layout == "names" or (layout is None and _has_rank_headings(table, columns)):
        ranked = _rank_columns(table, columns, layout)
        ignored += [c for c in columns if c not in ranked]
        names = names or _names_in(table, ranked)
        ballots = _from_names(table, ranked, names)
    else:
        ignored += [c for c in columns if _is_free_text(c)]
        columns = [c for c in columns if c not in ignored]
        names = _names_of(table, columns)
        layout = layout or _ranks_or_approvals(table, columns)
        ballots = _from_cells(table, columns, layout)
    rankings = []
    for (ranking, changes), voters in zip(ballots, counts or [1] * len(table.lines), strict=True):
        rankings.append(ranking)
        tidied.update(dict.fromkeys(changes, voters))
    notes = [f"{n:,} ballot{'s' * (n != 1)} {change}" for change, n in sorted(tidied.items()) if n]
    if headings := [column.heading for column in ignored if column.heading]:
        notes.append(f"columns left out: {', '.join(headings)}")
    profile = replace(ab.Profile.from_rankings(rankings, counts, names=names), notes=tuple(notes))
    return profile.approval_only() if layout == "approvals" else profile


def _named(table: Table, name: str) -> Column:
    for column in table.columns:
        if tidy(name).casefold() in (column.key, column.heading.casefold()):
            return column
    raise ab.unknown("column", name, [column.heading for column in table.columns])


def _count_column(table: Table, columns: list[Column]) -> Column | None:
    found = [column for column in columns if words.is_count(column.key)]
    if len(found) > 1 or (found and found[0].key == "n" and _has_initials(columns)):
        either = " or ".join(shown(column.heading) for column in found)
        raise problem(
            table.header_line,
            f"does {either} hold counts? Say so with the option `count`, or list the `candidates`",
        )
    return found[0] if found else None


def _has_initials(columns: list[Column]) -> bool:
    return any(column.key == "m" for column in columns)


def _is_bookkeeping(table: Table, column: Column) -> bool:
    if not column.heading and column is not table.columns[0]:
        raise problem(table.header_line, f"column {table.columns.index(column) + 1} has no heading")
    return words.is_bookkeeping(column.key)


def _has_rank_headings(table: Table, columns: list[Column]) -> bool:
    ranks = [column for column in columns if words.rank_in_heading(column.key) is not None]
    numbers_inside = all(is_whole(value) for column in ranks for value in column.values)
    if ranks and numbers_inside and any(is_whole(column.key) for column in ranks):
        raise problem(
            table.header_line,
            "headings and cells are both numbers, so a column could be a rank or a candidate: "
            "add a header that names them, or set the option `layout` to names, ranks or approvals",
        )
    return bool(ranks)


def _rank_columns(table: Table, columns: list[Column], layout: Layout | None) -> list[Column]:
    """Best rank first. With `layout: names` and headings that say nothing, from left to right."""
    ranks = {c: rank for c in columns if (rank := words.rank_in_heading(c.key)) is not None}
    if layout and len(ranks) < 2:
        return columns
    if sorted(ranks.values()) not in ([*range(len(ranks))], [*range(1, len(ranks) + 1)]):
        found = ", ".join(map(str, ranks.values()))
        raise problem(
            table.header_line, f"expected one column for each rank, but found ranks {found}"
        )
    names = frozenset().union(*(column.values for column in ranks))
    for column in columns:
        numbers = column.values and all(re.fullmatch(r"[-\d.]+", value) for value in column.values)
        if column not in ranks and (numbers or (column.values and column.values <= names)):
            raise problem(
                table.header_line,
                f"the column {shown(column.heading)} may hold {'counts' if numbers else 'votes'}: "
                "rename it, or name it in the option `count` or `ignore`",
            )
    return sorted(ranks, key=ranks.__getitem__)


def _names_in(table: Table, columns: list[Column]) -> list[str]:
    """Each name in its commonest spelling, sorted, so that row order does not number them."""
    spellings = Counter(cell for column in columns for cell in column.cells)
    names: dict[str, str] = {}
    for name in sorted(spellings, key=lambda name: (-spellings[name], not name.istitle(), name)):
        if name.casefold() not in words.BLANK:
            names.setdefault(name.casefold(), name)
    plain: dict[str, str] = {}
    for key, name in names.items():
        letters = "".join(
            c for c in unicodedata.normalize("NFD", key) if not unicodedata.combining(c)
        )
        if key == "overvote" or plain.setdefault(letters, name) != name:
            line = min(table.lines[c.cells.index(name)] for c in columns if name in c.cells)
            doubt = "an overvote" if key == "overvote" else f"the same as {shown(plain[letters])}"
            raise problem(line, f"is {shown(name)} {doubt}? Correct it, or list the `candidates`")
    numeric = all(map(is_whole, names))
    return sorted(names.values(), key=lambda name: (int(name) if numeric else 0, name.casefold()))


def _rows(table: Table, columns: list[Column]) -> Iterable[tuple[int, list[str]]]:
    return (
        (line, cells) for line, *cells in zip(table.lines, *(c.cells for c in columns), strict=True)
    )


def _from_names(
    table: Table, columns: list[Column], names: list[str]
) -> Iterator[tuple[Ranking, list[str]]]:
    numbers = {name.casefold(): a for a, name in enumerate(names)}
    if len(numbers) < len(names):
        raise ab.InputError("`candidates` lists a name twice")
    for line, cells in _rows(table, columns):
        filled = [i for i, cell in enumerate(cells) if cell.casefold() not in words.BLANK]
        if strangers := [cells[i] for i in filled if cells[i].casefold() not in numbers]:
            raise problem(line, str(ab.unknown("candidate", strangers[0], names)))
        ranking: Ranking = list(dict.fromkeys(numbers[cells[i].casefold()] for i in filled))
        skipped, repeated = filled != [*range(len(filled))], len(ranking) < len(filled)
        yield ranking, [_SKIPPED] * skipped + [_REPEATED] * repeated


def _is_vote(value: str) -> bool:
    return value in words.APPROVED | words.NOT_APPROVED or words.rank_in_cell(value) is not None


def _is_free_text(column: Column) -> bool:
    wordy = all(
        re.search(r"[^\W\d]|[:/]", value) and not _is_vote(value) for value in column.values
    )
    return wordy and len(column.values) > 2


def _names_of(table: Table, columns: list[Column]) -> list[str]:
    keys = [column.key for column in columns]
    if len(columns) < 2:
        raise problem(
            table.header_line,
            "expected headings that are ranks (`Rank 1`) over names, or names over ranks or marks",
        )
    if twice := next((c for c in columns if keys.count(c.key) > 1), None):
        raise problem(table.header_line, f"two columns are headed {shown(twice.name)}")
    return [column.name for column in columns]


def _ranks_or_approvals(table: Table, columns: list[Column]) -> Layout:
    values = frozenset().union(*(column.values for column in columns))
    if values & words.APPROVED or all(words.rank_in_cell(v) in (0, 1) for v in values):
        return (
            "ranks"
            if any(re.search("[a-z]", v) for v in values) and not values & words.APPROVED
            else "approvals"
        )
    for line, cells in _rows(table, columns):
        if any(words.rank_in_cell(cell.casefold()) == 0 for cell in cells):
            raise problem(
                line,
                "a 0 among ranks could be the best rank, a score or no rank: leave the cell "
                "empty, or set the option `layout: ranks` if it means unranked",
            )
    return "ranks"


def _from_cells(
    table: Table, columns: list[Column], layout: Layout
) -> Iterator[tuple[Ranking, list[str]]]:
    for line, cells in _rows(table, columns):
        tiers: dict[int, list[int]] = {}
        for a, cell in enumerate(cells):
            if rank := _rank_given(cell.casefold(), layout, len(columns)):
                tiers.setdefault(rank, []).append(a)
            elif rank is None:
                wanted = (
                    f"a rank from 1 to {len(columns)}"
                    if layout == "ranks"
                    else "a mark such as x or 1"
                )
                raise problem(
                    line,
                    f"{shown(cell)} under {shown(columns[a].name)} is not {wanted}; "
                    "if that column is no candidate, name it in the option `ignore`",
                )
        # After a tie for first, both 2 and 3 are ways to write the next rank.
        ranking: Ranking = []
        previous, listed, skipped = 0, 0, False
        for rank, tier in sorted(tiers.items()):
            skipped |= rank not in (previous + 1, listed + 1)
            previous, listed = rank, listed + len(tier)
            ranking.append(tier)
        yield ranking, [_SKIPPED] * skipped


def _rank_given(value: str, layout: Layout, m: int) -> int | None:
    """0 for none, 1 for an approval, and None if the cell makes no sense."""
    if value in words.BLANK:
        return 0
    if layout == "approvals" and value in words.APPROVED | words.NOT_APPROVED:
        return int(value in words.APPROVED)
    rank = words.rank_in_cell(value)
    return rank if rank is not None and rank <= (1 if layout == "approvals" else m) else None

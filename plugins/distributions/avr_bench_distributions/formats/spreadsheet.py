"""The CSV that a form or spreadsheet exports, with a row for each voter."""

from collections import Counter
from dataclasses import replace

import avr_bench as ab
from avr_bench_distributions.formats import sheet_by_candidate as by_candidate
from avr_bench_distributions.formats import sheet_by_rank as by_rank
from avr_bench_distributions.formats import sheet_words as words
from avr_bench_distributions.formats.parsing import problem, shown, tidy, whole
from avr_bench_distributions.formats.sheet_table import Column, Layout, Table, find_table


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
    table, names = find_table(text), [tidy(name) for name in candidates or []]
    columns, counted = _sort_out(
        table, count, [ignore] if isinstance(ignore, str) else ignore or [], names
    )
    if layout == "names" or (layout is None and by_rank.has_rank_headings(table, columns)):
        columns = by_rank.rank_columns(table, columns, layout)
        names = names or by_rank.names_in(table, columns)
        ballots = by_rank.from_names(table, columns, names)
    else:
        columns = [column for column in columns if not by_candidate.is_free_text(column)]
        names = by_candidate.names_of(table, columns)
        layout = layout or by_candidate.ranks_or_approvals(table, columns)
        ballots = by_candidate.from_cells(table, columns, layout)
    counts = [
        whole(cells[0], line, "a count") if cells else 1 for line, cells in table.rows(counted)
    ]
    rankings, tidied = [], Counter[str]()
    for (ranking, changes), voters in zip(ballots, counts, strict=True):
        rankings.append(ranking)
        tidied.update(dict.fromkeys(changes, voters))
    notes = [f"{n:,} ballot{'s' * (n != 1)} {change}" for change, n in sorted(tidied.items()) if n]
    if unused := [c.heading for c in table.columns if c.heading and c not in columns + counted]:
        notes.append(f"columns left out: {', '.join(unused)}")
    profile = replace(ab.Profile.from_rankings(rankings, counts, names=names), notes=tuple(notes))
    return profile.approval_only() if layout == "approvals" else profile


def _sort_out(
    table: Table, count: str | None, ignore: list[str], candidates: list[str]
) -> tuple[list[Column], list[Column]]:
    """The columns that may hold votes, and the one with counts if there is one."""
    for i, column in enumerate(table.columns):
        if i and column.values and not column.heading:  # the first may be an index
            raise problem(table.header_line, f"column {i + 1} has no heading")
        # Comments may run over several lines; ids and votes may not.
        if column.spilling and (i == 0 or words.rank_in_heading(column.key)):
            raise problem(
                column.spilling, "a cell runs over several rows: is a quote never closed?"
            )
    ignored = [_named(table, name) for name in ignore]
    columns = [column for column in table.columns if column.heading and column not in ignored]
    others = [c for c in columns if c.key not in {name.casefold() for name in candidates}]
    counted = [_named(table, count)] if count else _count_columns(table, others)
    aside = counted + [column for column in others if words.is_bookkeeping(column.key)]
    return [column for column in columns if column not in aside], counted


def _named(table: Table, name: str) -> Column:
    for column in table.columns:
        if tidy(name).casefold() in (column.key, column.heading.casefold()):
            return column
    raise ab.unknown("column", name, [column.heading for column in table.columns])


def _count_columns(table: Table, columns: list[Column]) -> list[Column]:
    keys = {column.key for column in columns}
    unclear = words.COUNT_OR_ID | ({"n"} if "m" in keys else set())  # N follows M, as a candidate
    found = [column for column in columns if words.is_count(column.key) or column.key in unclear]
    if len(found) > 1 or keys & unclear:
        either = " or ".join(shown(column.heading) for column in found)
        advice = "Name it in the option `count`, `ignore` or `candidates`"
        raise problem(table.header_line, f"does {either} hold counts? {advice}")
    return found

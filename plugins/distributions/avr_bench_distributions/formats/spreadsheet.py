"""The CSV that a form or spreadsheet exports, with a row for each voter."""

from collections import Counter
from dataclasses import replace

import avr_bench as ab
from avr_bench_distributions.formats import sheet_by_candidate as by_candidate
from avr_bench_distributions.formats import sheet_by_rank as by_rank
from avr_bench_distributions.formats.parsing import tidy, whole
from avr_bench_distributions.formats.sheet_roles import sort_out
from avr_bench_distributions.formats.sheet_table import Layout, find_table


@ab.ballot_format("spreadsheet", suffixes=[".csv", ".tsv", ".txt"])
def spreadsheet(
    text: str,
    *,
    layout: Layout | None = None,
    question: str | None = None,
    count: str | None = None,
    ignore: list[str] | str | None = None,
    candidates: list[str] | str | None = None,
) -> ab.Profile:
    """A column for each rank holding names, or one for each candidate holding ranks or marks."""
    table = find_table(text)
    names = [
        tidy(name)
        for name in (candidates.split(",") if isinstance(candidates, str) else candidates or [])
    ]
    ignored = [ignore] if isinstance(ignore, str) else ignore or []
    columns, counted = sort_out(table, question, count, ignored, names)
    if layout in ("ranked-list", "approved-list"):
        spread = by_rank.spread_out(table, columns)
        names = names or by_rank.names_in(table, spread)
        ballots = by_rank.from_names(table, spread, names)
    elif layout == "names" or (layout is None and by_rank.has_rank_headings(table, columns)):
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
    notes += [f"counts are from the column {column.heading}" for column in counted]
    if empty := [column.name for column in columns if not column.values and column.name in names]:
        notes.append(f"candidates without a vote: {', '.join(empty)}")
    if unused := [c.heading for c in table.columns if c.heading and c not in columns + counted]:
        notes.append(f"columns left out: {', '.join(unused)}")
    profile = replace(ab.Profile.from_rankings(rankings, counts, names=names), notes=tuple(notes))
    return profile.approval_only() if layout in ("approvals", "approved-list") else profile

"""Spreadsheets with a column for each candidate, holding ranks or approval marks."""

import re
from collections.abc import Iterator

from avr_bench_distributions.formats import sheet_words as words
from avr_bench_distributions.formats.parsing import Ranking, problem, shown
from avr_bench_distributions.formats.sheet_table import Column, Layout, Table


def _is_vote(value: str) -> bool:
    return value in words.MARKS or words.rank_in_cell(value) is not None


def is_free_text(column: Column) -> bool:
    numeric = any(re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", value) for value in column.values)
    return len(column.values) > 2 and not numeric and not any(map(_is_vote, column.values))


def names_of(table: Table, columns: list[Column]) -> list[str]:
    keys = [column.key for column in columns]
    if len(columns) < 2:
        raise problem(
            table.header_line,
            "expected headings that are ranks (`Rank 1`) over names, or names over ranks or marks; "
            "for one column of lists, set the option `layout` to ranked-list or approved-list",
        )
    if twice := next((c for c in columns if keys.count(c.key) > 1), None):
        raise problem(table.header_line, f"two columns are headed {shown(twice.name)}")
    return [column.name for column in columns]


def ranks_or_approvals(table: Table, columns: list[Column]) -> Layout:
    values = frozenset().union(*(column.values for column in columns))
    if values & words.APPROVED or all(value.removesuffix(".0") in ("0", "1") for value in values):
        return "approvals"
    for line, cells in table.rows(columns):
        if any(words.rank_in_cell(cell.casefold()) == 0 for cell in cells):
            raise problem(
                line,
                "a 0 among ranks could be the best rank, a score or no rank: leave the cell "
                "empty, or set the option `layout: ranks` if it means unranked",
            )
    return "ranks"


def from_cells(
    table: Table, columns: list[Column], layout: Layout
) -> Iterator[tuple[Ranking, list[str]]]:
    for line, cells in table.rows(columns):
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
                    "if that column is no candidate, name it in the option `ignore`; "
                    "if the cells are names, head the columns `Rank 1`, `Rank 2`…",
                )
        # After a tie for first, both 2 and 3 are ways to write the next rank.
        ranking: Ranking = []
        previous, listed, skipped = 0, 0, False
        for rank, tier in sorted(tiers.items()):
            skipped |= rank not in (previous + 1, listed + 1)
            previous, listed = rank, listed + len(tier)
            ranking.append(tier)
        yield ranking, [words.SKIPPED] * skipped


def _rank_given(value: str, layout: Layout, m: int) -> int | None:
    """0 for none, 1 for an approval, and None if the cell makes no sense."""
    if value in words.BLANK:
        return 0
    if layout == "approvals" and value in words.MARKS:
        return int(value in words.APPROVED)
    rank = words.rank_in_cell(value)
    return rank if rank is not None and rank <= (1 if layout == "approvals" else m) else None

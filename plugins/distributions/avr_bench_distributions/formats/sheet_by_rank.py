"""Spreadsheets with a column for each rank, holding names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

import avr_bench as ab
from avr_bench_distributions.formats import sheet_words as words
from avr_bench_distributions.formats.parsing import Ranking, is_whole, problem, shown, tidy
from avr_bench_distributions.formats.sheet_table import Column, Layout, Table


def has_rank_headings(table: Table, columns: list[Column]) -> bool:
    ranks = [column for column in columns if words.rank_in_heading(column.key) is not None]
    numbers_inside = any(is_whole(value) for column in ranks for value in column.values)
    if ranks and numbers_inside and any(is_whole(column.key) for column in ranks):
        raise problem(
            table.header_line,
            "headings and cells are both numbers, so a column could be a rank or a candidate: "
            "add a header that names them, or set the option `layout` to names, ranks or approvals",
        )
    # `Choice 1` over marks is a candidate.
    return bool(ranks) and not all(column.values <= words.MARKS for column in ranks)


def spread_out(table: Table, columns: list[Column]) -> list[Column]:
    """One column of lists, as in `Ann;Bo;Cy;`, as a column for each position."""
    if len(columns) != 1:
        raise problem(
            table.header_line, "name the column that holds the lists in the option `question`"
        )
    separator = ";" if any(";" in value for value in columns[0].values) else ","
    lists = [
        [tidy(name) for name in cell.split(separator) if name.strip()] for cell in columns[0].cells
    ]
    ab.check_profile_size(max(1, *map(len, lists)), len(lists))
    return [Column("", list(cells), None) for cells in zip_longest(*lists, fillvalue="")] or columns


def rank_columns(table: Table, columns: list[Column], layout: Layout | None) -> list[Column]:
    """Best rank first. With `layout: names` and headings that say nothing, from left to right."""
    ranks = {c: rank for c in columns if (rank := words.rank_in_heading(c.key)) is not None}
    if layout and len(ranks) < 2:
        if columns and any(columns[0].key in column.values for column in columns):
            raise problem(table.header_line, "this row looks like a ballot: put a header above it")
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


def names_in(table: Table, columns: list[Column]) -> list[str]:
    """Each name in its commonest spelling, sorted, so that row order does not number them."""
    spellings = Counter(cell for column in columns for cell in column.cells)
    names: dict[str, str] = {}
    for name in sorted(spellings, key=lambda name: (-spellings[name], not name.istitle(), name)):
        if name.casefold() not in words.NO_CHOICE:
            names.setdefault(name.casefold(), name)
    plain: dict[str, str] = {}
    for key, name in names.items():
        parts = unicodedata.normalize("NFKD", key).rstrip(".,;")
        letters = "".join(c for c in parts if not unicodedata.combining(c))
        pieces = [piece.strip() for piece in re.split("[=,;/&]", key)]
        if key == "overvote" or ";" in key or (len(pieces) > 1 and set(pieces) <= set(names)):
            doubt = "is not one name: correct it, or see the option `layout` if all cells are lists"
        elif plain.setdefault(letters, name) != name:
            doubt = f"may be {shown(plain[letters])} misspelt: correct it, or list the `candidates`"
        else:
            continue
        line = min(table.lines[c.cells.index(name)] for c in columns if name in c.cells)
        raise problem(line, f"{shown(name)} {doubt}")
    numeric = all(map(is_whole, names))
    return sorted(names.values(), key=lambda name: (int(name) if numeric else 0, name.casefold()))


def from_names(
    table: Table, columns: list[Column], names: list[str]
) -> Iterator[tuple[Ranking, list[str]]]:
    numbers = {name.casefold(): a for a, name in enumerate(names)}
    if len(numbers) < len(names):
        raise ab.InputError("`candidates` lists a name twice")
    nothing = words.NO_CHOICE - set(numbers)
    passes = nothing - words.BLANK
    for line, cells in table.rows(columns):
        filled = [i for i, cell in enumerate(cells) if cell.casefold() not in nothing]
        passed = any(cell.casefold() in passes for cell in cells)
        if strangers := [cells[i] for i in filled if cells[i].casefold() not in numbers]:
            raise problem(line, str(ab.unknown("candidate", strangers[0], names)))
        ranking: Ranking = list(dict.fromkeys(numbers[cells[i].casefold()] for i in filled))
        skipped, repeated = filled != [*range(len(filled))], len(ranking) < len(filled)
        yield (
            ranking,
            [words.SKIPPED] * skipped + [words.REPEATED] * repeated + [words.PASSED] * passed,
        )

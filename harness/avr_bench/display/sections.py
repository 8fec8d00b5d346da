"""The sections of a report, with their tables. The terminal, LaTeX and the page all follow it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from avr_bench.display.file_names import file_stems
from avr_bench.display.table import Table
from avr_bench.display.tables import (
    breakdown_tables,
    conflict_tables,
    diagnostic_tables,
    inter_profile_tables,
    leaderboard_tables,
    measure_tables,
)
from avr_bench.results.finished_run import Results
from avr_bench.results.leaderboard import Leaderboard

_MOST_APART = 3  # measures that each get a table of their own in the terminal


@dataclass(frozen=True)
class Shown:
    """A leaderboard, and where it is to be shown."""

    results: Results
    board: Leaderboard
    medium: Literal["terminal", "latex", "page"]
    by: Sequence[str] = ()  # the breakdowns that the terminal was asked for
    top: int | None = None  # the most rules in a matrix of distances
    whole: bool = True  # whether the board has all the run's axioms and cells


class Listed(NamedTuple):
    """A table, with the name of its file."""

    name: str
    table: Table
    narrow: bool = False  # it fits one column of a two-column paper
    folded_under: str = ""  # on the page, the heading that opens it


class Section(NamedTuple):
    """A part of a report. Figures and the page's examples name it by its key."""

    key: str
    title: str
    link: str  # its name in the page's navigation
    tables: Callable[[Shown], Iterator[Listed]] = lambda shown: iter(())
    note: str = ""  # which the page puts first

    def listed(self, shown: Shown) -> Iterator[Listed]:
        """Yield its tables. Each may be copied alone, so each names what is not at the defaults."""
        settings = leaderboard_tables.settings_note(shown.board)
        for listed in self.tables(shown):
            yield listed._replace(
                table=replace(listed.table, notes=[*listed.table.notes, *settings])
            )


def _overview(shown: Shown) -> Iterator[Listed]:
    board = shown.board
    if board.axioms and shown.medium == "latex":
        yield Listed("leaderboard", leaderboard_tables.ranking(board, brief=True), narrow=True)
    if board.axioms and shown.medium != "page":  # which has a table that can be filtered instead
        yield Listed("leaderboard-full", leaderboard_tables.ranking(board))


def _everywhere(shown: Shown) -> Iterator[Listed]:
    for by in shown.by if shown.medium == "terminal" else shown.board.varied:
        for name, table in breakdown_tables.tables(shown.board, by):
            yield Listed(name, table, folded_under=f"By {by}")


def _axioms(shown: Shown) -> Iterator[Listed]:
    board = shown.board
    if board.axioms and shown.medium != "page":
        yield Listed("rules-by-axiom", leaderboard_tables.by_axiom(board))
    if shown.medium != "terminal":
        yield from (Listed(*own) for own in diagnostic_tables.of_axioms(board))


def _conflicts(shown: Shown) -> Iterator[Listed]:
    if shown.whole and shown.medium != "terminal":
        for name, table in conflict_tables.tables(shown.results, shown.board):
            if name == "conflicts" or shown.medium == "latex":  # the page folds the examples away
                yield Listed(name, table)


def _inter_profile(shown: Shown) -> Iterator[Listed]:
    approval_rules = shown.results.manifest.get("approval_rules", ())
    yield from (Listed(*own) for own in inter_profile_tables.tables(shown.board, approval_rules))


def _measures(shown: Shown) -> Iterator[Listed]:
    board, few = shown.board, len(shown.board.measures) <= _MOST_APART
    if shown.medium != "terminal" or not few:
        yield from (Listed(*own) for own in measure_tables.overviews(board))
    if shown.medium != "terminal" or few:
        stems = file_stems(board)
        for standing in board.measures.values():
            name, table = (
                f"measure-{stems[standing.metric]}",
                measure_tables.ranking(board, standing),
            )
            yield Listed(name, table, narrow=True, folded_under=f"Ranked by {table.title}")


def _distances(shown: Shown) -> Iterator[Listed]:
    board = shown.board
    if shown.medium == "page" or board.distances is None:  # the page draws them
        return
    matrices = [("distances", "Distance between committees", board.distances)]
    if shown.medium == "latex" and (apart := board.distances_with_independent_ties()) is not None:
        matrices.append(("distances-independent-ties", "Distances with independent ties", apart))
    for name, title, matrix in matrices:
        table = leaderboard_tables.distances(board, matrix, title, shown.top)
        if len(table.rows) < len(board.rules):
            best = f"the best {len(table.rows)} of {len(board.rules):,} rules"
            table = replace(table, title=f"{title} ({best})")
        yield Listed(name, table)


def _ties(shown: Shown) -> Iterator[Listed]:
    if shown.medium != "terminal":
        yield from (Listed(*own) for own in diagnostic_tables.of_ties(shown.board))


SECTIONS = (
    Section("overview", "Leaderboard", "", _overview),
    Section("history", "History", "History"),
    Section("everywhere", "Does the ranking hold everywhere?", "Breakdowns", _everywhere),
    Section("axioms", "Axioms", "Axioms", _axioms),
    Section("conflicts", "Conflicts between axioms", "Conflicts", _conflicts),
    Section(
        "sizes",
        "Sizes and parameters",
        "Sizes",
        note="Rates are on a square-root scale, which spreads out the good rules.",
    ),
    Section("inter-profile", "Inter-profile axioms", "Inter-profile", _inter_profile),
    Section("measures", "Measures", "Measures", _measures),
    Section("space", "Winners in space", "Space"),
    Section(
        "distances",
        "Distances",
        "Distances",
        _distances,
        note="Two rules can be far apart merely because they break ties differently: see Ties.",
    ),
    Section("ties", "Ties", "Ties", _ties),
)

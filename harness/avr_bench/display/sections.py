"""List the sections of a run's report, and the tables in each.

A leaderboard (the rules' results, pooled over the profiles that they share) is shown in three
media: the terminal, LaTeX files and the web page. All three walk through `SECTIONS`, so a table
that is added here appears in each. The terminal's tables are also those that are printed as
Markdown.

Each section has a function that yields its tables. The function is told the medium, since the
terminal shows less than the others, and the page replaces some tables by figures or by its
interactive leaderboard. Figures are listed in `report/figures/figure_list.py`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from avr_bench.display.file_names import metric_file_stems
from avr_bench.display.table import Table
from avr_bench.display.tables import (
    breakdown_tables,
    conflict_tables,
    diagnostic_tables,
    inter_profile_tables,
    leaderboard_tables,
    measure_tables,
    space_tables,
)
from avr_bench.display.tables.stored_example_tables import (
    conflict_example_tables,
    counterexample_tables,
    witness_tables,
)
from avr_bench.metrics.core.rule_ranking import IVR
from avr_bench.results.finished_run import Results
from avr_bench.results.formats.layout import IMPLICATIONS, WITNESSES
from avr_bench.results.leaderboard import Leaderboard

# Up to this many measures get a table each in the terminal. More of them share overview tables.
_MOST_MEASURE_TABLES = 3


@dataclass(frozen=True)
class TableRequest:
    """A leaderboard whose tables are wanted, with the medium and the options to make them for."""

    results: Results
    board: Leaderboard
    medium: Literal["terminal", "latex", "page"]
    breakdowns: Sequence[str] = ()  # for the terminal: the values of `--by`, such as "m"
    most_distance_rules: int | None = None  # in a matrix of distances; None for no limit
    is_whole: bool = True  # False if the user's selection has dropped axioms or profiles


class SectionTable(NamedTuple):
    """A table of a section, with the name of its file."""

    name: str
    table: Table
    folded_under: str = ""  # the heading under which the page folds it away, if not its title


class Examples(NamedTuple):
    """A kind of example profile that a run stores, and that the page shows in a section."""

    heading: str
    make_tables: Callable[[Results, Leaderboard], Iterator[Table]]
    file: str  # in the result folder, which has them all


class Section(NamedTuple):
    """A part of the report, under one heading."""

    key: str  # figures name their section by this
    question: str  # which the section answers, and which heads it on the page
    link: str  # the section's name in the page's navigation
    make_tables: Callable[[TableRequest], Iterator[SectionTable]] | None = None  # None if no tables
    note: str = ""  # the page puts this first in the section
    examples: Examples | None = None

    def tables(self, request: TableRequest) -> Iterator[SectionTable]:
        """Yield the section's tables, each with a note on any settings that are not the defaults.

        Every table gets that note, because a reader may copy one table alone.
        """
        if self.make_tables is None:
            return
        settings_notes = leaderboard_tables.settings_notes(request.board)
        for section_table in self.make_tables(request):
            table = section_table.table
            table = replace(table, notes=[*table.notes, *settings_notes])
            yield section_table._replace(table=table)


def _overview_tables(request: TableRequest) -> Iterator[SectionTable]:
    """Yield the ranking by violation rate. The page has its interactive table instead."""
    board = request.board
    if not board.axioms or request.medium == "page":
        return
    if request.medium == "latex":
        brief_table = leaderboard_tables.leaderboard_table(board, brief=True)
        yield SectionTable("leaderboard", brief_table)
    yield SectionTable("leaderboard-full", leaderboard_tables.leaderboard_table(board))


def _breakdown_tables(request: TableRequest) -> Iterator[SectionTable]:
    """Yield rankings by distribution, m, k or n: those requested, or else all that vary."""
    breakdowns = (
        request.breakdowns if request.medium == "terminal" else request.board.varying_columns
    )
    for by in breakdowns:
        for name, table in breakdown_tables.tables(request.board, by):
            yield SectionTable(name, table, folded_under=f"The means and ranks by {by}")

    # The page's leaderboard can show any metric under each distribution, and so must LaTeX.
    if request.medium == "latex" and "distribution" in breakdowns:
        stems = metric_file_stems(request.board)
        names = {IVR: "inter-profile"}
        for ranking in request.board.measures.values():
            names[ranking.metric] = f"measure-{stems[ranking.metric]}"
        for metric, name in names.items():
            for _, table in breakdown_tables.tables(request.board, "distribution", metric):
                yield SectionTable(f"{name}-by-distribution", table)


def _axiom_tables(request: TableRequest) -> Iterator[SectionTable]:
    """Yield each rule's rate on each axiom, and statistics of the axioms themselves."""
    board = request.board
    if board.axioms and request.medium != "page":
        yield SectionTable("rules-by-axiom", leaderboard_tables.rates_by_axiom_table(board))
    if board.axioms and request.medium == "latex":
        table = leaderboard_tables.rates_by_axiom_table(board, with_intervals=True)
        yield SectionTable("rules-by-axiom-intervals", table)
    if request.medium != "terminal":
        for name, table in diagnostic_tables.axiom_tables(board):
            yield SectionTable(name, table)


def _conflict_tables(request: TableRequest) -> Iterator[SectionTable]:
    """Yield the sets of axioms that no committee keeps together, as found in the whole run."""
    board = request.board
    if not request.is_whole or request.medium == "terminal" or board.conflicts is None:
        return
    if board.conflicts.counts or request.medium == "latex":  # The page omits an empty table.
        yield SectionTable("conflicts", conflict_tables.conflicts_table(board, board.conflicts))


def _inter_profile_tables(request: TableRequest) -> Iterator[SectionTable]:
    """Yield the results for axioms that are checked by running a rule on changed profiles."""
    # The rules that read only approvals get a caveat if they were judged on rankings.
    approval_rules = request.results.manifest.get("approval_rules", ())
    for name, table in inter_profile_tables.tables(
        request.board, approval_rules, with_intervals=request.medium == "latex"
    ):
        yield SectionTable(name, table)


def _measure_tables(request: TableRequest) -> Iterator[SectionTable]:
    """Yield overviews of all measures and a ranking by each. The terminal gets one or the other."""
    board = request.board
    in_terminal = request.medium == "terminal"
    has_few_measures = len(board.measures) <= _MOST_MEASURE_TABLES

    if not in_terminal or not has_few_measures:
        for name, table in measure_tables.overview_tables(board):
            yield SectionTable(name, table)

    if not in_terminal or has_few_measures:
        stems = metric_file_stems(board)  # each measure's label, made safe for a file's name
        for ranking in board.measures.values():
            table = measure_tables.ranking_table(board, ranking)
            yield SectionTable(
                name=f"measure-{stems[ranking.metric]}",
                table=table,
                folded_under=f"Ranked by {table.title}",
            )


def _space_tables(request: TableRequest) -> Iterator[SectionTable]:
    """Yield how far from the centre the winners lie, if any profiles are in the plane."""
    if request.medium != "terminal" and request.board.places:
        yield SectionTable("winners", space_tables.centre_distances_table(request.board))


def _distance_tables(request: TableRequest) -> Iterator[SectionTable]:
    """Yield matrices of distances between the rules' committees. The page draws them instead."""
    board = request.board
    if request.medium == "page" or board.distances is None:
        return

    matrices = [("distances", "Distance between committees", board.distances)]
    if request.medium == "latex":
        # These are the distances if each rule had broken its ties by a lot of its own.
        independent = board.distances_with_independent_ties()
        if independent is not None:
            title = "Distances with independent ties"
            matrices.append(("distances-independent-ties", title, independent))

    for name, title, matrix in matrices:
        table = leaderboard_tables.distance_table(board, matrix, title, request.most_distance_rules)
        if len(table.rows) < len(board.rules):
            extent = f"the best {len(table.rows)} of {len(board.rules):,} rules"
            table = replace(table, title=f"{title} ({extent})")
        yield SectionTable(name, table)


def _tie_tables(request: TableRequest) -> Iterator[SectionTable]:
    """Yield how much the rates and distances owe to tie-breaking."""
    if request.medium != "terminal":
        for name, table in diagnostic_tables.tie_tables(request.board):
            yield SectionTable(name, table)


SECTIONS = (
    Section("overview", "Which rule does best?", "Overview", _overview_tables),
    Section("history", "How have the rules fared from commit to commit?", "History"),
    Section("everywhere", "Does the ranking hold everywhere?", "Breakdowns", _breakdown_tables),
    Section(
        "axioms",
        "Which axioms does each rule violate?",
        "Axioms",
        _axiom_tables,
        examples=Examples(
            "Examples in which one axiom did not imply another", counterexample_tables, IMPLICATIONS
        ),
    ),
    Section(
        "conflicts",
        "Which axioms can no committee keep together?",
        "Conflicts",
        _conflict_tables,
        examples=Examples("An example of each conflict", conflict_example_tables, IMPLICATIONS),
    ),
    Section("sizes", "How do violations change with the size of the election?", "Sizes"),
    Section("sweeps", "What do the swept parameters change?", "Sweeps"),
    Section(
        "inter-profile",
        "Do the rules react sensibly when the election changes?",
        "Inter-profile",
        _inter_profile_tables,
        note="The inter-profile violation rate (IVR) is the share of axioms violated among those "
        "that run a rule again on a changed election. It is no part of the AVR.",
        examples=Examples("An example of each violation", witness_tables, WITNESSES),
    ),
    Section(
        "measures", "How good are the committees by each measure?", "Measures", _measure_tables
    ),
    Section("space", "Where in space do the winners lie?", "Winners in space", _space_tables),
    Section(
        "distances",
        "Which rules elect similar committees?",
        "Distances",
        _distance_tables,
        note="Two rules can be far apart merely because they break ties differently.",
    ),
    Section("ties", "How much do the results owe to tie-breaking?", "Ties", _tie_tables),
)

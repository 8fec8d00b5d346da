"""Gather what the web page shows for one leaderboard, as records that the templates read.

A *leaderboard* pools the rules' results over some of a run's *cells*, each of which is one
distribution with one m, k and n. On the page, each of its sections is a view of its own. A section
opens with one *exhibit*, which is a figure or else a table. Its other exhibits are folded away, and
so are its example profiles. A section without any exhibit is left out.
"""

from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from avr_bench.display.sections import SECTIONS, Section, TableRequest
from avr_bench.display.table import Table
from avr_bench.display.tables import leaderboard_tables
from avr_bench.display.tables.inter_profile_tables import lower_bound_notes
from avr_bench.report.page import leaderboard_data
from avr_bench.report.page.gallery import PageFigure
from avr_bench.results.finished_run import Results
from avr_bench.results.leaderboard import Leaderboard

MOST_CHARACTERS = 500_000  # for each kind of example, shared equally by the leaderboards


class Exhibit(NamedTuple):
    """A figure, a table, or a figure with the table of the same name."""

    name: str  # of its files
    heading: str
    figure: PageFigure | None
    table: Table | None


class SectionContent(NamedTuple):
    """One view of the page."""

    section: Section
    exhibits: list[Exhibit]  # The first is shown, and the others are folded.
    examples: list[Table]  # as many as the page has room for
    examples_left_out: int


@dataclass(frozen=True)
class BoardContent:
    """One leaderboard's part of the page. The templates know it as `board`."""

    name: str
    size: str  # such as "480 profiles in 16 cells"
    notes: list[str]  # sentences that qualify the numbers, such as that a rate is a lower bound
    families: dict[str, list[str]]  # the axioms' labels, by the name of their family
    # The numbers from which the page's script builds the interactive table, or None if there is
    # nothing to rank the rules by.
    interactive_data: leaderboard_data.Json | None
    sections: list[SectionContent]  # The first is the overview, which may have no exhibit.
    latex_paths: dict[str, str]  # the file of each LaTeX table, by the table's name


def board_content(
    results: Results,
    board: Leaderboard,
    prefix: str,
    figures: list[PageFigure],
    latex_paths: dict[str, str],
) -> BoardContent:
    """Return a leaderboard's part of the page. `prefix` starts the names of its files."""
    request = TableRequest(results, board, medium="page")
    tables = {section.key: list(section.tables(request)) for section in SECTIONS}
    tables_by_name = {table.name: table for group in tables.values() for table in group}
    figure_names = {figure.name for figure in figures}

    sections = []
    for section in SECTIONS:
        exhibits = []
        for figure in figures:
            if figure.section == section.key:
                first_sentence = figure.caption.partition(". ")[0].removesuffix(".")
                twin = tables_by_name.get(figure.name)
                heading = twin.folded_under if twin and twin.folded_under else first_sentence
                exhibits.append(Exhibit(figure.name, heading, figure, twin.table if twin else None))
        for name, table, folded_under in tables[section.key]:
            if name not in figure_names:
                exhibits.append(Exhibit(name, folded_under or table.title, None, table))
        if exhibits or section.key == "overview":
            examples = (
                list(section.examples.make_tables(results, board)) if section.examples else []
            )
            shown = _first_that_fit(examples, MOST_CHARACTERS // len(results.boards))
            sections.append(SectionContent(section, exhibits, shown, len(examples) - len(shown)))

    # The leaderboards share the room for this data equally. One that needs more gets fewer filters.
    most_bytes = leaderboard_data.MOST_BYTES // len(results.boards)
    return BoardContent(
        name=board.name,
        size=leaderboard_tables.board_size(board),
        notes=[
            *leaderboard_tables.left_out_notes(board),
            *lower_bound_notes(board),
            *leaderboard_tables.settings_notes(board),
        ],
        families={
            family: [board.axioms[a] for a in axiom_numbers]
            for family, axiom_numbers in board.families.items()
        },
        interactive_data=leaderboard_data.board_data(board, prefix, most_bytes),
        sections=sections,
        latex_paths=latex_paths,
    )


def _first_that_fit(tables: list[Table], most_characters: int) -> list[Table]:
    """Return as many of the first tables as have at most that many characters between them."""
    running_totals = accumulate(len(str(table)) for table in tables)
    return tables[: sum(total <= most_characters for total in running_totals)]

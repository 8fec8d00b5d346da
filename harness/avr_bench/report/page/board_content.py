"""Gather what the web page shows for one leaderboard, as records that the templates read.

A *leaderboard* pools the rules' results over some of a run's *cells*, each of which is one
distribution with one m, k and n. On the page, each of its sections is a view of its own. A section
opens with one *exhibit*, which is a figure or else a table. Its other exhibits are folded away, and
so are its example profiles. A section without any exhibit is left out.
"""

from dataclasses import dataclass
from typing import NamedTuple

from avr_bench.display.sections import SECTIONS, Section, SectionTable, TableRequest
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
        sections=_sections(results, board, figures),
        latex_paths=latex_paths,
    )


def _sections(
    results: Results, board: Leaderboard, figures: list[PageFigure]
) -> list[SectionContent]:
    """Return the overview, and each other section that has anything to show."""
    request = TableRequest(results, board, medium="page")
    tables = {section.key: list(section.tables(request)) for section in SECTIONS}
    tables_by_name = {table.name: table for group in tables.values() for table in group}
    figure_names = {figure.name for figure in figures}

    sections = []
    for section in SECTIONS:
        exhibits = [
            _figure_exhibit(figure, tables_by_name.get(figure.name))
            for figure in figures
            if figure.section == section.key
        ]
        for name, table, folded_under in tables[section.key]:
            if name not in figure_names:
                exhibits.append(Exhibit(name, folded_under or table.title, None, table))
        if not exhibits and section.key != "overview":
            continue

        examples = list(section.examples.make_tables(results, board)) if section.examples else []
        shown = _first_that_fit(examples, MOST_CHARACTERS // len(results.boards))
        sections.append(SectionContent(section, exhibits, shown, len(examples) - len(shown)))
    return sections


def _figure_exhibit(figure: PageFigure, same_name: SectionTable | None) -> Exhibit:
    """Return a figure's exhibit. A table of the same name holds its values, and may head it."""
    first_sentence = figure.caption.partition(". ")[0].removesuffix(".")
    if same_name is None:
        return Exhibit(figure.name, first_sentence, figure, table=None)
    return Exhibit(figure.name, same_name.folded_under or first_sentence, figure, same_name.table)


def _first_that_fit(tables: list[Table], most_characters: int) -> list[Table]:
    """Return as many of the first tables as have at most that many characters between them."""
    characters = 0
    for count, table in enumerate(tables):
        characters += len(str(table))
        if characters > most_characters:
            return tables[:count]
    return tables

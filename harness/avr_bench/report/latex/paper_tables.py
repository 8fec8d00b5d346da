"""The report's LaTeX tables, each to fit a column or a page of a two-column paper."""

from dataclasses import replace

from avr_bench.display.sections import SECTIONS, Shown
from avr_bench.display.tables.leaderboard_tables import BOUNDS
from avr_bench.report.figures.drawing import MOST_ROWS
from avr_bench.report.latex.fitted_latex import fitted_latex
from avr_bench.report.view import ReportView
from avr_bench.results.finished_run import Results
from avr_bench.results.leaderboard import Leaderboard

COLUMN, PAGE = 238.0, 505.0  # points


def latex_tables(results: Results, board: Leaderboard, view: ReportView) -> dict[str, bytes]:
    """The tables of the board's selected part, by the names of their files without `.tex`."""
    if (part := view.of(board)) is None:
        return {}
    whole = part.axioms == board.axioms and len(part.cells) == len(board.cells)
    shown = Shown(results, part, "latex", top=MOST_ROWS, whole=whole)
    column, selection = min(COLUMN, 72 * view.width), view.selection.note(board, part)
    files = {}
    for own in (own for section in SECTIONS for own in section.listed(shown)):
        notes = list(own.table.notes)
        if part.axioms != board.axioms:  # on some of their axioms, they bound nothing
            notes = [note.replace(f" {BOUNDS}", "") for note in notes]
        if selection:
            notes.append(selection)
        table, width = replace(own.table, notes=notes), column if own.narrow else PAGE
        files[own.name] = fitted_latex(table, width, view.highlight).encode()
    return files

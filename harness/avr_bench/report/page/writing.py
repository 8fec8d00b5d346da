"""Write report.html, and its figures and tables as files of their own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from avr_bench.display.sections import SECTIONS, Shown
from avr_bench.display.tables import leaderboard_tables
from avr_bench.display.tables.inter_profile_tables import lower_bounds
from avr_bench.report.figures.figure_list import drawings
from avr_bench.report.figures.history_figures import badge
from avr_bench.report.latex.paper_tables import latex_tables
from avr_bench.report.page import filtering, gallery, shown_examples
from avr_bench.report.page.rendering import html
from avr_bench.report.selection import Selection
from avr_bench.report.view import ReportView, file_prefix, trade_offs_named
from avr_bench.results.finished_run import Results
from avr_bench.results.folder.inventory import replace_report
from avr_bench.results.folder.workspace import writing_to
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.support.wording import counted


def write_report(
    results: Results,
    force: bool = False,
    trade_offs: Sequence[Sequence[str]] = (),
    view: ReportView | None = None,
) -> list[Path]:
    """Write the report, and return the files written, report.html first.

    `trade_offs` are pairs of metrics, by their labels, to draw besides the usual ones. `view`
    shapes the figures and the LaTeX tables.
    """
    pairs = trade_offs_named(results, trade_offs)
    files: dict[str, bytes] = {}
    boards = [
        _board(results, board, pairs, view or ReportView(), files) for board in results.boards
    ]
    gallery.leave_out_the_largest([own for board in boards for own in board["figures"]])
    files = {"report.html": html(results, boards, files).encode(), **files}
    if view and view.history:
        files["badge.svg"] = badge(results)
    with writing_to(results.folder):
        replace_report(results.folder, files, force)
    return [results.folder / name for name in files]


def _board(
    results: Results,
    board: Leaderboard,
    trade_offs: list[list[str]],
    view: ReportView,
    files: dict[str, bytes],
) -> dict[str, Any]:
    """What the page shows of a board. Its figures and tables are added to `files`."""
    prefix, shown = file_prefix(results, board), Shown(results, board, "page")
    figures = [
        gallery.picture(drawing, prefix, files)
        for drawing in drawings(board, results.entries("distributions"), trade_offs, view)
    ]
    saved = latex_tables(results, board, view)
    paths = {name: f"tables/{prefix}{name}.tex" for name in saved}
    files |= {paths[name]: data for name, data in saved.items()}
    return {
        "name": board.name,
        "size": f"{counted(board.profiles, 'profile')} in {counted(len(board.cells), 'cell')}",
        "notes": [
            *leaderboard_tables.not_applicable(board),
            *lower_bounds(board),
            *leaderboard_tables.settings_note(board),
        ],
        "families": {name: [board.axioms[a] for a in own] for name, own in board.families.items()},
        "has_axioms": bool(board.axioms),
        "diagnosed": board.diagnosed is not None,
        "selected": view.selection != Selection(),
        "latex": paths,
        "data": filtering.board_data(board, filtering.MOST_BYTES // len(results.boards)),
        "figures": figures,
        "sections": [(section, list(section.listed(shown))) for section in SECTIONS],
        "examples": {
            "axioms": shown_examples.counterexamples(results, board),
            "conflicts": shown_examples.conflicts(results, board),
            "inter-profile": shown_examples.witnesses(results, board),
        },
    }

"""Write a run's report, into its result folder or another one.

A run has one or more *leaderboards*, each of which ranks the rules on some of its profiles. The
report consists of these files:

- `figures/`, with each leaderboard's figures as SVG and PDF, and their numbers as CSV.
- `tables/`, with each leaderboard's tables as LaTeX.
- `report.html`, which shows all the leaderboards. It can be sent on alone, since it embeds the
  other files for download, as far as they fit.
- `badge.svg`, which names the best rule, for a README. Only a report that plots the history of
  earlier runs has one.

All files are made in memory first, and replace an earlier report only at the end.
"""

from collections.abc import Sequence
from pathlib import Path

from avr_bench.errors import InputError
from avr_bench.report.figures.badge import badge
from avr_bench.report.figures.drawing import FILE_ONLY
from avr_bench.report.figures.figure_list import drawings
from avr_bench.report.latex_files import latex_tables
from avr_bench.report.page import gallery
from avr_bench.report.page.board_content import board_content
from avr_bench.report.page.rendering import render_page
from avr_bench.report.view import ReportView, checked_trade_offs, file_prefix
from avr_bench.results.finished_run import Results
from avr_bench.results.folder.inventory import replace_report
from avr_bench.results.folder.workspace import writing_to
from avr_bench.results.formats.layout import TALLIES
from avr_bench.running.executors.forking import forked_map

Files = dict[str, bytes]
"""The contents of files, by their paths within the report's folder."""


def write_report(
    results: Results,
    force: bool = False,
    trade_offs: Sequence[Sequence[str]] = (),
    view: ReportView | None = None,
    out: Path | None = None,
) -> list[Path]:
    """Write the report, and return the paths of its files, with report.html first.

    `force` allows replacing files that avr-bench did not write. `trade_offs` are pairs of metrics,
    by their labels, to draw against each other besides the usual pairs. `view` has the options
    for the figures and the LaTeX tables. `out` is the folder to write to, if not the results' own.
    """
    view = view or ReportView()
    folder = results.folder if out is None else _checked_out(out, results)
    metric_pairs = checked_trade_offs(results, trade_offs)

    # A prefix keeps the leaderboards' file names apart.
    boards = {file_prefix(results, board): board for board in results.boards}
    planned = [
        (drawing, prefix)
        for prefix, board in boards.items()
        for drawing in drawings(board, results.entries("distributions"), metric_pairs, view)
    ]

    figures: dict[str, list[gallery.PageFigure]] = {prefix: [] for prefix in boards}
    downloads: Files = {}  # the files that the page offers
    other_files: Files = {}
    with forked_map(lambda plan: gallery.render_figure(*plan), planned) as rendered:
        # Looping over what `track` yields is what shows the progress.
        for position, _ in enumerate(view.track([drawing for drawing, _ in planned])):
            _, prefix = planned[position]
            figure, figure_files = next(rendered)
            if figure.section == FILE_ONLY:
                other_files.update(figure_files)
            else:
                figures[prefix].append(figure)
                downloads.update(figure_files)

    contents = []
    for prefix, board in boards.items():
        latex_paths = {}
        for name, latex in latex_tables(results, board, view).items():
            latex_paths[name] = f"tables/{prefix}{name}.tex"
            downloads[latex_paths[name]] = latex
        contents.append(board_content(results, board, prefix, figures[prefix], latex_paths))

    sections = [section for content in contents for section in content.sections]
    gallery.drop_images_over_budget(
        leading=[
            shown.figure for section in sections for shown in section.exhibits[:1] if shown.figure
        ],
        folded=[
            shown.figure for section in sections for shown in section.exhibits[1:] if shown.figure
        ],
    )
    page = render_page(results, contents, downloads, not view.selection.keeps_everything)

    files = {"report.html": page.encode(), **downloads, **other_files}
    if view.history:
        files["badge.svg"] = badge(results)

    with writing_to(folder):  # This turns any OSError into a message for the user.
        replace_report(folder, files, force)
    return [folder / name for name in files]


def _checked_out(out: Path, results: Results) -> Path:
    """Return the user's folder, or raise an InputError if it cannot take the report."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file: --out takes a folder")
    # A report beside other results would be taken for theirs.
    if (out / TALLIES).exists() and not out.samefile(results.folder):
        raise InputError(f"{out} holds the results of another run: choose another --out")
    return out

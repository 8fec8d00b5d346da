"""The command `avr-bench report`, which makes a web page, figures and LaTeX tables from a run.

The package `report` draws and writes them. This file turns the options into a
*view*, which says what to draw and how wide, and shows progress while the figures are drawn.
"""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rich.progress import track

from avr_bench.display.renderers import terminal
from avr_bench.errors import ExitCode
from avr_bench.report.figures.drawing import LEFT_OUT, Drawing
from avr_bench.report.page.writing import write_report
from avr_bench.report.view import checked_view
from avr_bench.results.finished_run import Results
from avr_bench.results.formats.history import RunRecord, read_history
from avr_bench.results.opening import open_results
from avr_bench.results.recording import history_record
from avr_bench.support.wording import counted

# A log gets a line of progress after this many figures, which shows life without filling the log.
_FIGURES_PER_PROGRESS_LINE = 10


def main(arguments: Namespace) -> ExitCode:
    """Write the report for a result folder."""
    results = open_results(arguments.folder)
    if results.outdated:  # A later run into that folder did not finish.
        terminal.say(f"Warning: {results.outdated}")
    view = checked_view(
        results,
        rules=arguments.rules,
        axioms=arguments.axioms,
        distributions=arguments.distributions,
        highlight=arguments.highlight,
        width=arguments.width,
        sizes={"m": arguments.m, "k": arguments.k, "n": arguments.n},
    )
    view = replace(view, track=_with_progress)  # The report loops over its figures through `track`.
    if arguments.history:
        view = replace(view, history=_runs_of_same_suite(results, arguments.history))

    terminal.say(f"Drawing the figures for the run that finished on {results.finished}.")
    page, *other_files = write_report(
        results, arguments.force, arguments.trade_off, view, arguments.out
    )
    suffixes = [path.suffix for path in other_files]
    figures = counted(suffixes.count(".pdf"), "figure")
    tables = counted(suffixes.count(".tex"), "LaTeX table")
    terminal.say(f"Wrote {page}, with {figures} in figures/ and {tables} in tables/", stderr=False)
    return ExitCode.FINE


def _runs_of_same_suite(results: Results, history: Path) -> list[RunRecord]:
    """Return a history's runs of the reported suite or, if it has none, the reported run alone.

    A history is the file to which `avr-bench record` adds runs, perhaps of several suites (that is,
    experiments). The user is told of any runs that are left out.
    """
    this_run = history_record(results)
    recorded_runs = read_history(history)
    same_suite = [run for run in recorded_runs if run.has_suite_of(this_run)]
    other_suites = [run for run in recorded_runs if not run.has_suite_of(this_run)]
    if other_suites:
        names = ", ".join(dict.fromkeys(run.suite_file or run.suite for run in other_suites))
        terminal.say(f"The history leaves out {counted(len(other_suites), 'run')} of {names}.")
    return same_suite or [this_run]


def _with_progress(drawings: Sequence[Drawing]) -> Iterator[Drawing]:
    """Yield the figures to be drawn, with a bar on a terminal and occasional lines elsewhere.

    Afterwards, tell the user if some figures had no room for every rule or axiom.
    """
    console = terminal.console(stderr=True)
    if console.is_terminal:
        yield from track(drawings, "Drawing", console=console, transient=True)
    else:
        for done, drawing in enumerate(drawings, 1):
            yield drawing
            if done % _FIGURES_PER_PROGRESS_LINE == 0 or done == len(drawings):
                terminal.say(f"{done} of {counted(len(drawings), 'figure')}")

    # The caption of such a figure has a note that starts with the words `LEFT_OUT`.
    incomplete = sum(LEFT_OUT in drawing.caption for drawing in drawings)
    if incomplete:
        terminal.say(
            f"Not everything fitted in {counted(incomplete, 'figure')}, whose captions say what is "
            "left out. --rules, --axioms and --distributions choose what is drawn."
        )

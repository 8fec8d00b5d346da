"""The command `avr-bench report`."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rich.progress import track

from avr_bench.display.renderers import terminal
from avr_bench.errors import ExitCode
from avr_bench.report.figures.drawing import LEFT_OUT, Drawing
from avr_bench.report.page.writing import write_report
from avr_bench.report.view import view_of
from avr_bench.results.finished_run import Results
from avr_bench.results.formats.history import RunRecord, read_history
from avr_bench.results.opening import open_results
from avr_bench.results.recording import record_of
from avr_bench.support.wording import counted

_FIGURES_PER_LINE = 10


def main(arguments: Namespace) -> ExitCode:
    """Write the report for a result folder."""
    results = open_results(arguments.folder)
    if results.outdated:
        terminal.say(f"Warning: {results.outdated}")
    chosen = arguments.rules, arguments.axioms, arguments.distributions
    view = replace(view_of(results, *chosen, arguments.highlight, arguments.width), track=_tracked)
    if arguments.history:
        view = replace(view, history=_history_of(results, arguments.history))
    terminal.say(f"Drawing the figures for the run that finished on {results.finished}.")
    page, *others = write_report(results, arguments.force, arguments.trade_off, view)
    figures, tables = (sum(path.suffix == suffix for path in others) for suffix in (".pdf", ".tex"))
    beside = (
        f"{counted(figures, 'figure')} in figures/ and {counted(tables, 'LaTeX table')} in tables/"
    )
    terminal.say(f"Wrote {page}, with {beside}", stderr=False)
    return ExitCode.FINE


def _history_of(results: Results, path: Path) -> list[RunRecord]:
    """Return the recorded runs of the same suite or, if there are none, this run alone."""
    this_run, recorded = record_of(results), read_history(path)
    if others := [run for run in recorded if not run.has_suite_of(this_run)]:
        suites = ", ".join(dict.fromkeys(run.suite_file or run.suite for run in others))
        terminal.say(f"The history leaves out {counted(len(others), 'run')} of {suites}.")
    return [run for run in recorded if run.has_suite_of(this_run)] or [this_run]


def _tracked(drawings: Sequence[Drawing]) -> Iterator[Drawing]:
    """Show a bar on a terminal, and occasional lines anywhere else."""
    console = terminal.console(stderr=True)
    if console.is_terminal:
        yield from track(drawings, "Drawing", console=console, transient=True)
    else:
        for done, drawing in enumerate(drawings, 1):
            yield drawing
            if done % _FIGURES_PER_LINE == 0 or done == len(drawings):
                terminal.say(f"{done} of {counted(len(drawings), 'figure')}")
    if cut := sum(LEFT_OUT in drawing.caption for drawing in drawings):
        terminal.say(
            f"Not everything fitted in {counted(cut, 'figure')}, whose captions say what is left "
            "out. --rules, --axioms and --distributions choose what is drawn."
        )

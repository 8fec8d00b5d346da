"""avr-bench report"""

from argparse import Namespace

from avr_bench.display import terminal
from avr_bench.display.table import counted
from avr_bench.errors import ExitCode
from avr_bench.report.page import write_report
from avr_bench.results.stored import load_results


def main(arguments: Namespace) -> ExitCode:
    results = load_results(arguments.folder)
    terminal.say("Drawing the figures.")
    page, *others = write_report(results)
    figures, tables = (sum(path.suffix == suffix for path in others) for suffix in (".pdf", ".tex"))
    beside = (
        f"{counted(figures, 'figure')} in figures/ and {counted(tables, 'LaTeX table')} in tables/"
    )
    terminal.say(f"Wrote {page}, with {beside}", stderr=False)
    return ExitCode.FINE

"""The command `avr-bench gate`."""

from argparse import Namespace

from avr_bench.cli.shared import print_as, verdict_in_sight
from avr_bench.display import gate_text, results_text
from avr_bench.display.renderers.progress_bar import progress_display
from avr_bench.display.table import Block
from avr_bench.display.tables import comparison_tables
from avr_bench.errors import ExitCode
from avr_bench.gate.procedure import run_gate


def main(arguments: Namespace) -> ExitCode:
    """Run the suite here and on the branch that this would join, and fail if a rule got worse."""
    with progress_display(shown=False) as display:  # each run has a bar of its own
        verdict = run_gate(
            arguments.suite,
            arguments.against,
            arguments.out,
            display,
            arguments.tolerance,
            arguments.jobs,
        )
        display.problems(verdict.new)
    details: list[Block] = []
    if verdict.comparison:
        details += comparison_tables.blocks_of(verdict.comparison)
    if arguments.format != "text":
        details += results_text.blocks_of(verdict.new)
    blocks = verdict_in_sight(arguments.format, gate_text.verdict_blocks(verdict), details)
    print_as(arguments.format, blocks, lambda: gate_text.as_json(verdict))
    return ExitCode.FINE if verdict.passed else ExitCode.CHECK_FAILED

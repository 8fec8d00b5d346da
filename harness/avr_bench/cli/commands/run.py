"""The command `avr-bench run`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from avr_bench.errors import ExitCode
from avr_bench.results.formats.layout import mark_started
from avr_bench.running.executors import worker
from avr_bench.support import startup


def main(arguments: Namespace) -> ExitCode:
    """Mark the result folder as having a run under way, and then run the suite."""
    out = arguments.out or Path("results", Path(arguments.suite).stem)
    if not arguments.dry_run:
        mark_started(out)  # before anything can fail, or be interrupted while it loads
    local = arguments.jobs != 0 and arguments.scheduler is None and not arguments.dry_run
    forking = local and sys.platform == "linux" and startup.is_loading()
    if forking:
        os.environ.update(worker.ENVIRONMENT)  # libraries read it as they load
    from avr_bench.cli.commands.run_suite import run_as_side, run_suite
    from avr_bench.kernels.compiling.compiler import warm_up
    from avr_bench.running.executors.forking import spare_workers
    from avr_bench.running.executors.local import most_workers
    from avr_bench.running.runner import job_count

    if forking:
        warm_up()
    ahead = most_workers(min(job_count(arguments.jobs), job_count(None))) if forking else 0
    with spare_workers(ahead):
        startup.loaded()
        if arguments.for_gate:
            return run_as_side(arguments, out)
        return run_suite(arguments, out)

"""Whole experiments from Python. The verbs for single profiles are in `queries`."""

import os
import tempfile
from pathlib import Path
from typing import Any

from avr_bench.counterexamples.budget import Budget
from avr_bench.display.renderers.progress_bar import progress_display
from avr_bench.display.tables import property_tables
from avr_bench.errors import PluginError
from avr_bench.plugins.plugin_files import leaving_no_helpers
from avr_bench.results.finished_run import Results
from avr_bench.results.formats.layout import mark_started
from avr_bench.results.swept_columns import Rows
from avr_bench.running.progress import Progress
from avr_bench.running.runner import run_plan
from avr_bench.suites.loading import SuiteSource, load_suite
from avr_bench.suites.plan import make_plan
from avr_bench.tabulating.whole_table import suite_of, tabulate


@leaving_no_helpers()
def run(
    suite: SuiteSource,
    out: str | os.PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    force: bool = False,
    fresh: bool = False,
    **overrides: Any,
) -> Results:
    """Run a suite file, a bundled suite or a mapping. Other keywords replace the suite's keys.

    Without `out`, the files last as long as the returned object. A plugin that fails does not
    raise: it is reported on standard error and left out, and `results.partial` is true. `force`
    lets the run replace files in `out` that have been edited. What `out` holds is reused as far
    as it still holds, unless the run is `fresh`.
    """
    if out is not None:
        mark_started(Path(out))
    plan = make_plan(load_suite(suite, **overrides))
    temporary = tempfile.TemporaryDirectory(prefix="avr-bench-") if out is None else None
    folder = Path(temporary.name if temporary else out or "")
    with progress_display(progress) as display:
        results = run_plan(
            plan, folder, jobs, scheduler, display if progress else Progress(), force, fresh
        )
        display.problems(results)
    results.keep_alive, results.sources = temporary, plan.suite.distributions
    return results


@leaving_no_helpers()
def properties(
    rules: Any,
    axioms: Any = None,
    *,
    ballots: str | None = None,
    seconds: float | None = None,
    profiles: int | None = None,
    examples: Any = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> Rows:
    """A row for each rule and axiom, with its `status`, an `example` if refuted, and a `note`.

    By default the axioms are all but searches. Each pair is searched for up to 10 seconds, unless
    `seconds` or `profiles` sets its budget. `examples` are profiles or ballot files to try first.

    Where a plugin fails or hangs the status is `failed`, and after Ctrl-C the cells that were not
    settled are `interrupted`. Both are reported on standard error. Raises PluginError if an example
    refutes what a rule claims.
    """
    suite, budget = suite_of(rules, axioms, seed), Budget.of(seconds, profiles)
    with progress_display(progress) as display:
        cells = tabulate(
            suite, ballots, budget, jobs, display if progress else Progress(), examples
        )
        for problem in property_tables.problems(cells, suite):
            display.say(problem)
    for cell in cells:
        if cell.claimed and cell.example:
            detail = f"it claims to satisfy {cell.axiom}, but that is refuted:\n{cell.example}"
            raise PluginError("rule", cell.rule, detail)
    return Rows(property_tables.row_of(cell, suite) for cell in cells)

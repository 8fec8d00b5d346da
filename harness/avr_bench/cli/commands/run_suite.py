"""The work of `avr-bench run`, which is slow to import."""

import shlex
import time
from argparse import Namespace
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

from avr_bench.cli.commands.show import print_results
from avr_bench.cli.shared import print_as, working
from avr_bench.display.renderers import terminal
from avr_bench.display.renderers.progress_bar import progress_display
from avr_bench.display.table import Block, Table, duration
from avr_bench.errors import ExitCode
from avr_bench.running.estimate import estimate
from avr_bench.running.reuse.saved_chunks import advice
from avr_bench.running.runner import job_count, run_plan
from avr_bench.suites.boards import ranges_text
from avr_bench.suites.loading import load_suite
from avr_bench.suites.plan import Plan, PlannedCell, make_plan
from avr_bench.support.wording import counted

_MOST_SEATS_LISTED = 10


def run_suite(arguments: Namespace, out: Path) -> ExitCode:
    """Run the suite into `out` and print its results, or only estimate it for `--dry-run`."""
    started = time.perf_counter()
    given = {
        key: value for key in ("profiles", "seed") if (value := getattr(arguments, key)) is not None
    }
    with working():
        plan = make_plan(load_suite(arguments.suite, **given))
    if arguments.dry_run:
        return _dry_run(plan, arguments)
    with working(), progress_display() as display:
        display.say(f"{plan.suite.name}: {_size(plan)}.")
        workers = arguments.jobs, arguments.scheduler
        results = run_plan(plan, out, *workers, display, arguments.force, arguments.fresh)
    print_results(results, arguments)
    display.problems(results)
    took = duration(time.perf_counter() - started)
    terminal.say(
        "\n"
        f"Done in {took}. {'Partial results' if results.partial else 'Results'} are in "
        f"{results.folder}"
    )
    terminal.say(f"For figures and more: avr-bench report {shlex.quote(str(results.folder))}")
    if results.partial:
        return ExitCode.PLUGIN_FAILED
    return ExitCode.CHECK_FAILED if results.manifest["refuted"] else ExitCode.FINE


def run_as_side(arguments: Namespace, out: Path) -> ExitCode:
    """Make a run that `avr-bench gate` has asked for, which reads the outcome from a file."""
    from avr_bench.gate.side_runs import is_quiet, run_for_gate  # which no other run needs

    with working(), progress_display() as display:
        display.quiet = is_quiet(arguments.for_gate)
        run_for_gate(arguments.for_gate, out, arguments.jobs, display)
    return ExitCode.FINE


def _size(plan: Plan) -> str:
    suite = plan.suite
    parts = [counted(len(suite.rules), "rule"), counted(len(suite.axioms), "axiom")]
    if suite.measures:
        parts.append(counted(len(suite.measures), "measure"))
    return (
        f"{', '.join(parts[:-1])} and {parts[-1]} on {counted(plan.profiles, 'profile')} in "
        f"{counted(len(plan.cells), 'cell')}"
    )


def _seats(m: int, seats: list[int]) -> str:
    distinct = dict.fromkeys(seats)
    few = len(distinct) <= _MOST_SEATS_LISTED
    return ", ".join(map(str, distinct)) if few else ranges_text(distinct, range(m))


def _dry_run(plan: Plan, arguments: Namespace) -> ExitCode:
    jobs = max(1, job_count(arguments.jobs))
    with working(), progress_display() as display:
        if text := advice(plan.suite.entries()):
            display.say(text)
        trial = estimate(plan, display)
    groups: dict[tuple[str, int], list[PlannedCell]] = defaultdict(list)
    for planned in plan.cells.values():
        groups[planned.cell.distribution, planned.cell.m].append(planned)
    rows = [
        [
            label,
            str(m),
            _seats(m, [p.cell.k for p in cells]),
            ", ".join(dict.fromkeys(str(p.cell.n or "as filed") for p in cells)),
            f"{len(cells):,}",
            f"{sum(p.profiles for p in cells):,}",
        ]
        for (label, m), cells in groups.items()
    ]
    blocks: list[Block] = [
        Table(
            _size(plan),
            ["distribution", "m", "k", "n", "cells", "profiles"],
            rows,
            notes=plan.notes,
        )
    ]
    models = f"Models to fit: {trial.models_to_fit:,} of {trial.models:,}."
    if trial.fit_seconds:
        at_once = min(jobs, trial.models_to_fit)
        models += f" That should take {duration(trial.fit_seconds / at_once)}."
    if learners := [rule.label for rule in plan.suite.rules if rule.plugin.learner]:
        models += f" The estimate below leaves out {', '.join(learners)}."
    blocks.append(models)
    blocks.append(
        f"Estimate, from a short trial: {duration(trial.core_seconds / jobs)} on "
        f"{counted(jobs, 'worker')} here, "
        f"and {trial.bytes_per_worker / 1e6:,.0f} MB of memory for each."
    )
    cells = [
        {
            **planned.cell._asdict(),
            "profiles": planned.profiles,
            "left_out": [entry.label for entry, _ in planned.lineup.left_out],
        }
        for planned in plan.cells.values()
    ]
    data = {"cells": cells, "jobs": jobs, **asdict(trial), "notes": plan.notes}
    print_as(arguments.format, blocks, lambda: data)
    return ExitCode.FINE

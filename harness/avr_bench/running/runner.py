"""Run a plan, from locking the result folder to storing the results in it.

A *plan* is a suite's work, laid out in advance: its *cells* (each one distribution with one m, k
and n), whose profiles are cut into *chunks*. An *executor* hands tasks to worker processes, or
performs them in this one. `run_plan` goes through these stages:

1. It fits the models of the rules that learn.
2. It evaluates each chunk, reusing whatever an earlier run saved that is still valid.
3. It saves examples, such as profiles on which a claim is refuted.
4. It writes the *manifest*, the record of what was run, and commits the results.

A plugin that fails does not stop the run. It is dropped from the plan, and stages 1 and 2 start
again, reusing what they can. The results are then marked as partial.
"""

import json
import time
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from loky import cpu_count

from avr_bench.errors import InputError, PluginError
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.saved_results import qualified_label
from avr_bench.results.csv_tables import table_names
from avr_bench.results.finished_run import Results
from avr_bench.results.folder.workspace import Workspace, workspace
from avr_bench.results.formats.provenance import PROFILES, provenance_file_name
from avr_bench.results.formats.stored_models import encode_model, model_file_name
from avr_bench.results.leaderboard import board_names_by_cell
from avr_bench.running.evaluating import Evaluation
from avr_bench.running.examples.failures import record_failure, record_refuted_claims
from avr_bench.running.examples.implications import save_implications
from avr_bench.running.examples.saved_witnesses import save_witnesses
from avr_bench.running.executors.cluster import ClusterExecutor
from avr_bench.running.executors.local import LocalExecutor, most_workers
from avr_bench.running.executors.tasks import Executor, InProcess, in_process_notice
from avr_bench.running.fitting import fit_models
from avr_bench.running.manifest import (
    left_out_by_board,
    mark_rules_that_drew_lots,
    new_manifest,
    software_used,
)
from avr_bench.running.placement import code_for_workers, reason_against_workers
from avr_bench.running.progress import Progress
from avr_bench.running.reference_answers import reference_answers
from avr_bench.running.reuse.model_cache import ModelCache
from avr_bench.running.reuse.saved_chunks import reuse_advice, reuse_summary
from avr_bench.running.timings import Timings
from avr_bench.suites.loading import Suite
from avr_bench.suites.plan import Plan
from avr_bench.support.git import state_of_repository

# `jobs` is the number of worker processes, so a larger one is taken to be a mistake.
MOST_JOBS = 1024


def job_count(jobs: int | None) -> int:
    """Return how many workers to use: the number given or, for None, one for each core.

    0 means that the work is done in this process. Raise an InputError for a number out of range.
    """
    if jobs is None:
        return int(cpu_count())
    if not 0 <= jobs <= MOST_JOBS:
        raise InputError(f"jobs must be between 0 and {MOST_JOBS}, not {jobs}")
    return jobs


def executor_for(
    suite: Suite, jobs: int, scheduler: str | None, scratch: Path, progress: Progress
) -> Executor:
    """Return the executor for a suite: a Dask cluster if there is a scheduler, or local workers.

    The tasks stay in this process if `jobs` is 0 and there is no scheduler, or if some plugin
    cannot be sent to workers. Local workers keep their status files in the folder `scratch`.
    """
    if jobs == 0 and scheduler is None:
        return InProcess()
    if reason := reason_against_workers(suite):
        progress.say(in_process_notice(reason))
        return InProcess()

    code = code_for_workers(suite)
    timeout = suite.settings.timeout
    memory_gb = suite.settings.memory_gb
    if scheduler is not None:
        distinct_software = dict.fromkeys(software_used(suite))
        return ClusterExecutor(scheduler, code, distinct_software, timeout, memory_gb)

    workers = most_workers(jobs)
    if workers < jobs:
        progress.say(f"Using {workers} workers, not {jobs}: raise `ulimit -n` to have more.")
    return LocalExecutor(workers, code, scratch.resolve(), timeout, memory_gb, progress.say)


def run_plan(
    plan: Plan,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress,
    force: bool = False,
    fresh: bool = False,
) -> Results:
    """Run the plan, store its results in the folder `out`, and return them.

    `jobs` is the number of local workers, and `scheduler` the address of a Dask scheduler to use in
    their place. With `force`, files in `out` are replaced even if avr-bench did not write them or
    they have been edited since. With `fresh`, no saved work is reused.
    """
    started = time.perf_counter()
    jobs = job_count(jobs)
    git_state = state_of_repository(plan.suite.resolver.ballot_finder.folder, plan.suite.file)
    for note in plan.notes:
        progress.say(note)
    if advice_on_reuse := reuse_advice(plan.suite.entries()):
        progress.say(advice_on_reuse)

    executor = executor_for(plan.suite, jobs, scheduler, Workspace.scratch_in(out), progress)
    if isinstance(executor, InProcess):
        recorded_jobs = 0
    elif scheduler:
        recorded_jobs = None  # A cluster's workers may come and go.
    else:
        recorded_jobs = jobs

    csv_files = table_names(bool(plan.suite.measures))
    # The workspace locks the folder, and keeps the new files apart until `commit` puts them in
    # place. The outer `closing` covers the case that the folder cannot be locked.
    with closing(executor), workspace(out, fresh, force, csv_files) as work:
        with closing(executor):  # The workers must stop before the folder's lock is released.
            results = _run_stages(plan, work, executor, progress, fresh)

        results.manifest |= git_state
        results.manifest["timings"] |= {
            "seconds": round(time.perf_counter() - started, 3),
            "jobs": recorded_jobs,
        }
        return work.commit(results)


class _EvaluatedPlan(NamedTuple):
    """The outcome of fitting and evaluating a plan."""

    plan: Plan  # It lacks the plugins that failed, and whatever uses them.
    cells: list[CellResult]
    models: list[dict[str, Any]]  # These are the manifest's records of the models.
    failures: list[dict[str, Any]]  # These are the manifest's records of the failed plugins.


def _run_stages(
    plan: Plan, work: Workspace, executor: Executor, progress: Progress, fresh: bool
) -> Results:
    """Do all of the run's work in the locked workspace, and return the uncommitted results."""
    timings = Timings(work.earlier_seconds())
    plan, cells, models, failures = _fit_and_evaluate(
        plan, work, executor, progress, timings, fresh
    )
    _delete_unused_chunks(work, cells)
    _report_reuse(plan, timings, progress)

    save_implications(plan, cells, work, executor)  # examples of one axiom not implying another
    # These are checksums by which a later command notices that an axiom or measure was edited.
    references = reference_answers(plan, executor, work)

    boards = board_names_by_cell(cells)  # the name of each cell's leaderboard
    is_partial = bool(failures)
    manifest = new_manifest(plan.suite, plan.notes, work.destination(is_partial), is_partial)
    manifest |= {
        "failures": failures,
        "refuted": record_refuted_claims(plan, cells, work, executor),
        "models": models,
        "timings": {
            "seconds_per_profile": timings.seconds_per_profile(boards),
            "reused": {name: count for name, count in sorted(timings.reused.items()) if count > 0},
        },
        "cells": [result.manifest_item() for result in cells],
        "reference_answers": references,
    }
    if left_out := left_out_by_board(plan, boards):
        manifest["left_out"] = left_out
    mark_rules_that_drew_lots(manifest, plan.suite, cells)

    # The round trip through JSON makes the manifest just what a later reader of the file will get.
    return Results(work.path, json.loads(json.dumps(manifest)), cells)


def _fit_and_evaluate(
    plan: Plan,
    work: Workspace,
    executor: Executor,
    progress: Progress,
    timings: Timings,
    fresh: bool,
) -> _EvaluatedPlan:
    """Fit the models and evaluate the chunks. After a plugin fails, start again without it."""
    run_folder = Workspace.scratch_in(work.folder) / "models"
    model_cache = ModelCache(progress.say, run_folder, fresh, results_folder=work.folder)
    failures: list[dict[str, Any]] = []
    while True:
        try:
            models = fit_models(plan, executor, model_cache, progress)
            evaluation = Evaluation(plan, work, executor, model_cache, progress)
            cells = evaluation.run(timings)
            # Finding examples of inter-profile violations calls plugins too, which may fail.
            save_witnesses(evaluation, cells)
            for fit in plan.distinct_fits():
                work.write(model_file_name(fit.key), encode_model(model_cache.require(fit)))
            return _EvaluatedPlan(plan=plan, cells=cells, models=models, failures=failures)
        except PluginError as error:
            smaller_plan, dropped = plan.without(error.kind, error.label)
            if not dropped:
                raise
            progress.say(
                f"The {error.kind} {error.label} failed: going on without {', '.join(dropped)}."
            )
            failures.append({**record_failure(plan, error, work, executor), "left_out": dropped})
            plan = smaller_plan


def _delete_unused_chunks(work: Workspace, cells: list[CellResult]) -> None:
    """Keep only the results' chunks, each with the file that records what it was made from."""
    chunks = [
        result.cell.chunk_file(number) for result in cells for number in range(result.chunk_count)
    ]
    work.keep_only([*chunks, *map(provenance_file_name, chunks)])


def _report_reuse(plan: Plan, timings: Timings, progress: Progress) -> None:
    """Tell the user how much saved work was reused, if any was."""
    if timings.reused[PROFILES]:  # This is the number of profiles on which anything was reused.
        entries = *plan.suite.rules, *plan.suite.axioms, *plan.suite.measures
        progress.say(reuse_summary(timings.reused, map(qualified_label, entries), plan.profiles))

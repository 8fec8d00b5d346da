"""Run a plan from start to stored results."""

import json
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from loky import cpu_count

from avr_bench.errors import InputError, PluginError
from avr_bench.metrics.core.recall import name_of
from avr_bench.results.csv_tables import table_names
from avr_bench.results.finished_run import Results
from avr_bench.results.folder.workspace import Workspace, workspace
from avr_bench.results.formats.provenance import PROFILES, name_beside
from avr_bench.results.leaderboard import boards_of
from avr_bench.running.evaluating import Evaluation
from avr_bench.running.examples.saved_witnesses import save_witnesses
from avr_bench.running.examples.saving import Examples
from avr_bench.running.executors.cluster import ClusterExecutor
from avr_bench.running.executors.local import LocalExecutor, most_workers
from avr_bench.running.executors.tasks import Executor, InProcess, staying_here
from avr_bench.running.fitting import fit_models
from avr_bench.running.manifest import left_out_of, new_manifest, software
from avr_bench.running.placement import code_of, reason_to_stay
from avr_bench.running.progress import Progress
from avr_bench.running.reference_answers import reference_answers
from avr_bench.running.reuse.model_cache import ModelCache
from avr_bench.running.reuse.saved_chunks import advice, summary
from avr_bench.running.timings import Timings
from avr_bench.suites.loading import Suite
from avr_bench.suites.plan import Plan
from avr_bench.support.git import state_of_repository

MOST_JOBS = 1024


def job_count(jobs: int | None) -> int:
    """How many workers to use: the number given, or one for each core."""
    if jobs is not None and not 0 <= jobs <= MOST_JOBS:
        raise InputError(f"jobs must be between 0 and {MOST_JOBS}, not {jobs}")
    return int(cpu_count()) if jobs is None else jobs


def executor_for(
    suite: Suite, jobs: int, scheduler: str | None, scratch: Path, progress: Progress
) -> Executor:
    """Return a cluster if there is a scheduler, and else that many local workers.

    It is this process if `jobs` is 0, or if some plugin cannot go to workers.
    """
    if jobs == 0 and scheduler is None:
        return InProcess()
    if reason := reason_to_stay(suite):
        progress.say(staying_here(reason))
        return InProcess()
    code, limits = code_of(suite), (suite.settings.timeout, suite.settings.memory_gb)
    if scheduler is not None:
        return ClusterExecutor(scheduler, code, dict.fromkeys(software(suite)), *limits)
    if (allowed := most_workers(jobs)) < jobs:
        progress.say(f"Using {allowed} workers, not {jobs}: raise `ulimit -n` to have more.")
    return LocalExecutor(allowed, code, scratch.resolve(), *limits, progress.say)


def run_plan(
    plan: Plan,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress,
    force: bool = False,
    fresh: bool = False,
) -> Results:
    """Fit, evaluate and store in `out`, reusing what is saved there unless the run is `fresh`."""
    started, jobs = time.perf_counter(), job_count(jobs)
    checkout = state_of_repository(plan.suite.resolver.ballot_finder.folder, plan.suite.file)
    for note in plan.notes:
        progress.say(note)
    if text := advice(plan.suite.entries()):
        progress.say(text)
    executor = executor_for(plan.suite, jobs, scheduler, Workspace.scratch_in(out), progress)
    if isinstance(executor, InProcess):
        jobs, scheduler = 0, None
    tables = table_names(bool(plan.suite.measures))
    with closing(executor), workspace(out, fresh, force, tables) as work:
        try:
            results = _run(plan, work, executor, progress, fresh)
        finally:
            executor.close()  # before the lock is released
        results.manifest |= checkout
        results.manifest["timings"] |= {
            "seconds": round(time.perf_counter() - started, 3),
            "jobs": None if scheduler else jobs,
        }
        return work.commit(results)


def _run(
    plan: Plan, work: Workspace, executor: Executor, progress: Progress, fresh: bool
) -> Results:
    store = ModelCache(progress.say, Workspace.scratch_in(work.folder) / "models", fresh)
    examples = Examples(work, executor)
    timings, failures = Timings(work.earlier_seconds()), list[dict[str, Any]]()
    while True:
        try:
            models = fit_models(plan, executor, store, progress)
            evaluation = Evaluation(plan, work, executor, store, progress)
            cells = evaluation.run(timings)
            save_witnesses(evaluation, cells)
            break
        except PluginError as error:
            rest, dropped = plan.without(error.kind, error.label)
            if not dropped:
                raise
            progress.say(
                f"The {error.kind} {error.label} failed: going on without {', '.join(dropped)}."
            )
            failures.append({**examples.failure(plan, error), "left_out": dropped})
            plan = rest
    chunks = [result.cell.chunk_file(i) for result in cells for i in range(result.chunks)]
    work.keep_only([*chunks, *map(name_beside, chunks)])
    if timings.reused[PROFILES]:
        names = (
            name_of(entry)
            for entry in (*plan.suite.rules, *plan.suite.axioms, *plan.suite.measures)
        )
        progress.say(summary(timings.reused, names, plan.profiles))
    examples.implications(plan, cells)
    references = reference_answers(plan, executor, work)
    boards = boards_of(cells)
    manifest: dict[str, Any] = new_manifest(
        plan.suite, plan.notes, work.destination(bool(failures)), bool(failures)
    ) | {
        "failures": failures,
        "refuted": examples.refuted_claims(plan, cells),
        "models": models,
        "timings": {
            "seconds_per_profile": timings.per_profile(boards),
            "reused": dict(sorted((+timings.reused).items())),
        },
        "cells": [result.describe() for result in cells],
        "reference_answers": references,
    }
    if left_out := left_out_of(plan, boards):
        manifest["left_out"] = left_out
    drew = {r.rules[i] for r in cells for i in r.counts["drew_lots"].nonzero()[0]}
    for rule in manifest["suite"]["rules"]:
        rule["randomised"] |= rule["label"] in drew
    manifest["drawing_lots"] = [
        rule.label
        for rule in plan.suite.rules
        if rule.label in drew or "rng" in rule.plugin.arguments
    ]
    return Results(work.path, json.loads(json.dumps(manifest)), cells)

"""Record what a user's axioms and measures mean, by asking them about fixed committees.

The gate, the history and `merge` must notice when such a plugin has been edited. Its source cannot
tell them, since it often shares a package with rules that are meant to change. So every run lets
two *reference rules*, which never change, elect on each cell's first profiles. It has the plugin
judge those, and stores one weighted sum of the answers. Built-in plugins need none of this: their
`revision` says when their meaning changes.

Any change to the reference rules, to their profiles or to the weights makes every stored sum look
like an edit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from avr_bench.calling.blocks import Chunk
from avr_bench.elections.batch import Batch
from avr_bench.errors import PluginError
from avr_bench.kernels.arrays import Array, Ints
from avr_bench.metrics.all_kinds import job_of
from avr_bench.metrics.chunk_evaluation import evaluate
from avr_bench.metrics.core.job import Job
from avr_bench.metrics.core.recall import name_of
from avr_bench.plugins.entries import Entry, is_unchanged
from avr_bench.plugins.plugin_kinds import Rule
from avr_bench.plugins.plugin_source import OWN_PACKAGE
from avr_bench.results.folder.workspace import Workspace
from avr_bench.running.executors.tasks import Executor, Task, within
from avr_bench.running.reuse.saved_chunks import profiles_key
from avr_bench.suites.plan import Plan, PlannedCell
from avr_bench.support.digests import digest

# Very likely to show an edit that changes one answer in fifty, and few beside a cell's thousands.
_PROFILES = 128
_MODULUS = 11  # large enough for few ties among the alternatives of small elections
_KEPT_AS = "reference-answers"


def _points(batch: Batch) -> Ints:
    """Return each alternative's Borda points, less a constant, or else its approvals."""
    if not batch.ranked:
        return batch.support
    return np.asarray(-np.einsum("pab,pb->pa", batch.columns, batch.counts))


def _scrambled_points(batch: Batch) -> Ints:
    """Return scores that make any committee about as likely to win as any other."""
    return _points(batch) % _MODULUS


# One elects good committees and one all sorts, since an edit may concern only either.
_REFERENCE_RULES = [
    Entry(label, Rule(label, function, "scores", needs="any", pure=True), {})
    for label, function in (("sensible", _points), ("erratic", _scrambled_points))
]


def reference_answers(
    plan: Plan, executor: Executor, work: Workspace
) -> dict[str, dict[str, float]]:
    """Return the sums by cell, and then by a name such as `axiom mine`.

    There are none if a plugin fails on the reference rules' committees, which is no reason to
    drop it from a run that it has served.
    """
    saved = work.read_for_reuse(_KEPT_AS)
    sums: dict[tuple[int, str], float] = {}  # by the cell's number and the plugin's name
    reuse_keys: dict[tuple[int, str], str] = {}

    def tasks() -> Iterator[Task]:
        for planned in plan.cells.values():
            for judge in _users_judges(planned):
                place = planned.number, name_of(judge)
                job, chunks = _job(plan, judge), _first_profiles(planned)
                if key := _reuse_key(job, chunks, judge, planned):
                    reuse_keys[place] = key
                if key in saved:
                    sums[place] = saved[key]
                else:
                    arguments = _sum_of_answers, executor.pack(job), executor.pack(chunks)
                    yield Task(place, within, (plan.suite.settings.timeout, *arguments))

    try:
        sums.update(executor.run(tasks(), lambda workers: None))
    except PluginError:
        return {}
    work.keep_for_reuse(_KEPT_AS, {key: sums[place] for place, key in reuse_keys.items()})
    by_cell: dict[str, dict[str, float]] = {}
    for (number, name), total in sorted(sums.items()):
        by_cell.setdefault(str(plan.cells[number].cell), {})[name] = total
    return by_cell


def _users_judges(planned: PlannedCell) -> list[Entry[Any]]:
    """Return the cell's axioms and measures that are not built in."""
    judges = *planned.lineup.axioms, *planned.lineup.measures
    return [judge for judge in judges if judge.package != OWN_PACKAGE]


def _job(plan: Plan, judge: Entry[Any]) -> Job:
    settings = plan.suite.settings
    entries = _REFERENCE_RULES, [replace(judge, weight=1.0)], plan.suite.distance
    job = job_of(settings.seed, settings.approval, *entries, diagnostics=False)
    return replace(job, distance=None)


def _first_profiles(planned: PlannedCell) -> list[Chunk]:
    """Return the profiles to ask about. Ballot files go by their votes, and not by their names."""
    if not planned.elections:
        return [planned.span(0, _PROFILES)]
    elections = sorted(planned.elections, key=lambda election: election.identity)
    return [Chunk(planned.cell, 0, 1, election) for election in elections[:_PROFILES]]


def _reuse_key(job: Job, chunks: Sequence[Chunk], judge: Entry[Any], planned: PlannedCell) -> str:
    """Return a digest of all that shapes the sum, or "" if that is not all declared."""
    entries = [*judge.family_tree(), *planned.distribution.family_tree()]
    if not (judge.pure and planned.distribution.pure and is_unchanged(entries)):
        return ""
    return digest(judge.fingerprint, [(profiles_key(job, chunk), chunk.stop) for chunk in chunks])


def _sum_of_answers(job: Job, chunks: Sequence[Chunk]) -> float:
    """Return a mean of the answers of the job's one judge, under weights that all differ."""
    answers: list[Array] = []
    for chunk in chunks:
        outcome, _, _ = evaluate(job, chunk, {})
        for record in outcome.records.values():
            answers.append(record.answers(range(len(job.rules)), record.labels).ravel())
    values = np.concatenate(answers)
    weights = 2 + np.sin(np.arange(len(values)))  # so that two changed answers do not cancel out
    return float(values @ (weights / weights.sum()))

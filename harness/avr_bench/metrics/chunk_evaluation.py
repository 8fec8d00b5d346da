"""Evaluate one chunk."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from avr_bench.calling.blocks import Chunk, block_size, digest_of, stream
from avr_bench.calling.electing import Elected, Fitted, elect_batch, require_same_committees
from avr_bench.calling.repeating import asking_twice_in_full
from avr_bench.elections.batch import Batch
from avr_bench.errors import PluginError
from avr_bench.kernels.arrays import Array, Committees
from avr_bench.kernels.compiling.turns import in_any_order
from avr_bench.metrics.all_kinds import KINDS
from avr_bench.metrics.core.job import Job
from avr_bench.metrics.core.kind import Block
from avr_bench.metrics.core.outcome import Outcome, elected_bits
from avr_bench.metrics.core.recall import Earlier, Recall, Tables, name_of
from avr_bench.metrics.core.tally import Counts, merge_counts
from avr_bench.metrics.diagnostics import all_committees
from avr_bench.metrics.diagnostics.diagnostics_kind import saved_diagnostics
from avr_bench.metrics.rates.inter_profile_kind import INTER_PROFILE
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Rule
from avr_bench.support import activity


@dataclass
class Effort:
    """What a chunk cost, and what it did not."""

    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by rule
    timed: Counter[str] = field(default_factory=Counter)  # the profiles that those were spent on
    reused: Counter[str] = field(default_factory=Counter)  # profiles, by the entry's name


class _Evaluated(NamedTuple):
    committees: Committees
    parts: dict[str, Any]  # of each kind's record
    counts: Counts


@asking_twice_in_full()
def evaluate(
    job: Job, chunk: Chunk, models: Mapping[str, Fitted], earlier: Sequence[Earlier] = ()
) -> tuple[Outcome, Tables, Effort]:
    """What the rules elect and violate on the chunk, computing only what `earlier` lacks."""
    span, size = (chunk.start, chunk.stop), block_size(chunk.cell)
    diagnosed = saved_diagnostics(job, [own for own in earlier if own.span == span])
    blocks, tables, effort, digest = [], Tables(), Effort(), 0
    for start, ballots in chunk.blocks(job.seed):
        batch = Batch(ballots, chunk.cell.k, job.approval)
        recall = Recall(batch, start, size, earlier)

        def work(part: Batch, whole: Recall = recall) -> _Evaluated:
            known = whole if part is whole.batch else Recall(part, whole.start, size)
            return _evaluate_batch(job, chunk, known, models, effort, bool(diagnosed))

        try:
            blocks.append(work(batch))
        except PluginError as error:
            raise _pinned_down(error, work, batch, start) from None
        effort.reused.update({name_of(e): len(batch) for e in job.entries if recall.holds(e)})
        tables |= recall.tables
        digest += digest_of(start, ballots)
    committees, parts, counts = zip(*blocks, strict=True)
    outcome = Outcome(
        rules=job.rule_labels,
        profiles=chunk.stop - chunk.start,
        elected_bits=elected_bits(np.concatenate(committees, axis=1), chunk.cell.m),
        digest=digest % 2**256,
        counts={**diagnosed, **reduce(merge_counts, counts)},
        records={
            name: KINDS[name].join(labels, [own[name] for own in parts])
            for name, labels in job.labels.items()
        },
    )
    return outcome, tables, effort


def _evaluate_batch(
    job: Job,
    chunk: Chunk,
    recall: Recall,
    models: Mapping[str, Fitted],
    effort: Effort,
    diagnosed: bool,
) -> _Evaluated:
    batch = recall.batch
    affordable = all_committees.affordable(batch.m, batch.k, job.axioms)
    diagnosing = job.diagnostics and affordable and not diagnosed
    recall.offer_verdicts(job.axioms)
    elected = _elect(job, chunk, recall, models, effort, with_ties=diagnosing)
    if diagnosed:
        recall.keep_saved(job.entries)
    committees = np.stack([own.committees for own in elected])
    block = Block(job, batch, recall.start, elected, committees, models, recall, diagnosing)
    parts, counts = {}, dict[str, Array]()
    for name, kind in KINDS.items():
        parts[name], own = kind.compute(block)
        counts |= own
    return _Evaluated(committees, parts, counts)


def _elect(
    job: Job,
    chunk: Chunk,
    recall: Recall,
    models: Mapping[str, Fitted],
    effort: Effort,
    with_ties: bool,
) -> list[Elected]:
    batch, rerunning = recall.batch, job.judges.get(INTER_PROFILE.name, ())
    all_rerun = all(map(recall.holds, rerunning))  # else a rule's relabelling is needed again

    def elect(rule: Entry[Rule]) -> Elected:
        if not (all_rerun and (own := recall.elected(rule, with_ties))):
            model, rng = models.get(rule.label), lots_of(job, chunk, recall.start, rule)
            own, spent = batch.timed(partial(elect_batch, rule, batch, rng, model))
            require_same_committees(rule, batch, rng, model, own)
            effort.seconds[rule.label] += spent
            effort.timed[rule.label] += len(batch)
        return own

    elected = in_any_order(elect, job.rules, attrgetter("pure"))
    return [*map(recall.keep_ties, job.rules, elected)] if with_ties else elected


def lots_of(
    job: Job, chunk: Chunk, start: int, rule: Entry[Rule]
) -> Callable[[], np.random.Generator]:
    """What makes the rule's generator for the block that begins with profile `start`."""
    return partial(stream, job.seed, chunk.cell, start, "elect", rule.label)


def _pinned_down(
    error: PluginError, work: Callable[[Batch], object], batch: Batch, start: int
) -> PluginError:
    """Halve the batch for as long as the failure stays, to find a profile that causes it."""
    while error.index is None and len(batch) > 1:
        middle = len(batch) // 2
        for offset, part in ((0, slice(middle)), (middle, slice(middle, None))):
            half = batch.holding(batch.ballots.take(part))
            activity.at_block(start + offset)
            try:
                work(half)
            except PluginError as again:
                if (again.kind, again.label) == (error.kind, error.label):
                    error, batch, start = again, half, start + offset
                    break
        else:
            return error
    index = start if error.index is None else error.index
    return PluginError(error.kind, error.label, error.detail, index)

"""The witnesses for violations of inter-profile axioms that a run has found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from avr_bench.calling.blocks import Chunk
from avr_bench.calling.electing import Elected, Fitted, elect_batch
from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.rerunning import Finding, judge_rules
from avr_bench.calling.tie_checks import Clarity, TieCheck, clearest_violation
from avr_bench.calling.tie_orders import FEW_ORDERS, places_in
from avr_bench.elections.batch import Batch
from avr_bench.elections.naming import has_names, lettered
from avr_bench.elections.profile import Profile
from avr_bench.elections.shrinking import is_proper_case, shrink
from avr_bench.errors import PluginError
from avr_bench.metrics.chunk_evaluation import lots_of
from avr_bench.metrics.core.job import Job
from avr_bench.metrics.rates.inter_profile_kind import INTER_PROFILE, rerunning
from avr_bench.plugins.entries import Election, Entry
from avr_bench.plugins.plugin_kinds import Axiom
from avr_bench.plugins.witness import Witness

Violation = tuple[str, str, int]  # the labels of the rule and the axiom, and the profile's number

_ORDERS = 720  # that are tried on the final example
_ORDER_PLACES = 2**20  # alternatives × ballots, over all the orders that are tried
_SHRUNK_PLACES = 11_000  # the same for the largest profile that is shrunk


class Example(NamedTuple):
    """A violation of an inter-profile axiom."""

    profile: Profile  # with `seats` set
    witness: Witness
    ties: TieCheck
    is_shrunk: bool


def witnesses_in(
    job: Job, chunk: Chunk, models: Mapping[str, Fitted], wanted: Sequence[Violation]
) -> dict[Violation, Example]:
    """An example for each violation. A sampled profile is shrunk, and a file's stays whole."""
    found = {}
    axioms = {axiom.label: axiom for axiom in job.judges[INTER_PROFILE.name]}
    for start, ballots in chunk.blocks(job.seed):
        batch = Batch(ballots, chunk.cell.k, job.approval)
        elected: dict[str, Elected] = {}
        for label, name, index in (own for own in wanted if 0 <= own[2] - start < len(batch)):
            rule, model = job.rules[job.rule_labels.index(label)], models.get(label)
            if label not in elected:
                elected[label] = elect_batch(rule, batch, lots_of(job, chunk, start, rule), model)
            row, labels = [index - start], elected[label].labels
            own = Elected(
                elected[label].committees[row], labels=None if labels is None else labels[row]
            )
            run = FirstRun(rule, batch.holding(ballots.take(row)), own, model)
            with rerunning(index):
                if example := _example(axioms[name], run, chunk):
                    found[label, name, index] = example
    return found


def _example(axiom: Entry[Axiom], run: FirstRun, chunk: Chunk) -> Example | None:
    from_file, searches = isinstance(chunk.source, Election), axiom.plugin.searches
    keeps_names = from_file or has_names(run.batch.profiles[0])
    is_slow = searches or places_in(run.batch) > _SHRUNK_PLACES  # and shrinking runs it often
    is_shrunk = not (from_file or is_slow or run.elected.labels is not None)
    if is_shrunk:
        run = _shrunk(axiom, run)
    profile = replace(run.batch.profiles[0], seats=run.batch.k)
    if not keeps_names:
        profile = lettered(profile)
    orders = max(2, min(_ORDERS, _ORDER_PLACES // places_in(run.batch)))
    found = clearest_violation(axiom, run, profile, orders)
    return Example(profile, *found, is_shrunk) if found else None


def _clarity(axiom: Entry[Axiom], run: FirstRun) -> Clarity:
    found = clearest_violation(axiom, run, run.batch.profiles[0], FEW_ORDERS)
    return found[1].clarity if found else Clarity.NEEDS_TIE


def _shrunk(axiom: Entry[Axiom], run: FirstRun) -> FirstRun:
    """The run on the smallest profile that dropping things gives. Ties gain no part in it."""
    rule, first = run.rule, (run.batch.profiles[0], run.batch.k)
    clarity, runs = _clarity(axiom, run), [run]

    def shows(profile: Profile, k: int) -> bool:
        if rule.refusal(profile.m, k) or axiom.refusal(profile.m, k):
            return False
        if is_proper_case(*first) and not is_proper_case(profile, k):
            return False
        batch = Batch.of([profile], k, run.batch.approval)
        try:
            elected = elect_batch(rule, batch, np.random.default_rng, run.fitted)
            own = FirstRun(rule, batch, elected, run.fitted)
            if judge_rules([axiom], [own]).item() != Finding.VIOLATED:
                return False
            if clarity > Clarity.NEEDS_TIE and _clarity(axiom, own) < clarity:
                return False
        except PluginError:  # a plugin need serve only the sizes that its suite has
            return False
        runs.append(own)
        return True

    shrink(first, shows, fixed_size=run.fitted is not None)
    return runs[-1]

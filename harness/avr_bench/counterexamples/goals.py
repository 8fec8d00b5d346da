"""What a search climbs: a measure, a relaxed axiom, freedom from ties, or smallness."""

from dataclasses import replace

import numpy as np

from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.judging import judge, measure
from avr_bench.calling.tie_checks import Clarity
from avr_bench.counterexamples.climbing import Goal
from avr_bench.counterexamples.runs import Runs
from avr_bench.counterexamples.sketches import Sketches
from avr_bench.counterexamples.steadiness import SCORES, steadiness
from avr_bench.counterexamples.trials import Trials
from avr_bench.kernels.arrays import Floats
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Measure

_ORDERS, _ORDERS_TO_THIN = 7, 3  # other tie orders under which each violation is tried


def badness(entry: Entry[Measure], value: float) -> float:
    """The measure's value with the sign that makes higher worse, and back again."""
    return value if entry.plugin.better == "lower" else -value


def by_measure(runs: Runs, entry: Entry[Measure], tie_orders: int = 1) -> Goal:
    """A bad value of the measure for the rule's committee."""

    def values(run: FirstRun) -> Floats:
        return measure(entry, run.batch, run.elected.committees[:, None])[:, 0]

    def score(sketches: Sketches) -> Floats:
        return badness(entry, 1.0) * runs.each(values, sketches.ballots(), sketches.k)

    return Goal(score, tie_orders=tie_orders)


def by_overlooking(trials: Trials) -> Goal:
    """A violation of a committee axiom that overlooks some voters, and as few as can be.

    With enough voters overlooked, almost any rule fails, so this guides any axiom.
    """

    def score(sketches: Sketches) -> Floats:
        ballots, k = sketches.ballots(), sketches.k
        committees = trials.each(lambda run: run.elected.committees, ballots, k)
        seen = sketches.counts - np.ceil(sketches.counts * sketches.hidden).astype(np.int64)
        scores = np.zeros(len(sketches))
        if len(some := np.flatnonzero(replace(sketches, counts=seen).proper())):
            batch = trials.batch(replace(ballots, counts=seen).take(some), k)
            scores[some] = judge(trials.axiom, batch, committees[some, None])[:, 0]
        return np.asarray(scores * seen.sum(axis=1) / sketches.counts.sum(axis=1))

    return Goal(score, _vary_hidden)


def _vary_hidden(sketches: Sketches, rng: np.random.Generator) -> Sketches:
    varied, lot = sketches.varied(rng), rng.random(len(sketches))
    varied.put(np.flatnonzero(lot < 0.25), sketches.take(lot < 0.25))
    hidden, noise = varied.hidden, rng.random(sketches.counts.shape)
    amounts = 2 ** rng.uniform(-7, 1, len(sketches))
    fewer, more = np.flatnonzero(lot < 0.5), np.flatnonzero(lot > 0.85)
    hidden[fewer, (noise * (hidden * varied.counts > 0)).argmax(axis=1)[fewer]] -= amounts[fewer]
    hidden[more, noise.argmax(axis=1)[more]] += 4 * amounts[more]
    return replace(varied, hidden=hidden.clip(0, 1) * (sketches.counts > 0))


def by_steadiness(trials: Trials) -> Goal:
    """A violation that owes as little to ties as can be."""

    def score(sketches: Sketches) -> Floats:
        return steadiness(trials, sketches.ballots(), sketches.k, _ORDERS)

    return Goal(score, tie_orders=0)


def by_size(trials: Trials, clarity: Clarity) -> Goal:
    """A violation of that clarity, with few ballots, voters and approvals."""
    bar, orders = SCORES[clarity], _ORDERS_TO_THIN if clarity > Clarity.BY_LOT else 0

    def score(sketches: Sketches) -> Floats:
        cast = sketches.counts > 0
        written = (sketches.listed & cast[:, None]).sum(axis=(1, 2))
        size = cast.sum(axis=1) + 6 * np.log(sketches.counts.sum(axis=1)) + 0.05 * written
        is_clear = steadiness(trials, sketches.ballots(), sketches.k, orders) >= bar
        return np.where(is_clear, -size, -np.inf)

    return Goal(score, _vary_scale, temperature=0.004, tie_orders=0)


def _vary_scale(sketches: Sketches, rng: np.random.Generator) -> Sketches:
    varied, scaled = sketches.varied(rng), rng.random(len(sketches)) < 0.25
    counts = sketches.counts[scaled]
    shares = 1 - 2 ** rng.uniform(-5, 0, (len(counts), 1))
    rounded = (counts * shares + rng.uniform(0.3, 0.7, counts.shape)).astype(np.int64)
    varied.put(np.flatnonzero(scaled), replace(sketches.take(scaled), counts=rounded))
    return varied

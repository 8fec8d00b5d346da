"""Make a plugin's draws from `random` and `np.random` follow the suite's seed.

A pure plugin promises to draw its lots from its argument `rng` alone, so this concerns the others.
One that draws from yet another generator is stopped by `repeating.py`.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from weakref import WeakSet

import numpy as np

from avr_bench.calling.shared_generators import SHARED_GENERATORS
from avr_bench.elections.batch import Batch
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Plugin

T = TypeVar("T")

_one_at_a_time = threading.RLock()
_seen_drawing = WeakSet[Plugin]()


def draws_lots(entry: Entry[Plugin]) -> bool:
    """Whether the entry asks for a generator, or has been seen to use one without asking."""
    return entry.randomised or has_drawn(entry.plugin)


def has_drawn(plugin: Plugin) -> bool:
    """Whether the plugin has been seen to use a generator that it did not ask for."""
    return plugin in _seen_drawing


def note_drawing(plugin: Plugin) -> None:
    """Remember that the plugin was seen to use such a generator, here or in another process."""
    _seen_drawing.add(plugin)


def repeatably(
    entry: Entry[Plugin], work: Callable[[], T], rng: Callable[[], np.random.Generator]
) -> tuple[T, bool]:
    """Return the result of work that runs a plugin, and whether it used a shared generator.

    Seeding those takes longer than most rules do. So the work is first only watched, and if it
    drew, it is done again with seeds from `rng`.
    """
    if entry.plugin.pure:
        return work(), False
    if not has_drawn(entry.plugin):
        result, drew = watched(work)
        if not drew:
            return result, False
    with seeded(entry, rng()):
        result, drew = watched(work)
    if drew:
        note_drawing(entry.plugin)
    return result, drew


def with_lots_from_ballots(entry: Entry[Plugin], batch: Batch, work: Callable[[], T]) -> T:
    """Return the result of work that runs a plugin which has no random stream of its own.

    Its seeds come from the batch's ballots, which the suite's seed decides.
    """

    def rng() -> np.random.Generator:
        return np.random.default_rng(int.from_bytes(batch.ballots.digest()))

    return repeatably(entry, work, rng)[0]


def watched(work: Callable[[], T]) -> tuple[T, bool]:
    """Return the work's result, and whether `random` or `np.random` was drawn from meanwhile."""
    before = [generator.state() for generator in SHARED_GENERATORS]
    result = work()
    after = [generator.state() for generator in SHARED_GENERATORS]
    return result, after != before


@contextmanager
def seeded(entry: Entry[Plugin], rng: np.random.Generator) -> Iterator[None]:
    """Seed `random` and `np.random` unless the plugin is pure, and restore them afterwards."""
    generators = () if entry.plugin.pure else SHARED_GENERATORS
    with _one_at_a_time:
        saved = [generator.state() for generator in generators]
        try:
            for generator in generators:
                generator.seed(int(rng.integers(2**32)))
            yield
        finally:
            for generator, state in zip(generators, saved, strict=True):
                generator.restore(state)

"""Seed the generators that a plugin may draw from in place of `rng`, unless it is declared pure.

Those are the generators of `random` and `numpy.random`, in Python and in kernels, and any that the
plugin's own module holds. A plugin that draws from another is stopped by `repeating.py`.
"""

import inspect
import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar
from weakref import WeakSet

import numpy as np

from avr_bench.kernels import kernel
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Plugin

T = TypeVar("T")

_one_at_a_time = threading.RLock()
_seen_drawing = WeakSet[Plugin]()


class _Generator(NamedTuple):
    """A generator that a plugin can reach."""

    save: Callable[[], Any]  # gives a state, and two states are equal if nothing was drawn between
    restore: Callable[[Any], object]
    seed: Callable[[int], object]


def draws_lots(entry: Entry[Plugin]) -> bool:
    """Whether the entry asks for a generator, or has been seen to use one without asking."""
    return entry.randomised or has_drawn(entry.plugin)


def has_drawn(plugin: Plugin) -> bool:
    """Whether the plugin has been seen to use a generator that it did not ask for."""
    return plugin in _seen_drawing


def note_drawing(plugin: Plugin) -> None:
    """Remember that the plugin was seen to use such a generator in another process."""
    _seen_drawing.add(plugin)


def repeatably(
    entry: Entry[Plugin], work: Callable[[], T], rng: Callable[[], np.random.Generator]
) -> tuple[T, bool]:
    """The result of work that runs a plugin, and whether that drew from an unseeded generator.

    Seeding them all takes longer than most rules do. So the work is first only watched, and if it
    drew, it is done again with seeds from `rng`.
    """
    if entry.plugin.pure:
        return work(), False
    generators = _generators(entry.plugin)
    known = entry.plugin in _seen_drawing
    if not known:
        result, used = _watched(work, generators)
        if not used:
            return result, False
    with seeded(entry, rng()), _own_draws(known) as drew_here:
        result, used = _watched(work, generators)
    # Other threads, such as a notebook's own, draw from `random` too.
    drew = bool(used) and (drew_here() or used != [_PYTHONS])
    if drew:
        _seen_drawing.add(entry.plugin)
    return result, drew


def draws_unasked(plugin: Plugin, work: Callable[[], object]) -> bool:
    """Whether work that runs the plugin draws from any of the generators that it can reach."""
    with _own_draws(known=False) as drew_here:
        used = _watched(work, _generators(plugin))[1]
    return bool(used) and (drew_here() or used != [_PYTHONS])


@contextmanager
def seeded(entry: Entry[Plugin], rng: np.random.Generator) -> Iterator[None]:
    """Seed every generator that the plugin can reach, and put them back as they were afterwards."""
    generators = [] if entry.plugin.pure else _generators(entry.plugin)
    with _one_at_a_time:
        saved = [generator.save() for generator in generators]
        try:
            for generator in generators:
                generator.seed(int(rng.integers(2**32)))
            yield
        finally:
            for generator, state in zip(generators, saved, strict=True):
                generator.restore(state)


def _watched(work: Callable[[], T], generators: list[_Generator]) -> tuple[T, list[_Generator]]:
    """The work's result, and the generators that anyone drew from meanwhile."""
    before = [generator.save() for generator in generators]
    result = work()
    return result, [own for own, was in zip(generators, before, strict=True) if own.save() != was]


@contextmanager
def _own_draws(known: bool) -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether a draw from `random` may have been this thread's."""
    outer, calls = sys.getprofile(), set[object]()
    profiling = outer is not None and not inspect.isfunction(outer)
    if known or profiling or threading.active_count() == 1:
        yield lambda: True
        return

    def hear(frame: object, event: str, function: Any) -> None:
        if event == "c_call" and function in (random.random, random.getrandbits):
            calls.add(function)

    sys.setprofile(hear)
    try:
        yield lambda: bool(calls)
    finally:
        sys.setprofile(outer)


class _NumpyState:
    """The state of one of numpy's generators, which holds arrays and so cannot be compared."""

    def __init__(self, state: Any) -> None:
        self.state = state

    def __eq__(self, other: Any) -> bool:
        return _same(self.state, other.state)


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, dict):
        return all(_same(value, second.get(key)) for key, value in first.items())
    if isinstance(first, np.ndarray):
        return bool(first.tobytes() == second.tobytes())
    return bool(first == second)


def _of_random_state(owner: Any) -> _Generator:
    return _Generator(
        lambda: _NumpyState(owner.get_state(legacy=False)),
        lambda saved: owner.set_state(saved.state),
        owner.seed,
    )


def _of_bit_generator(bits: np.random.BitGenerator) -> _Generator:
    return _Generator(
        lambda: _NumpyState(bits.state),
        lambda saved: setattr(bits, "state", saved.state),
        lambda number: setattr(bits, "state", type(bits)(number).state),
    )


@kernel
def _seed_in_kernels(numpys: bool, number: int) -> None:
    if numpys:
        np.random.seed(number)
    else:
        random.seed(number)


@kernel
def _draw_in_kernels(numpys: bool) -> int:
    return np.random.randint(0, 2**32) if numpys else random.randrange(2**32)


class _InKernels(threading.local):
    """One of the two generators that numba keeps for each thread's kernels.

    Their states cannot be read. So we keep them at a seed that we know, and the first number that
    it gives tells whether anyone has drawn since.
    """

    def __init__(self, numpys: bool) -> None:
        self.numpys, self.number, self.first = numpys, 0, -1

    def save(self) -> int:
        if (drawn := _draw_in_kernels(self.numpys)) != self.first:
            self.seed(drawn)
        else:
            _seed_in_kernels(self.numpys, self.number)
        return self.number

    def seed(self, number: int) -> None:
        _seed_in_kernels(self.numpys, number)
        self.number, self.first = number, _draw_in_kernels(self.numpys)
        _seed_in_kernels(self.numpys, number)


_PYTHONS = _Generator(random.getstate, random.setstate, random.seed)
_SHARED = [
    _PYTHONS,
    _of_random_state(np.random),
    *(_Generator(own.save, own.seed, own.seed) for own in map(_InKernels, (True, False))),
]
_KINDS = random.Random, np.random.RandomState, np.random.Generator


def _generators(plugin: Plugin) -> list[_Generator]:
    return [*_SHARED, *map(_generator_of, _held_by(plugin))]


def _held_by(plugin: Plugin) -> list[Any]:
    """The generators that the plugin's module holds, or that its functions have captured."""
    values: list[Any] = []
    for function in plugin.configured:
        while isinstance(function, partial):
            values += [*function.args, *function.keywords.values()]
            function = function.func
        function = inspect.unwrap(function)
        values += getattr(function, "__dict__", {}).values()
        variables = getattr(function, "__globals__", {})
        values += (variables[name] for name in sorted(variables))  # as in a worker's copy
        with suppress(ValueError):  # a variable that has no value yet
            values += (cell.cell_contents for cell in getattr(function, "__closure__", None) or ())
    owners = (value.__self__ if type(value) in _METHODS else value for value in values)
    return [o for o in owners if isinstance(o, _KINDS) and type(o) is not random.SystemRandom]


_METHODS = {type(random.random), type(random.sample), type(np.random.random)}


def _generator_of(owner: Any) -> _Generator:
    if isinstance(owner, random.Random):
        return _Generator(owner.getstate, owner.setstate, owner.seed)
    if isinstance(owner, np.random.RandomState):
        return _of_random_state(owner)
    return _of_bit_generator(owner.bit_generator)

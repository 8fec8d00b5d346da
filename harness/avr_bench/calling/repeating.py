"""Stop a plugin that gives two answers to one question, as its numbers could not be repeated.

This is how a generator of the plugin's own is found, or any other source of chance. A plugin that
is declared pure is taken at its word.

A plugin may draw lots only to break a rare tie, so a run asks it twice about everything. A search
or a single call asks a rule again about its first profiles, and then about a small share of them.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from weakref import WeakKeyDictionary

import numpy as np

from avr_bench.calling.lots import with_lots_from_ballots
from avr_bench.elections.batch import Batch
from avr_bench.errors import PluginError
from avr_bench.kernels.arrays import Array
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Plugin

_FIRST_PROFILES = 256
_SHARE = 32  # one profile in this many
_ROUNDING = 1e-12

_checked: WeakKeyDictionary[Entry[Plugin], int] = WeakKeyDictionary()  # profiles so far
_in_full = ContextVar("in_full", default=False)


class UnrepeatableError(PluginError):
    """A plugin gave two answers to one question."""


@contextmanager
def asking_twice_in_full() -> Iterator[None]:
    """Meanwhile, every question to a plugin that is not pure is put twice, as a run needs."""
    outer = _in_full.set(True)
    try:
        yield
    finally:
        _in_full.reset(outer)


def require_repeat(
    entry: Entry[Plugin], size: int, ask: Callable[[int], Array], answers: Array
) -> None:
    """Raise an error unless the entry repeats the answers that it gave on a batch of that size.

    `ask(count)` gives its answers on that many of the first profiles, always under the same seed.
    """
    if entry.plugin.pure:
        return
    done = _checked.get(entry, 0)
    count = size if _in_full.get() else min(size, max(size // _SHARE, _FIRST_PROFILES - done))
    if count <= 0:
        return
    if 2 * count >= size:
        count, first = size, answers
    else:
        first = ask(count)  # its lots may depend on the size of the batch
    _checked[entry] = done + count
    _require_agreement(entry, first, ask(count))


def repeatable_judgements(entry: Entry[Plugin], batch: Batch, work: Callable[[], Array]) -> Array:
    """Return the result of work that calls an axiom, a measure or a distance on the batch.

    Its draws from `random` and `np.random` are seeded, and a run does the work twice to compare.
    """
    if entry.plugin.pure:
        return work()
    answers = with_lots_from_ballots(entry, batch, work)
    if _in_full.get():
        _require_agreement(entry, answers, with_lots_from_ballots(entry, batch, work))
    return answers


def _require_agreement(entry: Entry[Plugin], first: Array, second: Array) -> None:
    if not _agree(first, second):
        raise UnrepeatableError(
            entry.plugin.kind,
            entry.label,
            "it gave two different answers to the same question under the same seed. It must keep "
            f"no state between calls. {_advice_on_lots(entry.plugin)}",
        )


def require_same_model(label: str, first: Mapping[str, Array], second: Mapping[str, Array]) -> None:
    """Raise an error unless two fits of the rule with that label gave the same arrays."""
    if first.keys() != second.keys() or not all(_agree(first[key], second[key]) for key in first):
        raise UnrepeatableError(
            "rule",
            label,
            "its fit step gave two different models under the same seed. It must keep no state "
            "between calls. Draw its lots, and the seeds of other libraries, from `training.rng`:\n"
            "    def fit(training):\n"
            "        seed = int(training.rng.integers(2**32))",
        )


def _agree(first: Array, second: Array) -> bool:
    if first.dtype.kind == "f" and first.shape == second.shape:
        return bool(np.allclose(first, second, rtol=_ROUNDING, atol=0, equal_nan=True))
    return np.array_equal(first, second)


def _advice_on_lots(plugin: Plugin) -> str:
    if plugin.kind == "distribution":
        return "Draw all lots from its first argument, `rng`, as in `rng.permutation(m)`."
    if plugin.kind != "rule":
        return (
            "Only rules and distributions get an `rng`. If it must draw lots, use the functions of "
            "`np.random`, such as `np.random.permutation(m)`, which follow the suite's seed."
        )
    if plugin.form in ("profile", "tied"):
        arguments, m = "profile, k", "profile.m"
    else:
        arguments, m = "batch", "batch.m"
    return (
        "To draw lots, take an argument named `rng` in place of a generator of your own:\n"
        f"    def my_rule({arguments}, rng):\n"
        f"        order = rng.permutation({m})"
    )

"""Stop a plugin that gives two answers to one question, as its numbers could not be repeated.

This is how a generator of the plugin's own is found, or any other source of chance. A plugin that
is declared pure is taken at its word.

A rule may draw lots only to break a rare tie, so a run asks it twice about every profile. Anywhere
else, a plugin is asked again about its first profiles, and then about a small share of each batch.
"""

from collections.abc import Callable, Mapping
from weakref import WeakKeyDictionary

import numpy as np

from avr_bench.errors import PluginError
from avr_bench.kernels.arrays import Array
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Plugin

_FIRST_PROFILES = 256
_SHARE = 32  # one profile in this many
_ROUNDING = 1e-12

_checked: WeakKeyDictionary[Entry[Plugin], int] = WeakKeyDictionary()  # profiles so far


class UnrepeatableError(PluginError):
    """A plugin gave two answers to one question."""


def require_repeat(
    entry: Entry[Plugin],
    size: int,
    ask: Callable[[int], Array],
    answers: Array | None = None,
    in_full: bool = False,
) -> None:
    """Raise an error unless the entry repeats itself on a batch of that size.

    `ask(count)` gives its answers on that many of the first profiles, always under the same seed.
    `answers` are those on the whole batch, if they are known.
    """
    if entry.plugin.pure:
        return
    done = _checked.get(entry, 0)
    count = size if in_full else min(size, max(size // _SHARE, _FIRST_PROFILES - done))
    if count <= 0:
        return
    if answers is not None and 2 * count >= size:
        count, first = size, answers
    else:
        first = ask(count)  # its lots may depend on the size of the batch
    _checked[entry] = done + count
    if not _agree(first, ask(count)):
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
    arguments = "profile, k" if plugin.form in ("profile", "tied") else "batch"
    return (
        "To draw lots, take an argument named `rng` in place of a generator of your own:\n"
        f"    def my_rule({arguments}, rng):\n"
        f"        order = rng.permutation({arguments.partition(',')[0]}.m)"
    )

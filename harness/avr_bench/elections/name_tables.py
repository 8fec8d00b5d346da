"""The alternatives' names in a batch, as a [profile, alternative] array of strings.

Alternatives that nobody has named are called by their numbers, "0", "1" and so on. Most batches
have only those, and hold None in place of the array.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from avr_bench.kernels.arrays import Array, frozen


@lru_cache(maxsize=64)
def numerals(m: int) -> tuple[str, ...]:
    """Return the names of m alternatives that nobody has named."""
    return tuple(map(str, range(m)))


def clone_name(original: str) -> str:
    """Return the name of an alternative's clone."""
    return f"{original}'s clone"


def name_table(names: Sequence[tuple[str, ...]]) -> Array | None:
    """Return the table for profiles with those names, or None if all of them are numerals."""
    if len(names) == 1:
        return _only_row(names[0])
    if len(set(names)) > 1:
        return np.array(names, object)
    return None if _only_row(names[0]) is None else same_names(names[0], len(names))


def same_names(names: tuple[str, ...], profiles: int) -> Array:
    """Return the table for that many profiles, which all have those names."""
    return np.array([names], object).repeat(profiles, axis=0)


@lru_cache(maxsize=64)  # a call on a single profile would feel the making of an array
def _only_row(names: tuple[str, ...]) -> Array | None:
    return None if names == numerals(len(names)) else frozen(same_names(names, 1))

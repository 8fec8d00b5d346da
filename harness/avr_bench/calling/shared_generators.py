"""The generators behind the functions of `random` and `np.random`, which a whole process shares.

There are four, since numba keeps another of each for kernels. They are given one interface here,
through public functions alone.
"""

import random
import threading
from typing import Any, Protocol

import numpy as np

from avr_bench.kernels import kernel


class SharedGenerator(Protocol):
    """A generator that any code can draw from without asking."""

    def state(self) -> Any:
        """Return its state. Two states are equal if nothing was drawn between them."""

    def restore(self, state: Any) -> None:
        """Go back to an earlier state."""

    def seed(self, number: int) -> None:
        """Start afresh from a seed below 2³²."""


class _OfPython:
    def state(self) -> Any:
        return random.getstate()

    def restore(self, state: Any) -> None:
        random.setstate(state)

    def seed(self, number: int) -> None:
        random.seed(number)


class _NumpyState:
    """Numpy gives a state as a dict that holds arrays, which `==` cannot compare."""

    def __init__(self) -> None:
        self.fields = np.random.get_state(legacy=False)

    def __eq__(self, other: Any) -> bool:
        return _are_equal(self.fields, other.fields)


def _are_equal(first: Any, second: Any) -> bool:
    if isinstance(first, dict):
        return all(_are_equal(value, second.get(key)) for key, value in first.items())
    if isinstance(first, np.ndarray):
        return bool(first.tobytes() == second.tobytes())
    return bool(first == second)


class _OfNumpy:
    def state(self) -> _NumpyState:
        return _NumpyState()

    def restore(self, state: _NumpyState) -> None:
        np.random.set_state(state.fields)

    def seed(self, number: int) -> None:
        np.random.seed(number)


@kernel
def _seed_in_kernels(of_numpy: bool, number: int) -> None:
    if of_numpy:
        np.random.seed(number)
    else:
        random.seed(number)


@kernel
def _draw_in_kernels(of_numpy: bool) -> int:
    return np.random.randint(0, 2**32) if of_numpy else random.randrange(2**32)


class _OfKernels(threading.local):
    """One of the two generators that numba keeps for each thread's kernels.

    Their states cannot be read. So we keep them at a seed that we know, and the first number that
    it gives tells whether anyone has drawn since.
    """

    def __init__(self, of_numpy: bool) -> None:
        self.of_numpy, self.known_seed, self.first_draw = of_numpy, 0, -1

    def state(self) -> int:
        drawn = _draw_in_kernels(self.of_numpy)
        if drawn == self.first_draw:
            _seed_in_kernels(self.of_numpy, self.known_seed)
        else:
            self.seed(drawn)
        return self.known_seed

    def restore(self, state: int) -> None:
        self.seed(state)

    def seed(self, number: int) -> None:
        _seed_in_kernels(self.of_numpy, number)
        self.known_seed, self.first_draw = number, _draw_in_kernels(self.of_numpy)
        _seed_in_kernels(self.of_numpy, number)


# They get their seeds in this order, so another order would change results.
SHARED_GENERATORS: tuple[SharedGenerator, ...] = (
    _OfPython(),
    _OfNumpy(),
    _OfKernels(of_numpy=True),
    _OfKernels(of_numpy=False),
)

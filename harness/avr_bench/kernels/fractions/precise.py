"""The numbers of a kernel that runs in Python: as many binary places as it takes.

Plain fractions would not do, since those of STV double in length with every seat.
"""

import operator
from collections.abc import Callable
from contextvars import ContextVar
from itertools import count
from random import SystemRandom
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

_odd_numbers = (SystemRandom().randrange(2**60 + 1, 2**61, 2) for _ in count())
PRIME = next(odd for odd in _odd_numbers if pow(2, odd - 1, odd) == pow(3, odd - 1, odd) == 1)
"""Drawn anew by each process, since ballots can be made to look tied modulo any known prime."""

_places = ContextVar("places", default=128)


class DoubtError(Exception):
    """Two numbers differ, but by too little for their precision to tell which is larger."""


def precisely(work: Callable[[], T]) -> T:
    """The result of the work, done with ever more places until no comparison is in doubt."""
    for doublings in count():
        outer = _places.set(256 << 2 * doublings)
        try:
            return work()
        except DoubtError:
            continue
        finally:
            _places.reset(outer)
    raise AssertionError


def _comparison(test: Callable[[int, int], bool]) -> Callable[["Precise", Any], bool]:
    return lambda left, right: test((left - right).sign(), 0)


class Precise:
    """A fraction within `error` of `value`, both in last places, and congruent to over/under."""

    __slots__ = ("error", "over", "under", "value")
    __array_ufunc__ = None  # so that numpy's integers leave the arithmetic to us

    def __init__(self, value: int, error: int, over: int, under: int) -> None:
        self.value, self.error, self.over, self.under = value, error, over % PRIME, under % PRIME

    @staticmethod
    def of(number: Any) -> "Precise":
        """A whole number in this form. A float is refused, since it may have been rounded."""
        if isinstance(number, Precise):
            return number
        whole = operator.index(number)
        return Precise(whole << _places.get(), 0, whole, 1)

    def __float__(self) -> float:
        return self.value / (1 << _places.get()) if abs(self.value) > self.error else 0.0

    def sign(self) -> int:
        """−1, 0 or 1."""
        if abs(self.value) > self.error:
            return 1 if self.value > 0 else -1
        if self.over:
            raise DoubtError
        return 0

    def __add__(self, other: Any) -> "Precise":
        y = Precise.of(other)
        over = self.over * y.under + y.over * self.under
        return Precise(self.value + y.value, self.error + y.error, over, self.under * y.under)

    def __neg__(self) -> "Precise":
        return Precise(-self.value, self.error, -self.over, self.under)

    def __sub__(self, other: Any) -> "Precise":
        return self + -Precise.of(other)

    def __rsub__(self, other: Any) -> "Precise":
        return -self + Precise.of(other)

    def __mul__(self, other: Any) -> "Precise":
        y, places = Precise.of(other), _places.get()
        error = abs(self.value) * y.error + (abs(y.value) + y.error) * self.error
        value = self.value * y.value >> places
        return Precise(value, (error >> places) + 2, self.over * y.over, self.under * y.under)

    def __truediv__(self, other: Any) -> "Precise":
        y, places = Precise.of(other), _places.get()
        if not y.sign():
            raise ZeroDivisionError
        value = (self.value << places) // y.value
        error = ((self.error << places) + (abs(value) + 1) * y.error) // (abs(y.value) - y.error)
        return Precise(value, error + 2, self.over * y.under, self.under * y.over)

    def __rtruediv__(self, other: Any) -> "Precise":
        return Precise.of(other) / self

    __radd__, __rmul__ = __add__, __mul__
    __lt__, __le__, __gt__ = map(_comparison, (operator.lt, operator.le, operator.gt))
    __ge__, __eq__, __ne__ = map(_comparison, (operator.ge, operator.eq, operator.ne))


DIGEST_BASE = 3_141_592_653_589_793, 4_503_599_627_370_449  # any fraction of large terms below 1


def digest(state: tuple[Any, ...]) -> tuple[int, int]:
    """Return over and under of a residue that equal states share, and others almost never.

    The state's numbers, and those of its arrays, are the coefficients of a polynomial, which is
    evaluated modulo the prime. An empty state gives 0.
    """
    base, total = Precise.of(DIGEST_BASE[0]) / DIGEST_BASE[1], Precise.of(min(1, len(state)))
    for part in state:
        for number in np.ravel(part).tolist():
            total = total * base + number
    return total.over, total.under

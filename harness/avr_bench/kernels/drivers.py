"""Kernels that are written for one profile, and run over a batch.

Such a kernel takes a `Space`, and then each argument's part for one profile (see `rows`).
"""

from collections.abc import Callable, Sized
from functools import partial, update_wrapper
from types import FunctionType
from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from avr_bench.kernels.arrays import Array, Committees, Ints
from avr_bench.kernels.compiling.compiler import helper, kernel
from avr_bench.kernels.compiling.complaints import complaint_about
from avr_bench.kernels.fractions.precise import DoubtError, precisely
from avr_bench.kernels.parts import part
from avr_bench.kernels.recording import is_recording, recorded
from avr_bench.kernels.scratch import OutOfSpaceError, Space, begin, poll
from avr_bench.kernels.tie_choices import followed_steps

_body: Any = None  # each copy of a loop below has its own
_DOES_NOT_FIT = (
    "a `judges` kernel returned a number that does not fit its return annotation, which is `bool` "
    "if there is none: annotate it with `-> int` or `-> float`"
)


def _each_profile(block: Ints, start: int, stop: int, arguments: Any) -> None:
    for p in range(start, stop):
        space = begin(block, p)
        poll(space)
        _body(space, *part(arguments, p))


def _each_committee(block: Ints, start: int, stop: int, arguments: Any) -> None:
    for p in range(start, stop):
        verdicts, committees, others = part(arguments, p)
        poll(begin(block, p))
        for i in range(len(verdicts)):
            seat = committees.shape[1] - 1 if i else 0
            while seat and committees[i, seat] == committees[i - 1, seat]:
                seat -= 1
            if i and committees[i, seat] == committees[i - 1, seat]:  # a repeat, as padding is
                verdicts[i] = verdicts[i - 1]
            else:
                answer = _body(begin(block, p), part(committees, i), *others)
                verdicts[i] = answer
                both_nan = answer != answer and verdicts[i] != verdicts[i]
                if verdicts[i] != answer and not both_nan:
                    raise TypeError(_DOES_NOT_FIT)


class _Driver:
    def __init__(self, loop: Any, body: Callable[..., Any]) -> None:
        def copy(**changes: Any) -> Any:
            made = FunctionType(loop.__code__, {**loop.__globals__, **changes}, body.__name__)
            made.__module__, made.__qualname__ = body.__module__, f"{body.__qualname__}_loop"
            return made

        loop_of_body = copy(_body=helper(body), __name__=body.__module__)
        self.compiled = kernel(loop_of_body, allocates=False, body=body)
        self.in_python = partial(copy, _body=body)

    def run(self, profiles: int, arguments: tuple[Any, ...]) -> None:
        space, start = Space(), 0
        ties = len(followed_steps())  # ties are followed on one profile only
        try:
            while start < profiles:
                try:
                    self.compiled(space.block, start, profiles, arguments)
                    return
                except OutOfSpaceError:
                    del followed_steps()[ties:]
                    space.grow()
                    start = space.profile
                except DoubtError:
                    del followed_steps()[ties:]
                    start = space.profile + 1
                    self._run_in_python(space, start - 1, arguments)
        except NumbaError as error:
            raise complaint_about(error) from None
        finally:
            space.release()

    def run_recording(self, profiles: int, arguments: tuple[Any, ...]) -> None:
        space = Space()
        try:
            for p in range(profiles):
                self._run_in_python(space, p, arguments)
        finally:
            space.release()

    def _run_in_python(self, space: Space, profile: int, arguments: tuple[Any, ...]) -> None:
        rounds, ties = len(recorded()), len(followed_steps())

        def begin_afresh(block: None, p: int) -> Space:
            del recorded()[rounds:]
            del followed_steps()[ties:]
            return space

        loop = self.in_python(begin=begin_afresh)
        with np.errstate(over="ignore"):  # whole numbers wrap, as they do in compiled code
            precisely(partial(loop, None, profile, profile + 1, arguments))


def per_profile(body: Callable[..., None]) -> Callable[..., None]:
    """Compile body(space, *parts), which writes its results into some of the parts.

    Call it with the batch, and then the whole arguments. A profile may be begun twice, so the body
    must not read what it writes to an argument before it has written it.
    """
    driver = _Driver(_each_profile, body)

    def run(batch: Sized, *arguments: Any) -> None:
        driver.run(len(batch), arguments)

    return update_wrapper(run, body)


def elects(body: Callable[..., None]) -> Callable[..., Committees]:
    """Compile body(space, committee, *parts), which fills the committee's k seats in any order.

    Call it with the batch, and then the whole arguments. It returns [profile, k] alternatives.
    """
    return _electing(body, records=False)


def elects_in_rounds(body: Callable[..., None]) -> Callable[..., Committees]:
    """`elects`, for a body that records its rounds. When they are asked for, it runs in Python."""
    return _electing(body, records=True)


def _electing(body: Callable[..., None], records: bool) -> Callable[..., Committees]:
    driver = _Driver(_each_profile, body)

    def run(batch: Any, *arguments: Any) -> Committees:
        committees = np.empty((len(batch), batch.k), np.int16)
        how = driver.run_recording if records and is_recording() else driver.run
        how(len(batch), (committees, *arguments))
        return committees

    return update_wrapper(run, body)


def judges(body: Callable[..., Any]) -> Callable[..., Array]:
    """Compile body(space, committee, *parts), annotated to return a bool, an int or a float.

    Call it with [profile, i, k] committees, and then the whole arguments. It returns [profile, i].
    """
    driver, returns = _Driver(_each_committee, body), body.__annotations__.get("return", bool)

    def run(committees: Committees, *arguments: Any) -> Array:
        verdicts = np.empty(committees.shape[:2], returns)
        driver.run(len(committees), (verdicts, committees, arguments))
        return verdicts

    return update_wrapper(run, body)

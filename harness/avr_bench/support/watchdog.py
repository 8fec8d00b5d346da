"""Stop a plugin that hangs in this very process, by raising an error inside it.

A worker that hangs can be killed, but then nobody learns on which profile, and a plugin that runs
in the user's own process has no worker. So a timer signal looks now and then for a sign of life.
"""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from avr_bench.errors import HangError
from avr_bench.support import activity

_LOOK_SECONDS = 0.25


@contextmanager
def watchdog(seconds: float) -> Iterator[None]:
    """Meanwhile, raise `HangError` in a plugin that spends that long on one profile or batch.

    It does nothing on Windows or off the main thread, which get no such signal. Nor can it stop
    compiled code that never polls.
    """
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    last_sign, since = None, time.monotonic()

    def look(number: int, frame: object) -> None:
        nonlocal last_sign, since
        sign = activity.sign_of_life()
        if sign is None or sign != last_sign:
            last_sign, since = sign, time.monotonic()
        elif time.monotonic() - since > seconds:
            raise HangError(f"it gave no answer within {seconds:g} s")

    outer_handler = signal.signal(signal.SIGALRM, look)
    outer_timer = signal.setitimer(signal.ITIMER_REAL, _LOOK_SECONDS, _LOOK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *outer_timer)
        signal.signal(signal.SIGALRM, outer_handler)

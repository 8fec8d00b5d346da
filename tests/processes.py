"""Real processes for the tests of faults and clusters."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return found


@contextmanager
def started(module, *arguments, **options):
    """A Python module in a process group of its own, which does not outlive the block."""
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    line = [sys.executable, "-m", module, *map(str, arguments)]
    with psutil.Popen(line, start_new_session=True, **(streams | options)) as process:
        try:
            yield process
        finally:
            with suppress(psutil.Error):
                for member in (*process.children(recursive=True), process):
                    member.kill()


def alive(processes):
    def running(process):
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if running(process)]


def saved_chunks(folder):
    return list(folder.glob(".avr-work/profiles/*.npz"))

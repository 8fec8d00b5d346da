"""Keep a second run out of a result folder while the first is writing to it."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from avr_bench.errors import InputError
from avr_bench.results.formats.layout import LOCK, LOCK_MARKER

_CLEARING_SECONDS = 1  # one attempt clears a dead run's marker, and only the next takes the lock


def lock_folder(folder: Path) -> BaseFileLock:
    """Return the folder's lock, which is now held, or raise an error if another run has it.

    The operating system's lock is best, since it ends with its process. Some file systems have
    none, as on clusters. There a marker file serves, which a later run on the same machine clears
    if its process has died.
    """
    busy = f"another run is writing to {folder}: wait, or choose another --out"
    lock: BaseFileLock = FileLock(folder / LOCK, blocking=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(busy) from None
    except OSError:  # if the folder cannot be written at all, the marker fails too
        lock = SoftFileLock(folder / LOCK_MARKER)
        try:
            lock.acquire(timeout=_CLEARING_SECONDS)
        except Timeout:
            raise InputError(f"{busy}. If that run was killed, delete {lock.lock_file}") from None
    return lock

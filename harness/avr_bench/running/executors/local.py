"""Worker processes on this machine, each watched for hangs, crashes and runaway memory."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from multiprocessing import resource_tracker as standard_tracker
from pathlib import Path
from typing import Any

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.backend import resource_tracker

from avr_bench.errors import InputError, PluginError
from avr_bench.running.executors import worker
from avr_bench.running.executors.forking import interrupts_held, spares
from avr_bench.running.executors.packing import CannotSendError, Code, Packed
from avr_bench.running.executors.tasks import Task, Watcher, overdue, staying_here
from avr_bench.support.activity import STATUS_BYTES, Status

_POLL_SECONDS = 0.1
_DESCRIPTORS_EACH = 16  # a pool has 7 files and 7 semaphores, which on macOS are files too
_SPARE_DESCRIPTORS = 32
_AHEAD = 2  # tasks held by a worker, so that it never waits for the parent


class _Worker:
    """A pool of one, so that a death is known to be this worker's and harms no other."""

    def __init__(self, status_file: Path) -> None:
        try:
            status_file.write_bytes(bytes(STATUS_BYTES))
        except OSError as error:
            raise InputError(f"cannot write to {status_file.parent}: {error.strerror}") from None
        self.status_file, self.tasks = status_file, dict[Future[Any], Task]()
        self.pool = spares.pop() if spares else _new_pool()
        self.beat, self.since = -1, time.monotonic()

    def submit(self, task: Task) -> None:
        future: Future[Any] = Future()
        try:
            with interrupts_held():
                future = self.pool.submit(worker.perform, task, self.status_file)
        except BrokenProcessPool as error:
            future.set_exception(error)
        self.tasks[future] = task

    def blamed(self, detail: str) -> Exception:
        status = Status.read(self.status_file)
        if not status.kind:
            return InputError(f"a worker process {detail}, outside any plugin")
        task = next(iter(self.tasks.values()))
        return PluginError(status.kind, status.label, f"it {detail}", status.profile, task.key)

    def stop(self) -> None:
        self.pool.shutdown(kill_workers=True)


class LocalExecutor:
    """Runs tasks in up to `jobs` worker processes.

    In the caller's own process it is given `say`, and performs any task that no worker can load.
    """

    def __init__(
        self,
        jobs: int,
        code: Code,
        scratch: Path,
        timeout: float,
        memory_gb: float,
        say: Callable[[str], None] | None = None,
    ) -> None:
        self.jobs, self.code, self.scratch = jobs, code, scratch
        self.say, self._said = say, False
        self.timeout, self.memory_gb = timeout, memory_gb
        self.workers: list[_Worker] = []
        self._died_on: set[Any] = set()

    def pack(self, value: Any) -> Packed:
        """The value, serialised once for all the tasks that use it."""
        return Packed(value, self.code)

    def run(self, tasks: Iterable[Task], watch: Watcher) -> Iterator[tuple[Any, Any]]:
        """Each task's key and result, as it finishes."""
        waiting, checked = iter(tasks), 0.0
        upcoming = next(waiting, None)
        try:
            while upcoming or any(w.tasks for w in self.workers):
                while upcoming and (free := self._free_worker(upcoming)):
                    free.submit(upcoming)
                    upcoming = next(waiting, None)
                wait([f for w in self.workers for f in w.tasks], _POLL_SECONDS, FIRST_COMPLETED)
                for one in list(self.workers):
                    yield from self._finished(one)
                if time.monotonic() - checked >= _POLL_SECONDS:
                    watch([self._checked(one) for one in self.workers if one.tasks])
                    checked = time.monotonic()
        except BaseException:
            self.close()
            raise

    def _free_worker(self, task: Task) -> _Worker | None:
        if len(self.workers) < self.jobs and all(w.tasks for w in self.workers):
            self.workers.append(_Worker(self.scratch / f"worker-{len(self.workers)}"))
        idlest = min(self.workers, key=lambda w: len(w.tasks))
        return idlest if len(idlest.tasks) < (1 if task.long else _AHEAD) else None

    def _finished(self, one: _Worker) -> Iterator[tuple[Any, Any]]:
        while one.tasks and (future := next(iter(one.tasks))).done():
            task, error = one.tasks[future], future.exception()
            if isinstance(error, BrokenProcessPool):
                self._replace(one, task)
                return
            del one.tasks[future]
            if self.say and isinstance(error, CannotSendError):
                if not self._said:
                    self.say(staying_here(f"{error.problem}. To use all cores, {error.remedy}"))
                self._said = True
                yield task.key, task.perform()
            else:
                yield task.key, future.result()

    def _replace(self, dead: _Worker, task: Task) -> None:
        """One death may be someone else's doing; a second on the same task is the plugin's."""
        if task.key in self._died_on:
            raise dead.blamed("crashed its process, or was killed for lack of memory")
        self._died_on.add(task.key)
        dead.stop()
        fresh = self.workers[self.workers.index(dead)] = _Worker(dead.status_file)
        for unfinished in dead.tasks.values():
            fresh.submit(unfinished)

    def _checked(self, one: _Worker) -> Status:
        status, now = Status.read(one.status_file), time.monotonic()
        if status.beat != one.beat or status.compiling or not status.kind:
            one.beat, one.since = status.beat, now
        if now - one.since > self.timeout:
            raise one.blamed(overdue(self.timeout))
        with suppress(psutil.Error):
            if status.pid and psutil.Process(status.pid).memory_info().rss > self.memory_gb * 1e9:
                raise one.blamed(f"used more than the suite's `memory_gb` of {self.memory_gb:g} GB")
        return status

    def close(self) -> None:
        """Stop the workers."""
        with interrupts_held():
            while self.workers:
                self.workers.pop().stop()


def most_workers(wanted: int) -> int:
    """As many of that number as the limit on open files allows, once it is raised if it can be."""
    if sys.platform == "win32":
        return wanted
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    reserved = psutil.Process().num_fds() + _SPARE_DESCRIPTORS
    needed = reserved + wanted * _DESCRIPTORS_EACH
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return wanted
    with suppress(ValueError, OSError):
        raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return max(1, (soft - reserved) // _DESCRIPTORS_EACH)


def _new_pool() -> ProcessPoolExecutor:
    if os.name == "posix":
        for tracker in (resource_tracker, standard_tracker):
            tracker.ensure_running()  # starting one later would let a held Ctrl-C through
    return ProcessPoolExecutor(
        1, initializer=worker.detach, initargs=(os.getpid(),), env=worker.ENVIRONMENT
    )

"""Workers on a dask.distributed cluster."""

import logging
import secrets
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle

from avr_bench.errors import InputError, install_advice
from avr_bench.running.executors import relay
from avr_bench.running.executors.packing import Code, Packed
from avr_bench.running.executors.tasks import Task, Watcher
from avr_bench.support.activity import Status

_CONNECT_SECONDS = 5
_RELEASE_SECONDS = 5
_AHEAD = 3  # bundles of tasks submitted for each thread
_LARGEST_BUNDLE = 32


class ClusterExecutor:
    """Runs tasks through a Dask scheduler, on workers that have the same code as here."""

    def __init__(
        self,
        address: str,
        code: Code,
        software: Iterable[tuple[str, str, str | None]],
        timeout: float,
        memory_gb: float,
    ) -> None:
        try:
            self.dask = import_module("distributed")
        except ImportError:
            raise InputError(
                f"--scheduler needs Dask, which is not installed; {install_advice('dask')}"
            ) from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self.address, self.code = address, code
        expected = tuple(
            (package, wanted, module, relay.package_digest(module) if module else "")
            for package, wanted, module in software
        )
        self.terms = relay.Terms(secrets.token_hex(8), expected, timeout, memory_gb)
        self.statuses: dict[str, Status | None] = {}  # by Dask's name for each unfinished task
        try:
            self.client = self.dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            with self._connected():
                answers = self.client.run(relay.mismatches, expected, on_error="return")
                self.client.subscribe_topic(relay.TOPIC, self._hear)
            found = {
                w: a if isinstance(a, list) else [f"it cannot run avr-bench ({a!r})"]
                for w, a in answers.items()
            }
            if any(found.values()):
                raise relay.refusal(found)
        except BaseException:
            self.close()
            raise

    def pack(self, value: Any) -> Packed:
        """The value, serialised once for all the tasks that use it."""
        return Packed(value, self.code)

    def run(self, tasks: Iterable[Task], watch: Watcher) -> Iterator[tuple[Any, Any]]:
        """Each task's key and result, as it finishes."""
        waiting, running = iter(tasks), dict[Any, list[Task]]()
        returned, size = deque[Task](), 1
        done: SimpleQueue[Any] = SimpleQueue()
        with self._connected():
            try:
                threads, checked = self._threads(), time.monotonic()
                while True:
                    if time.monotonic() - checked >= relay.REPORT_SECONDS:
                        threads, checked = self._threads(), time.monotonic()
                        watch(self._heard(running) if threads else None)
                    while len(running) < _AHEAD * max(threads, 1):
                        bundle = [returned.popleft()] if returned else list(islice(waiting, size))
                        if not bundle:
                            break
                        future = self._submit(bundle)
                        running[future] = bundle
                        future.add_done_callback(done.put)
                    if not running:
                        return
                    try:
                        future = done.get(timeout=relay.REPORT_SECONDS)
                    except Empty:
                        continue
                    self.statuses.pop(future.key, None)
                    bundle, (answers, seconds) = running.pop(future), self._result(future)
                    returned.extend(bundle[len(answers) :])
                    fitting = int(len(answers) * relay.BUNDLE_SECONDS / max(seconds, 1e-3))
                    size = 1 if bundle[0].long else max(1, min(fitting, _LARGEST_BUNDLE))
                    for task, answer in zip(bundle, answers, strict=False):
                        yield task.key, cloudpickle.loads(answer)
            finally:
                self.statuses.clear()
                with suppress(OSError, RuntimeError):
                    self.client.cancel(list(running))

    def _submit(self, bundle: list[Task]) -> Any:
        pickled = [(task.key, cloudpickle.dumps(task)) for task in bundle]
        # In a partial, the arguments are safe from Dask, which reads a tuple as a task's name.
        call = partial(relay.perform, self.terms, pickled)
        name = f"avr-bench-{secrets.token_hex(16)}"
        self.statuses[name] = None
        return self.client.submit(call, key=name)

    def _hear(self, event: tuple[float, Sequence[Any]]) -> None:
        name, *status = event[1]
        if name in self.statuses:  # other runs may share the cluster
            self.statuses[name] = Status(*status)

    def _heard(self, futures: Iterable[Any]) -> list[Status]:
        return [status for future in futures if (status := self.statuses.get(future.key))]

    def _threads(self) -> int:
        if self.client.status != "running":
            raise OSError("the connection closed")
        return sum(self.client.nthreads().values())

    def _result(self, future: Any) -> Any:
        try:
            answer = future.result()
        except self.dask.KilledWorker:
            raise InputError(
                "several Dask workers were lost in turn while they held the same task: see their "
                "logs; the same command resumes the run"
            ) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError) as error:
            resume = "the same command resumes the run"
            raise InputError(
                f"lost the Dask scheduler at {self.address} ({error}); {resume}"
            ) from None

    def close(self) -> None:
        """End this run's processes, and disconnect from the cluster, which keeps running."""
        if self.client.status == "running":
            with suppress(Exception):  # they also end by themselves, once idle for long enough
                self.client.run(
                    relay.release,
                    self.terms.run,
                    on_error="ignore",
                    callback_timeout=_RELEASE_SECONDS,
                )
        with suppress(OSError):
            self.client.close(timeout=1)

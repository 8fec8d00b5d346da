"""A progress bar on a terminal, and occasional lines anywhere else."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec

from rich import progress as bars
from rich.text import Text

from avr_bench.display.renderers.terminal import COMPILING, console
from avr_bench.display.table import duration
from avr_bench.results.finished_run import Results
from avr_bench.running.progress import Progress
from avr_bench.support.activity import Status
from avr_bench.support.wording import printable

_LINE_SECONDS = 15
_VERBS = {"models": "Fitting", "profiles": "Judging", "trials": "Trying", "pairs": "Searching"}


class Display(Progress):
    """Shows a run's progress on stderr."""

    def __init__(self, shown: bool) -> None:
        self.console = console(stderr=True)
        widgets = self.console.is_jupyter and find_spec("ipywidgets")  # which a bar there needs
        self.bar = bars.Progress(
            bars.TextColumn("{task.description}"),
            bars.BarColumn(bar_width=None),
            bars.TextColumn("{task.fields[state]}"),
            console=self.console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not (shown and (self.console.is_terminal or widgets)),
        )
        self.task = self.bar.add_task("Starting", total=None, state="")
        self.said: set[str] = set()
        self.quiet = False  # whether it shows only the progress, and no messages
        self.what, self.total, self.done = "", 0, 0
        self.since = self.last_line = time.monotonic()
        self.untimed = 0.0  # work that tells nothing about the pace

    def say(self, text: str) -> None:
        """Print a message, unless it has been printed before."""
        if text not in self.said and not self.quiet:
            self.said.add(text)
            self.console.print(Text(printable(text)), soft_wrap=True)

    def begin(self, what: str, total: int) -> None:
        """Start the bar for a stage of `total` profiles or models."""
        self.what, self.total, self.done, self.untimed, self.since = (
            what,
            total,
            0,
            0,
            time.monotonic(),
        )
        self.bar.reset(self.task, total=total, description=_VERBS[what], state="")

    def advance(self, amount: int, reused: bool = False) -> None:
        """Count finished work. Reused work is left out of the estimate of time left."""
        if reused:
            if self.untimed == self.done:
                self.since = time.monotonic()
            self.untimed += amount
        self.done += amount

    def watch(self, workers: Sequence[Status] | None) -> None:
        """Bring the display up to date with what the workers are doing."""
        now = time.monotonic()
        if workers is None:
            self.say("Waiting for the cluster to have a worker.")
        done = self.done + sum(
            worker.fraction for worker in workers or () if self.what in ("models", "profiles")
        )
        if any(worker.compiling for worker in workers or ()):
            self.say(COMPILING)
            self.since, self.untimed = now, done
        state = (
            f"{int(done) if self.what == 'profiles' else self.done:,} of {self.total:,} {self.what}"
        )
        if done > self.untimed and now > self.since + 1:
            left = (self.total - done) * (now - self.since) / (done - self.untimed)
            state += f", {duration(max(left, 1))} left"
        self.bar.update(self.task, completed=done, state=state)
        if self.bar.disable and now - self.last_line > _LINE_SECONDS:
            self.last_line = now
            self.console.print(state)

    def problems(self, results: Results) -> None:
        """Report the plugins that failed and the claims that did not hold."""
        for failure in results.manifest["failures"]:
            where = f" in {failure['cell']}" if "cell" in failure else ""
            self.say(f"The {failure['kind']} {failure['label']} failed{where}: {failure['detail']}")
            if "example" in failure:
                self.say(f"The profile is saved as {results.folder / failure['example']}")
        for claim in results.manifest["refuted"]:
            rule, axiom = (results.entries(f"{kind}s")[claim[kind]] for kind in ("rule", "axiom"))
            self.say(
                f"{rule.title} claims to satisfy {axiom.title}, but violates it in "
                f"{claim['cell']}. The profile is saved as {results.folder / claim['example']}"
            )


@contextmanager
def progress_display(shown: bool = True) -> Iterator[Display]:
    """A display whose bar, if it has one, lasts as long as the `with` block."""
    display = Display(shown)
    if display.bar.disable:
        yield display
    else:
        with display.bar:
            yield display

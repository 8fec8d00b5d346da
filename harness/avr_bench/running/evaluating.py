"""The second stage of a run: evaluating whatever no saved chunk holds."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from avr_bench.calling.blocks import Chunk
from avr_bench.calling.electing import Fitted
from avr_bench.metrics.all_kinds import job_of
from avr_bench.metrics.cell_tally import CellTally
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.job import Job
from avr_bench.metrics.core.recall import name_of
from avr_bench.plugins.entries import Entry, is_unchanged
from avr_bench.plugins.plugin_source import OWN_PACKAGE
from avr_bench.results.folder.workspace import Workspace
from avr_bench.results.formats.provenance import PROFILES, Provenance
from avr_bench.running.chunk_task import Evaluated, carried_over, evaluate_chunk
from avr_bench.running.executors.tasks import Executor, Task, within
from avr_bench.running.progress import Progress
from avr_bench.running.reuse.model_cache import ModelCache
from avr_bench.running.reuse.saved_chunks import Stores, keys_of, profiles_key
from avr_bench.running.timings import Timings
from avr_bench.suites.lineups import Lineup
from avr_bench.suites.plan import Plan, PlannedCell
from avr_bench.support.activity import Status
from avr_bench.support.source_files import stamp_of


class Evaluation:
    """Fills the workspace with the plan's chunks, from saved work as far as that still holds."""

    def __init__(
        self, plan: Plan, work: Workspace, executor: Executor, store: ModelCache, progress: Progress
    ) -> None:
        self.plan, self.work, self.executor = plan, work, executor
        self.store, self.progress = store, progress
        lineups = {planned.lineup for planned in plan.cells.values()}
        self.jobs = {lineup: job_for(plan, lineup) for lineup in lineups}
        sources = (entry.source for entry in plan.suite.entries() if entry.package != OWN_PACKAGE)
        self.stamps = {path: stamp for own in sources for path, stamp in own.stamps.items()}
        self.tallies = {
            number: CellTally(self.jobs[planned.lineup].points, bool(planned.elections))
            for number, planned in plan.cells.items()
        }
        self.unfinished: dict[tuple[int, int], int] = {}  # profiles, by task, oldest first
        self.shared: dict[Lineup | int, tuple[dict[str, str], Any]] = {}
        self.from_results: set[tuple[int, int]] = set()  # not from a run that was stopped

    def run(self, timings: Timings) -> list[CellResult]:
        """Evaluate and save what is missing, and return every cell's result."""
        self.progress.begin("profiles", self.plan.profiles)
        for key, evaluated in self.executor.run(self._tasks(timings), self._watch):
            del self.unfinished[key]
            self._save(key, evaluated, timings, reused=False)
        drew: set[str] = set()
        for number, planned in self.plan.cells.items():
            drew |= self.tallies[number].drawing_lots(self.jobs[planned.lineup].rule_labels)
        return [self._result(planned, drew) for planned in self.plan.cells.values()]

    def models(self, planned: PlannedCell) -> dict[str, Fitted]:
        """The fitted models that the cell needs, by rule label."""
        return {label: self.store.fitted(own) for label, own in self.plan.fits_of(planned).items()}

    def _watch(self, workers: Sequence[Status] | None) -> None:
        """Turn fractions of chunks into profiles. The oldest tasks are those being worked on."""
        size = min(islice(self.unfinished.values(), len(workers or ())), default=0)
        self.progress.watch(workers and [w._replace(fraction=w.fraction * size) for w in workers])

    def _tasks(self, timings: Timings) -> Iterator[Task]:
        stores = Stores(self.work.stores)
        for planned in self.plan.cells.values():
            for number in range(planned.chunk_count):
                key, chunk = (planned.number, number), planned.chunk(number)
                name, wanted = planned.cell.chunk_file(number), self._wanted(planned, chunk)
                usable = stores.usable(planned.cell, planned.chunk_size, wanted)
                if usable and usable[0].folder == self.work.folder:
                    self.from_results.add(key)
                if usable and usable[0].is_all_of(wanted):
                    job = self.jobs[planned.lineup]
                    self._save(key, carried_over(job, usable[0], name), timings, reused=True)
                else:
                    self.unfinished[key] = chunk.stop - chunk.start
                    packed = self._shared(planned)[1], self.executor.pack(chunk)
                    work = evaluate_chunk, *packed, name, wanted, usable
                    yield Task(key, within, (self.plan.suite.settings.timeout, *work))

    def _wanted(self, planned: PlannedCell, chunk: Chunk) -> Provenance:
        """What shapes the chunk in this run."""
        keys = self._shared(planned)[0] | {PROFILES: profiles_key(self.jobs[planned.lineup], chunk)}
        not_pure = [name for name, entry in self._entries(planned).items() if not entry.pure]
        return Provenance(chunk.start, chunk.stop, {**keys}).without(not_pure)

    def _entries(self, planned: PlannedCell) -> dict[str, Entry[Any]]:
        """The entries behind a cell, by their names in its provenance."""
        entries = {name_of(entry): entry for entry in self.jobs[planned.lineup].entries}
        return entries if planned.elections else entries | {PROFILES: planned.distribution}

    def _shared(self, planned: PlannedCell) -> tuple[dict[str, str], Any]:
        """The keys and the packed job of a cell. Cells without models share them."""
        key = planned.number if self.plan.fits_of(planned) else planned.lineup
        if key not in self.shared:
            self.shared = {k: v for k, v in self.shared.items() if isinstance(k, Lineup)}
            job, models = self.jobs[planned.lineup], self.models(planned)
            self.shared[key] = keys_of(job, models), self.executor.pack((job, models))
        return self.shared[key]

    def _edited_meanwhile(self, planned: PlannedCell) -> list[str]:
        """The names whose files have changed during this run, so that their keys may be wrong."""
        if all(stamp_of(path) == stamp for path, stamp in self.stamps.items()):
            return []
        entries = self._entries(planned).items()
        return [name for name, entry in entries if not is_unchanged(entry.family_tree())]

    def _save(
        self, key: tuple[int, int], evaluated: Evaluated, timings: Timings, reused: bool
    ) -> None:
        planned, number, tally = self.plan.cells[key[0]], key[1], evaluated.tally
        name = planned.cell.chunk_file(number)
        saved = evaluated.saved
        if edited := self._edited_meanwhile(planned):
            saved = saved.without(edited)
        self.work.write_chunk(name, saved)
        timings.add(planned.cell, name, evaluated.effort, key in self.from_results)
        self.tallies[planned.number].add(number, tally)
        self.progress.advance(tally.profiles, reused)

    def _result(self, planned: PlannedCell, drew: set[str]) -> CellResult:
        job, tally = self.jobs[planned.lineup], self.tallies[planned.number]
        return CellResult(
            cell=planned.cell,
            rules=job.rule_labels,
            labels=job.labels,
            profiles=tally.total.profiles,
            chunk_size=planned.chunk_size,
            digest=f"{tally.total.digest:064x}",
            files=tuple(election.name for election in planned.elections),
            votes=tuple(f"{election.identity:x}" for election in planned.elections),
            counts=tally.counts(drew=np.isin(job.rule_labels, [*drew])),
        )


def job_for(plan: Plan, lineup: Lineup) -> Job:
    """What workers need to evaluate the plan's cells that have that line-up."""
    settings, judges = plan.suite.settings, (*lineup.axioms, *lineup.measures)
    entries = lineup.rules, judges, plan.suite.distance
    return job_of(settings.seed, settings.approval, *entries, settings.diagnostics)

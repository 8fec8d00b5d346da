"""What two runs are known to have in common: profiles, luck, and plugins that are unchanged."""

from dataclasses import dataclass
from functools import cached_property

from avr_bench.calling.blocks import block_size
from avr_bench.plugins.entry_records import EntryRecord, Reference, entries_in
from avr_bench.plugins.plugin_source import OWN_PACKAGE
from avr_bench.results.compare.stretches import CellPair
from avr_bench.results.finished_run import Results


@dataclass(frozen=True)
class Runs:
    """A baseline and a new run."""

    base: Results
    new: Results

    @cached_property
    def pairs(self) -> list[CellPair]:
        """The cells that both have."""
        now = {result.cell: result for result in self.new.cells}
        return [(result, now[result.cell]) for result in self.base.cells if result.cell in now]

    @property
    def same_seed(self) -> bool:
        """Whether both drew their profiles and their lots from one seed."""
        return self.base.suite.seed == self.new.suite.seed

    @cached_property
    def other_sources(self) -> list[str]:
        """The plugins of both runs whose source differs, each as its kind and name."""
        was, now = (run.manifest["plugin_sources"] for run in (self.base, self.new))
        return [name for name in was if name in now and was[name] != now[name]]

    def is_edited(self, kind: str, label: str) -> bool:
        """Whether the entry's plugin, parameters or source differ, or those of any that it uses."""
        was, now = (run.entries(f"{kind}s").get(label) for run in (self.base, self.new))
        if was is None or now is None or _as_written(was) != _as_written(now):
            return True
        return any(part.use in self._edited_names for part in self._with_its_parts(was))

    def users_source_differs(self, kind: str, label: str) -> bool:
        """Whether both runs have the entry, but other source for a user's plugin behind it."""
        was, now = (run.entries(f"{kind}s").get(label) for run in (self.base, self.new))
        if was is None or now is None:
            return False
        return any(
            part.package != OWN_PACKAGE and part.use in self._edited_names
            for part in self._with_its_parts(was)
        )

    @cached_property
    def _edited_names(self) -> set[str]:
        return {name.partition(" ")[2] for name in self.other_sources}

    def _with_its_parts(self, entry: EntryRecord) -> list[EntryRecord]:
        """Return one of the baseline's entries, and all that its parameters lead to."""
        listed = self.base.entries("axioms") | self.base.entries("distributions")
        found, waiting = dict[str, EntryRecord](), [entry]
        while waiting:
            if (record := waiting.pop()).label not in found:
                found[record.label] = record
                for value in (*record.parameters.values(), record.train_on):
                    for part in entries_in(value):
                        waiting.append(
                            listed[part.suite_label] if isinstance(part, Reference) else part
                        )
        return list(found.values())

    def same_profiles(self, pair: CellPair) -> int:
        """How many of the cell's first profiles are the same in both runs."""
        base, new = pair
        if new.has_profiles_of(base):
            return base.profiles
        resized = self.same_seed and base.profiles != new.profiles
        if not resized or self.is_edited("distribution", base.cell.distribution):
            return 0
        block = block_size(base.cell)  # one that is cut short has profiles of its own
        return min(base.profiles, new.profiles) // block * block

    def draws_lots(self, rule: str) -> bool:
        """Whether, in the baseline, the rule drew lots of its own, or learned."""
        about = self.base.entries("rules")[rule]
        if about.learned or (about.randomised and about.ties != "random"):
            return True
        # Where a baseline is too old to tell those lots from `ties: random`, the new run tells.
        told = (run.manifest.get("drawing_lots") for run in (self.base, self.new))
        return about.randomised and rule in next((own for own in told if own is not None), ())

    def replayed(self, rule: str, pair: CellPair) -> int:
        """On how many of the cell's first profiles only a change to the rule changes its answer."""
        base, new = pair
        if self.draws_lots(rule):
            return 0
        by_lot = self.base.entries("rules")[rule].ties == "random"
        if by_lot and not (self.same_seed and base.votes == new.votes):
            return 0
        return self.same_profiles(pair)


def _as_written(entry: EntryRecord) -> object:
    return entry.model_dump(exclude={"package"})

"""Which parts of saved chunks still hold: those of the folder's results, or of a stopped run."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from avr_bench.calling.blocks import Chunk
from avr_bench.calling.electing import Fitted
from avr_bench.elections.ballots import Ballots
from avr_bench.elections.cell import Cell
from avr_bench.metrics.core.job import Job
from avr_bench.metrics.core.recall import name_of
from avr_bench.plugins.entries import Election, Entry
from avr_bench.results.formats.provenance import ASSEMBLY, PROFILES, Provenance, SavedChunk
from avr_bench.running.reuse.model_cache import checksum
from avr_bench.support.digests import digest
from avr_bench.support.harness_source import harness_digest
from avr_bench.support.wording import counted

_MOST_NAMED = 5


def keys_of(job: Job, models: Mapping[str, Fitted]) -> dict[str, str]:
    """A digest of all that is declared to shape each entry's answers, the profiles aside."""
    keys = {name_of(entry): entry.fingerprint for entry in job.entries}
    keys |= {
        name_of(e): digest(e.fingerprint, job.diagnostics) for e in job.judges.get("measures", ())
    }
    for rule in (rule for rule in job.rules if rule.label in models):
        fitted = models[rule.label]
        checksums = checksum("", fitted.model), checksum("", fitted.other or {})
        keys[name_of(rule)] = digest(rule.fingerprint, checksums, fitted.seen)
    claims = [(r, a, *c.scope) for r, a, c in chain(*job.claims.values())]
    return keys | {ASSEMBLY: digest([*keys], job.diagnostics, claims)}


def profiles_key(job: Job, chunk: Chunk) -> str:
    """A digest of all that shapes a cell's profiles, and what any plugin sees of them."""
    if isinstance(source := chunk.source, Election):
        ballots = Ballots.from_profiles([source.profile]).digest().hex()
        origin = [source.sha256, ballots, list(source.profile.names), source.name]
    else:
        origin = [source.fingerprint]
    return digest(harness_digest(), job.seed, job.approval, chunk.cell, origin)


@dataclass(frozen=True)
class Usable:
    """A saved chunk, with the names in its provenance that are as this run would have them."""

    saved: SavedChunk
    provenance: Provenance
    valid: frozenset[str]
    folder: Path

    def is_all_of(self, wanted: Provenance) -> bool:
        """Whether this run would write the very same chunk."""
        spans = [(own.start, own.stop) for own in (self.provenance, wanted)]
        return spans[0] == spans[1] and self.valid >= wanted.keys.keys()


class Stores:
    """The folders that may hold saved chunks."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = folders
        self._sizes: dict[tuple[Path, Cell], int] = {}

    def usable(self, cell: Cell, size: int, wanted: Provenance) -> list[Usable]:
        """The saved chunks that overlap the wanted one, from the folder that saves most work."""
        return max((self._in(folder, cell, size, wanted) for folder in self.folders), key=_worth)

    def _in(self, folder: Path, cell: Cell, size: int, wanted: Provenance) -> list[Usable]:
        if (folder, cell) not in self._sizes:  # chunks are longer where a cell has more profiles
            first = SavedChunk.read(folder, cell.chunk_file(0))
            self._sizes[folder, cell] = first.provenance().stop if first else size
        size, found = self._sizes[folder, cell], []
        for number in range(wanted.start // size, -(-wanted.stop // size)):
            if saved := SavedChunk.read(folder, cell.chunk_file(number)):
                had = saved.provenance()
                valid = wanted.shared_with(had)
                if PROFILES in valid and had.start < wanted.stop and wanted.start < had.stop:
                    found.append(Usable(saved, had, valid, folder))
        return found


def _worth(chunks: Iterable[Usable]) -> int:
    return sum(len(own.valid) * (own.provenance.stop - own.provenance.start) for own in chunks)


def summary(reused: Counter[str], names: Iterable[str], profiles: int) -> str:
    """What to tell of the reuse, given on how many profiles each name's answers were reused."""
    kinds: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        kinds.setdefault(name.partition(" ")[0], []).append(name)
    shares = [
        f"{sum(reused[name] > 0 for name in own):,} of {counted(len(own), kind)}"
        for kind, own in kinds.items()
    ]
    text = f"Reused saved work on {reused[PROFILES]:,} of {counted(profiles, 'profile')}"
    text += f": {', '.join(shares)}."
    if new := [name for own in kinds.values() for name in own if not reused[name]]:
        text += f" New or changed: {_some(new)}."
    return text


def advice(entries: Iterable[Entry[Any]]) -> str:
    """What keeps the work of any of those entries from being reused, and how to mend that."""
    undeclared: dict[str, None] = {}
    doubts: dict[str, dict[str, None]] = {}
    for entry in entries:
        if not entry.plugin.pure:
            undeclared[entry.plugin.name] = None
        elif entry.doubt:
            doubts.setdefault(entry.doubt, {})[entry.plugin.name] = None
    sentences = [
        f"The work of {_some([*names])} cannot be reused or resumed, since {doubt}."
        for doubt, names in doubts.items()
    ]
    if undeclared:
        sentences.append(
            f"Every run computes {_some([*undeclared])} afresh, even one that resumes this run. "
            "To have a plugin's work kept, and done faster, declare pure=True, and reads=[…] for "
            "any data files."
        )
    return " ".join(sentences)


def _some(names: Sequence[str]) -> str:
    listed = ", ".join(names[:_MOST_NAMED])
    return (
        listed if len(names) <= _MOST_NAMED else f"{listed} and {len(names) - _MOST_NAMED:,} more"
    )

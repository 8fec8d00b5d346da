"""The interface of a kind of result: how it is computed, tallied, stored and pooled.

A kind overrides the steps that it has, and is listed in `all_kinds.py`. The runner, the stored
formats and the leaderboards go through that list.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar, cast

from avr_bench.calling.electing import Elected, Fitted
from avr_bench.elections.batch import Batch
from avr_bench.kernels.arrays import Array, Committees, Flags, Ints
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.job import Job
from avr_bench.metrics.core.outcome import Outcome, Record
from avr_bench.metrics.core.recall import Recall
from avr_bench.metrics.core.tally import Counts
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.entry_records import EntryRecord

R = TypeVar("R", bound=Record)
Pool = TypeVar("Pool")


@dataclass(frozen=True)
class Block:
    """A batch of profiles on which every rule has elected."""

    job: Job
    batch: Batch
    start: int  # the number of its first profile
    elected: Sequence[Elected]  # by rule
    committees: Committees  # [rule, profile, k]
    models: Mapping[str, Fitted]
    recall: Recall
    diagnosing: bool  # whether all its committees are to be judged


@dataclass(frozen=True)
class Stored:
    """A record's share of a chunk's file."""

    about: Mapping[str, Any] = field(default_factory=dict)  # as JSON
    arrays: Mapping[str, Array] = field(default_factory=dict)
    compact: bool = False  # so that deflating them would only cost time


class Board(Protocol):
    """Cells that share their rules and axioms."""

    @property
    def cells(self) -> Sequence[CellResult]:
        """Their results."""

    @property
    def outcomes(self) -> Callable[[CellResult], Iterator[Outcome]]:
        """Reads a cell's chunks."""

    @property
    def bounds(self) -> Sequence[bool]:
        """By rule: whether it is shown for reference, and not ranked."""

    @property
    def about(self) -> Mapping[str, Mapping[str, EntryRecord]]:
        """The suite's `rules`, `axioms`, `measures` and `distances`, by label."""


class Kind(Generic[R, Pool]):
    """One kind of result. It keeps counts for each cell, and may keep a record of each profile."""

    name: str  # its key in jobs, outcomes, results and stored files

    def record(self, outcome: Outcome) -> R:
        """The outcome's record of this kind."""
        return cast(R, outcome.records[self.name])

    # Compute

    def judges(self, entries: Sequence[Entry[Any]]) -> tuple[Entry[Any], ...] | None:
        """Its own among a suite's axioms and measures, or None if it is to keep no record."""
        return None

    def compute(self, block: Block) -> tuple[Any, Counts]:
        """The block's part of its record, and the counts that no record could give later."""
        return None, {}

    def join(self, labels: tuple[str, ...], parts: Sequence[Any]) -> R:
        """A chunk's record, from the parts that `compute` gave for its blocks."""
        raise NotImplementedError

    # Tally

    def tally(self, outcome: Outcome, points: Ints) -> Counts:
        """The counts that follow from a chunk, given `points_of` its committee axioms' weights."""
        return {}

    def of_file(self, counts: Counts, points: Ints) -> Counts:
        """What to keep apart from the counts of one ballot file, whose cells are correlated."""
        return {}

    def settled(self, counts: Counts, profiles: int, drew: Flags) -> Counts:
        """A cell's final counts, given which rules drew lots unasked anywhere in the run."""
        return counts

    def narrowed(self, counts: Counts, dropped: set[str]) -> Counts:
        """Those of a chunk's counts that still hold once the kinds in `dropped` lose labels."""
        return counts

    # Store

    def pack(self, record: R) -> Stored:
        """The record as it is stored."""
        raise NotImplementedError

    def unpack(self, about: Mapping[str, Any], arrays: Mapping[str, Array]) -> R | None:
        """The record in a chunk's file, if any. Raises ValueError or KeyError on damage."""
        return None

    def merged(self, records: Sequence[R], committees: Callable[[], Committees]) -> R:
        """One record from those of several sets of rules.

        `committees` works out what they elected, as [rule, profile, k], for a kind that needs it.
        """
        raise NotImplementedError

    def check(self, result: CellResult) -> None:
        """Raise ValueError or KeyError if a stored cell's counts are missing or impossible."""

    def reopened(self, record: R, result: CellResult) -> tuple[R, Counts]:
        """A stored record as its cell sees it, and a few counts that tie it to that cell."""
        return record, {}

    # Pool

    def pool(self, board: Board) -> Pool:
        """Its results over a leaderboard's cells."""
        raise NotImplementedError


def require(result: CellResult, names: Sequence[str] | Mapping[str, Any]) -> None:
    """Raise KeyError unless the cell has all those counts."""
    for name in names:
        if name not in result.counts:
            raise KeyError(name)

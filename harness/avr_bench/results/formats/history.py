"""A history file: one line of JSON for each recorded run, in any order."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from avr_bench.errors import InputError

HISTORY_VERSION = 1
_YEAR_10000 = 253_402_300_800  # which Python's dates do not reach
_Number = Annotated[float, Field(allow_inf_nan=False)]


class _Stored(BaseModel):
    model_config = ConfigDict(defer_build=True)


class BoardRecord(_Stored):
    """One leaderboard of a run, by the metric that ranks it."""

    metric: str
    better: Literal["higher", "lower"]
    is_rate: bool
    meaning: str  # a digest of its profiles, and of the entries that judged them
    rules: dict[str, tuple[_Number, _Number | None, _Number | None]]  # the mean and its interval
    # The rest of its exam. Lines that avr-bench 0.3 wrote lack these.
    ties: str | None = None
    answers: dict[str, dict[str, _Number]] = {}  # as `results/exam/answers.py` explains


class RunRecord(_Stored):
    """One line."""

    format_version: int
    run: str  # a digest, which is the same if the run is repeated at that commit
    finished: AwareDatetime
    commit: str | None
    committed: Annotated[int, Field(ge=0, lt=_YEAR_10000)] | None  # seconds since 1970
    clean: bool | None
    suite: str
    boards: dict[str, BoardRecord]
    # Lines that avr-bench 0.3 wrote lack these too.
    subject: str | None = None  # the first line of the commit's message
    ancestors: int | None = None  # the commits that lead to it
    suite_file: str | None = None  # its path from the top of the repository

    @property
    def date(self) -> datetime:
        """When its commit was made or, if it has none, when the run finished."""
        if self.committed is None:
            return self.finished
        return datetime.fromtimestamp(self.committed, UTC)

    @property
    def order(self) -> tuple[datetime, int, datetime]:
        """What sorts the runs. A rebase gives many commits one second, so their ancestry counts."""
        return self.date, self.ancestors or 0, self.finished

    def has_suite_of(self, other: "RunRecord") -> bool:
        """Return whether both are runs of one suite: by its path or, failing that, by its name."""
        if self.suite_file and other.suite_file:
            return self.suite_file == other.suite_file
        return self.suite == other.suite

    def repeats(self, other: "RunRecord") -> bool:
        """Return whether both lines record the same suite with the same results at one commit."""
        return self.run == other.run and self.has_suite_of(other)


def read_history(path: Path) -> list[RunRecord]:
    """The runs, each once, oldest first."""
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    by_digest: dict[str, list[RunRecord]] = defaultdict(list)
    for number, line in enumerate(lines, 1):
        if line.strip():
            record = _parsed(line, f"{path}, line {number}")
            if not any(map(record.repeats, by_digest[record.run])):
                by_digest[record.run].append(record)
    return sorted(chain(*by_digest.values()), key=lambda record: record.order)


def _parsed(line: str, place: str) -> RunRecord:
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        raise InputError(f"{place}: git left a conflict here. Delete its marks, and keep all runs")
    try:
        data = json.loads(line)
        if (version := data["format_version"]) != HISTORY_VERSION:
            raise InputError(
                f"{place} is in history format {version}, and this avr-bench reads "
                f"{HISTORY_VERSION}: upgrade it"
            )
        return RunRecord.model_validate(data)
    except InputError:
        raise
    except (ValidationError, ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{place} is no run that `avr-bench record` wrote") from None

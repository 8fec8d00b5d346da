"""How much a search may do: for so many seconds, on so many profiles, or until either runs out."""

from dataclasses import dataclass
from math import ceil
from typing import Any

from avr_bench.errors import InputError

DEFAULT_SECONDS = 10.0
_LEAST_SECONDS = 0.01
_LEAST_PATIENCE = 10.0  # seconds, which a library may take to load inside a rule


@dataclass(frozen=True)
class Budget:
    """A search's limits. Without `seconds`, it does the same on every machine."""

    seconds: float | None = None
    profiles: int | None = None

    @classmethod
    def of(cls, seconds: Any, profiles: Any) -> "Budget":
        """Return the budget that a user has asked for, which by default is some seconds."""
        is_number = isinstance(seconds, int | float) and not isinstance(seconds, bool)
        if seconds is not None and not (is_number and 0 < seconds < float("inf")):
            raise InputError(f"seconds must be a positive number, not {seconds!r}")
        if profiles is None:
            return cls(DEFAULT_SECONDS if seconds is None else seconds)
        if isinstance(profiles, bool) or not hasattr(profiles, "__index__") or profiles < 1:
            raise InputError(f"profiles must be a positive whole number, not {profiles!r}")
        return cls(seconds, int(profiles))

    def share(self, fraction: float) -> "Budget":
        """Return that part of the budget."""
        seconds = None if self.seconds is None else self.seconds * fraction
        return Budget(seconds, None if self.profiles is None else ceil(self.profiles * fraction))

    def less(self, seconds: float) -> "Budget":
        """Return what is left after that many seconds, which is always enough to begin."""
        left = None if self.seconds is None else max(self.seconds - seconds, _LEAST_SECONDS)
        return Budget(left, self.profiles)

    def patience(self, timeout: float) -> float:
        """Return the seconds on one profile after which a plugin is taken to hang."""
        if self.seconds is None:
            return timeout
        return min(timeout, max(self.seconds, _LEAST_PATIENCE))

    def __str__(self) -> str:
        limits = []
        if self.seconds is not None:
            limits.append(f"{self.seconds:g} s")
        if self.profiles is not None:
            limits.append(f"{self.profiles:,} profiles")
        return " or ".join(limits)

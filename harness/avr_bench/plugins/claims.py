"""A rule's statement that it never violates an axiom, and an axiom's that it implies another."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from avr_bench.elections.batch import Batch
from avr_bench.kernels.arrays import Flags


@dataclass(frozen=True)
class Claim:
    """A rule's claim to satisfy an axiom, with parameters at their defaults or as listed here."""

    axiom: str
    ballots: Literal["any", "strict", "complete", "approval"] = "any"
    """`strict`: no ties except for last place. `complete`: no ties at all. `approval`:
    approval-only ballots."""
    top_k: bool = False
    """Whether it relies on each voter approving their top k."""
    rule_parameters: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    axiom_parameters: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    _: KW_ONLY
    k_approved: bool = False
    """Whether it needs at least k alternatives that some voter approves."""
    most_seats: int | None = None
    """The largest k for which it holds, as for a rule that counts in fixed decimals."""

    @property
    def scope(self) -> "Scope":
        """The profiles that it is made for."""
        return Scope(self.ballots, self.top_k, self.k_approved, self.most_seats)


class Scope(NamedTuple):
    """Those fields of a `Claim` that say which profiles it is made for."""

    ballots: str
    top_k: bool
    k_approved: bool
    most_seats: int | None

    def further_conditions(self) -> list[str]:
        """Return, in words, what it asks besides a kind of ballot."""
        conditions = []
        if self.k_approved:
            conditions.append("if at least k alternatives are approved")
        if self.most_seats is not None:
            conditions.append(f"for up to {self.most_seats:,} seats")
        return conditions


def covered_by(batch: Batch, scope: Scope) -> Flags:
    """Return [profile] flags: whether a claim with that scope is made for the profile."""
    covered = _has_ballots(batch, scope.ballots, scope.top_k)
    if scope.k_approved:
        covered = covered & (np.count_nonzero(batch.support, axis=1) >= batch.k)
    return covered & (scope.most_seats is None or batch.k <= scope.most_seats)


def _has_ballots(batch: Batch, ballots: str, top_k: bool) -> Flags:
    if ballots == "any" and not top_k:
        return np.ones(len(batch), bool)
    if ballots == "approval":
        return np.full(len(batch), not batch.ranked)
    if not batch.ranked or (top_k and batch.approval not in ("top-k", batch.k)):
        return np.zeros(len(batch), bool)
    if ballots == "complete":
        return batch.complete
    return batch.strict if ballots == "strict" else np.ones(len(batch), bool)


@dataclass(frozen=True)
class Implication:
    """That an axiom, at some values of its parameters, implies another axiom or another version."""

    axiom: str | None
    """The axiom that is implied, or None for the one that states this."""
    when: Mapping[str, Any] = field(default_factory=dict)
    """The values that the stating axiom's parameters must have."""
    at: Mapping[str, Any] = field(default_factory=dict)
    """Values of the implied axiom's parameters. Other shared parameters keep their values."""

"""The edits that axioms about rules make to one profile. Each returns a new profile."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from avr_bench.elections.edits import of_arrays
from avr_bench.elections.name_tables import clone_name
from avr_bench.errors import InputError
from avr_bench.kernels.arrays import frozen


class Editing:
    """The part of `Profile` that changes ballots and alternatives."""

    __slots__ = ()

    def moves(self: Any, ballot: int) -> list[tuple[int, int | None]]:
        """Each (alternative, position) that `moving` can take for that ballot."""
        possible = of_arrays.possible_moves(*_row(self, ballot))[0]
        off = possible.shape[1] - 1
        return [(a, None if at == off else at) for a, at in np.argwhere(possible).tolist()]

    def moving(
        self: Any, ballot: int, alternative: int, position: int | None, voters: int = 1
    ) -> Any:
        """The first voters of a ballot put an alternative, on its own, below `position` others.

        With `None` they leave it off. On an approval-only ballot, 0 approves it.
        """
        if (alternative, position) not in self.moves(ballot):
            raise InputError(f"ballot {ballot} has no such move: `moves` lists those that it has")
        at = (self.m if self.ranked else 1) if position is None else position
        places, listed = of_arrays.moved(
            *_row(self, ballot), np.array([alternative]), np.array([at])
        )
        return _inserting(self, _fewer(self, ballot, voters), ballot, voters, places, listed)

    def adding(self: Any, ranking: Iterable[Any], voters: int = 1) -> Any:
        """Further voters, last in order, cast a ranking or, if it is approval-only, a set."""
        build = self.from_rankings if self.ranked else self.from_approvals
        new = build([ranking], [voters], self.m)
        nowhere = replace(self, coordinates=None)  # since the new voters have no point
        return _inserting(nowhere, self.counts, len(self.counts), voters, *_row(new, 0))

    def dropping(self: Any, ballot: int, voters: int = 1) -> Any:
        """Some of a ballot's voters stay away."""
        if voters >= self.n:
            raise InputError("at least one voter must remain")
        return self.with_counts(_fewer(self, ballot, voters))

    def withdrawing(self: Any, alternative: int) -> Any:
        """An alternative is struck from every ballot. Later ones move down a number."""
        kept = [a for a in range(self.m) if a != _checked(self, alternative)]
        return _keeping_approvals(self, self.keeping(kept), lambda approved: approved[:, kept])

    def cloning(self: Any, alternative: int) -> Any:
        """A clone joins, numbered next. It is below its original for every other voter."""
        a, source, places = _checked(self, alternative), self, None
        if self.ranked:
            lines, counts, above = of_arrays.alternating(self.counts)
            source = self.take(lines).with_counts(counts)
            places = frozen(of_arrays.cloned(source.places, source.listed, a, above))
        listed = frozen(of_arrays.with_clone(source.listed, a))
        sources = of_arrays.with_clone(np.arange(self.m), a)
        changed = replace(
            source,
            m=self.m + 1,
            _places=places,
            listed=listed,
            _approved=None if self.ranked else listed,
            names=(*self.names[: a + 1], clone_name(self.names[a]), *self.names[a + 1 :]),
            numbers=(),
            originals=tuple(np.array(self.originals or range(self.m))[sources].tolist()),
            coordinates=source.coordinates and source.coordinates.of_alternatives(sources),
        )
        return _keeping_approvals(
            source, changed, lambda approved: of_arrays.with_clone(approved, a)
        )

    def prefers(self: Any, ballot: int, new: Iterable[int], old: Iterable[int]) -> bool:
        """Whether that ballot's voters prefer the one committee to the other, member by member."""
        places = self.places[ballot] if self.ranked else ~self.listed[ballot]
        return bool(of_arrays.is_preferred(places[list(new)], places[list(old)]))


def _checked(profile: Any, alternative: int) -> int:
    if not 0 <= alternative < profile.m:
        raise InputError(f"alternative {alternative} does not exist: there are {profile.m}")
    return alternative


def _row(profile: Any, ballot: int) -> tuple[Any, Any]:
    if not 0 <= ballot < len(profile.counts):
        raise InputError(f"ballot {ballot} does not exist: there are {len(profile.counts)}")
    return profile.places[[ballot]] if profile.ranked else None, profile.listed[[ballot]]


def _fewer(profile: Any, ballot: int, voters: int) -> Any:
    _row(profile, ballot)
    if not 1 <= voters <= profile.counts[ballot]:
        raise InputError(f"ballot {ballot} has {profile.counts[ballot]} voters, not {voters}")
    return profile.counts - voters * (np.arange(len(profile.counts)) == ballot)


def _inserting(profile: Any, counts: Any, at: int, voters: int, places: Any, listed: Any) -> Any:
    listed = np.insert(profile.listed, at, listed, axis=0)
    places = None if places is None else np.insert(profile.places, at, places, axis=0)
    approved = listed if places is None else None
    longer = replace(profile, _places=places, listed=listed, _approved=approved, kept=False)
    points = profile.coordinates
    points = points and points.of_ballots(np.insert(np.arange(len(counts)), at, at))
    counts = np.insert(counts, at, voters)
    return replace(longer, counts=counts, coordinates=points).with_counts(counts)


def _keeping_approvals(source: Any, changed: Any, edit: Any) -> Any:
    if not source.ranked or source._approved is None:
        return changed
    return replace(changed, _approved=frozen(edit(source._approved)), kept=True)

"""Changes by groups of voters who have different ballots, each making their own move."""

from dataclasses import dataclass, replace

import numpy as np

from avr_bench.elections.ballots import Ballots
from avr_bench.elections.edits import of_arrays
from avr_bench.elections.profile import Profile
from avr_bench.kernels.arrays import Array, Ints


@dataclass(frozen=True)
class GroupEdit:
    """Options for a group. A group is then a number of voters for each option.

    In option i, voters of the row `ballots[i]` put the alternative at `positions[i]`, counted as in
    `possible_moves`. Without an alternative, they stay away.
    """

    profile: Profile
    ballots: Ints
    alternative: int | None = None
    positions: Ints | None = None

    def applied(self, voters: Ints) -> Profile:
        """The profile as one group changes it."""
        changed, options = self.profile, np.flatnonzero(voters).tolist()
        off = changed.m if changed.ranked else 1
        # From the last row up, so that the rows still to change keep their numbers.
        for row in sorted(set(self.ballots[options].tolist()), reverse=True):
            for shift, i in enumerate(i for i in options if self.ballots[i] == row):
                if self.alternative is None or self.positions is None:
                    changed = changed.dropping(row, int(voters[i]))
                else:
                    at = None if self.positions[i] == off else int(self.positions[i])
                    changed = changed.moving(row + shift, self.alternative, at, int(voters[i]))
        return changed

    def all_applied(self, voters: Ints) -> Ballots:
        """The same for each of voters[group, option]. Rows that a group leaves have the count 0."""
        used = np.flatnonzero(voters.any(axis=0))
        used = used[np.argsort(self.ballots[used], kind="stable")]
        rows, voters = self.ballots[used], voters[:, used]
        distinct, starts = np.unique(rows, return_index=True)
        one = Ballots.from_profiles([self.profile])
        counts = one.counts.repeat(len(voters), axis=0)
        counts[:, distinct] -= np.add.reduceat(voters, starts, axis=1)
        if self.alternative is not None and self.positions is not None:
            one = self._with_moved(one, rows, self.positions[used])
            counts = np.insert(counts, rows, voters, axis=1)
        return replace(one.take([0] * len(voters)), counts=np.ascontiguousarray(counts))

    def _with_moved(self, one: Ballots, rows: Ints, positions: Ints) -> Ballots:
        def longer(table: Array, new: Array) -> Array:
            return np.ascontiguousarray(np.insert(table, rows, new.T[None], axis=2))

        old = self.profile.places[rows] if self.profile.ranked else None
        moving = np.full(len(rows), self.alternative)
        places, listed = of_arrays.moved(old, self.profile.listed[rows], moving, positions)
        columns = None if one.columns is None or places is None else longer(one.columns, places)
        counts = np.insert(one.counts, rows, 0, axis=1)
        sources = np.insert(np.arange(one.counts.shape[1]), rows, rows)
        points = one.coordinates and one.coordinates.of_ballots(sources)
        flags = longer(one.listed_flags(), listed)
        return Ballots(one.m, counts, columns, flags, coordinates=points, names=one.names)

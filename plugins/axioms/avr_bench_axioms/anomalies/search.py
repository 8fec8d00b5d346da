"""Find a small group whose change has a perverse effect. It sees only the rule's committees."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

import avr_bench as ab
from avr_bench.kernels import Committees, Flags, Ints
from avr_bench_axioms.anomalies import groups
from avr_bench_axioms.anomalies.families import Field, earlier_fields, every_option

COUNTS = 6000  # for each unit of effort
_LEAST_COUNTS = 12  # for a family
_MOST_TIED = 8  # groups of one trial that are passed over for leading to a tie
_SMALL = 2000  # ballots × alternatives, up to which other groups than the families' are tried

Edit = ab.changes.GroupEdit
Group = tuple[Edit, Ints]


class _Found(NamedTuple):
    """A group whose change has the perverse effect."""

    edit: Edit
    voters: Ints  # [option]
    is_tied: bool  # whether the changed profile is seen to have several tied committees

    @property
    def cost(self) -> tuple[bool, int]:
        """Lower is the better witness: one without a tie, and then the smaller."""
        return self.is_tied, int(self.voters.sum())


@dataclass(frozen=True)
class Search:
    """For one axiom and rule on one profile."""

    field: Field
    rerun: ab.Rerun
    families: Callable[[Field], Iterable[Edit]]
    moved: Sequence[int | None]  # what a group may move, or None for staying away
    up: bool
    is_perverse: Callable[[Edit, Ints, Committees], Flags]  # of each group, given its committee

    def group(self, effort: float) -> Group | None:
        """Return the smallest group found that leads to no tie, or else the smallest of all.

        If no witness is wanted, it is the first found. In any case it is recounted.
        """
        found = []
        for edit, tried in self._trials(round(effort * COUNTS)):
            if best := self._best(edit, tried):
                found.append(best)
                if not self.rerun.wants_witness:
                    break
        if self.rerun.wants_witness:
            found = [self._reduced(start) for start in sorted(found, key=_cost)[:3]]
        for edit, voters, _ in sorted(found, key=_cost):
            after = np.array([self.rerun(edit.applied(voters))])
            if self.is_perverse(edit, voters[None], after)[0]:
                return edit, voters
        return None

    def _trials(self, budget: int) -> Iterator[groups.Trial]:
        """Every group if they are few. Otherwise the late field's families, and random groups.

        The families of earlier fields come last, with as large a budget again.
        """
        profile, whole = self.field.profile, []
        if profile.listed.size <= _SMALL:
            whole = [every_option(self.field, a, self.up) for a in self.moved]
            whole = [edit for edit in whole if len(edit.ballots)]
            if sum(map(groups.number_of_groups, whole)) <= 4 * budget:
                for edit in whole:
                    yield from groups.all_of(edit)
                return
        most, left = budget // _LEAST_COUNTS, budget
        for trial in groups.along(_distinct(self.families(self.field), most), budget):
            left -= len(trial[1])
            yield trial
        for edit in whole:
            yield from groups.drawn(edit, max(0, left) // len(whole))
        fields = list(earlier_fields(profile, self.field.members))[::-1]
        families = chain.from_iterable(map(self.families, fields))
        yield from groups.along(_distinct(families, most), budget)

    def _best(self, edit: Edit, tried: Ints) -> _Found | None:
        """Return the best witness among those groups, if any of them has the perverse effect."""
        sizes = tried.sum(axis=1)
        tried = tried[(sizes > 0) & (sizes <= edit.profile.n - (edit.alternative is None))]
        if not len(tried):
            return None
        perverse = tried[self.is_perverse(edit, tried, self.rerun.groups(edit, tried))]
        if not len(perverse):
            return None
        smallest_first = perverse[np.argsort(perverse.sum(axis=1), kind="stable")]
        # The smallest group tends to leave two candidates exactly level.
        for voters in smallest_first[:_MOST_TIED]:
            if not (self.rerun.wants_witness and self.rerun.is_tied(edit.applied(voters))):
                return _Found(edit, voters, is_tied=False)
        return _Found(edit, smallest_first[0], is_tied=True)

    def _reduced(self, found: _Found) -> _Found:
        while smaller := self._best(found.edit, groups.smaller_than(found.voters)):
            if smaller.cost > found.cost:
                break
            found = smaller
        return found


def _cost(found: _Found) -> tuple[bool, int]:
    return found.cost


def _distinct(families: Iterable[Edit], most: int) -> list[Edit]:
    def key(edit: Edit) -> tuple[int | None, bytes, bytes]:
        positions = b"" if edit.positions is None else edit.positions.tobytes()
        return edit.alternative, edit.ballots.tobytes(), positions

    filled = islice((edit for edit in families if len(edit.ballots)), max(1, most))
    return list({key(edit): edit for edit in filled}.values())

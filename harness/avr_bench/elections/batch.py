"""Many profiles of one size, with views that are computed once and shared by every plugin."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from avr_bench import limits
from avr_bench.elections import approval_sets, views
from avr_bench.elections.ballots import Ballots
from avr_bench.elections.name_tables import numerals
from avr_bench.elections.profile import Approval, Profile
from avr_bench.elections.sharing import Sharing, View
from avr_bench.errors import InputError
from avr_bench.kernels.arrays import Array, Committees, Flags, Ints, SmallInts, frozen
from avr_bench.kernels.committees import all_committees
from avr_bench.kernels.masks import WORD, flags_of, masks_from
from avr_bench.kernels.parts import PlaceTable, SetTable
from avr_bench.kernels.voters.voter_words import lay_out

_FEW_WORDS = 2  # beyond this, see whether merging equal approval sets shortens voter sets


class Batch(Sharing):
    """Profiles with m alternatives and k seats. Every array is read-only."""

    def __init__(self, ballots: Ballots, k: int, approval: Approval = "top-k") -> None:
        self.ballots, self.m, self.k, self.approval = ballots, ballots.m, k, approval
        self.counts = ballots.counts
        super().__init__()

    @classmethod
    def of(cls, profiles: Sequence[Profile], k: int, approval: Approval = "top-k") -> Self:
        """A batch of those profiles. Kept approval sets stand under the setting that made them."""
        if not any(profile.kept for profile in profiles):
            return cls(Ballots.from_profiles(profiles), k, approval)
        own = [_under(profile, k, approval) if profile.kept else profile for profile in profiles]
        if any(profile.kept for profile in own):  # a batch keeps the sets of all, or of none
            own = [p if p.kept else cls.of([p], k, approval)._singly(kept=True)[0] for p in own]
        return cls(Ballots.from_profiles(own), k, approval)

    def __len__(self) -> int:
        return len(self.counts)

    def first(self, count: int) -> "Batch":
        """The batch of its first profiles."""
        return self if count >= len(self) else self.holding(self.ballots.take(slice(count)))

    def holding(self, ballots: Ballots) -> "Batch":
        """Other ballots under the same seats and approval setting."""
        return Batch(ballots, self.k, self.approval)

    @property
    def ranked(self) -> bool:
        """False for approval-only ballots."""
        return self.ballots.columns is not None

    @property
    def columns(self) -> SmallInts:
        """[profile, alternative, ballot] places, in the small integers that kernels are fast on."""
        if self.ballots.columns is None:
            raise InputError("these ballots are approval-only: they have no rankings")
        return self.ballots.columns

    @property
    def all_committees(self) -> Committees:
        """[committee, k]: every committee's members, in `itertools.combinations` order."""
        if reason := limits.committee_limit(self.m, self.k):
            raise InputError(reason)
        return all_committees(self.m, self.k)

    @View
    def committees(self) -> Array:
        """Every committee's mask, in the same order."""
        return masks_from(flags_of(self.all_committees, self.m))

    @View
    def n(self) -> Ints:
        """[profile] numbers of voters."""
        n: Ints = self.counts.sum(axis=1)
        return n

    @View
    def names(self) -> Array:
        """[profile, alternative] names, as strings."""
        return self.ballots.all_names()

    @View
    def places(self) -> Ints:
        """[profile, ballot, alternative]."""
        return self.columns.transpose(0, 2, 1).astype(np.int64, order="C")

    @View
    def approvals(self) -> Ints:
        """[profile, ballot, alternative]: 1 where approved."""
        return self.approved.transpose(0, 2, 1).astype(np.int64, order="C")

    @View
    def approved(self) -> Flags:
        """[profile, alternative, ballot]: whether the ballot approves it."""
        ballots = self.ballots
        if ballots.approved is not None:
            return ballots.approved
        approved = self.approving(ballots.columns, ballots.listed)
        return ballots.listed_flags() if approved is None else approved

    def approving(self, places: Any, listed: Any) -> Any:
        """What ballots with those places and listed alternatives approve, under this setting."""
        top = self.k if self.approval == "top-k" else self.approval
        return listed if places is None or top == "listed" or top >= self.m else places < top

    @View
    def _distinct(self) -> tuple[Ints, Ints, Ints]:
        return approval_sets.merge(approval_sets.as_words(self.approved), self.counts)

    @View
    def merged(self) -> approval_sets.Merged:
        """Distinct approval sets as masks, with their counts."""
        sets, counts, lengths = self._distinct
        if self.m > WORD:
            words = sets.view(np.uint64).astype(object).transpose(1, 0, 2)
            sets = np.array(sum(word << WORD * w for w, word in enumerate(words)))[:, None]
        return approval_sets.Merged(sets[:, 0], counts, lengths)

    @View
    def approval_lists(self) -> approval_sets.ApprovalLists:
        """Distinct approval sets as lists, for kernels that take one profile."""
        sets, counts, lengths = self._distinct
        lists = approval_sets.as_lists(sets, lengths, self.m)
        return approval_sets.ApprovalLists(*lists, counts, self.support, self.n)

    @View
    def approver_sets(self) -> SetTable:
        """The set of voters who approve each alternative, for kernels that take one profile."""
        approved, (voters, slots) = self.approved, self._layout
        if voters.everyone.shape[1] > _FEW_WORDS:
            sets, counts, lengths = self._distinct
            fewer, fewer_slots = frozen(lay_out(counts))
            if fewer.everyone.shape[1] < voters.everyone.shape[1]:
                approved = approval_sets.as_flags(sets[:, :, : lengths.max()], self.m)
                voters, slots = fewer, fewer_slots
        return SetTable(voters, views.as_sets(frozen(approved), voters, slots))

    @View
    def place_sets(self) -> PlaceTable:
        """Places that compare to give sets of voters, for kernels that take one profile."""
        return PlaceTable(self._layout[0], views.by_bit(self.columns, *self._layout))

    @View
    def approvers(self) -> views.Approvers:
        """`approver_sets` as words, for kernels that loop over the batch themselves."""
        voters, words = self.approver_sets
        return views.Approvers(voters, np.ascontiguousarray(words.transpose(0, 2, 1)))

    @View
    def orders(self) -> views.Orders:
        """Every comparison of `place_sets` as words, for such kernels too."""
        voters, m = self.place_sets.voters, self.m
        words = self._table((2 * m + 1) * m, voters.everyone.shape[1])
        views.fill_orders(self, SetTable(voters, words), self.place_sets)
        sets = words.transpose(0, 2, 1).reshape(len(self), -1, 2 * m + 1, m)
        return views.Orders(voters, *map(np.ascontiguousarray, np.split(sets, [m], axis=2)))

    @View
    def _layout(self) -> Any:
        return lay_out(self.counts)

    def _table(self, *shape: int) -> Ints:
        return np.zeros((len(self), *shape), np.int64)

    @View
    def support(self) -> Ints:
        """[profile, a]: how many voters approve a."""
        return views.count_flagged(self.approved, self.counts)

    @View
    def points(self) -> Ints:
        """[profile, a]: its Borda score, the sum over voters of m − 1 − place."""
        views.sum_points(self, points := self._table(self.m), self.columns, self.counts)
        return points

    @View
    def pairwise(self) -> Ints:
        """[profile, a, b]: how many voters prefer a to b."""
        views.count_pairwise(self, pairwise := self._table(self.m, self.m), self.place_sets)
        return pairwise

    @View
    def ranked_within(self) -> Ints:
        """[profile, size, a]: how many voters have place(a) < size, for size 0 to m."""
        within = self._table(self.m + 1, self.m)
        views.count_within(self, within, self.columns, self.counts)
        return within

    @View
    def positions(self) -> Ints:
        """[profile, a, place]: how many voters give a that place."""
        return np.diff(self.ranked_within, axis=1).transpose(0, 2, 1)

    @View
    def preferences(self) -> SmallInts:
        """[profile, ballot, i]: its i-th choice, as far as the first −1, where a tie starts."""
        preferences = np.full((*self.counts.shape, self.m + 1), -1, self.columns.dtype)
        views.fill_preferences(self, preferences, self.columns)
        return preferences

    @View
    def coverage(self) -> Ints:
        """[profile, committee, j]: how many voters approve more than j of its members."""
        voters, words = self.approver_sets
        return views.coverage(words, voters, self.all_committees).T

    @View
    def complete(self) -> Flags:
        """[profile]: whether every ballot ranks all alternatives, without ties."""
        # A tie pushes places down, so only such ballots give 0 + … + (m − 1) points.
        complete: Flags = np.einsum("pa->p", self.points) == self.n * (self.m * (self.m - 1) // 2)
        return complete

    @View
    def strict(self) -> Flags:
        """[profile]: whether no ballot has a tie, other than for last place."""
        if self.complete.all():
            return self.complete
        above_last = self.columns < self.m - 1
        cut = above_last.sum(axis=1)
        tied = (self.columns * above_last).sum(axis=1) != cut * (cut - 1) // 2
        strict: Flags = ~(tied & (self.counts > 0)).any(axis=1)
        return strict

    @View
    def profiles(self) -> list[Profile]:
        """The batch as single profiles, for plugins in the easy form."""
        return self._singly(kept=self.ballots.approved is not None)

    def _singly(self, kept: bool) -> list[Profile]:
        places: Array | list[None] = self.places if self.ranked else [None] * len(self)
        names = [numerals(self.m)] * len(self)
        if self.ballots.names is not None:
            names = list(map(tuple, self.ballots.names.tolist()))
        listed, approved = (
            t.transpose(0, 2, 1) for t in (self.ballots.listed_flags(), self.approved)
        )
        arrays = zip(self.counts, places, listed, approved, names, strict=True)
        seats = self.k if kept else None
        points = self.ballots.coordinates
        profiles = [
            Profile(
                self.m,
                *row,
                self.approval,
                seats,
                kept=kept,
                coordinates=points and points.of_profile(p),
            )
            for p, row in enumerate(arrays)
        ]
        if self.counts.min() == 0:
            return [profile.with_counts(profile.counts) for profile in profiles]
        return profiles


def _under(profile: Profile, k: int, approval: Approval) -> Profile:
    """A profile with kept approval sets, which lapse if others are asked for."""
    same_top = approval != "top-k" or profile.seats in (None, k)
    return replace(profile, kept=approval == profile.approval and same_top)

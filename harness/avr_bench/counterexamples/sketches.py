"""Many small profiles of weighted ballots, in a form that is quick to draw and to vary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.elections.ballots import Ballots
from avr_bench.elections.batch import Batch
from avr_bench.elections.naming import lettered
from avr_bench.elections.profile import Profile
from avr_bench.elections.shrinking import is_proper
from avr_bench.kernels.arrays import Array, Flags, Floats, Ints

_LISTED = 0.5  # a ballot approves or lists the alternatives whose keys are below this
_CLOSE = 1e-6  # by which the keys of clones differ, so that no ranking has a tie
_MOST_VOTERS = 100_000
MANY_LINES = 24  # ballots, from which on they start short


@dataclass(frozen=True)
class Sketches:
    """Profiles of one size. A ballot ranks by its keys, lowest first, and may have no voters."""

    form: BallotForm
    k: int
    keys: Floats  # [profile, alternative, ballot], from 0 to 1
    counts: Ints  # [profile, ballot]
    hidden: Floats  # [profile, ballot]: the share of its voters that a relaxed axiom overlooks

    @classmethod
    def random(
        cls, rng: np.random.Generator, form: BallotForm, size: int, m: int, k: int, lines: int
    ) -> Self:
        """Starting points with that many ballots. Few are long, and many are short."""
        keys, weights = (
            _scattered(rng, size, m, lines)
            if lines >= MANY_LINES
            else _parties(rng, size, m, k, lines)
        )
        # A seat is worth a whole number of voters, so that groups often meet a quota exactly.
        per_seat = rng.choice([2, 2, 3, 7, 60, 60] if lines < MANY_LINES else [200], (size, 1))
        voters = k * per_seat + rng.integers(8, size=(size, 1)) * (rng.random((size, 1)) < 2 / k)
        so_far = np.round(weights.cumsum(axis=1) / weights.sum(axis=1, keepdims=True) * voters)
        counts = np.diff(so_far, prepend=0).astype(np.int64)
        return cls(form, k, keys, counts, np.zeros(counts.shape))

    @classmethod
    def impartial(
        cls, rng: np.random.Generator, form: BallotForm, size: int, m: int, k: int, lines: int
    ) -> Self:
        """Starting points with no structure, on which many committees are nearly as good.

        In half of the profiles the race is closer still, since all alternatives are listed on
        equally many ballots. In half, independently, each ballot has a single voter.
        """
        lots, listing = rng.random((size, m, lines)), rng.uniform(0.25, 0.55, (size, 1, 1))
        level = rng.random((size, 1, 1)) < 0.5
        lots = np.where(level, (lots.argsort(axis=2) + rng.random(lots.shape)) / lines, lots)
        listed = lots < np.where(level, np.round(listing * lines) / lines, listing)
        listed |= lots == lots.min(axis=1, keepdims=True)  # so that no ballot is blank
        most_voters = rng.choice([1, 1, 3, 20], (size, 1))
        counts = 1 + rng.integers(most_voters, size=(size, lines))
        return cls(form, k, (lots + ~listed) * _LISTED, counts, np.zeros(counts.shape))

    @classmethod
    def of(cls, profile: Profile, form: BallotForm, k: int) -> Self:
        """That one profile, whose rankings must have no ties."""
        places = profile.places if profile.ranked else np.zeros(profile.listed.shape)
        within = (places + 0.5) / profile.m
        keys = within if form is BallotForm.COMPLETE else (within + ~profile.listed) * _LISTED
        counts = profile.counts[None].copy()
        return cls(form, k, keys.T[None].copy(), counts, np.zeros(counts.shape))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """All the profiles of those parts, which must have one size."""
        keys = np.concatenate([part.keys for part in parts])
        counts = np.concatenate([part.counts for part in parts])
        return cls(parts[0].form, parts[0].k, keys, counts, np.zeros(counts.shape))

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def m(self) -> int:
        return int(self.keys.shape[1])

    @property
    def listed(self) -> Flags:
        """[profile, alternative, ballot]."""
        listed: Flags = self.keys < (np.inf if self.form is BallotForm.COMPLETE else _LISTED)
        return listed

    def ballots(self) -> Ballots:
        """As rules take them."""
        if self.form is BallotForm.APPROVAL:
            ballots = Ballots.approving(self.listed)
        elif self.form is BallotForm.SHORT:
            ballots = Ballots.ranked_by(self.keys).truncated(self.listed.sum(axis=1))
        else:
            ballots = Ballots.ranked_by(self.keys)
        return replace(ballots, counts=self.counts.copy())

    def profile(self, p: int) -> Profile:
        """One of them, with letters for names."""
        return lettered(Batch(self.take([p]).ballots(), self.k).profiles[0])

    def proper(self) -> Flags:
        """[profile]: whether it is a proper election, of a size that can be searched."""
        voters = self.counts.sum(axis=1)
        return np.asarray(is_proper(self.listed, self.counts, self.k) & (voters <= _MOST_VOTERS))

    def take(self, profiles: Array | list[int] | slice) -> Self:
        """Those profiles."""
        arrays = self.keys[profiles], self.counts[profiles], self.hidden[profiles]
        return type(self)(self.form, self.k, *arrays)

    def put(self, places: Array, others: "Sketches") -> None:
        """Replace the profiles at those places."""
        self.keys[places], self.counts[places] = others.keys, others.counts
        self.hidden[places] = others.hidden

    def in_order(self, order: Array) -> Self:
        """With their alternatives renumbered, which changes how ties are broken."""
        return replace(self, keys=self.keys[:, order])

    def with_clones(self, p: int, clones: int) -> Self:
        """One profile, with that many clones of each alternative in turn."""
        copies = self.take(np.full(self.m, p))
        added = self.keys[p][:, None] + _CLOSE * np.arange(1, clones + 1)[:, None]
        return replace(copies, keys=np.concatenate([copies.keys, added], axis=1))

    def without_each(self, p: int, k: int) -> Self:
        """One profile, without each alternative in turn, for k seats."""
        keys = np.stack([np.delete(self.keys[p], a, axis=0) for a in range(self.m)])
        return replace(self.take(np.full(self.m, p)), keys=keys, k=k)

    def widened(self, times: int, lines: int) -> Self:
        """With each count multiplied, and that many further ballots that have no voters yet."""
        keys = np.pad(self.keys, [(0, 0), (0, 0), (0, lines)], "edge")
        counts = np.pad(self.counts * times, [(0, 0), (0, lines)])
        return replace(self, keys=keys, counts=counts, hidden=np.zeros(counts.shape))

    def varied(self, rng: np.random.Generator) -> Self:
        """Each profile after one random step."""
        step = _Step(self, rng)
        moves = rng.integers(len(_MOVES), size=len(self))
        for number, move in enumerate(_MOVES):
            move(step, np.flatnonzero(moves == number))
        return replace(self, keys=step.keys, counts=step.counts, hidden=self.hidden.copy())


def _parties(
    rng: np.random.Generator, size: int, m: int, k: int, lines: int
) -> tuple[Floats, Floats]:
    """A few more alternatives than must lose stand alone, and the rest in parties of clones.

    Each ballot weighs about as much as its share of what it lists, so that all seats are contested.
    """
    alone = m - k + rng.choice([-1, 1, 1, 2, 3], (size, 1))
    parties = alone + rng.integers(rng.choice([1, 1, 2, m], (size, 1)), size=(size, m))
    party = np.where(np.arange(m) < alone, np.arange(m), parties % m)
    dislike = np.take_along_axis(rng.random((size, m, lines)), party[:, :, None], axis=1)
    backers = rng.choice([1, 2, 2, 2, 3, lines // 2], (size, m))
    backers[(np.arange(m) >= alone) & (rng.random((size, 1)) < 0.5)] = 1
    listed = dislike.argsort(axis=2) < np.take_along_axis(backers, party, axis=1)[:, :, None]
    keys = (dislike * 0.99 + ~listed) * _LISTED + _CLOSE * rng.random(dislike.shape)
    shares = (listed / listed.sum(axis=2, keepdims=True)).sum(axis=1)
    return keys, shares * rng.lognormal(0, rng.choice([0.3, 0.3, 1], (size, 1)), shares.shape)


def _scattered(rng: np.random.Generator, size: int, m: int, lines: int) -> tuple[Floats, Floats]:
    """Each ballot lists one alternative or a few."""
    dislike = rng.random((size, m, lines))
    listed = (dislike < 0.6 / m) | (dislike == dislike.min(axis=1, keepdims=True))
    listed |= rng.random(dislike.shape) < 0.4 / m
    return (dislike + ~listed) * _LISTED, rng.uniform(0.1, 1, (size, lines))


class _Step:
    """The random choices of one step. Each move uses some of them, on the profiles `at`."""

    def __init__(self, sketches: Sketches, rng: np.random.Generator) -> None:
        self.keys, self.counts = sketches.keys.copy(), sketches.counts.copy()
        size, m, lines = self.keys.shape
        self.ranked, self.noise = sketches.form.ranked, rng.random((size, lines))
        self.a, self.other_a = rng.integers(m, size=(2, size))
        self.b, self.other_b = (rng.random((2, size, lines)) * (self.counts > 0)).argmax(axis=2)
        self.key: Floats = rng.uniform(size=int(size))
        if not self.ranked:  # a new key must change the approval
            was_listed = self.keys[np.arange(size), self.a, self.b] < _LISTED
            self.key = (self.key + was_listed) * _LISTED
        share = np.minimum(1, 2 ** rng.uniform(-6, 0.5, size))
        self.voters = np.ceil(self.counts[np.arange(size), self.b] * share).astype(np.int64)

    def move_alternative(self, at: Ints) -> None:
        self.keys[at, self.a[at], self.b[at]] = self.key[at]

    def move_party(self, at: Ints) -> None:
        keys = self.keys[at]
        columns = keys if self.ranked else (keys < _LISTED) * 1.0
        own = columns[np.arange(len(at)), self.a[at]]
        clones = (np.abs(columns - own[:, None]) < 100 * _CLOSE).all(axis=2)
        moved = self.key[at, None] + _CLOSE * np.arange(keys.shape[1]) / keys.shape[1]
        self.keys[at, :, self.b[at]] = np.where(clones, moved, self.keys[at, :, self.b[at]])

    def clone_alternative(self, at: Ints) -> None:
        nudge = _CLOSE * (self.noise[at] - 0.5)
        self.keys[at, self.a[at]] = self.keys[at, self.other_a[at]] + nudge

    def split_ballot(self, at: Ints) -> None:
        """Some voters cast a variant of their ballot, in place of one with few voters."""
        counts = self.counts[at]
        spare = (counts + 0.3 * counts.mean(axis=1, keepdims=True) * self.noise[at]).argmin(axis=1)
        self.keys[at, :, spare] = self.keys[at, :, self.b[at]]
        self.keys[at, self.a[at], spare] = self.key[at]
        self.remove_voters(at)
        self.counts[at, spare] = self.voters[at]

    def transfer_voters(self, at: Ints) -> None:
        self.remove_voters(at)
        self.counts[at, self.other_b[at]] += self.voters[at]

    def add_voters(self, at: Ints) -> None:
        self.counts[at, self.b[at]] += self.voters[at]

    def remove_voters(self, at: Ints) -> None:
        self.counts[at, self.b[at]] -= self.voters[at]


_MOVES = (
    *(_Step.move_alternative, _Step.move_alternative, _Step.move_party, _Step.clone_alternative),
    *(_Step.split_ballot, _Step.transfer_voters, _Step.add_voters, _Step.remove_voters),
)

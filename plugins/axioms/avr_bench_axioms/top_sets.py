"""Demands made by voters who share a top set, on which seven axioms rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import avr_bench as ab
from avr_bench.kernels import (
    Flags,
    Ints,
    alternatives_of,
    heads,
    kernel,
    only,
    size_of,
    words,
)


class Demands(NamedTuple):
    """In profile[i], voters[i] voters share top_set[i], and must get seats[i] of it."""

    profile: Ints
    top_set: Ints
    voters: Ints
    seats: Ints

    def unmet_by(self, committees: Ints) -> Flags:
        return _unmet(committees, self.profile, self.top_set, self.seats)

    def first_unmet(self, profile: ab.Profile, committees: Ints) -> tuple[Flags, list[int], int]:
        """For one profile and committee: the ballots let down, their top set and their seats."""
        top_set, seats = next(
            (list(alternatives_of(top_set)), int(seats))
            for top_set, seats in zip(self.top_set, self.seats, strict=True)
            if size_of(top_set & committees[0, 0]) < seats
        )
        return profile.places[:, top_set].max(axis=1) < len(top_set), top_set, seats


def demands(batch: ab.Batch, sizes: Sequence[int], quorums: Ints) -> Demands:
    """Each top set of size sizes[i] that quorums[profile, i] voters share, demanded in full."""
    quorums = np.array(quorums, order="C")
    most = int(batch.n.max() // quorums.min())
    if most > 2 * batch.m:  # the profiles differ a great deal in size
        most = int((batch.n[:, None] // quorums).max())
    return Demands(*_shared_top_sets(batch.orders, np.array(sizes), quorums, max(most, 1)))


@kernel
def _shared_top_sets(
    orders: ab.Orders, sizes: Ints, quorums: Ints, most: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """Split the voters by each alternative in turn, dropping groups that fall below the quorum."""
    voters, within = orders.voters, orders.within
    found = np.empty((4, len(within) * len(sizes) * most), np.int64)
    groups = np.empty((most + 1, words(voters)), np.int64)
    tops, strengths = np.empty(most + 1, np.int64), np.empty(most + 1, np.int64)
    length = 0
    for p in range(len(within)):
        for i in range(len(sizes)):
            size, quorum = sizes[i], quorums[p, i]
            alive, tops[0], strengths[0] = 1, 0, 0
            for w in range(words(voters)):
                groups[0, w] = voters.everyone[p, w]
                strengths[0] += heads(voters, p, w, groups[0, w])
            for a in range(within.shape[3]):
                for g in range(alive - 1, -1, -1):
                    inside = 0
                    for w in range(words(voters)):
                        inside += heads(voters, p, w, groups[g, w] & within[p, w, size, a])
                    outside = strengths[g] - inside
                    if inside >= quorum:
                        for w in range(words(voters)):
                            groups[alive, w] = groups[g, w] & within[p, w, size, a]
                        tops[alive], strengths[alive] = tops[g] | only(a), inside
                        alive += 1
                    if outside >= quorum:
                        for w in range(words(voters)):
                            groups[g, w] &= ~within[p, w, size, a]
                        strengths[g] = outside
                    else:
                        alive -= 1
                        for w in range(words(voters)):
                            groups[g, w] = groups[alive, w]
                        tops[g], strengths[g] = tops[alive], strengths[alive]
            for g in range(alive):
                if size_of(tops[g]) == size:
                    found[0, length], found[1, length] = p, tops[g]
                    found[2, length], found[3, length] = strengths[g], size
                    length += 1
    return found[0, :length], found[1, :length], found[2, :length], found[3, :length]


@kernel
def _unmet(committees: Ints, profiles: Ints, top_sets: Ints, seats: Ints) -> Flags:
    violated = np.zeros(committees.shape, np.bool_)
    for d in range(len(profiles)):
        p, top_set, due = profiles[d], top_sets[d], seats[d]
        for i in range(committees.shape[1]):
            violated[p, i] |= size_of(committees[p, i] & top_set) < due
    return violated

"""Families: ordered lists of ballots with one edit, of which the first t voters are tried.

A count in rounds turns on who is ahead of whom at some round. So each family shifts the voters who
count for one contender, and takes first those whose later preferences favour the anomaly.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

import avr_bench as ab
from avr_bench.kernels import Array, Flags, Ints

_CHALLENGERS = 3  # outsiders who are taken to be able to win
_AT_RISK = 3  # the weakest of a wider field, between whom its round may turn
_MOST_OUTSIDERS = 10  # in any field


class Field:
    """The contenders at some round of a count: the members and some outsiders.

    The families try to change the votes of those `at_risk`, so that one of the `challengers` wins.
    """

    def __init__(self, profile: ab.Profile, members: list[int], outsiders: list[int]) -> None:
        """Take the members with the weakest first, and the outsiders with the strongest first."""
        self.profile, self.listed, self.places = profile, profile.listed, places_of(profile)
        self.members, self.outsiders = members, outsiders
        self.contenders = self.at_risk = outsiders + members
        self.challengers = outsiders[:_CHALLENGERS]
        self.off = profile.m if profile.ranked else 1
        self._best = self.places[:, self.contenders].min(axis=1)

    def votes(self, a: int) -> int:
        """Return how many voters count for a in this field."""
        return int(self.profile.counts[self.counting_for(a)].sum())

    def counting_for(self, a: int) -> Flags:
        """[ballot]: whether it lists a, and no contender above it."""
        backing: Flags = self.listed[:, a] & (self.places[:, a] <= self._best)
        return backing

    def ahead_of(self, a: int, among: Sequence[int]) -> Ints:
        """[ballot]: how many of those it prefers to a."""
        ahead: Ints = (self.places[:, among] < self.places[:, a, None]).sum(axis=1)
        return ahead

    def leaning(self, a: int, b: int) -> Ints:
        """[ballot]: −1 if it prefers a, 1 if it prefers b, and otherwise 0."""
        signs: Ints = np.sign(self.places[:, a] - self.places[:, b])
        return signs

    def family(
        self, among: Flags, keys: Sequence[Array], moved: int | None = None, to: Array | int = 0
    ) -> ab.changes.GroupEdit:
        """Those ballots in the order of the keys, with the position that each gives `moved`."""
        rows = np.flatnonzero(among)
        rows = rows[np.lexsort([key[rows] for key in reversed(keys)])]
        positions = None if moved is None else np.broadcast_to(to, len(among))[rows]
        return ab.changes.GroupEdit(self.profile, rows, moved, positions)


def places_of(profile: ab.Profile) -> Array:
    """Return [ballot, alternative] places, in which an approval is 0 and its absence 1."""
    places: Array = profile.places if profile.ranked else (~profile.listed).astype(np.int8)
    return places


def _by_first_places(profile: ab.Profile, committee: Sequence[int]) -> tuple[list[int], list[int]]:
    """Return the members with the weakest first, and the outsiders with the strongest first."""
    places = places_of(profile)
    firsts = profile.counts @ (profile.listed & (places == places.min(axis=1)[:, None]))
    order = np.argsort(-firsts, kind="stable").tolist()
    return [a for a in reversed(order) if a in committee], [a for a in order if a not in committee]


def late_field(profile: ab.Profile, committee: Sequence[int]) -> Field:
    """Return the field in which most anomalies arise: the few outsiders with most first places."""
    members, outsiders = _by_first_places(profile, committee)
    return Field(profile, members, outsiders[:_CHALLENGERS])


def earlier_fields(profile: ab.Profile, committee: Sequence[int]) -> Iterator[Field]:
    """Yield the fields that remain as the weakest outsider is dropped, again and again.

    There are none if `late_field` has all the outsiders.
    """
    members, outsiders = _by_first_places(profile, committee)
    if len(outsiders) <= _CHALLENGERS:
        return
    outsiders = outsiders[:_MOST_OUTSIDERS]
    while len(outsiders) > 1:
        field = Field(profile, members, outsiders)
        field.at_risk = sorted(field.contenders, key=field.votes)[:_AT_RISK]
        strongest_first = sorted(outsiders, key=field.votes, reverse=True)
        field.challengers = strongest_first[:_CHALLENGERS]
        yield field
        outsiders = strongest_first[:-1]


def raising(field: Field) -> Iterator[ab.changes.GroupEdit]:
    """A member x takes votes from a rival y, so that an outsider z may outlast y and beat x."""
    everyone = range(field.profile.m)
    for x, y in product(field.members, field.at_risk):
        can = field.places[:, x] >= field.places[:, y] if field.profile.ranked else True
        among = field.counting_for(y) & can & (field.places[:, x] > 0)
        above_y = field.ahead_of(y, everyone)
        for z in field.challengers:
            if x != y and (z != y or len(field.challengers) == 1):
                yield field.family(among, [field.leaning(x, z)], x, above_y)


def lowering(field: Field) -> Iterator[ab.changes.GroupEdit]:
    """An outsider x lends votes to y, so that y may outlast someone whose votes then elect x."""
    for x in field.challengers:
        behind_members = field.ahead_of(x, field.outsiders) == 0
        depth, among = field.ahead_of(x, field.contenders), field.listed[:, x] & behind_members
        others = [a for a in field.contenders if a != x]
        for y in (a for a in field.at_risk if a != x):
            next_is_y = field.listed[:, y] & (field.ahead_of(y, others) == depth)
            if field.profile.ranked:
                below = field.listed[:, y] & (field.places[:, y] >= field.places[:, x])
                keys = [~next_is_y, depth, field.places[:, y]]
                yield field.family(among & below, keys, x, field.places[:, y])
            yield field.family(among & next_is_y, [depth], x, field.off)
        yield field.family(among, [field.listed[:, others].sum(axis=1)], x, field.off)


def absenting(field: Field) -> Iterator[ab.changes.GroupEdit]:
    """Voters who count for z, and prefer an outsider to a member, stay away."""
    for member, outsider, z in product(field.members, field.challengers, field.at_risk):
        among = field.counting_for(z) & (field.leaning(outsider, member) < 0)
        depth = field.ahead_of(outsider, field.contenders)
        yield field.family(among, [-depth])  # first those whom the outsider will miss least
        yield field.family(among, [field.places[:, outsider]])
        yield field.family(among, [field.ahead_of(member, field.contenders), depth])


def every_option(field: Field, moved: int | None, up: bool) -> ab.changes.GroupEdit:
    """All the ways in which a voter can move that alternative up or down, or stay away."""
    profile = field.profile
    if moved is None:
        return ab.changes.GroupEdit(profile, np.arange(len(profile.counts)))
    possible = ab.changes.possible_moves(profile.places if profile.ranked else None, field.listed)
    rows, positions = possible[:, moved].nonzero()
    is_up = positions < field.places[rows, moved]
    return ab.changes.GroupEdit(profile, rows[is_up == up], moved, positions[is_up == up])

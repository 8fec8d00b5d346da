"""The ballots of many profiles at once: what distributions return and batches are made of."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np

from avr_bench.elections.coordinates import Coordinates, Points, joined
from avr_bench.elections.name_tables import name_table, numerals, same_names
from avr_bench.elections.profile import Profile, place_type, places_by
from avr_bench.kernels import kernel
from avr_bench.kernels.arrays import Array, Flags, Ints, SmallInts, frozen
from avr_bench.kernels.masks import words_from

_ARRAYS = ("counts", "columns", "listed", "origins", "approved", "names")
_MIXED = "profiles differ in their alternatives or their kind of ballot"
_FEW_TO_COUNT = 127  # alternatives, for which counting those ahead is quicker than sorting


@dataclass(frozen=True, eq=False)
class Ballots:
    """Build with `ranked_by`, `approving` or `from_profiles`, which make only valid ballots."""

    m: int
    counts: Ints  # [profile, ballot]
    columns: SmallInts | None  # places as [profile, alternative, ballot]; None if approval-only
    listed: Flags | None = None  # [profile, alternative, ballot]; None if all list everything
    origins: Ints | None = None  # [profile] identity of the real election behind it, or 0
    approved: Flags | None = (
        None  # like `listed`: approval sets that stand in place of the rankings'
    )
    coordinates: Coordinates | None = None  # if any of the profiles is spatial
    names: Array | None = None  # [profile, alternative] strings; None if they are just the numbers

    def __post_init__(self) -> None:
        for array in (
            self.counts,
            self.columns,
            self.listed,
            self.origins,
            self.approved,
            self.names,
        ):
            if array is not None:
                array.setflags(False)

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, so that the arrays are read-only in workers too.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def __len__(self) -> int:
        return len(self.counts)

    @classmethod
    def ranked_by(cls, keys: Array) -> Self:
        """Each voter ranks by keys[profile, alternative, voter], lowest first; equal keys tie."""
        keys = np.ascontiguousarray(keys, dtype=np.float64)
        if keys.ndim != 3 or np.isnan(keys.min()):
            raise ValueError("keys must be numbers, shaped [profile, alternative, voter]")
        profiles, m, n = keys.shape
        if m <= _FEW_TO_COUNT:
            return cls(m, _unit_counts(profiles, n), _rank(keys))
        columns: Any = np.empty(keys.shape, place_type(m))
        step = max(1, 2**18 // (profiles * m))  # voters at a time, since sorting takes memory
        for some in (slice(v, v + step) for v in range(0, n, step)):
            columns[:, :, some] = places_by(keys[:, :, some].swapaxes(1, 2)).swapaxes(1, 2)
        return cls(m, _unit_counts(profiles, n), columns)

    @classmethod
    def approving(cls, approved: Array) -> Self:
        """Approval-only ballots from approved[profile, alternative, voter]."""
        profiles, m, n = approved.shape
        return cls(m, _unit_counts(profiles, n), None, approved.astype(bool, order="C"))

    @classmethod
    def from_profiles(cls, profiles: Sequence[Profile]) -> Self:
        """Those profiles in order. Those with fewer ballots get ballots of count 0."""
        m, ranked = profiles[0].m, profiles[0].ranked
        stacked: Callable[[list[Any], type, int], Any]
        if len(profiles) == 1:
            counts, stacked = profiles[0].counts[None], _alone
        elif any(profile.m != m or profile.ranked != ranked for profile in profiles):
            raise ValueError(_MIXED)
        else:
            lengths = np.array([len(profile.counts) for profile in profiles])
            cast = np.arange(lengths.max()) < lengths[:, None]
            counts, stacked = np.zeros(cast.shape, np.int64), partial(_stacked, cast)
            counts[cast] = np.concatenate([profile.counts for profile in profiles])
        listed = stacked([profile.listed for profile in profiles], bool, 0)
        columns = approved = None
        if ranked:
            columns = stacked([profile.places for profile in profiles], place_type(m), m - 1)
        if profiles[0].kept and all(profile.kept for profile in profiles):
            approved = stacked([profile.approved for profile in profiles], bool, 0)
        points = [profile.coordinates for profile in profiles]
        coordinates = joined(points, [1] * len(points), counts.shape[1], m) if any(points) else None
        names = name_table([profile.names for profile in profiles])
        return cls(m, counts, columns, listed, None, approved, coordinates, names)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All the parts' profiles in order. Those with fewer ballots get ballots of count 0."""
        if len(parts) == 1:
            return parts[0]
        if len({(part.m, part.columns is None) for part in parts}) > 1:
            raise ValueError(_MIXED)
        m, width = parts[0].m, max(part.counts.shape[1] for part in parts)

        def padded(arrays: list[Any], fill: int) -> Any:
            return np.concatenate([_padded(array, width, fill) for array in arrays])

        columns = listed = origins = approved = names = None
        if parts[0].columns is not None:
            columns = padded([part.columns for part in parts], m - 1)
        if any(part.listed is not None for part in parts):
            listed = padded([part.listed_flags() for part in parts], 0)
        if any(part.origins is not None for part in parts):
            known = [np.zeros(len(p), np.int64) if p.origins is None else p.origins for p in parts]
            origins = np.concatenate(known)
        if all(part.approved is not None for part in parts):
            approved = padded([part.approved for part in parts], 0)
        if any(part.names is not None for part in parts):
            names = np.concatenate([part.all_names() for part in parts])
        counts = padded([part.counts for part in parts], 0)
        coordinates = joined([part.coordinates for part in parts], [*map(len, parts)], width, m)
        return cls(m, counts, columns, listed, origins, approved, coordinates, names)

    def located(self, voters: Array, alternatives: Array) -> Self:
        """These ballots with coordinates, each given as [profile, point, dimension]."""
        coordinates = Coordinates.checked(voters, alternatives, self.counts, self.m)
        return replace(self, coordinates=coordinates)

    def located_by(self, find: Callable[[], Points], dimensions: int) -> Self:
        """The same, with a function that gives both arrays if ever they are asked for."""

        def checked() -> Points:
            own = Coordinates.checked(*find(), self.counts, self.m)
            if (found := own.voters.shape[-1]) != dimensions:
                raise ValueError(f"its coordinates have {found} dimensions, not {dimensions}")
            return own.voters, own.alternatives

        return replace(self, coordinates=Coordinates(checked, np.full(len(self), dimensions)))

    def listed_flags(self) -> Flags:
        """[profile, alternative, ballot]: whether it is written on the ballot."""
        if self.listed is None:
            return frozen(np.ones((len(self), self.m, self.counts.shape[1]), bool))
        return self.listed

    def all_names(self) -> Array:
        """Return [profile, alternative] names, which are the numbers if none were given."""
        if self.names is None:
            return same_names(numerals(self.m), len(self))
        return self.names

    def take(self, profiles: Array | list[int] | slice) -> Self:
        """The chosen profiles, in the order chosen."""
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        taken = {name: array[profiles] for name, array in arrays.items() if array is not None}
        coordinates = self.coordinates and self.coordinates.of_profiles(profiles)
        return replace(self, **taken, coordinates=coordinates)

    def drawing(self, lines: Ints) -> Self:
        """New profiles from this one: voter v of profile p casts its ballot lines[p, v]."""
        columns, listed, approved = (
            None if table is None else np.ascontiguousarray(table[0][:, lines].transpose(1, 0, 2))
            for table in (self.columns, self.listed, self.approved)
        )
        origins = None if self.origins is None else self.origins.repeat(len(lines))
        points = self.coordinates
        points = points and points.of_profiles([0] * len(lines)).of_ballots(lines)
        names = None if self.names is None else self.names.repeat(len(lines), axis=0)
        counts = _unit_counts(*lines.shape)
        return type(self)(self.m, counts, columns, listed, origins, approved, points, names)

    def one_a_voter(self) -> Self:
        """The same profiles, with each ballot repeated in place of its count."""
        if self.counts.min() == self.counts.max() == 1:
            return self
        lines = (np.repeat(np.arange(len(counts)), counts) for counts in self.counts)
        return self.join([self.take([p]).drawing(own[None]) for p, own in enumerate(lines)])

    def truncated(self, lengths: Array | int) -> Self:
        """Each ballot cut to lengths[profile, ballot] places; a tie across the cut goes too."""
        if self.columns is None:
            raise ValueError("approval-only ballots have no order to cut")
        kept = self.columns < np.broadcast_to(lengths, self.counts.shape)[:, None, :]
        columns = np.where(kept, self.columns, self.m - 1)
        return replace(self, columns=columns, listed=self.listed_flags() & kept)

    def relabelled(self, sources: Ints) -> Self:
        """Alternative a of profile p becomes what sources[p, a] was.

        Names go with their alternatives. Without `names`, each is called by its new number.
        """
        rows = sources + self.m * np.arange(len(self))[:, None]

        def moved(table: Any) -> Any:
            return None if table is None else table.reshape(rows.size, -1).take(rows, axis=0)

        return replace(
            self,
            columns=moved(self.columns),
            listed=moved(self.listed),
            approved=moved(self.approved),
            coordinates=self.coordinates and self.coordinates.of_alternatives(sources),
            names=None if self.names is None else self.names.take(rows),
        )

    def in_tie_order(self, sources: Ints) -> Self:
        """Return these elections, renumbered as by `relabelled`, to break ties in another order.

        Every alternative keeps its name, even if that is only its old number.
        """
        return replace(self, names=self.all_names()).relabelled(sources)

    def digest(self) -> bytes:
        digest = hashlib.sha256(repr((self.m, self.counts.shape)).encode())
        if not self.counts.min() == self.counts.max() == 1:
            digest.update(self.counts.data)
        if self.columns is not None:
            digest.update(self.columns.data)
        if self.columns is None or not (self.listed is None or self.listed.all()):
            digest.update(words_from(self.listed_flags().transpose(0, 2, 1)).data)
        return digest.digest()


@lru_cache(maxsize=4)
def _ones(size: int) -> Ints:
    return frozen(np.ones(size, np.int64))


def _unit_counts(profiles: int, n: int) -> Ints:
    size = profiles * n
    return _ones(max(2**18, size))[:size].reshape(profiles, n)


def _alone(tables: list[Array], kind: type, fill: int) -> Array:
    return tables[0].T.astype(kind, "C")[None]


def _stacked(cast: Flags, tables: list[Array], kind: type, fill: int) -> Array:
    """[ballot, alternative] tables as [profile, alternative, ballot], filled where none is cast."""
    rows: Array = np.concatenate(tables, dtype=kind, casting="unsafe")
    if len(rows) < cast.size:
        rows, given = np.full((cast.size, rows.shape[1]), fill, kind), rows
        rows[cast.ravel()] = given
    return np.ascontiguousarray(rows.reshape(*cast.shape, -1).transpose(0, 2, 1))


def _padded(array: Array, width: int, fill: int) -> Array:
    if array.shape[-1] == width:
        return array
    padding = [(0, 0)] * (array.ndim - 1) + [(0, width - array.shape[-1])]
    return np.pad(array, padding, constant_values=fill)


@kernel
def _rank(keys: Array) -> SmallInts:
    profiles, m, n = keys.shape
    columns = np.empty((profiles, m, n), np.int8)
    ahead = np.empty(n, np.int64)
    for p in range(profiles):
        for a in range(m):
            for v in range(n):
                ahead[v] = -1
            for b in range(m):
                for v in range(n):
                    ahead[v] += keys[p, b, v] <= keys[p, a, v]
            for v in range(n):
                columns[p, a, v] = ahead[v]
    return columns

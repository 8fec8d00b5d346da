"""Many changed profiles at once, for the batch form of axioms about rules."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from avr_bench.elections.ballots import Ballots
from avr_bench.elections.batch import Batch
from avr_bench.elections.edits import of_arrays
from avr_bench.elections.groups import GroupEdit as GroupEdit
from avr_bench.elections.name_tables import clone_name
from avr_bench.elections.profile import Profile, place_type
from avr_bench.kernels import kernel
from avr_bench.kernels.arrays import Array, Flags, Ints
from avr_bench.kernels.masks import words_from

_Voters = Annotated[int, Field(ge=1)]
is_preferred, possible_moves = of_arrays.is_preferred, of_arrays.possible_moves

_SLAB_ENTRIES = 2**21  # alternatives × ballots, over the changed profiles built at once
_SLAB_PROFILES = 8192


@dataclass(frozen=True)
class Changes:
    """Some changed profiles, all of one size. They are built only when a rule needs them."""

    origins: Ints  # [change]: the profile of the batch that it comes from
    build: Callable[[Ints], Batch]  # the changes with those numbers
    about: dict[str, Any] = field(default_factory=dict)  # whatever the axiom wants to know
    originals: Ints | None = None  # [alternative]: what it was, if the alternatives have changed
    edit: Callable[[Profile, int], Profile] | None = None  # one change, with names, for witnesses
    keys: Callable[[bool, bool], Array] | None = None
    """Given whether only approvals matter and whether order does: rows that equal changes share."""
    together: int = 1  # how many changes in a row make one verdict, as the two parts of a split do


def slabs(batch: Batch, count: int, step: int = 1) -> Iterator[slice]:
    """Stretches of that many changes, each few enough to build at once, in multiples of `step`."""
    fitting = _SLAB_ENTRIES // (batch.m * (batch.counts.shape[1] + batch.m))
    size = step * max(1, min(fitting, _SLAB_PROFILES) // step)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def moves(batch: Batch, *, voters: _Voters = 1) -> Iterator[Changes]:
    """Every move of an alternative by the first 1 to `voters` voters of a line.

    `about` has each change's `ballot`, `voters`, `alternative`, whether it is `up`, and the voters'
    true `places`, in which an approval counts as 0 and its absence as 1.
    """
    origins, lines, sizes = _groups(batch, voters, staying=0)
    step = max(1, 2**18 // batch.m**2)  # groups at a time, each with about m² moves
    for own in (slice(start, start + step) for start in range(0, len(origins), step)):
        group, a, at = of_arrays.possible_moves(*_rows(batch, origins[own], lines[own])).nonzero()
        for i in slabs(batch, len(group)):
            where = origins[own][group[i]], lines[own][group[i]], sizes[own][group[i]]
            yield _moved(batch, *where, a[i], at[i])


def _moved(batch: Batch, origins: Ints, lines: Ints, sizes: Ints, a: Ints, at: Ints) -> Changes:
    old, rows = _rows(batch, origins, lines), np.arange(len(a))
    new = of_arrays.moved(*old, a, at)
    was, now = (~listed if places is None else places for places, listed in (old, new))

    def build(chosen: Ints) -> Batch:
        places = None if new[0] is None else new[0][chosen]
        return _replacing(
            batch, origins[chosen], lines[chosen], sizes[chosen], places, new[1][chosen]
        )

    def edit(profile: Profile, i: int) -> Any:
        position = int(at[i]) if new[1][i, a[i]] else None
        return profile.moving(int(lines[i]), int(a[i]), position, int(sizes[i]))

    def keys(approvals: bool, ordered: bool) -> Array:
        whose = lines[:, None] if ordered else _content(batch, *old, approvals)
        return np.column_stack([origins, sizes, whose, _content(batch, *new, approvals)])

    up = now[rows, a] < was[rows, a]
    about = {"ballot": lines, "voters": sizes, "alternative": a, "up": up, "places": was}
    return Changes(origins, build, about, edit=edit, keys=keys)


def absences(batch: Batch, *, voters: _Voters = 1) -> Iterator[Changes]:
    """The first 1 to `voters` voters of each line stay away, if anyone remains.

    `about` has each change's `ballot` and `voters`, and their `places` as for `moves`.
    """
    origins, lines, sizes = _groups(batch, voters, staying=1)
    for i in slabs(batch, len(origins)):
        yield _absent(batch, origins[i], lines[i], sizes[i])


def _absent(batch: Batch, origins: Ints, lines: Ints, sizes: Ints) -> Changes:
    places, listed = _rows(batch, origins, lines)

    def build(chosen: Ints) -> Batch:
        counts = batch.counts[origins[chosen]]
        counts[np.arange(len(chosen)), lines[chosen]] -= sizes[chosen]
        return recounted(batch, origins[chosen], counts)

    def keys(approvals: bool, ordered: bool) -> Array:
        whose = lines[:, None] if ordered else _content(batch, places, listed, approvals)
        return np.column_stack([origins, sizes, whose])

    def edit(profile: Profile, i: int) -> Any:
        return profile.dropping(int(lines[i]), int(sizes[i]))

    about = {"ballot": lines, "voters": sizes, "places": ~listed if places is None else places}
    return Changes(origins, build, about, edit=edit, keys=keys)


def recounted(batch: Batch, origins: Ints, counts: Ints) -> Batch:
    """Those profiles of the batch, with other [profile, ballot] counts."""
    return batch.holding(replace(batch.ballots.take(origins), counts=counts))


def resized(batch: Batch, k: int, reapprove: bool = False) -> Changes:
    """Each profile with k seats. Voters keep their approval sets, unless they `reapprove`."""
    ballots = _approving(batch, reapprove)
    return _of_each(batch, lambda chosen: Batch(ballots.take(chosen), k, batch.approval))


def withdrawals(batch: Batch, *, reapprove: bool = False) -> Iterator[Changes]:
    """Each `alternative` withdraws in turn, if that leaves more alternatives than seats."""
    for a in range(batch.m if batch.k < batch.m - 1 else 0):
        build = partial(_withdrawn, batch, _approving(batch, reapprove), a)
        edit = partial(_edited, Profile.withdrawing, a, reapprove)
        yield _of_each(batch, build, a, np.delete(np.arange(batch.m), a), edit)


def clonings(batch: Batch, *, reapprove: bool = False) -> Iterator[Changes]:
    """Each `alternative` is cloned in turn."""
    ballots, above = _approving(batch, reapprove), np.arange(batch.counts.shape[1]) % 2 == 1
    if batch.ranked and not batch.counts.min() == batch.counts.max() == 1:
        splits = list(map(of_arrays.alternating, batch.counts))
        parts = (
            replace(ballots.take([p]).drawing(lines[None]), counts=counts[None])
            for p, (lines, counts, _) in enumerate(splits)
        )
        ballots = Ballots.join(list(parts))
        above = np.array([np.resize(odd, ballots.counts.shape[1]) for _, _, odd in splits])
    for a in range(batch.m):
        build = partial(_cloned, batch, ballots, a, np.broadcast_to(above, ballots.counts.shape))
        edit = partial(_edited, Profile.cloning, a, reapprove)
        yield _of_each(batch, build, a, of_arrays.with_clone(np.arange(batch.m), a), edit)


def _of_each(
    batch: Batch, build: Any, a: int = -1, originals: Any = None, edit: Any = None
) -> Changes:
    about = {"alternative": np.full(len(batch), a)}
    return Changes(np.arange(len(batch)), build, about, originals, edit)


def _edited(edit: Any, a: int, reapprove: bool, profile: Profile, i: int) -> Any:
    changed = edit(profile, a)
    return replace(changed, kept=changed.kept and not reapprove)


def _approving(batch: Batch, reapprove: bool) -> Ballots:
    kept = batch.ranked and not reapprove
    return replace(batch.ballots, approved=batch.approved if kept else None)


def _withdrawn(batch: Batch, ballots: Ballots, a: int, chosen: Ints) -> Batch:
    places, flags = partial(of_arrays.withdrawn, a=a), partial(np.delete, obj=a, axis=-1)
    return batch.holding(_reshaped(ballots.take(chosen), batch.m - 1, places, flags))


def _cloned(batch: Batch, ballots: Ballots, a: int, above: Flags, chosen: Ints) -> Batch:
    own = ballots.take(chosen)
    places = partial(
        of_arrays.cloned, listed=own.listed_flags().swapaxes(1, 2), a=a, above=above[chosen]
    )
    cloned = _reshaped(own, batch.m + 1, places, partial(of_arrays.with_clone, a=a))
    names = cloned.all_names().copy()
    names[:, a + 1] = [clone_name(name) for name in names[:, a]]
    return batch.holding(replace(cloned, names=names))


def _reshaped(ballots: Ballots, m: int, places: Any, flags: Any) -> Ballots:
    def edited(table: Any, edit: Any, kind: type) -> Any:
        if table is None:
            return None
        return edit(table.swapaxes(1, 2)).swapaxes(1, 2).astype(kind, order="C")

    columns = edited(ballots.columns, places, place_type(m))
    listed, approved = (edited(table, flags, bool) for table in (ballots.listed, ballots.approved))
    points = ballots.coordinates and ballots.coordinates.of_alternatives(
        flags(np.arange(ballots.m))
    )
    names = flags(ballots.all_names())
    return Ballots(m, ballots.counts, columns, listed, ballots.origins, approved, points, names)


def _groups(batch: Batch, most: int, staying: int) -> tuple[Ints, Ints, Ints]:
    """The profile, line and size of each group that may change."""
    largest = np.minimum(np.minimum(batch.counts, most), batch.n[:, None] - staying).ravel()
    which = np.repeat(np.arange(largest.size), largest)
    sizes = np.arange(len(which)) - (largest.cumsum() - largest)[which] + 1
    return *np.divmod(which, batch.counts.shape[1]), sizes


def _rows(batch: Batch, origins: Ints, lines: Ints) -> tuple[Array | None, Flags]:
    columns, listed = batch.ballots.columns, batch.ballots.listed
    flags = np.ones((len(lines), batch.m), bool) if listed is None else listed[origins, :, lines]
    return None if columns is None else columns[origins, :, lines], flags


def _content(batch: Batch, places: Array | None, listed: Flags, approvals: bool) -> Ints:
    """[ballot, word]: all that a rule can see of each ballot."""
    if places is None or approvals:
        return words_from(batch.approving(places, listed))
    data = np.where(listed, places, -1).view(np.uint8)
    return np.pad(data, [(0, 0), (0, -data.shape[1] % 8)]).view(np.int64)


def _replacing(
    batch: Batch, origins: Ints, lines: Ints, sizes: Ints, places: Any, listed: Flags
) -> Batch:
    """Those voters cast the new ballots, ahead of the rest of their line if it has a rest."""
    ballots, counts, rows = batch.ballots, batch.counts[origins], np.arange(len(origins))
    if splits := bool((counts[rows, lines] != sizes).any()):
        counts[rows, lines] -= sizes
        counts = _with_lines(counts[:, None], rows, lines, sizes[:, None], splits)[:, 0]
    columns, flags = None, None
    if ballots.columns is not None:
        columns = _with_lines(ballots.columns, origins, lines, places, splits)
    if ballots.listed is not None or not listed.all():
        flags = _with_lines(batch.shared(_listed), origins, lines, listed, splits)
    real = None if ballots.origins is None else ballots.origins[origins]
    points = ballots.coordinates and ballots.coordinates.of_profiles(origins)
    if points and splits:
        new_lines = np.arange(counts.shape[1])
        points = points.of_ballots(new_lines - (new_lines > lines[:, None]))
    names = None if ballots.names is None else ballots.names[origins]
    return batch.holding(
        Ballots(batch.m, counts, columns, flags, real, coordinates=points, names=names)
    )


def _listed(batch: Batch) -> Flags:
    return batch.ballots.listed_flags()


@kernel
def _with_lines(table: Array, origins: Ints, lines: Ints, new: Array, inserted: bool) -> Array:
    """table[origins], with each one's line replaced by a new one, or preceded by it."""
    _, m, width = table.shape
    result = np.empty((len(origins), m, width + inserted), table.dtype)
    for i in range(len(origins)):
        for a in range(m):
            source, target, line = table[origins[i], a], result[i, a], lines[i]
            for v in range(width):
                target[v] = source[v]
            for v in range(np.uint64(line), np.uint64(width * inserted)):
                target[v + np.uint64(1)] = source[v]
            target[line] = new[i, a]
    return result

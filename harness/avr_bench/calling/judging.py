"""Run an axiom, a measure or a distance, in any of its forms, on a batch."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from operator import attrgetter
from typing import Any

import numpy as np

from avr_bench.calling.repeating import repeatable_judgements
from avr_bench.elections.batch import Batch
from avr_bench.errors import PluginError
from avr_bench.kernels import kernel
from avr_bench.kernels.arrays import Array, Committees, Flags, Floats, Ints, frozen
from avr_bench.kernels.committees import positions_of
from avr_bench.kernels.compiling.turns import in_any_order
from avr_bench.kernels.masks import flags_of, masks_from
from avr_bench.plugins.axiom_weights import points_of
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom, Distance, Measure
from avr_bench.support import activity

_ROUNDING = 1e-9


def judge(axiom: Entry[Axiom], batch: Batch, committees: Committees) -> Flags:
    """Whether each of committees[profile, i, k] violates the axiom."""
    return _ask(axiom, batch, committees, _as_verdicts)


def measure(entry: Entry[Measure], batch: Batch, committees: Committees) -> Floats:
    """The measure's value for each of committees[profile, i, k]."""
    return _ask(entry, batch, committees, _as_values)


def distances_from(
    entry: Entry[Distance], batch: Batch, first: Committees, others: Committees
) -> Floats:
    """How far each of others[profile, i, k] is from first[profile, k]."""
    return _ask(entry, batch, others, _as_distances, frozen(np.array(first, order="C")))


def distances_among(entry: Entry[Distance], batch: Batch, elected: Committees) -> Floats:
    """[rule, rule]: the distances between elected[rule, profile, k], summed over the profiles."""
    (distinct, which), rows = distinct_committees(elected), np.arange(len(batch))
    width, found = distinct.shape[1], which.max(axis=0) + 1
    table = np.empty((len(batch), width, width))
    for i in range(width):
        # Where committee i is only padding, so are the others, and repeats cost next to nothing.
        others = np.where((i < found)[:, None, None], distinct, distinct[:, i, None])
        table[:, i] = distances_from(entry, batch, distinct[:, i], others)
    sums = np.array([table[rows, own, which].sum(axis=1) for own in which])
    if not np.allclose(sums, sums.T, rtol=_ROUNDING, atol=_ROUNDING):
        raise PluginError("distance", entry.label, "it depends on which committee comes first")
    evened: Floats = (sums + sums.T) / 2
    return evened


def _as_verdicts(returned: Any) -> Array:
    if (verdicts := np.asarray(returned)).dtype != bool:
        shown = verdicts.dtype if verdicts.ndim else repr(returned)
        raise TypeError(f"it returned {shown}, not True (violated) or False")
    return verdicts


def _as_values(returned: Any) -> Array:
    values = np.asarray(returned)
    if values.dtype.kind not in "biuf" and not all(isinstance(v, Real) for v in values.flat):
        raise TypeError(
            f"it returned {values.dtype if values.ndim else repr(returned)}, not a number"
        )
    values = values.astype(np.float64, copy=False)
    if not (finite := np.isfinite(values)).all():
        if values.ndim:
            activity.at_profile(int(np.argwhere(~finite)[0, 0]))
        raise ValueError(f"it returned {values[~finite][0]}, which is not a finite number")
    return values


def _as_distances(returned: Any) -> Array:
    if ((values := _as_values(returned)) < 0).any():
        raise ValueError(f"it returned {values.min()}, and no distance is negative")
    return values


def _ask(
    entry: Entry[Axiom | Measure | Distance],
    batch: Batch,
    committees: Committees,
    checked: Callable[[Any], Array],
    *before: Committees,
) -> Array:
    """The plugin's answers. It is given any [profile, k] committees `before` those it judges."""

    def work() -> Array:
        with entry.running():
            if entry.plugin.form == "profile":
                answers = _ask_singly(entry, batch, committees, checked, before)
            elif entry.plugin.form == "batch":
                masks = masks_from(flags_of(committees, batch.m))
                answers = checked(entry.plugin(batch, frozen(masks), **entry.values))
            else:
                given = frozen(np.ascontiguousarray(committees))
                answers = checked(entry.plugin(batch, *before, given, **entry.values))
            if answers.shape != committees.shape[:2]:
                raise ValueError(
                    f"its answers are shaped {answers.shape}, not {committees.shape[:2]}"
                )
            return answers

    return repeatable_judgements(entry, batch, work)


def _ask_singly(
    entry: Entry[Axiom | Measure | Distance],
    batch: Batch,
    committees: Committees,
    checked: Callable[[Any], Array],
    before: Sequence[Committees],
) -> Array:
    rows = []
    for index, (profile, row) in enumerate(zip(batch.profiles, committees.tolist(), strict=True)):
        answers: dict[tuple[int, ...], Any] = dict.fromkeys(asked := list(map(tuple, row)))
        given = [tuple(own[index].tolist()) for own in before]
        for committee in answers:
            activity.at_profile(index)
            answer = entry.plugin.function(profile, *given, committee, **entry.values)
            answers[committee] = checked(answer).tolist()
        rows.append([answers[committee] for committee in asked])
    return np.array(rows)


def all_for_each(batch: Batch) -> Committees:
    """[profile, committee, k]: every committee, for each profile."""
    return np.tile(batch.all_committees, (len(batch), 1, 1))


def _table(batch: Batch, axiom: Entry[Axiom]) -> Flags:
    return judge(axiom, batch, batch.shared(all_for_each))


def verdict_table(batch: Batch, axiom: Entry[Axiom]) -> Flags:
    """[profile, committee] verdicts on every committee, computed once."""
    return batch.shared(_table, axiom)


def verdict_tables(batch: Batch, axioms: Sequence[Entry[Axiom]]) -> list[Flags]:
    """The same for each of those axioms."""
    return in_any_order(partial(verdict_table, batch), axioms, attrgetter("pure"))


def offer_table(batch: Batch, axiom: Entry[Axiom], table: Flags) -> None:
    """Let `verdict_table` give verdicts that are known already."""
    batch.offer(table, _table, axiom)


def _totals(batch: Batch, axioms: tuple[Entry[Axiom], ...]) -> Array:
    points = points_of(axiom.weight for axiom in axioms)
    kind = np.int16 if points.sum() < 2**15 else np.int32
    totals: Array = np.zeros((len(batch), len(batch.all_committees)), kind)
    for table, own in zip(verdict_tables(batch, axioms), points, strict=True):
        totals += table if own == 1 else table * kind(own)
    return totals


def violation_points(batch: Batch, axioms: Sequence[Entry[Axiom]]) -> Array:
    """[profile, committee]: the sum of `points_of` the axioms that it violates."""
    return batch.shared(_totals, tuple(axioms))


def count_violations(
    batch: Batch, axioms: Sequence[Entry[Axiom]], committees: Committees | None = None
) -> Array:
    """[profile, committee]: how many of the axioms that apply to these ballots it violates.

    The committees are all that there are, or else the sorted committees[profile, i, k].

    If their weights differ, each counts for its weight over their mean weight. The sums are then
    floats, which are equal wherever the exact sums are.
    """
    applying = [axiom for axiom in axioms if axiom.applies_to(batch.ranked)]
    points = points_of(axiom.weight for axiom in applying)
    if committees is None:
        totals = violation_points(batch, applying)
    else:
        by_rule = np.ascontiguousarray(np.swapaxes(committees, 0, 1), np.int16)
        totals = np.einsum("a,rap->pr", points, judge_elected(applying, batch, by_rule))
    return totals if (points == 1).all() else totals / points.mean()


def measure_values(batch: Batch, entry: Entry[Measure], committees: Committees) -> Floats:
    """[profile, i]: the measure's values for the sorted committees[profile, i, k]."""
    return measure(entry, batch, np.asarray(committees, np.int16))


def judge_elected(axioms: Sequence[Entry[Axiom]], batch: Batch, elected: Committees) -> Flags:
    """[rule, axiom, profile] verdicts on elected[rule, profile, k], from a table if one exists."""
    violated = np.empty((len(elected), len(axioms), len(batch)), bool)
    rows = np.arange(len(batch))
    tabled = [batch.has(_table, axiom) for axiom in axioms]
    if any(tabled):
        in_table = positions_of(elected, batch.m) + rows * len(batch.all_committees)
    if not all(tabled):
        distinct, which = distinct_committees(elected)
    for i, axiom in enumerate(axioms):
        if tabled[i]:
            violated[:, i] = verdict_table(batch, axiom).take(in_table)
        else:
            violated[:, i] = judge(axiom, batch, distinct).take(which + rows * distinct.shape[1])
    return violated


def distinct_committees(elected: Committees) -> tuple[Committees, Ints]:
    """Each profile's distinct committees, and [rule, profile] which of them each rule chose."""
    distinct, which, width = _find_distinct(elected)
    return np.ascontiguousarray(distinct[:, :width]), which


@kernel
def _find_distinct(elected: Committees) -> tuple[Committees, Ints, int]:
    """Rows are padded by repeating their last committee, which `judges` does not judge again."""
    rules, profiles, k = elected.shape
    distinct = np.empty((profiles, rules, k), np.int16)
    which = np.empty((rules, profiles), np.int64)
    width = 0
    for p in range(profiles):
        found = 0
        for r in range(rules):
            which[r, p] = found
            for i in range(found):
                same = True
                for seat in range(k):
                    same &= distinct[p, i, seat] == elected[r, p, seat]
                which[r, p] = i if same else which[r, p]
            for seat in range(k):
                distinct[p, found, seat] = elected[r, p, seat]
            found += which[r, p] == found
        for i in range(found, rules):
            for seat in range(k):
                distinct[p, i, seat] = distinct[p, found - 1, seat]
        width = max(width, found)
    return distinct, which, width

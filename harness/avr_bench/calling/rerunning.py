"""Judge rules by inter-profile axioms, which run them again on changed profiles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from avr_bench.calling.electing import Elected
from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.repeating import repeatable_judgements
from avr_bench.calling.tie_orders import FEW_ORDERS
from avr_bench.calling.tied_committees import tied_committees
from avr_bench.elections.ballots import Ballots
from avr_bench.elections.batch import Batch
from avr_bench.elections.changes import Changes
from avr_bench.elections.groups import GroupEdit
from avr_bench.elections.profile import Profile
from avr_bench.errors import InputError
from avr_bench.kernels.arrays import Array, Committees, Flags, Ints
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom
from avr_bench.plugins.witness import Witness
from avr_bench.support import activity

# Alternatives × ballots, over the profiles built at once. `changes.slabs` is a third slower here.
_GROUP_ENTRIES = 2**19


class Finding(IntEnum):
    """What an inter-profile axiom finds of a rule on a profile."""

    NOT_APPLICABLE = 0  # the rule cannot be run again in the way that the axiom needs
    IDLE = 1  # the axiom demands nothing here
    KEPT = 2
    VIOLATED = 3


class _CannotRerunError(BaseException):
    """Not an `Exception`, so that it passes through the axiom's code unhindered."""


def judge_rules(axioms: Sequence[Entry[Axiom]], runs: Sequence[FirstRun]) -> Array:
    """[rule, axiom, profile] `Finding`s, for rules that were all run on one batch."""
    batch = runs[0].batch
    findings = np.zeros((len(runs), len(axioms), len(batch)), np.int8)
    pure = [a for a, axiom in enumerate(axioms) if axiom.plugin.pure]
    findings[:, pure] = _judged_together([axioms[a] for a in pure], runs)
    for a, axiom in enumerate(axioms):
        if not axiom.plugin.pure:  # it may draw lots, so it is watched by itself
            work = partial(_judged_together, [axiom], runs)
            findings[:, a] = repeatable_judgements(axiom, batch, work)[:, 0]
    # A rule may have drawn lots only under the last of those axioms.
    findings[[not run.repeats for run in runs]] = Finding.NOT_APPLICABLE
    return findings


def _judged_together(axioms: Sequence[Entry[Axiom]], runs: Sequence[FirstRun]) -> Array:
    findings = np.zeros((len(runs), len(axioms), len(runs[0].batch)), np.int8)
    findings[[run.repeats for run in runs]] = Finding.IDLE
    sharing = defaultdict(list)  # axioms that make the same changes try them together
    for a, axiom in enumerate(axioms):
        if source := axiom.plugin.changes:
            sharing[source, repr(axiom.values_for(source))].append(a)
            continue
        for run, own in zip(runs, findings[:, a], strict=True):
            if run.repeats:
                own[:] = [
                    judged_singly(axiom, Rerun(run, p, wants_witness=False), profile)[0]
                    for p, profile in enumerate(run.batch.profiles)
                ]
    for turn, group in enumerate(sharing.values()):
        for changes in changes_of(axioms[group[0]], runs[0].batch):
            activity.at_profile(int(changes.origins[0]))
            activity.advanced((turn + changes.origins[0] / findings.shape[2]) / len(sharing))
            trial = ChangedProfiles(changes)
            for run, own in zip(runs, findings, strict=True):
                undecided = [a for a in group if _is_open(own[a, changes.origins]).any()]
                after = trial.committees(run) if undecided else None
                for a in undecided:
                    _record(own[a], changes.origins, verdicts_on(axioms[a], changes, run, after))
    findings[[not run.repeats for run in runs]] = Finding.NOT_APPLICABLE  # one may have just drawn
    return findings


def plain_witness(before: tuple[int, ...], changed: Profile, after: tuple[int, ...]) -> Witness:
    """Return the plain witness that an axiom gets unless it has words of its own."""
    winners = ", ".join(changed.names[a] for a in after)
    sentence = f"on a changed profile the rule elects {winners}"
    return Witness(sentence, changed=replace(changed, seats=len(after)), before=before, after=after)


def changes_of(axiom: Entry[Axiom], batch: Batch) -> Iterator[Changes]:
    """Yield the changes that an axiom of the form `changes` makes to the batch."""
    source = axiom.plugin.changes
    assert source is not None
    with axiom.running():
        found = iter(source(batch, **axiom.values_for(source)))
    while True:
        with axiom.running():
            activity.check_time(0)
            if (changes := next(found, None)) is None:
                return
        if len(changes.origins):
            yield changes


class ChangedProfiles:
    """Changed profiles, built once for all the rules that see the same in them."""

    def __init__(self, changes: Changes) -> None:
        self.changes, self.built = changes, dict[Any, tuple[Ints, Ints, Batch]]()

    @cached_property
    def _all(self) -> Ints:
        return np.arange(len(self.changes.origins))

    def committees(self, run: FirstRun) -> Committees | None:
        """Return the rule's committee after each change, or None if it cannot be run again."""
        plugin, keys = run.rule.plugin, self.changes.keys
        view = keys and (plugin.needs == "approvals", not plugin.anonymous)
        if view not in self.built:
            chosen, which = _distinct(keys(*view)) if keys and view else (self._all, self._all)
            self.built[view] = chosen, which, self.changes.build(chosen)
        chosen, which, batch = self.built[view]
        after = run.again(batch, self.changes.origins[chosen], self.changes.originals)
        return None if after is None else after[which]


def _distinct(rows: Array) -> tuple[Ints, Ints]:
    """One of each kind of row, and which of those each row is."""
    order = np.lexsort(rows.T[::-1])
    starts = np.ones(len(rows), bool)
    starts[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    which = np.empty(len(rows), np.int64)
    which[order] = starts.cumsum() - 1
    return order[starts], which


def _is_open(findings: Array) -> Flags:
    undecided: Flags = (findings == Finding.IDLE) | (findings == Finding.KEPT)
    return undecided


def verdicts_on(
    axiom: Entry[Axiom], changes: Changes, run: FirstRun, after: Committees | None
) -> tuple[Flags, Flags] | None:
    """[change]: whether the axiom demands anything, and whether it is violated."""
    if after is None:
        return None
    before, function = run.elected.committees[changes.origins], axiom.plugin.function
    with axiom.running():
        answer = function(changes, before, after, **axiom.values_for(function))
        applies, violated = answer if isinstance(answer, tuple) else (True, answer)
        if np.shape(violated) != changes.origins.shape or np.asarray(violated).dtype != bool:
            raise TypeError("it must return a flag for each change")
        return np.broadcast_to(applies, np.shape(violated)), violated & applies


def _record(findings: Array, origins: Ints, verdicts: tuple[Flags, Flags] | None) -> None:
    undecided = _is_open(findings[origins])
    if verdicts is None:
        findings[origins] = Finding.NOT_APPLICABLE
        return
    findings[origins[undecided & verdicts[0]]] = Finding.KEPT
    findings[origins[undecided & verdicts[1]]] = Finding.VIOLATED


def judged_singly(
    axiom: Entry[Axiom], rerun: "Rerun", profile: Profile
) -> tuple[Finding, Witness | None]:
    """Judge by an axiom of the form `rerun`. Its witness is the last profile that it tried."""
    run, p = rerun.run, int(rerun.origins[0])
    committee = tuple(run.elected.committees[p].tolist())
    try:
        with axiom.running():
            activity.at_profile(p)
            activity.advanced(p / len(run.batch))
            answer = axiom.plugin(profile, committee, rerun, **axiom.values)
            if not isinstance(answer, bool | np.bool_ | str | Witness | None):
                raise TypeError(f"it returned {answer!r}, not True, False or a sentence")
    except _CannotRerunError:
        return Finding.NOT_APPLICABLE, None
    if not answer:
        return Finding.KEPT if rerun.was_called else Finding.IDLE, None
    witness = plain_witness(committee, *rerun.last) if rerun.last else Witness("", before=committee)
    if isinstance(answer, str):
        witness = replace(witness, sentence=answer)
    elif isinstance(answer, Witness):
        witness = replace(answer, changed=witness.changed, before=committee, after=witness.after)
    return Finding.VIOLATED, witness


class ChangedRun(NamedTuple):
    """The rule's run on one changed profile."""

    run: FirstRun
    originals: Any  # [alternative]: what it was in the first profile, or None if they are the same

    @classmethod
    def of(cls, first: FirstRun, changed: Batch, after: Committees, originals: Any) -> "ChangedRun":
        """Return the run in which the first run's rule elected `after` on that batch."""
        return cls(replace(first, batch=changed, elected=Elected(after)), originals)


class Rerun:
    """What an axiom in the easy form calls to run the rule on a changed profile."""

    def __init__(self, run: FirstRun, p: int, wants_witness: bool) -> None:
        self.run, self.origins = run, np.array([p])
        self.wants_witness, self.was_called = wants_witness, False
        self.last: tuple[Profile, tuple[int, ...]] | None = None
        self.asked: list[ChangedRun] = []  # each single profile so far, if a witness is wanted

    def __call__(
        self, changed: Profile, k: int | None = None, reapprove: bool = False
    ) -> tuple[int, ...]:
        """The rule's committee on the profile."""
        first = self.run.batch
        if not 1 <= (k := first.k if k is None else k) < changed.m:
            raise InputError(
                f"it ran the rule again with k = {k} and m = {changed.m}: where that breaks "
                "1 ≤ k < m, return False first"
            )
        if changed.ranked and k != first.k and not changed.kept:
            changed = replace(
                Batch.of([changed], first.k, first.approval).profiles[0],
                originals=changed.originals,
                kept=True,
            )
        changed = replace(changed, kept=changed.kept and not reapprove)
        originals = list(changed.originals) or np.arange(changed.m).clip(max=first.m - 1)
        batch = self._batch(Ballots.from_profiles([changed]), k)
        after = self._committees(batch, originals)
        self.last = changed, tuple(after[0].tolist())
        if self.wants_witness:
            self.asked.append(ChangedRun.of(self.run, batch, after, originals))
        return self.last[1]

    def is_tied(self, changed: Profile) -> bool:
        """Return whether the rule is seen to have several tied committees on that profile.

        It must have the first profile's alternatives. A search can so prefer a clear witness.
        """
        batch = self._batch(Ballots.from_profiles([changed]), self.run.batch.k)
        run = ChangedRun.of(self.run, batch, self._committees(batch, None), None).run
        return len(tied_committees(run, FEW_ORDERS, enough=2).committees) > 1

    def groups(self, edit: GroupEdit, voters: Ints) -> Committees:
        """[group, k]: the committee after each of voters[group, option] has made the edit."""
        step = max(1, _GROUP_ENTRIES // (edit.profile.listed.size + edit.ballots.size))
        slabs = (edit.all_applied(voters[i : i + step]) for i in range(0, len(voters), step))
        batches = (self._batch(ballots, self.run.batch.k) for ballots in slabs)
        return np.concatenate([self._committees(batch, None) for batch in batches])

    def _batch(self, ballots: Ballots, k: int) -> Batch:
        first, origins = self.run.batch, self.origins.repeat(len(ballots))
        real = None if first.ballots.origins is None else first.ballots.origins[origins]
        return Batch(replace(ballots, origins=real), k, first.approval)

    def _committees(self, changed: Batch, originals: Any) -> Committees:
        activity.check_time(0)
        self.was_called = True
        if (after := self.run.again(changed, self.origins.repeat(len(changed)), originals)) is None:
            raise _CannotRerunError
        return after

"""The single violations of an inter-profile axiom on one profile, each with what it rests on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.rerunning import (
    ChangedProfiles,
    ChangedRun,
    Rerun,
    changes_of,
    judged_singly,
    plain_witness,
    verdicts_on,
)
from avr_bench.elections.changes import Changes
from avr_bench.elections.profile import Profile
from avr_bench.kernels.arrays import Committees, Ints
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom
from avr_bench.plugins.witness import Witness


@dataclass(frozen=True)
class Violation:
    """One change to a profile by which a rule violates an inter-profile axiom."""

    witness: Witness
    changed: Sequence[ChangedRun]  # the runs on changed profiles that the verdict rests on
    recurs: Callable[[FirstRun, Sequence[Committees]], bool | None]
    """Whether the same change violates the axiom under another tie order. It takes the run under
    that order, and the committee that the order gives on each of the changed profiles. It gives
    None if that cannot be told."""
    rests_on_more: bool = False  # whether the axiom also tried profiles that may have had a part


def violations_of(axiom: Entry[Axiom], run: FirstRun, profile: Profile) -> Iterator[Violation]:
    """Yield the violations on the run's one profile, which is given again with its names."""
    if not axiom.plugin.changes:
        yield from _found_by_rerunning(axiom, run, profile)
        return
    for changes in changes_of(axiom, run.batch):
        after = ChangedProfiles(changes).committees(run)
        verdicts = verdicts_on(axiom, changes, run, after)
        if after is None or verdicts is None:
            continue
        for i in np.flatnonzero(verdicts[1]).tolist():
            rows = np.arange(changes.together) + i - i % changes.together
            changed = [
                ChangedRun.of(run, changes.build(np.array([row])), after[[row]], changes.originals)
                for row in rows
            ]
            recurs = partial(_change_recurs, axiom, changes, after, rows, i)
            yield Violation(_witness(axiom, run, profile, changes, after, i), changed, recurs)


def _witness(
    axiom: Entry[Axiom],
    run: FirstRun,
    profile: Profile,
    changes: Changes,
    after: Committees,
    i: int,
) -> Witness:
    """Return the witness of change i, in the axiom's own words if it has any."""
    if changes.edit:
        changed = changes.edit(profile, i)
    else:
        changed = replace(changes.build(np.array([i])).profiles[0], names=profile.names)
    found = plain_witness(run.committee, changed, tuple(after[i].tolist()))
    if (explain := axiom.plugin.explain) is None:
        return found
    about = {name: values[i] for name, values in changes.about.items()}
    with axiom.running():
        said: str | Witness = explain(profile, found, about, **axiom.values_for(explain))
    return replace(found, sentence=said) if isinstance(said, str) else said


def _change_recurs(
    axiom: Entry[Axiom],
    changes: Changes,
    after: Committees,
    rows: Ints,
    i: int,
    reordered: FirstRun,
    committees: Sequence[Committees],
) -> bool:
    after = after.copy()
    after[rows] = committees
    verdicts = verdicts_on(axiom, changes, reordered, after)
    return verdicts is not None and bool(verdicts[1][i])


def _found_by_rerunning(
    axiom: Entry[Axiom], run: FirstRun, profile: Profile
) -> Iterator[Violation]:
    """Yield the one violation that an axiom of the form `rerun` reports, if any."""
    rerun = Rerun(run, 0, wants_witness=True)
    _, witness = judged_singly(axiom, rerun, profile)
    if witness is None:
        return
    if axiom.plugin.searches:  # another search might miss this change, which would show nothing
        yield Violation(witness, rerun.asked[-1:], lambda reordered, committees: None)
        return

    def recurs(reordered: FirstRun, committees: Sequence[Committees]) -> bool | None:
        _, other = judged_singly(axiom, Rerun(reordered, 0, wants_witness=True), profile)
        if other is None:
            return False
        # If it stops at another change first, it does not say whether this one is a violation too.
        return True if _identity(other) == _identity(witness) else None

    yield Violation(witness, rerun.asked[-1:], recurs, rests_on_more=len(rerun.asked) > 1)


def _identity(witness: Witness) -> object:
    changed = witness.changed
    return changed and (changed.identity(), changed.names, changed.seats)

"""The three anomalies by groups of voters."""

from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

import avr_bench as ab
from avr_bench.kernels import Committees, Flags, Ints
from avr_bench_axioms.anomalies.families import absenting, late_field, lowering, raising
from avr_bench_axioms.anomalies.search import Edit, Group, Search
from avr_bench_axioms.inter_profile.declaring import swap

Effort = Annotated[float, Field(gt=0, le=1000)]
Committee = tuple[int, ...]
_LISTED = 3  # ballots in a sentence

_anomaly = partial(
    ab.axiom, form="rerun", needs="approvals", groups=["anomalies"], searches=True, pure=True
)


@_anomaly("group-monotonicity")
def upward(
    profile: ab.Profile, committee: Committee, rerun: ab.Rerun, *, effort: Effort = 1
) -> ab.Witness | None:
    """A member may not lose because some voters each move it up, or start to approve it.

    A failure is the upward anomaly of McCune and Graham-Squire (2024). The groups are searched, so
    a rate is a lower bound, and `effort` multiplies the number that are tried.
    """
    field = late_field(profile, committee)
    search = Search(field, rerun, raising, field.members, True, _loses)
    return _witness(search.group(effort), committee, rerun, "raise", "loses")


@_anomaly("group-downward-monotonicity")
def downward(
    profile: ab.Profile, committee: Committee, rerun: ab.Rerun, *, effort: Effort = 1
) -> ab.Witness | None:
    """An outsider may not win because some voters each move it down, or leave it off.

    A failure is the downward anomaly of McCune and Graham-Squire (2024). The groups are searched,
    so a rate is a lower bound, and `effort` multiplies the number that are tried.
    """
    field, outsiders = late_field(profile, committee), sorted({*range(profile.m)} - {*committee})
    search = Search(field, rerun, lowering, outsiders, False, _wins)
    return _witness(search.group(effort), committee, rerun, "lower", "wins")


@_anomaly("group-participation")
def no_show(
    profile: ab.Profile, committee: Committee, rerun: ab.Rerun, *, effort: Effort = 1
) -> ab.Witness | None:
    """No voters may all get a committee that they prefer by staying away together.

    A failure is the no-show anomaly of McCune and Graham-Squire (2024). The groups are searched, so
    a rate is a lower bound, and `effort` multiplies the number that are tried.
    """
    field = late_field(profile, committee)

    def all_gain(edit: Edit, groups: Ints, after: Committees) -> Flags:
        gain, places = np.zeros(len(after), bool), field.places[edit.ballots]
        for other in np.unique(after[(after != committee).any(axis=1)], axis=0):
            losing = ~ab.changes.is_preferred(places[:, other], places[:, committee])
            gain |= (after == other).all(axis=1) & ~groups[:, losing].any(axis=1)
        return gain

    search = Search(field, rerun, absenting, [None], False, all_gain)
    return _witness(search.group(effort), committee, rerun, "stay", "")


def _wins(edit: Edit, groups: Ints, after: Committees) -> Flags:
    seated: Flags = np.logical_or.reduce(after == edit.alternative, axis=1)
    return seated


def _loses(edit: Edit, groups: Ints, after: Committees) -> Flags:
    return ~_wins(edit, groups, after)


def _witness(
    found: Group | None, committee: Committee, rerun: ab.Rerun, verb: str, outcome: str
) -> ab.Witness | None:
    if not (found and rerun.last):
        return None
    (edit, group), (changed, after) = found, rerun.last
    profile, voters, options = edit.profile, int(group.sum()), np.flatnonzero(group)
    verb += "s" * (voters == 1)
    effect = swap(profile, ab.Witness("", changed=changed, before=committee, after=after))
    if edit.alternative is None:
        does, moved = f"{verb} away, and {effect}, which they prefer", list[int]()
    else:
        name, moved = profile.names[edit.alternative], [edit.alternative]
        does = f"{verb} {name}, and {name} {outcome}: {effect}"
    return ab.Witness(
        f"{ab.counted(voters, 'voter')}{_likeness(profile, edit.ballots[options])} {does} "
        f"({_ballots(edit, group)})",
        alternatives=tuple(moved),
        ballots=tuple(np.unique(edit.ballots[options]).tolist()),
        voters=voters,
    )


def _likeness(profile: ab.Profile, rows: Ints) -> str:
    if profile.ranked and (firsts := (profile.places[rows] == 0).all(axis=0)).any():
        return f" who ranked {profile.names[firsts.argmax()]} first"
    return ""


def _ballots(edit: Edit, group: Ints) -> str:
    """The commonest of the group's ballots, each with what it becomes."""
    options = sorted(np.flatnonzero(group), key=lambda i: -group[i])
    texts = []
    for i in options[:_LISTED]:
        row = int(edit.ballots[i])
        text = f"{group[i]:,} × {edit.profile.ballot_text(row)}"
        if edit.alternative is not None:
            alone = edit.applied(group * (np.arange(len(group)) == i))
            text += f" → {alone.ballot_text(row)}"
        texts.append(text)
    if rest := options[_LISTED:]:
        texts.append(f"{int(group[rest].sum()):,} with {ab.counted(len(rest), 'other ballot')}")
    return "; ".join(texts)

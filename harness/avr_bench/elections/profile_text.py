"""Profiles as text, for examples and messages: names for the alternatives, and lines of ballots.

Sampled alternatives are called "0", "1" and so on. That is confusing in an example, since ballot
files count from 1, so they are shown with letters instead. This file also merges a profile and a
changed copy of it into one list of lines, which shows what the change was.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from string import ascii_uppercase
from typing import NamedTuple

from avr_bench.elections.name_tables import numerals
from avr_bench.elections.profile import Profile


def letters(m: int) -> tuple[str, ...]:
    """Return A, B, C, … as names for m alternatives, or C1, C2, … if the letters do not suffice."""
    if m > len(ascii_uppercase):
        return tuple(f"C{a + 1}" for a in range(m))
    return tuple(ascii_uppercase[:m])


def lettered(profile: Profile) -> Profile:
    """Return the profile with `letters` as its names."""
    return replace(profile, names=letters(profile.m))


def has_names(profile: Profile) -> bool:
    """Return whether the profile's alternatives are called anything but "0", "1" and so on."""
    return profile.names != numerals(profile.m)


def lettered_unless_named(profile: Profile) -> Profile:
    """Return the profile with letters in place of numbers. Names stay, as a rule may read them."""
    return profile if has_names(profile) else lettered(profile)


def names_of(profile: Profile, alternatives: Iterable[int], separator: str = ", ") -> str:
    """Return the names of these alternatives, joined into one text."""
    return separator.join(profile.names[a] for a in alternatives)


def ballot_texts(profile: Profile) -> list[str]:
    """Return each ballot as a text such as `A > B = C`, or `{A, B}` if it is approval-only."""
    return [profile.ballot_text(ballot) for ballot in range(len(profile.counts))]


def approval_texts(profile: Profile) -> list[str]:
    """Return each ballot's approval set as a text such as `{A, B}`. The profile must have those."""
    return ballot_texts(profile.approval_only())


def ballots_in_a_line(profile: Profile) -> str:
    """Return a small profile as text, such as `2 × A > B, 1 × B > A`."""
    lines = zip(profile.counts.tolist(), ballot_texts(profile), strict=True)
    return ", ".join(f"{count} × {text}" for count, text in lines)


class MarkedLine(NamedTuple):
    """One ballot of a profile, marked with the voters that it gains in a changed profile."""

    voters: int  # in the first profile
    ballot: str
    change: int = 0  # negative if the ballot loses voters
    approves: str = ""  # the ballot's approval set, if that is shown


def marked_lines(
    profile: Profile, changed: Profile | None, with_approvals: bool = False
) -> list[MarkedLine]:
    """Return the lines of one table that shows both a profile and a changed copy, if there is one.

    The profile's ballots come first, in their order, and then any that only the copy has. If the
    two differ in their number of alternatives, the lines are those of the one with more, and an
    alternative that the other lacks stands in brackets. If `with_approvals` is set, both profiles
    must have approval sets, and ballots count as equal only if those are equal too.

    If one of three voters turns A > B into B > A, the lines are (3, "A > B", −1) and
    (0, "B > A", 1).
    """
    if changed is not None and changed.m != profile.m:
        smaller, larger = (profile, changed) if profile.m < changed.m else (changed, profile)
        names = tuple(name if name in smaller.names else f"[{name}]" for name in larger.names)
        return marked_lines(replace(larger, names=names), None, with_approvals)

    ballots = _ballots_with_voters(profile, with_approvals)
    changes = Counter[_BallotText]()  # This has each ballot's net change that no line shows yet.
    if changed is not None:
        for text, voters in _ballots_with_voters(changed, with_approvals):
            changes[text] += voters
        for text, voters in ballots:
            changes[text] -= voters

    # A ballot may stand on several lines, and none can lose more voters than it has. The last lines
    # are marked first, so that leaving out the last voters, as consistency does, looks like that.
    lines = []
    for text, voters in reversed(ballots):
        change = max(changes[text], -voters)
        changes[text] -= change
        lines.append(MarkedLine(voters, text.ballot, change, text.approves))
    lines.reverse()
    for text, change in changes.items():
        if change:
            lines.append(MarkedLine(0, text.ballot, change, text.approves))
    return lines


class _BallotText(NamedTuple):
    """A ballot as text, with its approval set or else ""."""

    ballot: str
    approves: str


def _ballots_with_voters(profile: Profile, with_approvals: bool) -> list[tuple[_BallotText, int]]:
    """Return the text of each of the profile's ballots, with its number of voters."""
    ballots = ballot_texts(profile)
    approvals = approval_texts(profile) if with_approvals else [""] * len(ballots)
    texts = map(_BallotText, ballots, approvals)
    return list(zip(texts, profile.counts.tolist(), strict=True))

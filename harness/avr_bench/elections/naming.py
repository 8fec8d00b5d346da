"""Profiles in words."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from string import ascii_uppercase
from typing import NamedTuple

from avr_bench.elections.name_tables import numerals
from avr_bench.elections.profile import Profile


def letters(m: int) -> tuple[str, ...]:
    """Return A, B, C… as names for m alternatives, since files count from 1 and Python from 0."""
    if m > len(ascii_uppercase):
        return tuple(f"C{a + 1}" for a in range(m))
    return tuple(ascii_uppercase[:m])


def lettered(profile: Profile) -> Profile:
    """Return the profile with `letters` as its names."""
    return replace(profile, names=letters(profile.m))


def has_names(profile: Profile) -> bool:
    """Return whether its alternatives are called anything but "0", "1" and so on."""
    return profile.names != numerals(profile.m)


def lettered_unless_named(profile: Profile) -> Profile:
    """Return a sampled profile as it is shown. Real names stay, since a rule may read them."""
    return profile if has_names(profile) else lettered(profile)


def names_of(profile: Profile, alternatives: Iterable[int], separator: str = ", ") -> str:
    return separator.join(profile.names[a] for a in alternatives)


def ballot_texts(profile: Profile) -> list[str]:
    """Such as `A > B = C`, or `{A, B}` for an approval ballot."""
    return list(map(profile.ballot_text, range(len(profile.counts))))


def ballots_in_a_line(profile: Profile) -> str:
    """Return a small profile as text, such as `2 × A > B, 1 × B > A`."""
    lines = zip(profile.counts.tolist(), ballot_texts(profile), strict=True)
    return ", ".join(f"{count} × {text}" for count, text in lines)


class MarkedLine(NamedTuple):
    """A ballot with its voters, and how many it gains in a changed profile."""

    voters: int
    ballot: str
    change: int = 0


def marked_lines(profile: Profile, changed: Profile | None) -> list[MarkedLine]:
    """One profile that shows both. An alternative that only one of them has stands in brackets."""
    if changed is not None and changed.m != profile.m:
        fewer, more = sorted((profile, changed), key=lambda own: own.m)
        names = tuple(name if name in fewer.names else f"[{name}]" for name in more.names)
        return marked_lines(replace(more, names=names), None)
    texts = ballot_texts(profile)
    gains = Counter[str]()
    if changed is not None:
        for text, count in zip(ballot_texts(changed), changed.counts.tolist(), strict=True):
            gains[text] += count
        for text, count in zip(texts, profile.counts.tolist(), strict=True):
            gains[text] -= count
    lines = []
    for text, count in zip(texts, profile.counts.tolist(), strict=True):
        change = max(gains[text], -count)  # a ballot may stand on several lines
        lines.append(MarkedLine(count, text, change))
        gains[text] -= change
    return lines + [MarkedLine(0, text, gain) for text, gain in gains.items() if gain]

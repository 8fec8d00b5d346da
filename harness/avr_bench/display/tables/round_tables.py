"""A count, round by round, as rows and as tables."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from avr_bench.display.table import Block, Table
from avr_bench.kernels.recording import Round
from avr_bench.queries.counting_rounds import Count

_MOST_ROWS = 40  # alternatives; past that, only those that some round decides on, and then the best
_MOST_NAMES = 8  # in a sentence about a tie
_MARKS = {True: " ✓", False: " ✗"}


def rows_of(count: Count) -> Iterator[dict[str, Any]]:
    """A row for each round. `transfers` is the change in each tally since the round before."""
    before, alternatives = Round(""), range(count.profile.m)
    for number, own in enumerate(count.rounds, 1):
        earlier = before.tallies if before.meaning == own.meaning else {}
        moved = {a: value - earlier[a] for a, value in own.tallies.items() if a in earlier}
        yield {
            "round": number,
            "tallies": [own.tallies.get(a) for a in alternatives],
            "elected": tuple(a for a, elected, _ in own.events if elected),
            "excluded": tuple(a for a, elected, _ in own.events if not elected),
            "why": _why(own, count.profile.names),
            "tied": tuple(sorted(set().union(*own.ties.values()))),
            "meaning": own.meaning,
            "transfers": [moved.get(a) for a in alternatives],
            "figures": dict(own.figures),
        }
        before = own


def reasons_in(recorded: Round, names: Sequence[str]) -> Iterator[tuple[list[int], bool, str]]:
    """Yield the round's decisions: some alternatives, whether they are elected, and why.

    The reason says so where the tie order took them in place of others.
    """
    ties = recorded.ties
    for (elected, why, by_tie), events in groupby(
        recorded.events, lambda event: (event[1], event[2], event[0] in ties)
    ):
        decided = [a for a, _, _ in events]
        passed_over = set().union(*(ties[a] for a in decided)) - {*decided} if by_tie else set()
        passed_over -= {a for a, won, _ in recorded.events if won == elected}
        if passed_over:
            why += (
                f", but tied with {_listed(sorted(passed_over), names)}, so the tie order decided"
            )
        yield decided, elected, why


def _why(recorded: Round, names: Sequence[str]) -> str:
    sentences = [
        f"{'Elected' if elected else 'Excluded'} {', '.join(names[a] for a in decided)}: {why}."
        for decided, elected, why in reasons_in(recorded, names)
    ]
    elected_now = {a for a, elected, _ in recorded.events if elected}
    for a, tied in recorded.ties.items():
        is_decided = any(a == decided for decided, _, _ in recorded.events)
        if not is_decided or elected_now >= {*tied}:  # such as whose surplus is passed on first
            sentences.append(f"The tie order takes {names[a]} next, among {_listed(tied, names)}.")
    return " ".join(sentences)


def _listed(alternatives: Sequence[int], names: Sequence[str]) -> str:
    shown = [names[a] for a in alternatives]
    if len(shown) > _MOST_NAMES:
        shown[_MOST_NAMES - 1 :] = [f"{len(shown) - _MOST_NAMES + 1:,} others"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else shown[0]


def _text(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.2f}".rstrip("0").rstrip(".") if abs(value) >= 100 else f"{value + 0:.5g}"


def shown_alternatives(counts: Sequence[Count], most: int = _MOST_ROWS) -> list[int]:
    """All of them or, of too many, the winners and then those who last longest."""
    events = [event for count in counts for own in count.rounds for event in own.events]
    ranked = [a for a, elected, _ in events if elected] + [a for a, _, _ in reversed(events)]
    return sorted(list(dict.fromkeys([*ranked, *range(counts[0].profile.m)]))[:most])


def table_of(count: Count, changed: Count | None = None) -> Table:
    """A column for each round. With a count on a changed profile, its round n′ is beside n."""
    counts = [count, changed] if changed else [count]
    columns = sorted(
        (number, "′" * side, own)
        for side, each in enumerate(counts)
        for number, own in enumerate(each.rounds, 1)
    )
    names, alternatives = count.profile.names, shown_alternatives(counts)
    marks = [{a: _MARKS[elected] for a, elected, _ in own.events} for _, _, own in columns]
    rows = [
        [names[a]]
        + [
            (_text(own.tallies.get(a)) + marked.get(a, "")).strip()
            for (_, _, own), marked in zip(columns, marks, strict=True)
        ]
        for a in alternatives
    ]
    figures = list(dict.fromkeys(name for _, _, own in columns for name in own.figures))
    rows += [[name, *(_text(own.figures.get(name)) for _, _, own in columns)] for name in figures]
    notes = ["✓: elected. ✗: excluded."]
    if len(alternatives) < len(names):
        notes.append(f"These are {len(alternatives)} of {len(names):,} alternatives.")
    for side, each in enumerate(counts):
        notes += _story(each, "′" * side)
        notes += _about_ties(each, "changed count" if side else "count")
    title = f"The count of {count.title}" + (", with the changed one (′) beside it" * bool(changed))
    headings = ["round", *(f"{number}{side}" for number, side, _ in columns)]
    return Table(title, headings, rows, apart=len(figures), notes=notes)


def _story(count: Count, side: str) -> Iterator[str]:
    meaning = ""
    for number, own in enumerate(count.rounds, 1):
        tallies = f"Tallies: {own.meaning}. " if own.tallies and own.meaning != meaning else ""
        if said := (tallies + _why(own, count.profile.names)).strip():
            yield f"{number}{side}. {said}"
        meaning = own.meaning if own.tallies else meaning


def _about_ties(count: Count, which: str) -> list[str]:
    """Return a note on the tied committees, unless the rule draws lots or nothing was tied."""
    if count.tied is None:
        return []
    number, are_all = len(count.tied.committees), count.tied.are_all
    if number > 1:
        at_least = "" if are_all else "at least "
        return [f"The tie order decides this {which}: {at_least}{number:,} committees are tied."]
    if not are_all:
        return [f"Not every tie order was tried on this {which}, so another committee may be tied."]
    if any(recorded.ties for recorded in count.rounds):
        return [f"However its ties are broken, this {which} elects the same committee."]
    return []


def blocks_of(count: Count) -> Iterator[Block]:
    """The count, and the best committees of a rule that scores those."""
    yield table_of(count)
    if count.best:
        names = count.profile.names
        rows = [
            [", ".join(names[a] for a in own), ", then ".join(map(_text, keys))]
            for own, keys in count.best
        ]
        title = f"The best committees under {count.title}, on its own scale"
        yield Table(title, ["committee", "score"], rows)

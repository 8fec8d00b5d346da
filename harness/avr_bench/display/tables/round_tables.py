"""Show how a rule reached its committee, round by round.

A *count* is the record of one rule on one profile. Each of its rounds has *tallies* (a number for
each alternative, such as its votes), *figures* (further numbers, such as the quota) and *events*.
An event is a triple of an alternative, whether it was elected or excluded, and the reason. A
round's `ties` map an alternative that the tie order chose to all those it was chosen among.

A count becomes either rows of data, for `ab.rounds` and JSON, or a table with a note on each round:

    round       1       2       3
    Ann         3       3     4 ✓
    Cy        2 ✗
    Di          3     5 ✓
    quota  3.3333  3.3333  3.3333
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from avr_bench.display.phrases import Name, phrase
from avr_bench.display.table import Block, Table, names_text
from avr_bench.kernels.recording import Round
from avr_bench.queries.counting_rounds import Count

_MOST_ALTERNATIVES = 40  # rows in a table, so that a large election stays readable
_MOST_NAMES = 8  # in a sentence about a tie
_PRIME = "′"  # follows the number of a round in the count on a changed profile


class _Column(NamedTuple):
    """One round as a column of the table."""

    round_number: int
    prime: str  # "" for the actual count, and `_PRIME` for the changed one
    recorded: Round


def round_rows(count: Count) -> Iterator[dict[str, Any]]:
    """Yield a row of data for each round of the count.

    A row's `transfers` are the changes in the tallies since the round before. They are None where
    either round lacks a tally, or the two rounds tally different things.
    """
    alternatives = range(count.profile.m)
    previous = None
    for round_number, recorded in enumerate(count.rounds, 1):
        transfers: dict[int, float] = {}
        # A round's `meaning` says what its tallies are, such as "votes".
        if previous is not None and previous.meaning == recorded.meaning:
            for a, tally in recorded.tallies.items():
                if a in previous.tallies:
                    transfers[a] = tally - previous.tallies[a]
        yield {
            "round": round_number,
            "tallies": [recorded.tallies.get(a) for a in alternatives],
            "elected": tuple(a for a, elected, _ in recorded.events if elected),
            "excluded": tuple(a for a, elected, _ in recorded.events if not elected),
            "why": _round_explanation(recorded, count.profile.names),
            "tied": tuple(sorted(set().union(*recorded.ties.values()))),
            "meaning": recorded.meaning,
            "transfers": [transfers.get(a) for a in alternatives],
            "figures": dict(recorded.figures),
        }
        previous = recorded


def round_decisions(recorded: Round, names: Sequence[str]) -> Iterator[tuple[list[int], bool, str]]:
    """Yield the round's decisions, each as some alternatives, whether they are elected, and why.

    Consecutive events with the same outcome and reason form one decision. Where the tie order took
    its alternatives in place of others, the reason names those others, from the profile's `names`.
    """

    def decision_key(event: tuple[int, bool, str]) -> tuple[bool, str, bool]:
        alternative, elected, reason = event
        return elected, reason, alternative in recorded.ties

    for (elected, reason, was_tied), events in groupby(recorded.events, decision_key):
        decided = [a for a, _, _ in events]
        if was_tied:
            tied = {rival for a in decided for rival in recorded.ties[a]}
            same_outcome = {a for a, outcome, _ in recorded.events if outcome == elected}
            passed_over = sorted(tied - same_outcome)
            if passed_over:
                reason += f", but tied with {_names(passed_over, names)}, so the tie order decided"
        yield decided, elected, reason


def _round_explanation(recorded: Round, names: Sequence[str]) -> str:
    """Return sentences such as `Elected Di: the most votes, and enough for the quota.`"""
    sentences = []
    for alternatives, elected, reason in round_decisions(recorded, names):
        verb = "Elected" if elected else "Excluded"
        sentences.append(f"{verb} {', '.join(names[a] for a in alternatives)}: {reason}.")

    # Some ties only settle an order, such as whose surplus is passed on first. In those, the round
    # decides nothing about the chosen alternative, or it elects all the tied ones.
    decided = {a for a, _, _ in recorded.events}
    winners = {a for a, elected, _ in recorded.events if elected}
    for chosen, tied in recorded.ties.items():
        if chosen not in decided or winners.issuperset(tied):
            sentences.append(
                f"The tie order takes {names[chosen]} next, among {_names(tied, names)}."
            )
    return " ".join(sentences)


def _names(alternatives: Sequence[int], names: Sequence[str]) -> str:
    return names_text([names[a] for a in alternatives], _MOST_NAMES)


def _tally_text(value: float | None) -> str:
    """Write a tally with five significant digits or, from 100 upwards, with up to two decimals."""
    if value is None:
        return ""
    if abs(value) >= 100:
        return f"{value:,.2f}".rstrip("0").rstrip(".")
    return f"{value + 0:.5g}"  # Adding 0 turns -0.0 into 0.0.


def alternatives_to_show(counts: Sequence[Count], most: int = _MOST_ALTERNATIVES) -> list[int]:
    """Return at most `most` of the counts' alternatives, in rising order.

    The winners are preferred, then the alternatives that were excluded last, and then any others.
    """
    events = [event for count in counts for recorded in count.rounds for event in recorded.events]
    winners = [a for a, elected, _ in events if elected]
    latest_decided_first = [a for a, _, _ in reversed(events)]
    everyone = range(counts[0].profile.m)
    by_preference = list(dict.fromkeys([*winners, *latest_decided_first, *everyone]))
    return sorted(by_preference[:most])


def count_table(count: Count, changed: Count | None = None) -> Table:
    """Return a table with a row for each alternative and a column for each round.

    `changed` is the rule's count on a changed profile with the same alternatives. Its round 1′
    then stands beside round 1, and so on.
    """
    counts = {"": count}  # The key is the mark that follows the numbers of a count's rounds.
    title = phrase("The count of ", Name.of("rule", count.rule, count.title))
    if changed:
        counts[_PRIME] = changed
        title = phrase(title, f", with the changed one ({_PRIME}) beside it")

    columns = _interleaved_rounds(counts)
    rounds = [column.recorded for column in columns]

    names = count.profile.names
    alternatives = alternatives_to_show(list(counts.values()))
    cells_by_round = [_tally_cells(recorded, alternatives) for recorded in rounds]
    rows = [[names[a], *(cells[a] for cells in cells_by_round)] for a in alternatives]

    figures = list(dict.fromkeys(figure for recorded in rounds for figure in recorded.figures))
    for figure in figures:
        rows.append([figure, *(_tally_text(recorded.figures.get(figure)) for recorded in rounds)])

    notes = ["✓: elected. ✗: excluded."]
    if len(alternatives) < len(names):
        notes.append(f"These are {len(alternatives)} of {len(names):,} alternatives.")
    for prime, one_count in counts.items():
        notes += _round_notes(one_count, prime)
        notes += _tie_notes(one_count, "changed count" if prime else "count")

    headings = ["round", *(f"{column.round_number}{column.prime}" for column in columns)]
    return Table(title, headings, rows, footer_rows=len(figures), notes=notes)


def _interleaved_rounds(counts: dict[str, Count]) -> list[_Column]:
    """Return the rounds of the counts, given by their prime, in the order 1, 1′, 2, 2′."""
    columns = []
    for prime, count in counts.items():
        for round_number, recorded in enumerate(count.rounds, 1):
            columns.append(_Column(round_number, prime, recorded))
    return sorted(columns, key=lambda column: (column.round_number, column.prime))


def _tally_cells(recorded: Round, alternatives: list[int]) -> dict[int, str]:
    """Return each alternative's tally in the round, marked if the round elects or excludes it."""
    marks = {a: "✓" if elected else "✗" for a, elected, _ in recorded.events}
    return {
        a: f"{_tally_text(recorded.tallies.get(a))} {marks.get(a, '')}".strip()
        for a in alternatives
    }


def _round_notes(count: Count, prime: str) -> Iterator[str]:
    """Yield a numbered note on each round's decisions, with the tallies' meaning if it is new."""
    current_meaning = ""
    for round_number, recorded in enumerate(count.rounds, 1):
        note = _round_explanation(recorded, count.profile.names)
        if recorded.tallies and recorded.meaning != current_meaning:
            current_meaning = recorded.meaning
            note = f"Tallies: {current_meaning}. {note}"
        note = note.strip()
        if note:
            yield f"{round_number}{prime}. {note}"


def _tie_notes(count: Count, noun: str) -> list[str]:
    """Return one note on whether ties decide the committee, calling the count by that noun.

    There is no note if the rule draws lots, or nothing was tied.
    """
    if count.tied is None:
        return []
    committees = len(count.tied.committees)
    if committees > 1:
        at_least = "" if count.tied.is_complete else "at least "
        return [f"The tie order decides this {noun}: {at_least}{committees:,} committees are tied."]
    if not count.tied.is_complete:
        return [f"Not every tie order was tried on this {noun}, so another committee may be tied."]
    if any(recorded.ties for recorded in count.rounds):
        return [f"However its ties are broken, this {noun} elects the same committee."]
    return []


def count_blocks(count: Count) -> Iterator[Block]:
    """Yield the count's table and, if the rule scores whole committees, the best of those."""
    yield count_table(count)
    if count.best:
        names = count.profile.names
        # A score may have several parts, which are compared one after another.
        rows = [
            [", ".join(names[a] for a in committee), ", then ".join(map(_tally_text, score))]
            for committee, score in count.best
        ]
        title = f"The best committees under {count.title}, on its own scale"
        yield Table(title, ["committee", "score"], rows)

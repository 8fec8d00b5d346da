"""What the words in a spreadsheet's headings and cells mean. All take case-folded text."""

import re
from functools import lru_cache

_ORDINALS = [
    *("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"),
    *("tenth", "eleventh", "twelfth"),
]
_RANK = r"(?:rank(?:ing|ed)?|choice|pref(?:erence)?|pick|place|position)"
_NUMBER = rf"(\d{{1,4}})(?:\.0+|\.|st|nd|rd|th)?|({'|'.join(_ORDINALS)})"
_ALONE = re.compile(rf"(?:{_RANK}\W*(?:no\W*)?|#\s*)?(?:{_NUMBER})(?:\W*{_RANK})?")
_IN_SENTENCE = re.compile(rf"\b(?:{_NUMBER})\W+{_RANK}\b|\b{_RANK}\W*(\d{{1,4}})\b")

_COUNT = re.compile(
    r"counts?|weights?|n|freq(uency)?|multiplicity|quantity|qty|copies|"
    r"((number|no\W*|num|#) ?(of )?)?(votes|voters|ballots)|(vote|voter|ballot) count"
)
_BOOKKEEPING = re.compile(
    r"|#|row|index|unnamed: \d+|time ?stamp|date( ?time)?|comments?|notes?|"
    r"remarks?|(quiz )?feedback|language|score|total (points|score)|(points|feedback) - .*|"
    r"((start|end|completion|submission|last modified|created|submitted|recorded) ?)?"
    r"(time|date|at|on)|"
    r"submitted|e-?mail( address)?|ip( address)?|(user|full|your) ?name|name|"
    r"((voter|ballot|respondent|response|member|student|submission|user|record) ?)?(id|uuid)|"
    r"(voter|ballot|respondent|response|member|student)( ?(number|no\W*|#|name))?"
)

SKIPPED = "skipped a rank, which was closed up"
PASSED = "had a word such as None or Abstain, which was read as no choice"
REPEATED = "repeated a name, which kept its best rank"

COUNT_OR_ID = frozenset({"number", "num", "nr", "no.", "total"})
BLANK = frozenset({"", "-", "–", "—", "n/a", "#n/a", "skipped", "undervote"})
# Under a rank, unless `candidates` lists them.
NO_CHOICE = BLANK | {"none", "no preference", "no choice", "no vote", "abstain", "blank", "(blank)"}
APPROVED = frozenset({"x", "yes", "y", "true", "approve", "approved", "checked", "✓", "✔", "☑"})
NOT_APPROVED = frozenset({"no", "n", "false", "disapprove", "not approved", "unchecked", "☐"})
MARKS = APPROVED | NOT_APPROVED


@lru_cache(maxsize=4096)
def rank_in_cell(text: str) -> int | None:
    """The 2 of `2`, `2nd`, `Second choice` or `Rank 2`."""
    return _matched(_ALONE.fullmatch(_spaced(text)))


def rank_in_heading(text: str) -> int | None:
    """Also from a question, such as `Who is your second choice?`."""
    rank = rank_in_cell(text)
    return _matched(_IN_SENTENCE.search(_spaced(text))) if rank is None else rank


def is_count(heading: str) -> bool:
    return bool(_COUNT.fullmatch(_spaced(heading)))


def is_bookkeeping(heading: str) -> bool:
    """Timestamps, ids and the like."""
    return bool(_BOOKKEEPING.fullmatch(_spaced(heading)))


def _spaced(text: str) -> str:
    return text[:500].replace("_", " ")


def _matched(match: re.Match[str] | None) -> int | None:
    if match is None:
        return None
    text = next(group for group in match.groups() if group)
    return _ORDINALS.index(text) + 1 if text in _ORDINALS else int(text)

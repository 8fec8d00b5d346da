"""Read the lines with which a change accepts, on purpose, what would fail the gate.

They stand beside the suite: in `accepted.txt`, or in any .txt file in the folder `accepted`. A line
counts only for the change that adds it, and afterwards stays as a log.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from avr_bench import limits
from avr_bench.errors import InputError, located, spelled
from avr_bench.gate.trees import Tree
from avr_bench.support import files

FILE, FOLDER, SUITE = "accepted.txt", "accepted", "suite"
_QUOTED_LABEL = re.compile(r'"(.+?)"\s*:(.*)')


class Line(NamedTuple):
    """A line that is neither blank nor a comment."""

    place: str  # its file and number
    text: str

    @property
    def wording(self) -> str:
        """The text in a form that saving it with other spacing or letter case does not change."""
        return "".join(self.text.casefold().split())


@dataclass(frozen=True)
class Accepted:
    """What a change accepts, each with its reason."""

    exam: str | None = None
    rules: dict[str, str] = field(default_factory=dict)  # by label
    strangers: dict[str, str] = field(default_factory=dict)  # labels of no rule, with their places


def added_lines(suite: str, working: Tree, earlier: Tree) -> list[Line]:
    """Return the lines beside the suite that the earlier tree has nowhere.

    Looking everywhere keeps old lines from counting again when their file is moved or copied.
    """
    old = Counter[str]()
    for name in earlier.files:
        if _suite_folder(name) is not None:
            with suppress(InputError):  # it may be a file of data, in a folder of that name
                old.update(line.wording for line in _lines(earlier, name))
    added = []
    for name in _files_beside(suite, working):
        for line in _lines(working, name):
            if name not in working.files:
                raise InputError(
                    f"git ignores {name}, so it accepts nothing: add it with git add -f"
                )
            old[line.wording] -= 1
            if old[line.wording] < 0:
                added.append(line)
    return added


def _files_beside(suite: str, tree: Tree) -> list[str]:
    """Return the names of the files of accepted lines for a suite, even if git ignores them."""
    folder = PurePosixPath(suite).parent
    paths = [*(tree.top / folder).glob("*"), *(tree.top / folder).glob(f"{FOLDER}/*")]
    names = (str(tree.name_of(path)) for path in paths if path.is_file())
    return sorted(name for name in names if _suite_folder(name) == folder)


def read_accepted(lines: Collection[Line], labels: Collection[str]) -> Accepted:
    """Return what those lines accept, given the labels of the rules on both sides."""
    exam, rules, strangers = None, {}, {}
    for line in lines:
        if quoted := _QUOTED_LABEL.fullmatch(line.text):
            label, why = spelled(quoted[1], labels), quoted[2]
        else:
            label, why = _split(line.text, labels)
        if not why.strip():
            raise InputError(f"{line.place}: {line.text!r} should read `RULE: why` or `suite: why`")
        if label.lower() == SUITE and not quoted:
            exam = why.strip()
        elif label in labels:
            rules[label] = why.strip()
        else:
            strangers[label] = line.place
    return Accepted(exam, rules, strangers)


def line_start(label: str) -> str:
    """Return how the line for a rule begins. Quotes keep it from reading as anything else."""
    needs_quotes = label.lower() == SUITE or label.startswith(("#", '"'))
    return f'"{label}":' if needs_quotes else f"{label}:"


def _split(text: str, labels: Collection[str]) -> tuple[str, str]:
    """Return a line's label and reason. Both may hold colons, so the longest known label wins."""
    colons = [place for place, character in enumerate(text) if character == ":"]
    for colon in reversed(colons):
        if (label := spelled(text[:colon].strip(), labels)) in labels:
            return label, text[colon + 1 :]
    label, _, why = text.partition(":")
    return label.strip(), why


def _suite_folder(name: str) -> PurePosixPath | None:
    """Return the folder of the suites that a file of accepted lines is for. Others have None."""
    path = PurePosixPath(name)
    if path.name.lower() == FILE and path.parent.name != FOLDER:
        return path.parent
    if path.parent.name == FOLDER and path.suffix.lower() == ".txt":
        return path.parent.parent
    return None


def _lines(tree: Tree, name: str) -> Iterator[Line]:
    with located(name):
        text = files.decode(files.read_bytes(tree.top / name, limits.SUITE_BYTES))[0]
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # as in a label that was copied from a web page
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            yield Line(f"{name}, line {number}", line)

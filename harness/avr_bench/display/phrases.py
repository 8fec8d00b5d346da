"""Mark the parts of a text that some media set in a special way, such as names and rankings.

Each class here is a string, so the terminal and Markdown show it as the plain text that it is. The
web page and LaTeX look at its class as well:

| Class       | On the web page                | In LaTeX                          |
|-------------|--------------------------------|-----------------------------------|
| `Name`      | a link to its definition       | the suite's `latex:` name, if any |
| `Rankings`  | plain text                     | `>` becomes the sign `\\succ`      |
| `Anchor`    | a place that links can lead to | a numbered example, with a label  |
| `Reference` | a link to an anchor            | the number of that example        |

An f-string or `+` would lose the marks, so join such texts with `phrase` or `listed`.
"""

from collections.abc import Iterable, Iterator
from typing import Self


class Name(str):
    """The name of one of a suite's rules, axioms, measures or distributions."""

    kind: str  # such as "rule"
    label: str

    @classmethod
    def of(cls, kind: str, label: str, text: str | None = None) -> Self:
        """Return the name of the entry with this label. It reads as `text`, or else the label."""
        name = cls(label if text is None else text)
        name.kind = kind
        name.label = label
        return name


class Rankings(str):
    """A text in which `>` between two spaces says that a voter prefers one thing to another."""


class _ExampleNumber(str):
    """The number of an example, with the key that ties references to that example."""

    key: str  # made of letters, digits and the signs - . :

    @classmethod
    def of(cls, key: str, text: str) -> Self:
        """Return the number of the example with this key, which reads as `text`."""
        number = cls(text)
        number.key = key
        return number


class Anchor(_ExampleNumber):
    """The number at the start of an example's title."""


class Reference(_ExampleNumber):
    """The number of an example that stands elsewhere."""


class _Phrase(str):
    """A text that remembers the parts from which it was joined."""

    parts: tuple[str, ...]


def phrase(*parts: str) -> str:
    """Join texts without losing their marks."""
    joined = _Phrase("".join(parts))
    joined.parts = parts
    return joined


def listed(items: Iterable[str], separator: str = ", ") -> str:
    """Join texts with a separator between them, without losing their marks."""
    parts = []
    for item in items:
        parts += [separator, item]
    return phrase(*parts[1:])


def names_of_kind(kind: str, labels: Iterable[str]) -> list[str]:
    """Return labels of one kind, such as "axiom", each marked as a name."""
    return [Name.of(kind, label) for label in labels]


def parts_of(text: str) -> Iterator[str]:
    """Yield the pieces of a text in order, each of which is plain or has a single mark."""
    if isinstance(text, _Phrase):
        for part in text.parts:
            yield from parts_of(part)
    else:
        yield text

"""Find the suite that a change starts from, even if the change has renamed or moved it."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

from avr_bench import limits
from avr_bench.errors import InputError
from avr_bench.gate.trees import Tree
from avr_bench.suites.yaml_reader import read_yaml
from avr_bench.support import files

_SUFFIXES = ".yaml", ".yml", ".json"


def predecessor(suite: str, working: Tree, earlier: Tree) -> str | None:
    """Return the name of the earlier tree's suite to compare with, or None if it has none at all.

    That is the file of the same name. Failing that, it is the suite that is most like this one,
    among those that the change removes or, if it removes none, among all.
    """
    if (earlier.top / suite).is_file():
        return suite
    removed = earlier.files - working.files
    candidates = list(_suites(earlier, removed)) or suites_in(earlier)
    words = _text(working.top / suite).split()

    def likeness(name: str) -> float:
        return SequenceMatcher(None, _text(earlier.top / name).split(), words).ratio()

    return max(candidates, key=likeness, default=None)


def suites_in(tree: Tree) -> list[str]:
    """Return the names of all the tree's suite files."""
    return list(_suites(tree, {name for name in tree.files if name.lower().endswith(_SUFFIXES)}))


def has_suite_beside(suite: str, tree: Tree) -> bool:
    """Return whether another suite lies in the same folder, and so shares its accepted lines."""
    return any(
        name != suite and Path(name).parent == Path(suite).parent for name in suites_in(tree)
    )


def _suites(tree: Tree, names: set[str] | frozenset[str]) -> Iterator[str]:
    """Give those of the files that have the one key that every suite needs."""
    for name in sorted(names):
        text = _text(tree.top / name)
        if "distributions" not in text.lower():
            continue
        try:
            data = read_yaml(text)[0]
        except InputError:
            if name.lower().endswith(_SUFFIXES):  # it may be a suite that the change mends
                yield name
            continue
        if isinstance(data, dict) and "distributions" in map(str.lower, data):
            yield name


def _text(path: Path) -> str:
    """Return the text of a file, or nothing if it cannot be a suite."""
    try:
        return files.decode(files.read_bytes(path, limits.SUITE_BYTES))[0]
    except InputError:
        return ""

"""Set up one side of the gate, so that any Python process started for it runs that side's code.

A side has a scratch folder, which its processes get on PYTHONPATH. The folder holds the start-up
file `side_startup.py`, the side's settings, and the metadata of the repository's packages as this
side declares them, which Python finds before that of the installed ones.
"""

import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from avr_bench.gate import side_startup
from avr_bench.gate.packages import ENTRY_POINT_GROUP, Package
from avr_bench.gate.trees import Tree
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Plugin
from avr_bench.support.git import outside_any_hook
from avr_bench.support.source_files import HARNESS, is_library

_STANDARD_LIBRARY = Path(os.__file__).resolve().parent


@dataclass(frozen=True)
class Side:
    """What a process needs to know to work for one side. It is plain text, and is kept as JSON."""

    scratch: str
    top: str  # of its tree
    working_top: str  # of the user's working tree
    suite: str
    working_folder: str
    import_path: list[str]
    python_path: str
    prefix: str  # of the Python that the import path is for

    @classmethod
    def set_up(
        cls,
        scratch: Path,
        tree: Tree,
        working: Tree,
        packages: Sequence[Package],
        suite: Path,
        working_folder: Path,
    ) -> "Side":
        """Fill a new scratch folder for the side that has that tree, and return the side."""
        scratch.mkdir()
        roots = [
            str(tree.top / root) for package in packages for root in package.import_roots(tree)
        ]
        inherited = [entry for entry in os.getenv("PYTHONPATH", "").split(os.pathsep) if entry]
        side = cls(
            scratch=str(scratch),
            top=str(tree.top),
            working_top=str(working.top),
            suite=str(suite),
            working_folder=str(working_folder),
            import_path=[str(scratch), *_import_path(roots, tree, working)],
            python_path=os.pathsep.join([str(scratch), *map(os.path.abspath, inherited)]),
            prefix=sys.prefix,
        )
        (scratch / side_startup.SETTINGS).write_text(json.dumps(asdict(side)), encoding="utf-8")
        shutil.copyfile(side_startup.__file__, scratch / "sitecustomize.py")
        for package in packages:
            _write_metadata(scratch, package.name, package.version, package.entry_points or {})
        # Work is reused only while the installed libraries are the same. A library that is new
        # each time makes users' plugins run, so that what they import can be checked.
        record = _write_metadata(scratch, "avr-bench-gate", "0", {}) / "RECORD"
        record.write_text(f"{secrets.token_hex()},,\n", encoding="utf-8")
        return side

    @classmethod
    def read(cls, scratch: Path) -> "Side":
        """Return the side that was set up in that folder."""
        return cls(**json.loads((scratch / side_startup.SETTINGS).read_bytes()))

    @property
    def environment(self) -> dict[str, str]:
        """The variables with which to start a Python process for this side."""
        return outside_any_hook() | {"PYTHONPATH": self.python_path}

    def log_data_of(self, entries: Iterable[Entry[Plugin]], suite_folder: Path) -> None:
        """Note the entries' ballot files as used, and the files that they say they read."""
        for entry in entries:
            files = [suite_folder / election.name for election in entry.elections()]
            files += (
                file for part in entry.family_tree() for file in part.plugin.declaration.stamps
            )
            for file in files:
                side_startup.log_use(Path(self.scratch), file)

    def take_used_files(self) -> set[Path]:
        """Return the files of code and data that its processes have used, and empty the log."""
        log = Path(self.scratch, side_startup.LOG)
        names = set(log.read_bytes().split(b"\0")) if log.exists() else set()
        log.unlink(missing_ok=True)
        return {Path(os.fsdecode(name)).resolve() for name in names if name}


def _import_path(roots: Sequence[str], tree: Tree, working: Tree) -> list[str]:
    """Return this process's import path, with the tree in the place of the working tree.

    The roots go before any installed copy of their packages, but after the standard library.
    """
    standard, others = [], []
    for entry in sys.path:
        folder = Path(entry).resolve()
        name = working.name_of(folder)
        if not folder.is_dir():  # an archive, or a mark that an editable install has left
            others.append(entry)
        elif folder.is_relative_to(_STANDARD_LIBRARY) and "-packages" not in folder.name:
            standard.append(entry)
        elif name is None or is_library(str(folder)) or folder == HARNESS.resolve().parent:
            others.append(str(folder))
        else:
            others.append(str((tree.top / name).resolve()))
    return list(dict.fromkeys([*standard, *roots, *others]))


def _write_metadata(folder: Path, name: str, version: str, entry_points: Mapping[str, str]) -> Path:
    """Write the metadata by which a distribution's plugins are found, and return its folder."""
    info = folder / f"{name.replace('-', '_')}-0.dist-info"
    info.mkdir()
    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    (info / "METADATA").write_text(about, encoding="utf-8")
    lines = [f"[{ENTRY_POINT_GROUP}]", *(f"{key} = {value}" for key, value in entry_points.items())]
    (info / "entry_points.txt").write_text("\n".join(lines), encoding="utf-8")
    return info

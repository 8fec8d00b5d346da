"""Find the ballot files that a suite names."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from avr_bench import limits
from avr_bench.ballot_files.other_libraries import as_profile, is_profile
from avr_bench.ballot_files.reading_writing import formats_in, read_file
from avr_bench.elections.ballots import Ballots
from avr_bench.elections.profile import Approval, Profile
from avr_bench.errors import InputError, TooManyAlternativesError, located
from avr_bench.plugins.discovery import Registry
from avr_bench.plugins.entries import Election
from avr_bench.support.source_files import glob_matches


class BallotFinder:
    """Finds and reads ballot files, each once, however many entries name it."""

    def __init__(self, registry: Registry, folder: Path) -> None:
        self.registry, self.folder = registry, folder
        self.filtered = False  # whether the suite keeps only some numbers of alternatives
        self.approval: Approval = "top-k"  # the suite's setting
        self.notes: list[str] = []
        self._read: dict[tuple[Path, str], Election] = {}
        self._noted: dict[str, list[str]] = {}  # a note that many files share is said once

    def matching(self, patterns: Any) -> tuple[Election, ...]:
        """The elections named by paths, folders, patterns, or {path: …} with reader options.

        From Python, an item may also be a profile.
        """
        found: dict[Path | int, Election] = {}
        for i, item in enumerate(patterns if isinstance(patterns, list | tuple) else [patterns]):
            if is_profile(item):
                with located(f"profile {i}"):
                    found[i] = self._given(i, as_profile(item))
                continue
            options = dict(item) if isinstance(item, Mapping) else {"path": item}
            pattern = options.pop("path", None)
            if not isinstance(pattern, str | os.PathLike):
                raise InputError(f"expected a path or a pattern, not {item!r}")
            too_large = []
            for name in self._names(os.fspath(pattern)):
                try:
                    found.setdefault((self.folder / name).resolve(), self._election(name, options))
                except TooManyAlternativesError:
                    if not self.filtered:
                        raise
                    too_large.append(name)
            self._left_out(pattern, too_large, f"more than {limits.ALTERNATIVES} alternatives")
        for note, names in self._noted.items():
            files = names[0] if len(names) == 1 else f"{len(names)} files ({_some(names)})"
            self.notes.append(f"{files}: {note}")
        self._noted.clear()
        return tuple(found.values())

    def _given(self, place: int, profile: Profile) -> Election:
        own_sets = profile.kept or profile.approval not in ("top-k", self.approval)
        if profile.ranked and own_sets:
            advice = "" if profile.kept else f"set `approval: {profile.approval}`, or "
            raise InputError(
                f"its approval sets are not the suite's: {advice}give profile.approval_only()"
            )
        about = repr((profile.names, profile.seats)).encode()
        if points := profile.coordinates:
            about += points.voters.tobytes() + points.alternatives.tobytes()
        digest = hashlib.sha256(Ballots.from_profiles([profile]).digest() + about).hexdigest()
        # The digest keeps apart the profiles of two lists, since a name counts as one election.
        return Election(f"profile {place} ({digest[:12]})", profile, digest, {})

    def _left_out(self, pattern: object, names: list[str], why: str) -> None:
        if names:
            self.notes.append(f"{pattern}: left out {len(names)} with {why} ({_some(names)})")

    def _names(self, pattern: str) -> list[str]:
        pattern = Path(pattern).expanduser().as_posix()  # names are stored, and read anywhere
        if (self.folder / pattern).is_file():
            return [pattern]
        if (self.folder / pattern).is_dir():
            suffixes = {suffix for form in formats_in(self.registry) for suffix in form.suffixes}
            inside = [Path(pattern, p.name) for p in (self.folder / pattern).glob("[!.~]*")]
            # In a folder, a .txt file is more often a note than ballots.
            names = [
                path.as_posix() for path in inside if path.suffix.lower() in suffixes - {".txt"}
            ]
            self._left_out(
                pattern, list({p.as_posix() for p in inside} - {*names}), "no ballot file's suffix"
            )
        else:
            names = list(glob_matches(self.folder, pattern))
        if files := sorted(
            Path(name).as_posix() for name in names if (self.folder / name).is_file()
        ):
            return files
        if is_given(name := Path(pattern).name):
            raise InputError(f"{name} was given from Python, and the results hold only its digest")
        raise InputError(
            f"no ballot file matches {pattern!r} (looked from {self.folder.resolve()})"
        )

    def _election(self, name: str, options: dict[str, Any]) -> Election:
        path = self.folder / name
        key = (path.resolve(), repr(options))
        if key not in self._read:
            data, profile = read_file(path, self.registry, options)
            for note in profile.notes:
                self._noted.setdefault(note, []).append(name)
            profile = replace(profile, notes=())
            digest = hashlib.sha256(data).hexdigest()
            self._read[key] = Election(name, profile, digest, options)
        return self._read[key]


def is_given(name: str) -> bool:
    """Whether an election of that name was a profile given from Python, and not a file."""
    return re.fullmatch(r"profile \d+ \([0-9a-f]{12}\)", name) is not None


def _some(names: list[str]) -> str:
    first = ", ".join(Path(name).name for name in sorted(names)[:3])
    return first if len(names) <= 3 else f"{first}, …"

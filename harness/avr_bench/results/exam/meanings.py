"""Whether two runs measure the same thing. Versions and code may differ; meanings may not."""

import json
from collections.abc import Iterator
from typing import Any

from avr_bench.plugins.entry_records import EntryRecord, FileRecord, Reference
from avr_bench.results.finished_run import Results


def differences(base: Results, new: Results) -> Iterator[str]:
    """Each reason why the two runs cannot be compared."""
    was, now = base.suite.approval, new.suite.approval
    if was != now:
        yield f"`approval` was {was}, and is now {now}"
    failed = {label for failure in new.manifest["failures"] for label in failure["left_out"]}
    for kind in ("axiom", "measure", "distribution"):
        current, meanings = new.entries(f"{kind}s"), Meanings(base, new, kind)
        for label, entry in base.entries(f"{kind}s").items():
            if label in current:
                changes = meanings.of_entries(entry, current[label])
                yield from (f"{kind} {label}: {what}" for what in changes)
            elif kind == "axiom" or (kind == "measure" and label not in failed):
                yield f"{kind} {label}: the new run lacks it"
    for kind, key in (("axiom", "axioms"), ("axiom", "inter_profile"), ("measure", "measures")):
        own = {result.cell: set(getattr(result, key)) for result in new.cells}
        lost = {x for r in base.cells if r.cell in own for x in set(getattr(r, key)) - own[r.cell]}
        for label in sorted(lost & set(new.entries(f"{kind}s"))):
            yield f"{kind} {label}: it no longer applies to the same ballots and sizes"


class Meanings:
    """Finds how the entries of one kind differ between two runs."""

    def __init__(self, base: Results, new: Results, kind: str) -> None:
        self.listed = base.entries(f"{kind}s"), new.entries(f"{kind}s")
        self.top_k = base.suite.approval == "top-k"  # which never approves a last place

    def of_entries(self, old: EntryRecord, new: EntryRecord) -> Iterator[str]:
        """Each difference in what two entries mean."""
        if old.use != new.use:
            yield f"the plugin was {old.use}, and is now {new.use}"
        elif old.revision != new.revision:
            yield f"the revision was {old.revision}, and is now {new.revision}"
        elif old.weight != new.weight:
            yield f"the weight was {old.weight}, and is now {new.weight}"
        elif old.better != new.better:
            yield f"{old.better} was better, and now {new.better} is"
        else:
            for name in old.parameters | new.parameters:
                sides = [entry for entry in (old, new) if name in entry.parameters]
                # A parameter that only one version has changes nothing while it keeps its default.
                if len(sides) == 2 or name not in sides[0].defaulted:
                    changes = self._of_values(old.parameters.get(name), new.parameters.get(name))
                    yield from (f"{name}: {what}" for what in changes)

    def _of_values(self, old: Any, new: Any) -> Iterator[str]:
        if old == new and isinstance(old, Reference):
            return  # the entry itself is compared where the suite lists it
        old, new = (
            listed.get(value.suite_label) if isinstance(value, Reference) else value
            for value, listed in zip((old, new), self.listed, strict=True)
        )
        if isinstance(old, EntryRecord) and isinstance(new, EntryRecord):
            yield from (f"{old.label}: {what}" for what in self.of_entries(old, new))
        elif _all(old, FileRecord) and _all(new, FileRecord):
            yield from self._of_files(old, new)
        elif _all(old, _ENTRY) and _all(new, _ENTRY) and len(old) == len(new):
            for pair in zip(sorted(old, key=_label), sorted(new, key=_label), strict=True):
                yield from self._of_values(*pair)
        elif old != new:
            yield f"was {_shown(old)}, and is now {_shown(new)}"

    def _of_files(self, old: list[FileRecord], new: list[FileRecord]) -> Iterator[str]:
        exact = all(file.listing for file in (*old, *new))  # format 1 lacks that digest

        def contents(file: FileRecord) -> tuple[str, str]:
            return file.votes, "" if self.top_k else file.listing if exact else file.sha256

        if sorted(map(contents, old)) != sorted(map(contents, new)):
            was, now = ({contents(file): file.file for file in files} for files in (old, new))
            names = sorted({(was | now)[votes] for votes in was.keys() ^ now.keys()})
            yield f"the ballot files differ ({', '.join(names[:3]) or 'in number'})"


_ENTRY = EntryRecord | Reference


def _all(values: Any, kind: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


def _label(entry: EntryRecord | Reference) -> str:
    return entry.suite_label if isinstance(entry, Reference) else entry.label


def _shown(value: Any) -> str:
    return json.dumps(value, default=lambda v: v.file if isinstance(v, FileRecord) else _label(v))

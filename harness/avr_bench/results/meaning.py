"""Whether two runs measure the same thing. Versions and code may differ; meanings may not."""

import json
from collections.abc import Iterator
from typing import Any

from avr_bench.results.stored import Results


def differences(base: Results, new: Results) -> Iterator[str]:
    was, now = (results.manifest["suite"]["approval"] for results in (base, new))
    if was != now:
        yield f"`approval` was {was}, and is now {now}"
    for kind in ("axiom", "distribution"):
        current = new.entries(f"{kind}s")
        for label, entry in base.entries(f"{kind}s").items():
            if label in current:
                yield from (f"{kind} {label}: {what}" for what in _changed(entry, current[label]))
            elif kind == "axiom":
                yield f"axiom {label}: the new run lacks it"
    axioms = {result.cell: set(result.axioms) for result in new.cells}
    lost = {a for r in base.cells for a in set(r.axioms) - axioms.get(r.cell, set(r.axioms))}
    for label in sorted(lost & set(new.entries("axioms"))):
        yield f"axiom {label}: it no longer applies to the same ballots"


def _changed(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key, what in (("use", "the plugin"), ("revision", "the revision")):
        if old[key] != new[key]:
            yield f"{what} was {old[key]}, and is now {new[key]}"
            return
    for name in {**old["parameters"], **new["parameters"]}:
        sides = [entry for entry in (old, new) if name in entry["parameters"]]
        # A parameter that only one version has changes nothing while it keeps its default.
        if len(sides) == 2 or name not in sides[0]["defaulted"]:
            values = (entry["parameters"].get(name) for entry in (old, new))
            yield from (f"{name}: {what}" for what in _changed_value(*values))


def _changed_value(old: Any, new: Any) -> Iterator[str]:
    if _holds(old, "use") and _holds(new, "use"):
        yield from (f"{old['label']}: {what}" for what in _changed(old, new))
    elif _all_hold(old, "votes") and _all_hold(new, "votes"):
        if sorted(file["votes"] for file in old) != sorted(file["votes"] for file in new):
            was, now = ({file["votes"]: file["file"] for file in files} for files in (old, new))
            names = sorted({(was | now)[votes] for votes in was.keys() ^ now.keys()})
            yield f"the ballot files differ ({', '.join(names[:3]) or 'in number'})"
    elif _all_hold(old, "use") and _all_hold(new, "use") and len(old) == len(new):
        for pair in zip(
            *(sorted(side, key=lambda e: e["label"]) for side in (old, new)), strict=True
        ):
            yield from _changed_value(*pair)
    elif old != new:
        yield f"was {_shown(old)}, and is now {_shown(new)}"


def _holds(value: Any, key: str) -> bool:
    return isinstance(value, dict) and key in value


def _all_hold(values: Any, key: str) -> bool:
    return isinstance(values, list) and bool(values) and all(_holds(v, key) for v in values)


def _shown(value: Any) -> str:
    return json.dumps([item["label"] for item in value] if _all_hold(value, "use") else value)

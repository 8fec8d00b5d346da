"""What a call from Python names, as an entry. Repeated requests are not resolved again."""

from collections.abc import Mapping
from typing import Any

from avr_bench.elections.profile import Approval
from avr_bench.plugins.discovery import Registry, installed
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Plugin
from avr_bench.queries.evaluator import Evaluator
from avr_bench.suites.resolver import Resolver, as_mapping

_ATOMS = (str, int, float, bool, type(None))
_MOST_KEPT = 256


class Requests:
    """Keeps only what cannot go stale: nothing that rests on a bare function, a file or a model."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self._entries: dict[tuple[Any, ...], Entry[Any]] = {}
        self._by_name: set[Entry[Any]] = set()  # of installed plugins, which stay as they are
        self._evaluators: dict[Approval, Evaluator] = {}

    def entry(self, kind: str, use: Any, parameters: Mapping[str, Any]) -> Entry[Any]:
        """Return the entry for a name, a plugin, a function or a mapping with the key `use`."""
        if isinstance(use, str) and not parameters and (known := self._entries.get((kind, use))):
            return known  # the usual request, for which making a key would be felt
        if isinstance(use, dict):  # taken apart, so that it can be remembered
            item = as_mapping(kind, {"use": use, **parameters})
            return self.entry(kind, item.pop("use"), item)
        key: tuple[Any, ...] | None = None
        if isinstance(use, str | Plugin) and all(map(_is_plain, parameters.values())):
            # `repr` tells 1 from 1.0 and True.
            key = (kind, use, repr(parameters)) if parameters else (kind, use)
            if known := self._entries.get(key):
                return known
        entry = Resolver(self.registry).one(kind, {"use": use, **parameters})
        learns = any(getattr(part.plugin, "learner", None) for part in entry.family_tree())
        if key and not learns and not entry.elections():
            if len(self._entries) >= _MOST_KEPT:
                self._entries, self._by_name, self._evaluators = {}, set(), {}
            self._entries[key] = entry
            if isinstance(use, str):
                self._by_name.add(entry)
        return entry

    def evaluator(self, approval: Any, seed: Any, *entries: Entry[Any]) -> Evaluator:
        """Installed plugins share one, and with it the views of the latest profile."""
        usual = type(approval) in (str, int) and (seed is None or (type(seed) is int and seed >= 0))
        if not (usual and self._by_name.issuperset(entries)):
            return Evaluator.using(Resolver(self.registry), approval, seed or 0)
        if (shared := self._evaluators.get(approval)) is None:
            # Its own seed serves only to train models, and these entries have none.
            shared = self._evaluators[approval] = Evaluator.using(Resolver(self.registry), approval)
        return shared


def _is_plain(value: Any) -> bool:
    return all(map(_is_plain, value)) if type(value) in (list, tuple) else type(value) in _ATOMS


_latest: Requests | None = None


def requests() -> Requests:
    """The requests made of the plugins that are now installed."""
    global _latest
    if _latest is None or _latest.registry is not installed():
        _latest = Requests(installed())
    return _latest

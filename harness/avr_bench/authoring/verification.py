"""Check that a plugin keeps the contract, and show the smallest input on which it does not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np

from avr_bench import limits
from avr_bench.authoring import past_64, purity, trial_profiles
from avr_bench.authoring.checks import ONLY_RNG, OTHER_GENERATOR, Checks
from avr_bench.authoring.targets import entries_named as entries_named
from avr_bench.calling.lots import draws_lots, watched
from avr_bench.calling.repeating import UnrepeatableError
from avr_bench.calling.sampling import sample
from avr_bench.elections.naming import ballot_texts
from avr_bench.elections.profile import Profile
from avr_bench.elections.shrinking import shrink
from avr_bench.errors import InputError, PluginError, TimeUpError
from avr_bench.plugins.discovery import installed
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_files import leaving_no_helpers
from avr_bench.plugins.plugin_kinds import Plugin
from avr_bench.queries.evaluator import Evaluator, obstacle
from avr_bench.suites.resolver import Resolver, as_mapping
from avr_bench.support import activity

_LEARNER_SIZES = 2  # each costs a model
_WIDE_SECONDS = 10
_HOOKED = "its hooks return every plugin that it defines"
_WIDE = "more than 64 alternatives"
_STATE_LIMIT = (
    "If it serves only the 64 alternatives that a mask holds, state that with "
    'check=ab.size_limit(lambda m, k: m, 64, "alternatives")'
)


@dataclass
class Verification:
    """What `verify` found. It is true if the plugin passed: `assert ab.verify(my_rule)`."""

    kind: str
    label: str
    checked: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # by check
    observations: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return not self.failures

    def include(self, part: "Verification") -> None:
        """Add what was found of one plugin among several."""
        own = f"{part.kind} {part.label}"
        self.checked += [f"{own}: {check}" for check in part.checked]
        self.failures |= {f"{own}: {check}": why for check, why in part.failures.items()}
        self.observations += [f"{own}: {text}" for text in part.observations]

    def __repr__(self) -> str:
        lines = [f"{self.kind} {self.label}: {'passed' if self else 'FAILED'}"]
        for check in self.checked:
            lines.append(f"  {'FAIL' if check in self.failures else 'ok  '}  {check}")
            lines += [f"          {line}" for line in self.failures.get(check, "").splitlines()]
        return "\n".join([*lines, *(f"  note  {text}" for text in self.observations)])


@leaving_no_helpers()
def verify(
    plugin: Plugin | Callable[..., Any] | str | dict[str, Any], /, **parameters: Any
) -> Verification:
    """Check a rule, axiom, measure, distance or distribution, given itself or its name.

    An import name, such as `my_package.rules`, stands for all the plugins in that module.
    """
    if isinstance(plugin, dict):
        parameters = as_mapping("plugin", {"use": plugin, **parameters})
        plugin = parameters.pop("use")
    items: list[tuple[str, Any]]
    if not isinstance(plugin, str):
        resolver, items = Resolver(installed()), [(getattr(plugin, "kind", "rule"), plugin)]
    else:
        # A plugin goes before the package that shares its name, since it may be given parameters.
        named = any(registration.plugin.name == plugin for registration in installed().plugins)
        resolver, items = entries_named({"use": plugin} if named else plugin, installed())
        items = [(items[0][0], plugin)] if named else items
    hooks = verify_hooks(resolver, items) if isinstance(plugin, str) else None
    if isinstance(items[0][1], str) or (len(items) == 1 and hooks is None):
        kind, use = items[0]
        return verify_entry(resolver.one(kind, {"use": use, **parameters}), resolver)
    if parameters and len(items) > 1:
        raise InputError(f"{plugin} has {len(items)} plugins: name the one with those parameters")
    found = Verification("plugins of", str(plugin))
    for kind, use in items:
        try:
            found.include(verify_entry(resolver.one(kind, {"use": use, **parameters}), resolver))
        except InputError as error:  # such as a required parameter
            found.observations.append(f"skipped the {kind} {error}")
    if not found.checked:
        raise InputError(f"nothing in {plugin} could be checked: {found.observations[0]}")
    if hooks is not None:
        found.include(hooks)
    return found


def verify_hooks(resolver: Resolver, items: list[tuple[str, Any]]) -> Verification | None:
    """A failure, if the package or file behind those plugins defines any that it does not offer."""
    registry, plugins = resolver.registry, [use for _, use in items if isinstance(use, Plugin)]
    for package in dict.fromkeys(own.package for own in registry.plugins if own.plugin in plugins):
        advice = [
            f"avr_bench_{own.kind}s does not return the {own.kind} {own.name}: add it to that list"
            for own in registry.unlisted(package)
        ]
        if advice:
            advice.append("To keep a plugin private, begin its function's name with an underscore.")
            return Verification("package", package, [_HOOKED], {_HOOKED: "\n".join(advice)})
    return None


def verify_entry(entry: Entry[Any], resolver: Resolver) -> Verification:
    """Check a plugin with the parameters that the entry gives it."""
    if reason := entry.missing_extra():
        raise InputError(f"{entry.label}: {reason}")
    found = Verification(entry.plugin.kind, entry.label)
    if found.kind == "distribution":
        _verify_distribution(entry, resolver, found)
        return found
    checks, rng = Checks(Evaluator.using(resolver), entry), np.random.default_rng(0)
    found.checked = [*checks.on_one, *checks.on_many]
    sizes = _sizes(lambda m, k: obstacle(entry, m, k, True))
    learns = bool(getattr(entry.plugin, "learner", None))
    sizes = sizes[:: max(1, len(sizes) // _LEARNER_SIZES)][:_LEARNER_SIZES] if learns else sizes
    for m, k in sizes:
        batches = trial_profiles.trial_batches(rng, m, entry.applies_to(ranked=False))
        for profiles in filter(
            None, [*map(checks.affordable, batches), checks.suspects(rng, m, k)]
        ):
            for name, failure in _failures(checks, profiles, k, set(found.failures), learns):
                found.failures[name] = failure
            if found.checked[0] in found.failures:  # the other checks rely on the first
                found.checked = [name for name in found.checked if name in found.failures]
                return found
    if found and found.kind == "rule":
        try:
            found.observations = checks.observations(rng, sizes if learns else None)
        except PluginError as error:
            found.failures[found.checked[0]] = (
                f"{error.detail}\nThis was on a profile of 300 ballots with large counts."
            )
    if found and not learns:
        _try_wide(checks, rng, found)
    _try_apart(entry, resolver, sizes, found)
    return found


def _try_wide(checks: Checks, rng: np.random.Generator, found: Verification) -> None:
    """A plugin may refuse more alternatives than a mask holds, or raise, but not answer wrongly."""
    if any(obstacle(checks.entry, m, past_64.SEATS, True) for m in (past_64.NARROW, past_64.WIDE)):
        return
    wrong = problem = None
    with activity.time_limit(_WIDE_SECONDS):
        if not checks.of_rules:  # whose thousands of changes are tried on a few profiles below
            trials = product(
                checks.on_one.values(), trial_profiles.wide_profiles(rng, past_64.WIDE)
            )
            problems = (_problem(check, profile, past_64.SEATS) for check, profile in trials)
            problem = next(filter(None, problems), None)
        try:
            if not (problem or draws_lots(checks.entry)):
                with activity.deadline(activity.clock() + _WIDE_SECONDS):
                    wrong = past_64.complaint(checks, rng)
        except PluginError as error:
            problem = error.detail
        except TimeUpError:
            problem = f"it gave no answer within {_WIDE_SECONDS:g} s"
        except past_64.NumbersMatterError:
            found.observations.append(
                "its answers depend on the alternatives' numbers, so none were compared past 64"
            )
    if problem:
        where = f"m = {past_64.WIDE}, k = {past_64.SEATS}"
        found.observations.append(
            f"it fails at {where} ({problem.splitlines()[0]}). {_STATE_LIMIT}"
        )
        return
    found.checked.append(_WIDE)
    if wrong:
        found.failures[_WIDE] = f"{wrong}, as happens when a 64-bit mask overflows.\n{_STATE_LIMIT}"


def _try_apart(
    entry: Entry[Any], resolver: Resolver, sizes: purity.Sizes, found: Verification
) -> None:
    if found and entry.pure and purity.can_be_moved(entry):
        found.checked.append(purity.CHECK)
        if complaint := purity.complaint(entry, resolver, sizes):
            found.failures[purity.CHECK] = complaint


def _sizes(refusal: Callable[[int, int], str | None]) -> list[tuple[int, int]]:
    everything = [
        (m, k) for m in range(2, limits.ALTERNATIVES + 1) for k in dict.fromkeys((1, m // 2, m - 1))
    ]
    sizes = [size for size in trial_profiles.SIZES if not refusal(*size)]
    if sizes := sizes or list(islice((size for size in everything if not refusal(*size)), 3)):
        return sizes
    raise InputError(f"it refuses every size: {refusal(*trial_profiles.SIZES[0])}")


def _failures(
    checks: Checks, profiles: list[Profile], k: int, known: set[str], fixed_size: bool
) -> Iterator[tuple[str, str]]:
    for name, check in checks.on_one.items():
        failing = (
            None if name in known else next((p for p in profiles if _problem(check, p, k)), None)
        )
        if failing is not None:
            first = _problem(check, failing, k)

            def still(profile: Profile, seats: int, check: Any = check) -> bool:
                return not obstacle(checks.entry, profile.m, seats, profile.ranked) and bool(
                    _problem(check, profile, seats)
                )

            small, seats = shrink((failing, k), still, fixed_size)
            yield name, f"{_problem(check, small, seats) or first}\n{_shown([small], seats)}"
            if name == next(iter(checks.on_one)):
                return
    for name, together in checks.on_many.items():
        if name not in known and (problem := _problem(together, profiles, k)):
            pairs = ([a, b] for i, a in enumerate(profiles) for b in profiles[i + 1 :])
            pair = next((pair for pair in pairs if _problem(together, pair, k)), profiles)
            for i in range(2 if len(pair) == 2 else 0):

                def in_place(
                    profile: Profile,
                    seats: int,
                    i: int = i,
                    pair: list[Profile] = pair,
                    check: Any = together,
                ) -> bool:
                    return bool(_problem(check, [*pair[:i], profile, *pair[i + 1 :]], seats))

                pair[i] = shrink((pair[i], k), in_place, fixed_size=True)[0]
            yield name, f"{_problem(together, pair, k) or problem}\n{_shown(pair[:2], k)}"


def _problem(check: Callable[[Any, int], str | None], given: Any, k: int) -> str | None:
    try:
        return check(given, k)
    except PluginError as error:
        return error.detail


def _shown(profiles: list[Profile], k: int) -> str:
    lines = [f"Smallest failing input: m = {profiles[0].m}, k = {k}, and these counts and ballots"]
    for i, profile in enumerate(profiles):
        texts = ballot_texts(replace(profile, names=tuple(map(str, range(profile.m)))))
        if i > 0:
            lines.append("in one batch with")
        lines += [f"  {n}: {text}" for n, text in zip(profile.counts, texts, strict=True)]
    return "\n".join(lines)


def _verify_distribution(entry: Entry[Any], resolver: Resolver, found: Verification) -> None:
    if entry.plugin.form == "files":
        found.checked = ["lists ballot files"]
        if not entry.plugin(**entry.values):
            found.failures["lists ballot files"] = "it gave none"
        return
    valid = "n valid ballots, at edge sizes too"
    repeatable = "the same profiles for the same seed"
    found.checked = [valid, repeatable, *([ONLY_RNG] if entry.pure else [])]

    def drawn(m: int, k: int, n: int) -> bytes:
        return sample(entry.restricted(m=m), np.random.default_rng(0), 5, n, m, k).digest()

    sizes = _sizes(lambda m, k: entry.restricted(m=m).refusal(m, k))
    for (m, k), n in product(sizes, trial_profiles.VOTERS):
        where = f"Smallest failing input: m = {m}, k = {k}, n = {n}"
        try:
            if len({drawn(m, k, n) for _ in range(3)}) > 1:
                found.failures.setdefault(repeatable, f"it must draw from `rng` alone\n{where}")
            if entry.pure:
                _, drew_elsewhere = watched(partial(drawn, m, k, n))
                if drew_elsewhere:
                    found.failures.setdefault(ONLY_RNG, OTHER_GENERATOR)
        except PluginError as error:
            check = repeatable if isinstance(error, UnrepeatableError) else valid
            found.failures.setdefault(check, f"{error.detail}\n{where}")
    _try_apart(entry, resolver, sizes, found)

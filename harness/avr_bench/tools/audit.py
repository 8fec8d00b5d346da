"""What each rule would have done in one election, and what each committee violates."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, field

from avr_bench.errors import InputError, PluginError, unknown
from avr_bench.model.profile import Profile
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.kinds import Axiom, Rule
from avr_bench.plugins.parameters import REQUIRED, parameters_of
from avr_bench.plugins.registry import Registry
from avr_bench.plugins.witness import Witness
from avr_bench.tools.single import Committee, Desk, obstacle


@dataclass
class Audit:
    profile: Profile
    k: int
    committees: dict[str, Committee] = field(default_factory=dict)  # by rule
    violations: dict[Committee, dict[str, Witness | None]] = field(default_factory=dict)
    axioms: list[str] = field(default_factory=list)  # those that were checked
    bounds: list[str] = field(default_factory=list)
    skipped: dict[str, dict[str, str]] = field(default_factory=lambda: {"rules": {}, "axioms": {}})
    failures: list[PluginError] = field(default_factory=list)


def ready_rules(registry: Registry) -> list[Rule]:
    """Those that need no training, no parameter and no missing extra."""
    return [
        plugin
        for offer in registry.of_kind("rule")
        if isinstance(plugin := offer.plugin, Rule)
        and not (plugin.learner or (plugin.extra and plugin.extra.missing()))
        and all(parameter.default is not REQUIRED for parameter in parameters_of(plugin).values())
    ]


def audit(
    desk: Desk,
    profile: Profile,
    k: int,
    rules: Sequence[Entry[Rule]],
    axioms: Sequence[Entry[Axiom]],
    given: Committee | None = None,
) -> Audit:
    desk.batch(profile, k)
    found = Audit(profile, k, bounds=[rule.label for rule in rules if rule.plugin.bound])
    for rule in rules:
        try:
            if reason := obstacle(rule, profile.m, k, profile.ranked):
                found.skipped["rules"][rule.label] = reason
                continue
            found.committees[rule.label] = desk.elect(rule, profile, k, desk.settings.seed)
        except PluginError as error:
            found.failures.append(error)
    found.violations = {
        committee: {} for committee in (*found.committees.values(), given) if committee
    }
    for axiom in axioms:
        if reason := obstacle(axiom, profile.m, k, profile.ranked):
            found.skipped["axioms"][axiom.label] = reason
            continue
        try:
            violating = [c for c in found.violations if desk.violates(axiom, profile, c)]
            witnesses = {c: desk.witness(axiom, profile, c) for c in violating}
        except PluginError as error:
            found.failures.append(error)
            continue
        found.axioms.append(axiom.label)
        for committee, witness in witnesses.items():
            found.violations[committee][axiom.label] = witness
    return found


def committee_named(text: str, profile: Profile) -> Committee:
    """From names, in any letter case, or the file's own numbers, between commas or semicolons."""
    tokens = next(
        csv.reader([text], delimiter=";" if ";" in text else ",", skipinitialspace=True), []
    )
    members: list[int] = []
    for token in (" ".join(token.split()) for token in tokens if token.strip()):
        meant = {a for a, name in enumerate(profile.names) if name.casefold() == token.casefold()}
        meant |= {a for a, number in enumerate(profile.numbers) if str(number) == token}
        if len(meant) > 1:
            options = " or ".join(
                f"number {profile.numbers[a]} ({profile.names[a]})" for a in sorted(meant)
            )
            raise InputError(f"{token!r} could be {options}: write #N for the file's number N")
        meant |= {a for a, number in enumerate(profile.numbers) if f"#{number}" == token}
        if not meant and token.isdigit() and profile.numbers:
            raise InputError(
                f"there is no candidate {token}: the file has "
                f"{', '.join(map(str, profile.numbers))}"
            )
        if not meant:
            raise unknown("candidate", token, profile.names)
        if meant <= set(members):
            raise InputError(f"the committee lists {token!r} twice")
        members += meant
    if not members:
        raise InputError("the committee is empty")
    return tuple(sorted(members))

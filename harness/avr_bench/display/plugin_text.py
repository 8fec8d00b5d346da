"""A plugin in words: its definition, parameters and claims."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, Literal, get_args, get_origin

from avr_bench.plugins.claims import Claim, Implication
from avr_bench.plugins.discovery import Registration, Registry
from avr_bench.plugins.parameters import REQUIRED, Parameter, parameters_of
from avr_bench.plugins.plugin_kinds import Axiom, Format, Measure

_BALLOTS = {
    "strict": "on ballots without ties",
    "complete": "on complete rankings",
    "approval": "on approval-only ballots",
}


def facts_of(registration: Registration, registry: Registry) -> Iterator[tuple[str, str]]:
    """What it declares, as headings with their text."""
    plugin = registration.plugin
    if aliases := [a for a in plugin.aliases if registration in registry.named(plugin.kind, a)]:
        yield "Also called", ", ".join(aliases)
    if needs := getattr(plugin, "needs", None):
        yield "Needs", needs
    if plugin.extra:
        yield "Imports", plugin.extra.module
    if isinstance(plugin, Measure):
        yield "Better", plugin.better
    if isinstance(plugin, Format):
        yield "Suffixes", " ".join(plugin.suffixes)
    if parameters := parameters_of(plugin):
        yield "Parameters", ", ".join(map(parameter_text, parameters.values()))
    if groups := [
        g for g, members in registry.groups(plugin.kind).items() if plugin.name in members
    ]:
        yield "Groups", ", ".join(groups)
    if isinstance(plugin, Axiom) and plugin.implies:
        yield "Implies", ", ".join(_implied(plugin, each) for each in plugin.implications)
    if isinstance(plugin, Axiom) and plugin.guide:
        yield "Guided by", getattr(plugin.guide, "name", str(plugin.guide))
    if claims := registry.claims_of(plugin):
        by_condition: dict[str, dict[str, None]] = defaultdict(dict)
        for claim in claims:
            if claim.axiom not in by_condition.get("", ()):
                by_condition[_conditions(claim, registry)][claim.axiom] = None
        parts = (f"{', '.join(axioms)} {when}".strip() for when, axioms in by_condition.items())
        yield "Satisfies", "; ".join(parts)


def _implied(axiom: Axiom, implication: Implication) -> str:
    def values(parameters: Mapping[str, Any]) -> str:
        return " and ".join(f"{name}={value}" for name, value in parameters.items())

    text = implication.axiom or axiom.name
    if implication.at:
        text += f" at {values(implication.at)}"
    return f"{text} (if {values(implication.when)})" if implication.when else text


def _conditions(claim: Claim, registry: Registry) -> str:
    conditions = [_BALLOTS[claim.ballots]] if claim.ballots in _BALLOTS else []
    if claim.top_k:
        conditions.append("if voters approve their top k")
    conditions += claim.scope.further_conditions()
    axioms = registry.named("axiom", claim.axiom)
    defaults = parameters_of(axioms[0].plugin) if axioms else {}
    for name, values in (*claim.rule_parameters.items(), *claim.axiom_parameters.items()):
        if name not in defaults or list(values) != [defaults[name].default]:
            conditions.append(f"at {name}={'|'.join(map(str, values))}")
    return f"({', '.join(conditions)})" if conditions else ""


def parameter_text(parameter: Parameter) -> str:
    """Its name and its default, or its choices with the default first."""
    name, default = parameter.name, parameter.default
    if default is REQUIRED:
        return f"{name} (required)"
    if get_origin(parameter.annotation) is Literal:
        others = [option for option in get_args(parameter.annotation) if option != default]
        return f"{name}={'|'.join(map(str, [default, *others]))}"
    if parameter.refers:
        return f"{name}={default[0]}" if len(default) == 1 else name
    return (
        name
        if default is None
        else f"{name}={default if isinstance(default, str) else json.dumps(default, default=str)}"
    )

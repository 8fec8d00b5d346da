"""The claims that follow from those that a rule states, by what axioms declare that they imply."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from avr_bench.plugins.claims import Claim, Implication
from avr_bench.plugins.parameters import parameters_of
from avr_bench.plugins.plugin_kinds import Axiom, Plugin


def consequences(rule: Plugin, plugins: Iterable[Plugin]) -> tuple[Claim, ...]:
    """The rule's claims, and all that they imply through the axioms among these plugins."""
    axioms = {plugin.name: plugin for plugin in plugins if isinstance(plugin, Axiom)}
    claims = [Claim(c) if isinstance(c, str) else c for c in getattr(rule, "satisfies", ())]
    for claim in claims:  # the list grows as it is read
        if (stronger := axioms.get(claim.axiom)) is None:
            continue
        for implication in stronger.implications:
            weaker = axioms.get(implication.axiom or stronger.name)
            implied = weaker and _carried(claim, stronger, weaker, implication)
            if implied and not any(_includes(known, implied) for known in claims):
                claims.append(implied)
    return tuple(claims)


def implied_by(axiom: Axiom, axioms: Mapping[str, Axiom]) -> list[Axiom]:
    """The other axioms that it always implies, directly or not, the nearest first."""
    found = [axiom]
    for stronger in found:  # the list grows as it is read
        for implication in stronger.implications:
            weaker = axioms.get(implication.axiom or "")
            if weaker and weaker not in found and not implication.when:
                found.append(weaker)
    return found[1:]


def _carried(
    claim: Claim, stronger: Axiom, weaker: Axiom, implication: Implication
) -> Claim | None:
    """Shared parameters keep their values. The others must be claimed at their defaults.

    Both give way to the values that the implication names.
    """
    shared = {}
    for name, parameter in parameters_of(stronger).items():
        values = claim.axiom_parameters.get(name, [parameter.default])
        if name in implication.when:
            if implication.when[name] not in values:
                return None
            values = [implication.when[name]]
        if name in parameters_of(weaker):
            shared[name] = values
        elif name not in implication.when and (
            parameter.default not in values or name in stronger.presets
        ):
            return None
    shared |= {name: [value] for name, value in implication.at.items()}
    return replace(claim, axiom=weaker.name, axiom_parameters=shared)


def _includes(known: Claim, implied: Claim) -> bool:
    """Whether the first claim says all that the second does, for the same rule and profiles."""
    if replace(known, axiom_parameters={}) != replace(implied, axiom_parameters={}):
        return False
    if known.axiom_parameters.keys() != implied.axiom_parameters.keys():
        return False
    return all(
        value in known.axiom_parameters[name]
        for name, values in implied.axiom_parameters.items()
        for value in values
    )

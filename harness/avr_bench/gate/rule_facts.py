"""What one side of the gate tells the other about a rule, as plain data that needs no plugin."""

from typing import NamedTuple

from avr_bench.plugins.entries import Entry
from avr_bench.plugins.entry_records import Ties
from avr_bench.plugins.plugin_kinds import Rule, RuleNeeds
from avr_bench.plugins.plugin_source import OWN_PACKAGE
from avr_bench.support.digests import digest


class RuleFacts(NamedTuple):
    """All that a run must know of a rule without calling it."""

    label: str
    name: str
    package: str
    needs: RuleNeeds
    ties: Ties
    pure: bool
    bound: bool
    anonymous: bool
    takes_rng: bool
    trains_on: str | None  # if it learns: the distribution to train on for ballot files
    built_in_as: str | None  # if it is built in: a digest of its source and its given parameters


def facts_of(rule: Entry[Rule]) -> RuleFacts:
    """Return the facts of one of a suite's rules."""
    plugin, record = rule.plugin, rule.record.model_dump()
    given = {
        name: value for name, value in record["parameters"].items() if name not in rule.defaulted
    }
    built_in = rule.package == OWN_PACKAGE
    return RuleFacts(
        label=rule.label,
        name=plugin.name,
        package=rule.package,
        needs=plugin.needs,
        ties=rule.ties,
        pure=rule.pure,
        bound=plugin.bound,
        anonymous=plugin.anonymous,
        takes_rng="rng" in plugin.arguments,
        trains_on=plugin.learner.fallback if plugin.learner else None,
        built_in_as=digest(rule.source.digest, given, record["train_on"]) if built_in else None,
    )

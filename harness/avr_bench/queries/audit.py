"""What each rule would have done in one election, and what each committee violates."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

from avr_bench import limits
from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.rerunning import Finding, judge_rules
from avr_bench.calling.tie_checks import witness_of
from avr_bench.calling.tie_orders import places_in
from avr_bench.calling.tied_committees import Tied, tied_committees
from avr_bench.elections.profile import Profile
from avr_bench.errors import PluginError, TimeUpError, located
from avr_bench.metrics.core.standing import Metric
from avr_bench.metrics.diagnostics.all_committees import affordable
from avr_bench.metrics.values.readings import best_of, value_table
from avr_bench.plugins.discovery import Registry
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.parameters import REQUIRED, parameters_of
from avr_bench.plugins.plugin_kinds import Axiom, Measure, Rule
from avr_bench.plugins.witness import Witness
from avr_bench.queries.evaluator import Evaluator, obstacle
from avr_bench.queries.given_committees import Committee
from avr_bench.running.executors.tasks import ran_out_of_time
from avr_bench.suites.defaults import DEFAULT_GROUP
from avr_bench.suites.resolver import Resolver
from avr_bench.support import activity

# A search gets a third of what is left of the whole time, within these bounds.
_WHOLE_SECONDS, _LEAST_SECONDS = 4 * limits.SEARCH_SECONDS, 0.5
# For each rule's ties: the most counts, and the most ballots × alternatives over all of them.
_MOST_COUNTS, _TIE_PLACES = 5040, 2**18
_FOLLOWING_PLACES = 2**28  # the same for a rule whose ties are followed, which copies no ballots
TOO_SLOW = "the search was taking too long; --wait lets it finish"


@dataclass
class Audit:
    profile: Profile
    k: int
    committees: dict[str, Committee] = field(default_factory=dict)  # by rule
    tied: dict[str, Tied] = field(default_factory=dict)  # likewise, unless it draws lots
    violations: dict[Committee, dict[str, Witness | None]] = field(default_factory=dict)
    axioms: list[str] = field(default_factory=list)  # those that were checked
    values: dict[str, dict[Committee, float]] = field(default_factory=dict)  # by measure
    best: dict[str, float] = field(default_factory=dict)  # likewise, if all committees were tried
    metrics: dict[str, Metric] = field(default_factory=dict)
    approval_rules: list[str] = field(default_factory=list)
    searching: list[str] = field(default_factory=list)  # axioms that may miss a violation
    bounds: list[str] = field(default_factory=list)
    skipped: dict[str, dict[str, str]] = field(
        default_factory=lambda: {
            "rules": {},
            "axioms": {},
            "measures": {},
            "witnesses": {},
            "ties": {},
        }
    )
    narrowed: list[str] = field(default_factory=list)  # rules that went without skipped axioms
    failures: list[PluginError] = field(default_factory=list)
    # By kind and label: the label with the parameters that are not the defaults.
    titles: dict[tuple[str, str], str] = field(default_factory=dict)
    # By rule and inter-profile axiom: what was found, and the witness of a violation.
    findings: dict[str, dict[str, tuple[Finding, Witness | None]]] = field(default_factory=dict)


def audited_entries(
    resolver: Resolver, rules: Any, axioms: Any, measures: Any, prefix: str = ""
) -> tuple[Sequence[Entry[Rule]], Sequence[Entry[Axiom]], Sequence[Entry[Measure]]]:
    """The entries that were asked for, or else every ready rule and the default axioms.

    An error names the argument with that prefix.
    """
    axioms = [DEFAULT_GROUP] if axioms is None else axioms
    listed = axioms if isinstance(axioms, list | tuple) else [axioms]
    resolver.declare("axiom", [(f"{prefix}axioms", item) for item in listed])
    declared = resolver.declared("axiom")
    with located(f"{prefix}measures"):
        measured = resolver.lookup("measure", measures) if measures else ()
    with located(f"{prefix}rules"):
        ready = list(dict.fromkeys(rule.name for rule in ready_rules(resolver.registry)))
        return resolver.lookup("rule", ready if rules is None else rules), declared, measured


def ready_rules(registry: Registry) -> list[Rule]:
    """Those that need no training, no parameter and no missing extra."""
    return [
        plugin
        for registered in registry.of_kind("rule")
        if isinstance(plugin := registered.plugin, Rule)
        and not (plugin.learner or (plugin.extra and plugin.extra.missing()))
        and all(parameter.default is not REQUIRED for parameter in parameters_of(plugin).values())
    ]


class _Attempts:
    """Runs one step at a time under a time limit, and records the steps that fail or run out."""

    def __init__(self, found: Audit, wait: bool) -> None:
        self.found, self.wait, self.started = found, wait, activity.clock()

    @contextmanager
    def of(self, kind: str, label: str) -> Iterator[float]:
        """Gives the time on the clock at which the step should end."""
        share = (_WHOLE_SECONDS - (activity.clock() - self.started)) / 3
        seconds = min(max(share, _LEAST_SECONDS), limits.SEARCH_SECONDS)
        seconds = float("inf") if self.wait else seconds
        try:
            with activity.time_limit(seconds):
                yield activity.clock() + seconds
        except TimeUpError:
            self.found.skipped[kind][label] = TOO_SLOW
        except PluginError as error:
            if ran_out_of_time(error):
                self.found.skipped[kind][label] = TOO_SLOW
            else:
                self.found.failures.append(error)


def audit(
    evaluator: Evaluator,
    profile: Profile,
    k: int,
    rules: Sequence[Entry[Rule]],
    axioms: Sequence[Entry[Axiom]],
    given: Committee | None = None,
    *,
    measures: Sequence[Entry[Measure]] = (),
    wait: bool = False,
    explain_all: bool = True,
) -> Audit:
    """Elect by each rule, and judge each distinct committee. Unless `wait`, skip slow searches.

    Without `explain_all`, only the given committee gets witnesses.
    """
    batch = evaluator.batch(profile, k)
    found = Audit(profile, k, bounds=[rule.label for rule in rules if rule.plugin.bound])
    found.approval_rules = [rule.label for rule in rules if rule.plugin.reads_only_approvals]
    found.searching = [axiom.label for axiom in axioms if axiom.plugin.searches]
    entries: list[Entry[Any]] = [*rules, *axioms, *measures]
    found.titles = {(entry.plugin.kind, entry.label): entry.title for entry in entries}
    attempts = _Attempts(found, wait)
    for axiom in axioms:
        with attempts.of("axioms", axiom.label):
            if reason := obstacle(axiom, profile.m, k, profile.ranked):
                found.skipped["axioms"][axiom.label] = reason
            else:
                found.axioms.append(axiom.label)
    unserved = {
        axiom
        for axiom in axioms
        if axiom.label in found.skipped["axioms"] and not axiom.serves(profile.m, k)
    }
    runs = []
    for listed in rules:
        rule = listed.without_axioms(unserved.__contains__)
        with attempts.of("rules", rule.label) as deadline, activity.deadline(deadline):
            if reason := obstacle(rule, profile.m, k, profile.ranked):
                found.skipped["rules"][rule.label] = reason
                continue
            seed = evaluator.settings.seed
            runs.append(run := evaluator.first_run(rule, batch, seed))
            found.committees[rule.label] = tuple(run.elected.committees[0].tolist())
            if rule is not listed:
                found.narrowed.append(rule.label)
    found.violations = {c: {} for c in (*found.committees.values(), given) if c}
    committees = sorted(found.violations, key=lambda committee: committee != given)
    usable, found.axioms = [axiom for axiom in axioms if axiom.label in found.axioms], []
    of_rules = [axiom for axiom in usable if axiom.plugin.inter_profile]
    usable = [axiom for axiom in usable if axiom not in of_rules]
    for axiom in usable if committees else ():
        with attempts.of("axioms", axiom.label):
            verdicts = evaluator.judged(axiom, batch, [committees])
            found.axioms.append(axiom.label)
            for committee in compress(committees, verdicts):
                found.violations[committee][axiom.label] = None
    for entry in measures if committees else ():
        with attempts.of("measures", entry.label):
            _measure(evaluator, entry, committees, found)
    for axiom in of_rules if runs else ():
        with attempts.of("axioms", axiom.label) as deadline, activity.deadline(deadline):
            _rerun(axiom, runs, found)
    for axiom in usable:  # last, so that no verdict loses time to a witness
        with attempts.of("witnesses", axiom.label) as deadline:
            for committee in (c for c in committees if explain_all or c == given):
                if axiom.label not in found.violations[committee]:
                    continue
                if activity.clock() > deadline:
                    found.skipped["witnesses"][axiom.label] = TOO_SLOW
                    break
                witness = evaluator.explanation(axiom, profile, committee)
                found.violations[committee][axiom.label] = witness
    for run in runs:
        if run.repeats:
            found.tied[run.rule.label] = Tied([run.committee], are_all=False)
            with attempts.of("ties", run.rule.label) as deadline, activity.deadline(deadline):
                found.tied[run.rule.label] = tied_committees(run, _tie_effort(run))
        if run.is_by_lot:  # which it may have shown only under another tie order
            found.tied.pop(run.rule.label, None)
    return found


def _tie_effort(run: FirstRun) -> int:
    """Return how many counts to spend on the rule's tied committees."""
    places = _FOLLOWING_PLACES if run.rule.plugin.neutral else _TIE_PLACES
    return max(2, min(_MOST_COUNTS, places // places_in(run.batch)))


def _rerun(axiom: Entry[Axiom], runs: list[FirstRun], found: Audit) -> None:
    profile = runs[0].batch.profiles[0]
    findings = map(Finding, judge_rules([axiom], runs)[:, 0, 0])
    results = [
        (finding, witness_of(axiom, run, profile) if finding == Finding.VIOLATED else None)
        for run, finding in zip(runs, findings, strict=True)
    ]
    for run, result in zip(runs, results, strict=True):
        found.findings.setdefault(run.rule.label, {})[axiom.label] = result


def _measure(
    evaluator: Evaluator, entry: Entry[Measure], committees: list[Committee], found: Audit
) -> None:
    profile, label = found.profile, entry.label
    if reason := obstacle(entry, profile.m, found.k, profile.ranked):
        found.skipped["measures"][label] = reason
        return
    batch = evaluator.batch(profile, found.k)
    values = evaluator.measured(entry, batch, [committees])
    found.values[label] = dict(zip(committees, values, strict=True))
    found.metrics[label] = Metric(label, entry.plugin.better, least=min(values), most=max(values))
    if affordable(profile.m, found.k, [entry]):
        try:
            table = value_table(batch, entry)
            found.best[label] = float(best_of(table, entry)[0])
        except PluginError as error:
            if not ran_out_of_time(error):  # the committees' own values stand without it
                raise

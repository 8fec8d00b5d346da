"""The command `avr-bench explain`."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from avr_bench.ballot_files.reading_writing import (
    encoded,
    natural_suffix,
    write_profile,
    writer_for,
)
from avr_bench.cli.replaying import replay_command
from avr_bench.cli.shared import budget_of, entry_typed, typed, working
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.counterexamples.budget import Budget
from avr_bench.counterexamples.exhaustive import exhaust
from avr_bench.counterexamples.replay import (
    plan_behind,
    stored_counts,
    stored_violations,
    suite_behind,
)
from avr_bench.counterexamples.runs import Runs
from avr_bench.counterexamples.searching import CounterexampleSearch, Guides
from avr_bench.counterexamples.trials import Counterexample
from avr_bench.counterexamples.worst_cases import WorstCaseSearch
from avr_bench.display.renderers import terminal
from avr_bench.display.renderers.markup import latex_paragraphs
from avr_bench.display.table import Block
from avr_bench.display.tables.counterexample_tables import (
    example_blocks,
    proof_blocks,
    smallest_blocks,
    worst_case_blocks,
)
from avr_bench.elections.cell import Cell
from avr_bench.elections.profile import Profile
from avr_bench.errors import ExitCode, InputError, spelled
from avr_bench.plugins.claims import covered_by
from avr_bench.plugins.entries import Entry
from avr_bench.queries.evaluator import Evaluator
from avr_bench.results.opening import open_results
from avr_bench.running.executors.tasks import within
from avr_bench.suites.defaults import DEFAULT_DISTRIBUTION
from avr_bench.suites.loading import Suite, load_suite
from avr_bench.suites.plan import cells_of
from avr_bench.support import ownership
from avr_bench.support.wording import counted

_SEARCHED = {"alternatives": [3, 4, 5, 6, 7, 8], "voters": [5, 12, 50]}


@dataclass(frozen=True)
class _Explained:
    """What to print, and the profile to save, if any, with what replays it."""

    blocks: list[Block]
    suite: Suite
    search: Runs
    profile: Profile | None = None
    seed: int | None = None
    refutes_claim: bool = False


def main(arguments: Namespace) -> ExitCode:
    """Find and print a small election in which a rule violates an axiom, or does worst."""
    _check(arguments)
    with working():
        found = _from_results(arguments) if arguments.results else _searched(arguments)
    terminal.show(found.blocks)
    if found.profile and arguments.latex:
        text = latex_paragraphs(found.blocks)
        ownership.write_own(arguments.latex, text.encode(), arguments.force)
        terminal.say(f"Wrote {arguments.latex}")
    if found.profile and arguments.save:
        path = _save(found.profile, arguments.save, arguments.force)
        entries = found.search.rule, found.search.judge
        command = replay_command(path, found.suite, *entries, found.seed)
        terminal.say(f"Wrote {path}. Replay it with: {command}")
    if found.refutes_claim:
        terminal.say(f"{found.search.rule.title} claims to satisfy this axiom, and does not.")
        return ExitCode.CHECK_FAILED
    return ExitCode.FINE


def _check(arguments: Namespace) -> None:
    budget_of(arguments)
    if arguments.ballots and (arguments.results or arguments.suite or arguments.distribution):
        raise InputError("the profiles that you name have their own ballots: leave out --ballots")
    if arguments.ballots == BallotForm.APPROVAL and arguments.approval:
        raise InputError("--approval says what rankings approve: leave out --ballots approval")
    if arguments.latex:
        ownership.check_writable(arguments.latex, arguments.force)
    if arguments.save and arguments.save.suffix:
        writer_for(arguments.save)
        ownership.check_writable(arguments.save, arguments.force)


def _from_results(arguments: Namespace) -> _Explained:
    results = open_results(arguments.results)
    if results.outdated:
        terminal.say(f"Warning: {results.outdated}")
    measures = results.entries("measures")
    if spelled(arguments.axiom, measures) in measures.keys() - results.entries("axioms").keys():
        labels = {"rule": arguments.rule, "measure": arguments.axiom}
        suite = suite_behind(results, labels, arguments.plugins)
        evaluator = Evaluator(suite.resolver, suite.settings)
        return _worst(
            arguments, suite, WorstCaseSearch(evaluator, suite.rules[0], suite.measures[0])
        )
    _refuse_sizes(arguments)
    plan = plan_behind(results, arguments.rule, arguments.axiom, arguments.plugins)
    suite = plan.suite
    evaluator = Evaluator(suite.resolver, suite.settings)
    search = CounterexampleSearch(evaluator, suite.rules[0], suite.axioms[0])
    # Stored violations need no search, so by default all the time that they take is allowed.
    budget = budget_of(arguments) if arguments.seconds or arguments.profiles else Budget()
    example = within(suite.settings.timeout, search.among, stored_violations(results, plan), budget)
    search.tried, stored = stored_counts(results, plan)
    if stored and not (example or search.was_stopped):
        raise InputError(
            f"the violations in {arguments.results} do not recur: has the rule or its model "
            "changed?"
        )
    return _explained(example, suite, search)


def _searched(arguments: Namespace) -> _Explained:
    suite = _suite(arguments)
    resolver, timeout = suite.resolver, suite.settings.timeout
    if resolver.registry.named("rule", arguments.axiom) and _kind_of(arguments.rule, suite):
        swapped = f"avr-bench explain {arguments.axiom} {arguments.rule}"
        raise InputError(f"the rule comes first, and then the axiom: {swapped}")
    rule = resolver.one("rule", entry_typed(arguments.rule))
    cells = cells_of(suite, notes=[])
    rule = _as_in_first_cell(rule, suite, cells[0].cell)
    evaluator = Evaluator(resolver, suite.settings)
    if _kind_of(arguments.axiom, suite) == "measure":
        entry = resolver.one("measure", entry_typed(arguments.axiom))
        return _worst(arguments, suite, WorstCaseSearch(evaluator, rule, entry))
    _refuse_sizes(arguments)
    axiom = resolver.one("axiom", entry_typed(arguments.axiom))
    search = CounterexampleSearch(evaluator, rule, axiom, Guides.of(axiom, resolver))
    if arguments.suite or arguments.distribution:
        return _explained(
            within(timeout, search.in_cells, cells, budget_of(arguments)), suite, search
        )
    forms = [search.form(arguments.ballots, bool(arguments.approval))]
    if arguments.exhaustive:
        coverage = within(
            timeout, exhaust, search, *forms, budget_of(arguments), arguments.alternatives
        )
        if not coverage.example:
            return _Explained(list(proof_blocks(coverage, search)), suite, search)
        found = _explained(coverage.example, suite, search)
        found.blocks.extend(smallest_blocks(coverage, search))
        return found
    if forms[0].ranked and not arguments.ballots:
        forms.append(BallotForm.SHORT)
    return _explained(within(timeout, search.find, forms, budget_of(arguments)), suite, search)


def _kind_of(typed_entry: str, suite: Suite) -> str | None:
    """Whether the argument names an axiom or else a measure, by a label of the suite or a name."""
    item = entry_typed(typed_entry)
    name = str(item.get("use") if isinstance(item, dict) else item)
    for kind, entries in (("axiom", suite.axioms), ("measure", suite.measures)):
        if suite.resolver.registry.named(kind, name) or any(e.label == name for e in entries):
            return kind
    return None


def _refuse_sizes(arguments: Namespace) -> None:
    if arguments.k is not None or (arguments.alternatives is not None and not arguments.exhaustive):
        raise InputError("-k goes with a measure, and --alternatives with that or --exhaustive")


def _worst(arguments: Namespace, suite: Suite, search: WorstCaseSearch) -> _Explained:
    if arguments.exhaustive or arguments.distribution:
        raise InputError("--exhaustive and --distribution go with an axiom, and not a measure")
    form = search.form(arguments.ballots, bool(arguments.approval))
    sizes = arguments.alternatives, arguments.k
    found = within(suite.settings.timeout, search.find, form, *sizes, budget_of(arguments))
    return _Explained(
        list(worst_case_blocks(found, search)), suite, search, found.profile, search.seed
    )


def _explained(
    example: Counterexample | None, suite: Suite, search: CounterexampleSearch
) -> _Explained:
    rule, axiom = search.rule, search.axiom
    if example is None:
        none = (
            f"Found no violation of {axiom.title} by {rule.title} in "
            f"{counted(search.tried, 'profile')}. That is no proof that none exists."
        )
        return _Explained([none], suite, search)
    batch = search.evaluator.batch(example.profile, len(example.committee))
    claimed = any(covered_by(batch, claim.scope)[0] for claim in rule.claims(axiom))
    blocks: list[Block] = list(example_blocks(example, rule, axiom, suite.settings.approval))
    return _Explained(blocks, suite, search, example.profile, example.seed, claimed)


def _save(profile: Profile, path: Path, force: bool) -> Path:
    suffix = natural_suffix(profile)
    path = path if path.suffix else Path(f"{path}{suffix}")
    try:
        encoded(profile, path)
    except InputError:  # nobody can know beforehand which form of ballot will be found
        terminal.say(f"A {path.suffix} file cannot hold these ballots, so it is named {suffix}.")
        path = path.with_suffix(suffix)
    write_profile(profile, path, force)
    return path


def _as_in_first_cell(rule: Entry[Any], suite: Suite, cell: Cell) -> Entry[Any]:
    """The rule without the suite's axioms that a run would leave out of that cell."""
    narrowed = rule.without_axioms(lambda a: a in suite.axioms and not a.serves(cell.m, cell.k))
    if narrowed is not rule:
        terminal.say(f"{rule.title} uses only the axioms that serve m = {cell.m}, k = {cell.k}.")
    return narrowed


def _suite(arguments: Namespace) -> Suite:
    given = {"plugins": arguments.plugins}
    if arguments.seed is not None:
        given["seed"] = arguments.seed
    if arguments.approval:
        given["approval"] = typed(arguments.approval)
    source = arguments.suite or {
        "distributions": [entry_typed(arguments.distribution or DEFAULT_DISTRIBUTION)],
        **_SEARCHED,
    }
    return load_suite(source, **given)

"""Choose and run the search that the arguments of `avr-bench explain` ask for.

A counterexample to an axiom can come from four places: the violations that a run has stored
(`--from`), the profiles that a suite or a distribution samples (`--suite`, `--distribution`), all
profiles in order of size (`--exhaustive`), or by default the general search, which makes up its own
profiles. The argument `axiom` may name a *measure* instead, which is a number that rates a
committee. A measure has one search, for its worst case. The searches are in `counterexamples/`.
Each ends here as an `Explanation`, which the command prints.

A *suite* describes an experiment, and each of its *cells* is one distribution with one m, k and n.
Its `resolver` looks up plugins by name, and an `Evaluator` calls them. The `Budget` limits a whole
search, whereas `call_with_timeout` limits a plugin's time on any one profile.
"""

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

from avr_bench.cli.arguments import parse_budget, parse_entry, parse_value
from avr_bench.counterexamples.axiom_tester import Counterexample
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.counterexamples.budget import Budget
from avr_bench.counterexamples.exhaustive import search_exhaustively
from avr_bench.counterexamples.replay import (
    recover_plan,
    recover_suite,
    stored_counts,
    stored_violations,
)
from avr_bench.counterexamples.rule_runner import RuleRunner
from avr_bench.counterexamples.searching import CounterexampleSearch, Guides
from avr_bench.counterexamples.worst_cases import WorstCaseSearch
from avr_bench.display.renderers import terminal
from avr_bench.display.table import Block
from avr_bench.display.tables.counterexample_tables import (
    example_blocks,
    proof_blocks,
    smallest_blocks,
    worst_case_blocks,
)
from avr_bench.elections.cell import Cell
from avr_bench.elections.profile import Profile
from avr_bench.errors import InputError, known_spelling
from avr_bench.plugins.claims import covered_by
from avr_bench.plugins.entries import Entry
from avr_bench.queries.evaluator import Evaluator
from avr_bench.results.opening import open_results
from avr_bench.running.executors.tasks import call_with_timeout
from avr_bench.suites.defaults import DEFAULT_DISTRIBUTION
from avr_bench.suites.loading import Suite, load_suite
from avr_bench.suites.plan import cells_of
from avr_bench.support.wording import counted

# The sizes at which `--distribution` samples. They are small, so that profiles are quick to try and
# to shrink, and varied, since nobody knows beforehand at which size a violation occurs.
_SAMPLED_SIZES = {"alternatives": [3, 4, 5, 6, 7, 8], "voters": [5, 12, 50]}


@dataclass(frozen=True)
class Explanation:
    """The finding of one search, with what is needed to save and replay its election."""

    blocks: list[Block]  # The paragraphs and tables to print.
    suite: Suite
    search: RuleRunner  # This is the base class of the searches for axioms and for measures.
    profile: Profile | None = None  # It is None if the search found no example.
    seed: int | None = None  # The seed of the rule's random choices on that profile.
    refutes_claim: bool = False  # The rule claims to satisfy the axiom on profiles like this one.


def explain_from_results(arguments: Namespace) -> Explanation:
    """Return a stored violation, shrunk, from the result folder that `--from` names.

    For a measure, the folder only supplies the rule and the measure, with their parameters.
    """
    results = open_results(arguments.results)
    if results.outdated:  # A later run into that folder did not finish.
        terminal.say(f"Warning: {results.outdated}")

    measures = results.entries("measures")
    label = known_spelling(arguments.axiom, measures)  # This corrects only its letter case.
    names_a_measure = label in measures and label not in results.entries("axioms")
    if names_a_measure:
        labels = {"rule": arguments.rule, "measure": arguments.axiom}
        suite = recover_suite(results, labels, arguments.plugins)
        evaluator = Evaluator(suite.resolver, suite.settings)
        worst_case_search = WorstCaseSearch(evaluator, suite.rules[0], suite.measures[0])
        return _explain_worst_case(arguments, suite, worst_case_search)

    _refuse_sizes_for_axiom(arguments)
    # This rebuilds the run's suite and cells, with only this rule and this axiom.
    plan = recover_plan(results, arguments.rule, arguments.axiom, arguments.plugins)
    suite = plan.suite
    evaluator = Evaluator(suite.resolver, suite.settings)
    search = CounterexampleSearch(evaluator, suite.rules[0], suite.axioms[0])
    if arguments.seconds or arguments.profiles:
        budget = parse_budget(arguments)
    else:
        budget = Budget()  # Stored violations need no search, so by default they have no limit.
    cases = stored_violations(results, plan, evaluator)
    example = call_with_timeout(suite.settings.timeout, search.find_among, cases, budget)

    profiles_in_run, violations_stored = stored_counts(results, plan)
    search.tried = profiles_in_run  # "Found no violation" then gives the run's number of profiles.
    if violations_stored and not example and not search.was_stopped:
        raise InputError(
            f"the violations in {arguments.results} do not recur: has the rule or its model "
            "changed?"
        )
    return _explain_counterexample(example, suite, search)


def explain_by_search(arguments: Namespace) -> Explanation:
    """Search new profiles for a counterexample to an axiom, or for a measure's worst case."""
    suite = _suite_to_search(arguments)
    resolver = suite.resolver
    second_names_a_rule = bool(resolver.registry.named("rule", arguments.axiom))
    if second_names_a_rule and _axiom_or_measure(arguments.rule, suite):
        swapped = f"avr-bench explain {arguments.axiom} {arguments.rule}"
        raise InputError(f"the rule comes first, and then the axiom: {swapped}")

    rule = resolver.one("rule", parse_entry(arguments.rule))
    cells = cells_of(suite, notes=[])  # The notes, on sizes that are left out, are not shown.
    # A search has one rule for all sizes, so the first cell's size stands in for them all here.
    rule = _narrowed_to_cell(rule, suite, cells[0].cell)
    evaluator = Evaluator(resolver, suite.settings)
    if _axiom_or_measure(arguments.axiom, suite) == "measure":
        measure = resolver.one("measure", parse_entry(arguments.axiom))
        return _explain_worst_case(arguments, suite, WorstCaseSearch(evaluator, rule, measure))

    _refuse_sizes_for_axiom(arguments)
    axiom = resolver.one("axiom", parse_entry(arguments.axiom))
    guides = Guides.of(axiom, resolver)  # measures that get worse near a violation, and lead to one
    search = CounterexampleSearch(evaluator, rule, axiom, guides)
    budget = parse_budget(arguments)
    if arguments.suite or arguments.distribution:
        example = call_with_timeout(suite.settings.timeout, search.find_in_cells, cells, budget)
        return _explain_counterexample(example, suite, search)

    ballot_form = search.form(arguments.ballots, approval_given=bool(arguments.approval))
    if arguments.exhaustive:
        return _explain_exhaustively(arguments, suite, search, ballot_form)

    ballot_forms = [ballot_form]
    if ballot_form.ranked and not arguments.ballots:
        # Some rules keep an axiom on complete rankings, and fail it where a ballot stops early.
        ballot_forms.append(BallotForm.SHORT)
    example = call_with_timeout(suite.settings.timeout, search.find, ballot_forms, budget)
    return _explain_counterexample(example, suite, search)


def _explain_exhaustively(
    arguments: Namespace, suite: Suite, search: CounterexampleSearch, ballot_form: BallotForm
) -> Explanation:
    """Return the smallest counterexample or, if there is none, the sizes that were ruled out."""
    budget = parse_budget(arguments)
    coverage = call_with_timeout(
        suite.settings.timeout,
        search_exhaustively,
        search,
        ballot_form,
        budget,
        arguments.alternatives,
    )
    if not coverage.example:
        return Explanation(list(proof_blocks(coverage, search)), suite, search)
    explanation = _explain_counterexample(coverage.example, suite, search)
    explanation.blocks.extend(smallest_blocks(coverage, search))
    return explanation


def _explain_worst_case(arguments: Namespace, suite: Suite, search: WorstCaseSearch) -> Explanation:
    """Search for the profile on which the rule's committee has the measure's worst value."""
    if arguments.exhaustive or arguments.distribution:
        raise InputError("--exhaustive and --distribution go with an axiom, and not a measure")
    ballot_form = search.form(arguments.ballots, approval_given=bool(arguments.approval))
    worst_case = call_with_timeout(
        suite.settings.timeout,
        search.find,
        ballot_form,
        arguments.alternatives,
        arguments.k,
        parse_budget(arguments),
    )
    blocks: list[Block] = list(worst_case_blocks(worst_case, search))
    return Explanation(blocks, suite, search, profile=worst_case.profile, seed=search.seed)


def _explain_counterexample(
    example: Counterexample | None, suite: Suite, search: CounterexampleSearch
) -> Explanation:
    """Describe the counterexample that a search found, or say that it found none."""
    rule, axiom = search.rule, search.axiom
    if example is None:
        sentence = (
            f"Found no violation of {axiom.title} by {rule.title} in "
            f"{counted(search.tried, 'profile')}. That is no proof that none exists."
        )
        return Explanation([sentence], suite, search)

    # A claim may be limited to some profiles, such as those of complete rankings.
    # `covered_by` gives a flag for each profile of a batch, and this batch has only one.
    batch = search.evaluator.batch(example.profile, len(example.committee))
    refutes_claim = any(covered_by(batch, claim.scope)[0] for claim in rule.claims(axiom))
    blocks: list[Block] = list(example_blocks(example, rule, axiom, suite.settings.approval))
    return Explanation(
        blocks,
        suite,
        search,
        profile=example.profile,
        seed=example.seed,
        refutes_claim=refutes_claim,
    )


def _suite_to_search(arguments: Namespace) -> Suite:
    """Return the suite that `--suite` names, or else one that samples a single distribution.

    Every search needs a suite, which holds its plugins, seed and approval setting.
    """
    overrides = {"plugins": arguments.plugins}
    if arguments.seed is not None:
        overrides["seed"] = arguments.seed
    if arguments.approval:
        overrides["approval"] = parse_value(arguments.approval)
    if arguments.suite:
        return load_suite(arguments.suite, **overrides)
    distribution = parse_entry(arguments.distribution or DEFAULT_DISTRIBUTION)
    return load_suite({"distributions": [distribution], **_SAMPLED_SIZES}, **overrides)


def _axiom_or_measure(argument: str, suite: Suite) -> str | None:
    """Return "axiom" or "measure" if an argument names one, by its plugin's name or its label."""
    item = parse_entry(argument)
    name = str(item.get("use") if isinstance(item, dict) else item)
    for kind, entries in (("axiom", suite.axioms), ("measure", suite.measures)):
        is_label = any(entry.label == name for entry in entries)
        if is_label or suite.resolver.registry.named(kind, name):
            return kind
    return None


def _refuse_sizes_for_axiom(arguments: Namespace) -> None:
    """Refuse `-k` and `--alternatives` where the search for a counterexample would ignore them.

    No such search takes `-k`, and only the exhaustive one takes `--alternatives`.
    """
    ignores_alternatives = arguments.alternatives is not None and not arguments.exhaustive
    if arguments.k is not None or ignores_alternatives:
        raise InputError("-k goes with a measure, and --alternatives with that or --exhaustive")


def _narrowed_to_cell(rule: Entry[Any], suite: Suite, cell: Cell) -> Entry[Any]:
    """Return the rule as a run would use it on elections of one cell's size.

    Some rules take the suite's axioms as a parameter, such as the rule `min`, which elects the
    committee that violates the fewest. A run leaves out the axioms that cannot judge elections of
    that size, and so must the search. The user is then told. Any other rule is returned as it is.
    """
    narrowed = rule.without_axioms(
        lambda axiom: axiom in suite.axioms and not axiom.serves(cell.m, cell.k)
    )
    if narrowed is not rule:
        terminal.say(f"{rule.title} uses only the axioms that serve m = {cell.m}, k = {cell.k}.")
    return narrowed

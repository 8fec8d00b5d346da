"""`ab.counterexample` and `ab.worst_case`."""

from typing import Any

from avr_bench.counterexamples.budget import Budget
from avr_bench.counterexamples.searching import CounterexampleSearch, Guides
from avr_bench.counterexamples.trials import Counterexample
from avr_bench.counterexamples.worst_cases import WorstCase, WorstCaseSearch
from avr_bench.plugins.discovery import installed
from avr_bench.queries.evaluator import Evaluator
from avr_bench.suites.resolver import Resolver


def counterexample(
    rule: Any,
    axiom: Any,
    *,
    ballots: str | None = None,
    seconds: float | None = None,
    profiles: int | None = None,
    seed: int = 0,
) -> Counterexample | None:
    """A small profile on which the rule violates the axiom, or None if none is found in time.

    `ballots` is `approval`, `complete` or `short`. By default it is `approval` where neither needs
    rankings, and else `complete`. One that depends on a tie is given only for want of another.

    The search takes up to 10 seconds, unless `seconds` or `profiles` sets its budget. With
    `profiles` alone, it gives the same answer on every machine.
    """
    budget = Budget.of(seconds, profiles)
    resolver = Resolver(installed())
    own_rule, own_axiom = resolver.one("rule", rule), resolver.one("axiom", axiom)
    evaluator = Evaluator.using(resolver, seed=seed)
    search = CounterexampleSearch(evaluator, own_rule, own_axiom, Guides.of(own_axiom, resolver))
    return search.find([search.form(ballots)], budget)


def worst_case(
    rule: Any,
    measure: Any,
    *,
    m: int | None = None,
    k: int | None = None,
    ballots: str | None = None,
    seconds: float | None = None,
    profiles: int | None = None,
    seed: int = 0,
) -> WorstCase:
    """The profile found on which the rule's committee has the measure's worst value.

    Without `k` it tries up to eight values, and its `curve` has a row for each. The budget is
    that of `counterexample`.
    """
    budget = Budget.of(seconds, profiles)
    resolver = Resolver(installed())
    entries = resolver.one("rule", rule), resolver.one("measure", measure)
    search = WorstCaseSearch(Evaluator.using(resolver, seed=seed), *entries)
    return search.find(search.form(ballots), m, k, budget)

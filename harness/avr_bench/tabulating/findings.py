"""Settle one cell of the table of properties: by a known example, a claim, or a search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from avr_bench.calling.tie_checks import Clarity
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.counterexamples.budget import Budget
from avr_bench.counterexamples.runs import InapplicableError
from avr_bench.counterexamples.searching import CounterexampleSearch, Guides
from avr_bench.counterexamples.trials import Counterexample
from avr_bench.elections.shrinking import Case
from avr_bench.errors import PluginError
from avr_bench.plugins.claims import Claim, covered_by
from avr_bench.plugins.discovery import installed
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom, Rule
from avr_bench.queries.evaluator import Evaluator
from avr_bench.suites.loading import Settings
from avr_bench.suites.resolver import Resolver
from avr_bench.support import activity
from avr_bench.tabulating.given_examples import fitting

Status = Literal["proven", "refuted", "refuted-by-tie", "open", "n/a", "failed", "interrupted"]
_CLAIM_SHARE = 0.03  # of the budget, in which a claim is put to the test


@dataclass(frozen=True)
class Question:
    """An axiom, with the measures that guide it and the labels of the axioms that it implies."""

    axiom: Entry[Axiom]
    guides: Guides
    weaker: frozenset[str]


class Terms(NamedTuple):
    """What is the same for every cell of a table."""

    settings: Settings
    ballots: BallotForm | None  # or None, to let each cell take the form that suits it
    budget: Budget
    examples: Sequence[Case]  # that the user has given


@dataclass(frozen=True)
class Property:
    """What is known of one rule and one axiom."""

    rule: str
    axiom: str
    status: Status
    ballots: BallotForm | None = None
    example: Counterexample | None = None
    found_for: str = ""  # the axiom whose search gave the example
    claimed: bool = False
    conditions: Sequence[str] = ()  # of the claim, besides its ballots
    reason: str = ""  # why it is n/a, or how it failed
    # Of an open one: the search's profiles, the sizes cleared in full, and the guide's worst value.
    tried: int = 0
    cleared: list[tuple[int, list[int], int]] = field(default_factory=list)
    nearest: tuple[str, float] | None = None


def settle(
    rule: Entry[Rule], question: Question, terms: Terms, refuted: Sequence[Property]
) -> Property:
    """Return the cell. The examples in `refuted`, the cells for weaker axioms, are tried first."""
    evaluator = Evaluator(Resolver(installed()), terms.settings)
    search = CounterexampleSearch(evaluator, rule, question.axiom, question.guides)
    try:
        return _settled(search, search.form(terms.ballots), terms, refuted)
    except InapplicableError as error:
        return Property(rule.label, question.axiom.label, "n/a", reason=str(error))
    except PluginError as error:
        return Property(rule.label, question.axiom.label, "failed", reason=f"The {error}")


def _settled(
    search: CounterexampleSearch, form: BallotForm, terms: Terms, refuted: Sequence[Property]
) -> Property:
    claim = _claim_for(search, form)
    cell = Property(search.rule.label, search.axiom.label, "open", form)
    started = activity.clock()
    known = []
    for case, found_for in _cases_to_try(cell, terms, refuted, is_claimed=claim is not None):
        if example := search.as_given(case, terms.budget.less(activity.clock() - started)):
            known.append((example, found_for))
            if example.tie_check.clarity == Clarity.NO_TIE:
                break
    if not any(_settles(example) for example, _ in known):
        budget = terms.budget.less(activity.clock() - started)
        found = search.find([form], budget, _CLAIM_SHARE if claim else 1.0)
        known += [(found, cell.axiom)] if found else []
    if known:
        example, found_for = max(known, key=lambda pair: pair[0].tie_check.clarity)
        batch = search.evaluator.batch(*example.case)
        claims = search.rule.claims(search.axiom)
        return replace(
            cell,
            status="refuted" if _settles(example) else "refuted-by-tie",
            ballots=_wider(form, BallotForm.of(example.profile)),
            example=example,
            found_for=found_for,
            claimed=any(covered_by(batch, claim.scope)[0] for claim in claims),
        )
    if claim:
        return replace(cell, status="proven", claimed=True, conditions=_conditions(search, claim))
    guide, nearest = search.guides.own, search.nearest
    return replace(
        cell,
        tried=search.tried,
        cleared=search.coverage.reach(),
        nearest=(guide.title, nearest) if guide and nearest is not None else None,
    )


def _settles(example: Counterexample) -> bool:
    """Whether the example refutes the axiom however ties are broken, or under its own lots."""
    return example.tie_check.clarity > Clarity.UNCHECKED


def _wider(form: BallotForm, other: BallotForm) -> BallotForm:
    return BallotForm.SHORT if BallotForm.SHORT in (form, other) else form


def _cases_to_try(
    cell: Property, terms: Terms, refuted: Sequence[Property], is_claimed: bool
) -> Iterator[tuple[Case, str]]:
    """Yield weaker axioms' examples and then the user's, each with the axiom that it is for."""
    assert cell.ballots is not None
    form = cell.ballots
    if form.ranked and not (terms.ballots or is_claimed):  # nothing holds it to complete rankings
        form = BallotForm.SHORT
    for weaker in refuted:
        if weaker.example is None or weaker.example.profile.ranked != form.ranked:
            continue
        if case := fitting(weaker.example.case, form):
            yield case, weaker.found_for
    for given in terms.examples:
        if case := fitting(given, form):
            yield case, cell.axiom


def _claim_for(search: CounterexampleSearch, form: BallotForm) -> Claim | None:
    """Return the rule's claim for ballots of that form with the fewest conditions, if any."""

    def covers(claim: Claim) -> bool:
        if claim.top_k and not (form.ranked and search.evaluator.settings.approval == "top-k"):
            return False
        return claim.ballots in ("any", form) or (claim.ballots == "strict" and form.ranked)

    claims = filter(covers, search.rule.claims(search.axiom))
    return min(claims, key=lambda claim: len(_conditions(search, claim)), default=None)


def _conditions(search: CounterexampleSearch, claim: Claim) -> list[str]:
    """Return in words what the claim asks, besides its ballots."""
    conditions = claim.scope.further_conditions()
    for name in search.rule.values:
        if name in claim.rule_parameters:
            values = " or ".join(map(str, claim.rule_parameters[name]))
            conditions.append(f"with {name} = {values}")
        else:
            conditions.append(f"with {name} at the default")
    return conditions

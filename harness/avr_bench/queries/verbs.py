"""The Python API's verbs for profiles. Each takes a plugin's name, the plugin, or a function."""

from collections.abc import Iterable
from typing import Any

from avr_bench.calling.tied_committees import all_tied_committees
from avr_bench.elections.batch import Batch
from avr_bench.elections.profile import Approval
from avr_bench.errors import InputError
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom
from avr_bench.plugins.witness import Witness
from avr_bench.queries.call import Call
from avr_bench.queries.evaluator import Evaluator, fresh_seed
from avr_bench.queries.given_committees import Committee


def elect(
    rule: Any,
    profile: Any,
    /,
    k: int | None = None,
    *,
    seed: int | None = None,
    approval: Approval | None = None,
    **parameters: Any,
) -> Any:
    """The rule's committee as a sorted tuple, or a list of those for a list of profiles.

    Without `k`, it fills the seats that the ballot file states.
    """
    call = Call(profile, approval, seed)
    entry = call.asked.entry("rule", rule, parameters)

    def ask(evaluator: Evaluator, batch: Batch, places: list[int]) -> list[Committee]:
        return list(map(tuple, evaluator.first_run(entry, batch, seed).elected.committees.tolist()))

    return call.answer([entry], call.seats(k), ask, seeded=seed is not None)


def winners(
    rule: Any,
    profile: Any,
    /,
    k: int | None = None,
    *,
    approval: Approval | None = None,
    **parameters: Any,
) -> Any:
    """Every committee that the rule elects under some tie order, as a sorted list of sorted tuples.

    A list of profiles gives a list of those. The list is always whole: where the committees are too
    many, or the rule does not tell its ties and has too many orders, an `InputError` says so.
    """
    call = Call(profile, approval, 0)
    entry = call.asked.entry("rule", rule, parameters | {"ties": "first"})

    def ask(evaluator: Evaluator, batch: Batch, places: list[int]) -> list[list[Committee]]:
        alone = (evaluator.batch(call.profiles[place], batch.k) for place in places)
        return [all_tied_committees(evaluator.first_run(entry, own)) for own in alone]

    return call.answer([entry], call.seats(k), ask)


def violates(
    axiom: Any,
    profile: Any,
    committee: Iterable[Any] | None = None,
    *,
    rule: Any = None,
    k: int | None = None,
    seed: int | None = None,
    approval: Approval | None = None,
    **parameters: Any,
) -> Any:
    """Whether the committee violates the axiom or, in its place, a `rule` with k seats does.

    A committee lists names, or numbers from 0.
    A list of profiles gives a list. It takes a committee for each, or one for them all.
    """
    call = Call(profile, approval, seed)
    entry = call.asked.entry("axiom", axiom, parameters)
    return _judged(call, entry, committee, rule, k, explain=False)


def witness(
    axiom: Any,
    profile: Any,
    committee: Iterable[Any] | None = None,
    *,
    rule: Any = None,
    k: int | None = None,
    seed: int | None = None,
    approval: Approval | None = None,
    **parameters: Any,
) -> Any:
    """A `Witness` of why `violates` is true; None if it is not, or if the axiom cannot say.

    A list of profiles gives a list.
    """
    call = Call(profile, approval, seed)
    entry = call.asked.entry("axiom", axiom, parameters)
    return _judged(call, entry, committee, rule, k, explain=True)


def value(
    measure: Any,
    profile: Any,
    committee: Iterable[Any],
    *,
    approval: Approval | None = None,
    **parameters: Any,
) -> Any:
    """The measure's value for the committee as a float, or a list for a list of profiles."""
    call = Call(profile, approval, None)
    entry = call.asked.entry("measure", measure, parameters)
    committees = call.committees(committee, None)

    def ask(evaluator: Evaluator, batch: Batch, places: list[int]) -> list[float]:
        return evaluator.measured(entry, batch, [[committees[place]] for place in places])

    return call.answer([entry], [*map(len, committees)], ask)


def _judged(
    call: Call, axiom: Entry[Axiom], committee: Any, rule: Any, k: int | None, explain: bool
) -> Any:
    if (committee is None) == (rule is None):
        raise InputError("give either a committee or `rule=`")
    if rule is None:
        return _of_committees(call, axiom, call.committees(committee, k), explain)
    entry = call.asked.entry("rule", rule, {})
    seed = fresh_seed() if call.seed is None else call.seed

    def ask(evaluator: Evaluator, batch: Batch, places: list[int]) -> list[Any]:
        run = evaluator.first_run(entry, batch, seed)
        if not explain:
            return evaluator.rule_verdicts(axiom, run)
        if len(places) == 1:
            return [evaluator.rule_witness(axiom, run, call.profiles[places[0]])]
        witnesses: list[Witness | None] = [None] * len(places)
        for i, violated in enumerate(evaluator.rule_verdicts(axiom, run)):
            if violated:
                alone = evaluator.batch(call.profiles[places[i]], batch.k)
                (witnesses[i],) = ask(evaluator, alone, [places[i]])
        return witnesses

    # A verdict and its witness need the same lots.
    return call.answer([axiom, entry], call.seats(k), ask, explain or call.seed is not None)


def _of_committees(
    call: Call, axiom: Entry[Axiom], committees: list[Committee], explain: bool
) -> Any:
    def ask(evaluator: Evaluator, batch: Batch, places: list[int]) -> list[Any]:
        verdicts = evaluator.judged(axiom, batch, [[committees[place]] for place in places])
        if not explain:
            return verdicts
        return [
            evaluator.explanation(axiom, call.profiles[p], committees[p]) if violated else None
            for p, violated in zip(places, verdicts, strict=True)
        ]

    return call.answer([axiom], [*map(len, committees)], ask)

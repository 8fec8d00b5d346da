"""Fill the table of properties, on all cores."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.counterexamples.budget import Budget
from avr_bench.counterexamples.searching import Guides
from avr_bench.errors import InputError, PluginError
from avr_bench.plugins.discovery import Registry
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.implications import implied_by
from avr_bench.plugins.parameters import REQUIRED, parameters_of
from avr_bench.plugins.plugin_kinds import Rule
from avr_bench.running.executors.tasks import Executor, Task, within
from avr_bench.running.progress import Progress
from avr_bench.running.runner import executor_for, job_count
from avr_bench.suites.defaults import DEFAULT_DISTRIBUTION
from avr_bench.suites.loading import Suite, load_suite, registry_with
from avr_bench.tabulating.findings import Property, Question, Terms, settle
from avr_bench.tabulating.given_examples import cases_in

_Pair = tuple[str, str]  # the labels of a rule and an axiom
# A worker gets so much longer to stop a hanging plugin itself, and so learn the profile.
_SECONDS_TO_STOP = 5.0


def suite_of(rules: Any, axioms: Any, seed: int, plugins: Sequence[str] = ()) -> Suite:
    """Those entries, resolved as a suite's are. By default the axioms are all but searches."""
    if axioms is None:
        axioms = _all_axioms(registry_with([(Path(), file) for file in plugins]))
    rules, axioms = (own if isinstance(own, list | tuple) else [own] for own in (rules, axioms))
    if not (rules and axioms):
        raise InputError("name at least one rule and one axiom")
    listed = {"rules": list(rules), "axioms": list(axioms), "plugins": list(plugins)}
    return load_suite({"distributions": [DEFAULT_DISTRIBUTION], "seed": seed, **listed})


def _all_axioms(registry: Registry) -> list[str]:
    ready = [
        axiom
        for axiom in registry.axioms.values()
        if not (axiom.searches or (axiom.extra and axiom.extra.missing()))
        and all(own.default is not REQUIRED for own in parameters_of(axiom).values())
    ]
    families = list(dict.fromkeys(axiom.family for axiom in ready if axiom.family))

    def place(axiom: Any) -> tuple[bool, int]:
        return axiom.inter_profile, [*families, None].index(axiom.family)

    return [axiom.name for axiom in sorted(ready, key=place)]


def tabulate(
    suite: Suite,
    ballots: str | None,
    budget: Budget,
    jobs: int | None,
    progress: Progress,
    examples: Any = None,
) -> list[Property]:
    """Return a cell for each of the suite's rules and axioms, in their order. Each has the budget.

    A plugin that fails or hangs costs only the cells in which it does. Ctrl-C ends the work, and
    leaves the cells that were not settled as `interrupted`.
    """
    for entry in (*suite.rules, *suite.axioms):
        if reason := entry.missing_extra():
            raise InputError(f"{entry.label}: {reason}")
    form = None if ballots is None else BallotForm.named(ballots)
    cases = cases_in(examples, suite.resolver.registry, progress.say)
    terms, questions = Terms(suite.settings, form, budget, cases), _questions(suite)
    cells: dict[_Pair, Property] = {}
    pairs = len(suite.rules) * len(questions)
    with tempfile.TemporaryDirectory(prefix="avr-bench-") as scratch, suppress(KeyboardInterrupt):
        workers = min(job_count(jobs), pairs)
        executor = executor_for(_watched(suite, budget), workers, None, Path(scratch), progress)
        with closing(executor):
            progress.begin("pairs", pairs)
            for wave in _waves(questions):
                _settle_all(suite.rules, wave, terms, executor, progress, cells)
    return [
        cells.get((rule.label, axiom.label)) or Property(rule.label, axiom.label, "interrupted")
        for rule in suite.rules
        for axiom in suite.axioms
    ]


def _watched(suite: Suite, budget: Budget) -> Suite:
    """Return the suite with the time after which a worker is stopped that cannot stop itself."""
    if any(rule.plugin.learner for rule in suite.rules):  # whose training may be silent for long
        return suite
    timeout = budget.patience(suite.settings.timeout) + _SECONDS_TO_STOP
    return replace(suite, settings=suite.settings.model_copy(update={"timeout": timeout}))


def _settle_all(
    rules: Sequence[Entry[Rule]],
    questions: Sequence[Question],
    terms: Terms,
    executor: Executor,
    progress: Progress,
    cells: dict[_Pair, Property],
) -> None:
    """Add a cell for each of those rules and questions. `cells` has those of all weaker axioms."""

    def task(rule: Entry[Rule], question: Question) -> Task:
        weaker = [cells[rule.label, label] for label in sorted(question.weaker)]
        refuted = [cell for cell in weaker if cell.status == "refuted"]
        work = settle, executor.pack(rule), executor.pack(question), terms, refuted
        pair = rule.label, question.axiom.label
        return Task(pair, within, (terms.settings.timeout, *work), long=True)

    tasks = [task(rule, question) for question in questions for rule in rules]
    while tasks := [waiting for waiting in tasks if waiting.key not in cells]:
        try:
            for pair, cell in executor.run(tasks, progress.watch):
                cells[pair] = cell
                progress.advance(1)
        except PluginError as error:  # it has cost a worker its life, so the others begin again
            if not isinstance(error.task, tuple):
                raise
            rule, axiom = error.task
            cells[rule, axiom] = Property(rule, axiom, "failed", reason=f"The {error}")
            progress.advance(1)


def _questions(suite: Suite) -> list[Question]:
    questions, axioms = [], suite.resolver.registry.axioms
    for axiom in suite.axioms:
        implied = implied_by(axiom.plugin, axioms)
        strictly = [plugin for plugin in implied if axiom.plugin not in implied_by(plugin, axioms)]
        weaker = frozenset(other.label for other in suite.axioms if other.plugin in strictly)
        questions.append(Question(axiom, Guides.of(axiom, suite.resolver), weaker))
    return questions


def _waves(questions: Sequence[Question]) -> Iterator[list[Question]]:
    """Yield the questions in groups, each after those of all the axioms that it implies."""
    done: set[str] = set()
    while waiting := [question for question in questions if question.axiom.label not in done]:
        wave = [question for question in waiting if question.weaker <= done]
        yield wave
        done |= {question.axiom.label for question in wave}

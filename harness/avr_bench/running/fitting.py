"""Train the rules that learn, as the first stage of a run.

Such a rule needs a *model*, the arrays that it obtains by training, for each distribution and size
that it runs on. Such a setting is called a *cell*. A `Fit` describes the training of one model, and
its `key` is a hash that identifies it. The run's *plan* lists the fits that each cell needs. The
models that the cache lacks are fitted by worker processes and saved to the cache, from which the
next stage loads them.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from avr_bench.calling.repeating import require_same_model
from avr_bench.calling.training import Fit, Model
from avr_bench.results.formats.stored_models import model_file_name
from avr_bench.running.executors.tasks import Executor, Task, call_with_timeout
from avr_bench.running.progress import Progress
from avr_bench.running.reuse.model_cache import ModelCache
from avr_bench.suites.plan import Plan
from avr_bench.support.wording import counted


def fit_models(
    plan: Plan, executor: Executor, model_cache: ModelCache, progress: Progress
) -> list[dict[str, Any]]:
    """Fit and cache the plan's missing models, and return manifest.json's records of all models."""
    fits = {fit.key: fit for fit in plan.distinct_fits()}
    summaries: dict[str, str | None] = {}
    missing: dict[str, Fit] = {}
    for key, fit in fits.items():
        model = model_cache.load(fit)
        if model is None:
            missing[key] = fit
        else:
            summaries[key] = _summary(fit, model)

    if fits:
        progress.say(f"{counted(len(missing), 'model')} to fit; {len(summaries):,} already cached.")
    if missing:
        progress.begin("models", len(missing))

    tasks = _fit_tasks(list(missing.values()), executor, plan.suite.settings.timeout)
    for key, model in executor.run(tasks, progress.watch):
        model_cache.save(fits[key], model)
        summaries[key] = _summary(fits[key], model)
        progress.advance(1)

    # Several cells may share a model, which is listed once for each rule that uses it. A rule that
    # trains on real elections has two fits in a cell, one for each half of those elections.
    fits_by_rule_and_key = {}
    for (_cell, rule), cell_fits in plan.fits.items():
        for fit in cell_fits:
            fits_by_rule_and_key[rule, fit.key] = fit
    return [
        {
            "rule": rule,
            "trained_on": fit.cell._asdict(),
            "key": key,
            "file": model_file_name(key),
            "fitted_now": key in missing,
            "summary": summaries[key],
        }
        for (rule, key), fit in fits_by_rule_and_key.items()
    ]


def _fit_tasks(fits: Sequence[Fit], executor: Executor, timeout: float) -> Iterator[Task]:
    """Yield a task for each fit, whose result is the model.

    A rule that is declared *pure* promises to be repeatable. Any other is checked, by fitting one
    of its models twice. Fits are costly, and one is enough: a rule that uses an unseeded random
    number generator does so for every model.
    """
    # Later items overwrite earlier ones, which leaves each rule's last fit.
    fit_to_repeat = {fit.rule.label: fit for fit in fits if not fit.rule.plugin.pure}
    for fit in fits:
        train = _fit_twice if fit is fit_to_repeat.get(fit.rule.label) else Fit.run
        # The worker unpacks the fit, and calls `train(fit)` under the time limit. A long task is
        # never queued behind another.
        arguments = timeout, train, executor.pack(fit)
        yield Task(key=fit.key, function=call_with_timeout, arguments=arguments, long=True)


def _fit_twice(fit: Fit) -> Model:
    """Return the fitted model, or raise an error if fitting it again gives a different one."""
    model = fit.run()
    require_same_model(fit.rule.label, model, fit.run())
    return model


def _summary(fit: Fit, model: Model) -> str | None:
    """Return the rule's own description of its model, or None if it offers none."""
    learner = fit.rule.plugin.learner
    with fit.rule.running():  # This blames the rule for any error.
        if learner and learner.summary:
            return str(learner.summary(model))
    return None

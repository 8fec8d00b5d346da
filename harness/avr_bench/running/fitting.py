"""The first stage of a run: fitting the models that the cache lacks."""

from typing import Any

from avr_bench.calling.repeating import require_same_model
from avr_bench.calling.training import Fit, Model
from avr_bench.running.executors.tasks import Executor, Task, within
from avr_bench.running.progress import Progress
from avr_bench.running.reuse.model_cache import ModelCache
from avr_bench.suites.plan import Plan
from avr_bench.support.wording import counted


def fit_models(
    plan: Plan, executor: Executor, store: ModelCache, progress: Progress
) -> list[dict[str, Any]]:
    """Fill the store, and return what the manifest says of each model."""
    fits = {fit.key: fit for fit in plan.distinct_fits()}
    summaries = {
        key: _summary(fit, model)
        for key, fit in fits.items()
        if (model := store.load(fit)) is not None
    }
    missing = {key: fit for key, fit in fits.items() if key not in summaries}
    if fits:
        progress.say(f"{counted(len(missing), 'model')} to fit; {len(summaries):,} already cached.")
    if missing:
        progress.begin("models", len(missing))
    # A fit is costly, and one that draws from its own generator will do so in any cell.
    one_of_each = {fit.rule.label: fit for fit in missing.values() if not fit.rule.plugin.pure}
    tasks = (
        _fit_task(plan, executor, fit, twice=fit is one_of_each.get(fit.rule.label))
        for fit in missing.values()
    )
    for key, model in executor.run(tasks, progress.watch):
        store.save(fits[key], model)
        summaries[key] = _summary(fits[key], model)
        progress.advance(1)
    used = {(label, fit.key): fit for (_, label), own in plan.fits.items() for fit in own}
    return [
        {
            "rule": label,
            "trained_on": fit.cell._asdict(),
            "key": key,
            "fitted_now": key in missing,
            "summary": summaries[key],
        }
        for (label, key), fit in used.items()
    ]


def _fit_task(plan: Plan, executor: Executor, fit: Fit, twice: bool) -> Task:
    work = plan.suite.settings.timeout, _fit_twice if twice else Fit.run, executor.pack(fit)
    return Task(fit.key, within, work, long=True)


def _fit_twice(fit: Fit) -> Model:
    """Return the model, or raise an error if a second fit gives another."""
    model = fit.run()
    require_same_model(fit.rule.label, model, fit.run())
    return model


def _summary(fit: Fit, model: Any) -> str | None:
    learner = fit.rule.plugin.learner
    with fit.rule.running():
        return str(learner.summary(model)) if learner and learner.summary else None

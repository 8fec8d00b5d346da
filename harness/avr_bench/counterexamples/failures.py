"""Find the profile on which a plugin failed during a search, so that its author can try it."""

from dataclasses import replace

from avr_bench.elections.batch import Batch
from avr_bench.elections.naming import ballots_in_a_line
from avr_bench.errors import HangError, PluginError
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Rule
from avr_bench.queries.evaluator import Evaluator
from avr_bench.running.executors.tasks import ran_out_of_time
from avr_bench.support.wording import counted

_MOST_LINES = 60  # of a profile that is written out


def with_its_profile(error: PluginError, evaluator: Evaluator, rule: Entry[Rule]) -> PluginError:
    """Return the error with the profile at fault written into its text, if that can be told."""
    if error.asked is None:
        return error
    batch, place = error.asked
    is_quick_to_repeat = not (ran_out_of_time(error) or isinstance(error.__cause__, HangError))
    if error.label == rule.label and error.kind == "rule" and is_quick_to_repeat:
        # A rule that takes whole batches does not say which profile it is at.
        batch = _failing_part(evaluator, rule, batch)
    if len(batch) == 1:
        place = 0
    if place is None or not 0 <= place < len(batch):
        return error
    profile = replace(batch.holding(batch.ballots.take([place])).profiles[0], seats=batch.k)
    sizes = f"the alternatives {', '.join(profile.names)} and {counted(batch.k, 'seat')}"
    if len(profile.counts) > _MOST_LINES:
        said = f"The profile has {counted(profile.n, 'voter')}, {sizes}."
    else:
        said = f"The profile, with {sizes}: {ballots_in_a_line(profile)}"
    return PluginError(error.kind, error.label, f"{error.detail}\n{said}")


def _failing_part(evaluator: Evaluator, rule: Entry[Rule], batch: Batch) -> Batch:
    """Return one profile on which the rule fails, by bisection, or else the whole batch."""
    part, rule = batch, replace(rule, ties="first")  # the batch is as the rule saw it
    while len(part) > 1:
        middle = len(part) // 2
        halves = (
            part.holding(part.ballots.take(half)) for half in (slice(middle), slice(middle, None))
        )
        failing = next((half for half in halves if _fails(evaluator, rule, half)), None)
        if failing is None:
            return batch
        part = failing
    return part


def _fails(evaluator: Evaluator, rule: Entry[Rule], batch: Batch) -> bool:
    try:
        evaluator.elect_once(rule, batch)
    except PluginError:
        return True
    return False

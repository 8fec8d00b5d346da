"""Run a rule in any of its forms on a batch."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from avr_bench import limits
from avr_bench.calling import lots
from avr_bench.calling.best_scores import BestCommittees, TopK, checked_scores
from avr_bench.calling.repeating import require_repeat
from avr_bench.calling.sampling import shuffled_labels
from avr_bench.calling.training import Model
from avr_bench.elections.batch import Batch
from avr_bench.errors import PluginError
from avr_bench.kernels.arrays import Committees, Flags, Ints
from avr_bench.kernels.committees import in_order, members_of, positions_of
from avr_bench.kernels.masks import alternatives_of, flags_from, sizes_of
from avr_bench.kernels.recording import Round, is_recording, recorded, recording
from avr_bench.kernels.tie_choices import Follower, current_follower, followed_by, followed_steps
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.parameters import taken_by
from avr_bench.plugins.plugin_kinds import Rule
from avr_bench.support import activity


@dataclass(frozen=True)
class Elected:
    committees: Committees  # [profile, k]
    tied: Callable[[], Flags] | None = None  # [committee, profile], from rules that tell
    drew_lots: bool = False  # from a generator other than `rng`
    labels: Ints | None = None  # [profile, i]: the order of the alternatives, under `ties: random`


@dataclass(frozen=True)
class Fitted:
    """A learner's model, and another for the real elections that the first was trained on."""

    model: Model
    seen: tuple[int, ...] = ()
    other: Model | None = None


@dataclass(eq=False, repr=False)
class StandIn(Rule):
    """A rule that runs in another process, as the gate needs for another version of its code.

    Its function does all that `elect_batch` does, including the lots and the ties.
    """

    takes_rng: bool = False

    @cached_property
    def arguments(self) -> frozenset[str]:
        """Of the real rule's arguments, the one that matters to a run."""
        return frozenset(["rng"] if self.takes_rng else [])


def elect_batch(
    rule: Entry[Rule],
    batch: Batch,
    rng: Callable[[], np.random.Generator],
    fitted: Fitted | None = None,
    labels: Ints | None = None,
    rounds: list[Round] | None = None,
    follower: Follower | None = None,
) -> Elected:
    """Return the rule's committees. `rng` makes its generator, which most rules never need.

    Under `ties: random`, `labels` gives the order of the alternatives in place of a fresh one.
    If `rounds` is a list, it receives the rounds of this rule, and of none that it runs in turn.
    Likewise a `follower` settles the ties of this rule alone.
    """
    nobody_listens = rounds is None and follower is None
    if nobody_listens and not is_recording() and current_follower() is None:
        return _elect_repeatably(rule, batch, rng, fitted, labels)  # which spares a microsecond
    with recording(rounds), followed_by(follower):
        return _elect_repeatably(rule, batch, rng, fitted, labels)


def _elect_repeatably(
    rule: Entry[Rule],
    batch: Batch,
    rng: Callable[[], np.random.Generator],
    fitted: Fitted | None,
    labels: Ints | None,
) -> Elected:
    if isinstance(rule.plugin, StandIn):
        with rule.running():
            elsewhere: Elected = rule.plugin.function(batch, rng, fitted, labels, rule.ties)
        if elsewhere.drew_lots:
            lots.note_drawing(rule.plugin)
        return elsewhere
    if rule.plugin.pure:  # so it needs no watching, which a quick rule would feel
        return _elect(rule, batch, rng, fitted, labels)
    elected, drew = lots.repeatably(rule, partial(_elect, rule, batch, rng, fitted, labels), rng)
    return replace(elected, drew_lots=True) if drew else elected


def require_same_committees(
    rule: Entry[Rule],
    batch: Batch,
    rng: Callable[[], np.random.Generator],
    fitted: Fitted | None,
    elected: Elected,
    labels: Ints | None = None,
) -> None:
    """Raise an error if the rule does not repeat what `elect_batch` gave for these arguments."""

    def ask(count: int) -> Committees:
        own = None if labels is None else labels[:count]
        return elect_batch(rule, batch.first(count), rng, fitted, own).committees

    require_repeat(rule, len(batch), ask, elected.committees)


def _elect(
    rule: Entry[Rule],
    batch: Batch,
    rng: Callable[[], np.random.Generator],
    fitted: Fitted | None,
    order: Ints | None,
) -> Elected:
    values = rule.values_for(rule.plugin.function)
    generator = rng() if rule.randomised else None
    if "rng" in rule.plugin.arguments:
        values["rng"] = generator

    def run(**model: Model) -> Elected:
        if rule.ties == "random":
            assert generator is not None
            labels = shuffled_labels(generator, len(batch), batch.m) if order is None else order
            moved = batch.holding(batch.ballots.in_tie_order(labels))
            elected = _mapped_back(_run(rule, moved, values | model, last=False), labels, batch)
            return replace(elected, labels=labels)
        if rule.ties == "last" and rule.plugin.form in ("profile", "committees"):
            # A step-by-step rule favours low numbers; in the mirror they are the high ones.
            labels, mirrored = batch.shared(_mirrored)
            return _mapped_back(_run(rule, mirrored, values | model, False), labels, batch)
        return _run(rule, batch, values | model, last=rule.ties == "last")

    if fitted is None:
        return run()
    if fitted.other is None or batch.ballots.origins is None:
        return run(model=fitted.model)
    seen = np.isin(batch.ballots.origins, fitted.seen)
    return _either(seen, run(model=fitted.other), run(model=fitted.model))


def _mirrored(batch: Batch) -> tuple[Ints, Batch]:
    labels = np.tile(np.arange(batch.m)[::-1], (len(batch), 1))
    return labels, batch.holding(batch.ballots.in_tie_order(labels))


def _mapped_back(elected: Elected, labels: Ints, batch: Batch) -> Elected:
    def tied() -> Flags:
        assert elected.tied is not None
        moved = np.sort(np.argsort(labels, axis=1).astype(np.int16)[:, batch.all_committees])
        return np.take_along_axis(elected.tied(), positions_of(moved, batch.m).T, axis=0)

    committees = np.take_along_axis(labels, elected.committees, axis=1)
    return Elected(in_order(committees, batch.m)[0], tied if elected.tied else None)


def _either(use_left: Flags, left: Elected, right: Elected) -> Elected:
    committees = np.where(use_left[:, None], left.committees, right.committees)
    ours, theirs, labels = left.tied, right.tied, left.labels
    if labels is not None and right.labels is not None:
        labels = np.where(use_left[:, None], labels, right.labels)
    if ours is None or theirs is None:
        return Elected(committees, labels=labels)
    return Elected(committees, lambda: np.where(use_left, ours(), theirs()), labels=labels)


def _run(entry: Entry[Rule], batch: Batch, values: dict[str, Any], last: bool) -> Elected:
    """Return what the rule elects on the batch as given. An error keeps that batch, to show it."""
    recorded().clear()  # a rule may be run twice, to see whether it draws lots
    followed_steps().clear()
    try:
        with entry.running():
            return _run_in_its_form(entry.plugin, batch, values, last)
    except PluginError as error:
        place = None if error.index is None else error.index - activity.first_profile()
        error.asked = batch, place
        raise


def _run_in_its_form(rule: Rule, batch: Batch, values: dict[str, Any], last: bool) -> Elected:
    if rule.form in ("profile", "tied"):
        return _run_easy(rule, batch, values, last)
    if rule.searcher and not _scores_all(rule, batch):
        found = rule.searcher(batch, last, **taken_by(rule.searcher, values))
        return Elected(_checked_committees(found, batch))
    returned = rule.function(batch, **values)
    if rule.form == "committees":
        return Elected(_checked_committees(returned, batch))
    if rule.form == "scores":
        top = TopK.of(checked_scores(returned, (len(batch), batch.m), False), batch.k)
        return Elected(top.pick(last), lambda: top.best(batch.all_committees))
    options = batch.all_committees
    best = BestCommittees.of(checked_scores(returned, (len(batch), len(options)), True))
    return Elected(best.pick(last, options), lambda: best.tied)


def _scores_all(rule: Rule, batch: Batch) -> bool:
    m, k, approvals = batch.m, batch.k, rule.needs == "approvals"
    return limits.is_small(m, k) or (
        approvals and limits.scoring_beats_search(m, k, *batch.counts.shape)
    )


def _run_easy(rule: Rule, batch: Batch, values: dict[str, Any], last: bool) -> Elected:
    m, k, function = batch.m, batch.k, rule.function
    chosen, options = [], []
    for index, profile in enumerate(batch.profiles):
        activity.at_profile(index)
        if index:  # a single question is always answered
            activity.check_time(0)
        returned = function(profile, k, **values)
        if rule.form == "profile":
            chosen.append(checked_committee(returned, m, k))
        else:
            options.append([checked_committee(committee, m, k) for committee in returned])
            if not options[-1]:
                raise ValueError("it returned no committee")
            chosen.append((max if last else min)(options[-1]))

    def tied() -> Flags:
        flags = np.zeros((len(batch.all_committees), len(batch)), bool)
        committees = np.array([committee for row in options for committee in row], np.int16)
        profiles = np.repeat(np.arange(len(batch)), [len(row) for row in options])
        flags[positions_of(committees, m), profiles] = True
        return flags

    return Elected(np.array(chosen, np.int16), tied if options else None)


def checked_committee(committee: Iterable[Any], m: int, k: int | None) -> list[int]:
    """k distinct alternatives (any number, if k is None) in rising order, or a ValueError."""
    if isinstance(committee, np.ndarray):
        committee = committee.tolist()
    if not isinstance(committee, Iterable):
        raise ValueError(f"{committee!r} is not a list of alternatives")
    chosen = list(committee)
    if not all(type(a) is int or isinstance(a, np.integer) for a in chosen):
        raise ValueError(f"{chosen!r} is not a list of alternatives, which are whole numbers")
    members, size = sorted(set(map(int, chosen))), len(chosen) if k is None else k
    if not (members and len(members) == len(chosen) == size and 0 <= members[0] <= members[-1] < m):
        raise _no_committee(chosen, m, size)
    return members


def _no_committee(chosen: Iterable[Any], m: int, k: int) -> ValueError:
    return ValueError(
        f"{list(map(int, chosen))} is not {k} distinct alternatives from 0 to {m - 1}"
    )


def _checked_committees(returned: Any, batch: Batch) -> Committees:
    """From [profile, k] alternatives or [profile] masks."""
    array, m, k = np.asarray(returned), batch.m, batch.k
    if array.dtype.kind in "iu" and array.shape == (len(batch), k):
        committees, wrong = in_order(array.astype(np.int64, order="C"), m)
        if wrong >= 0:
            activity.at_profile(wrong)
            raise _no_committee(array[wrong], m, k)
        return committees
    if array.dtype.kind not in "iuO" or array.shape != (len(batch),):
        raise ValueError(
            f"it returned {array.dtype} shaped {array.shape}, not integers shaped "
            f"({len(batch)}, {k}) for alternatives or ({len(batch)},) for masks"
        )
    if m > 64 and array.dtype != object:
        raise ValueError("64-bit masks cannot hold more than 64 alternatives: return [profile, k]")
    flags = flags_from(array, m).astype(bool)
    if not (valid := (sizes_of(array) == k) & (flags.sum(axis=1) == k)).all():
        activity.at_profile(wrong := int(valid.argmin()))
        raise _no_committee(alternatives_of(array[wrong]), m, k)
    return members_of(flags, k)

"""Violations of the axioms that run a rule again on changed profiles, as a kind of result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.lots import has_drawn
from avr_bench.calling.rerunning import Finding, judge_rules
from avr_bench.errors import PluginError
from avr_bench.kernels.arrays import Array, Committees, Flags, Ints
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.kind import Block, Board, Kind, Stored, require
from avr_bench.metrics.core.outcome import Outcome
from avr_bench.metrics.core.tally import NOWHERE, Counts, Statistic, declared, products_of
from avr_bench.metrics.rates.claim_counts import claim_counts
from avr_bench.metrics.rates.inter_profile_pool import InterProfile
from avr_bench.metrics.rates.verdict_record import Verdicts
from avr_bench.plugins.entries import Entry
from avr_bench.support import activity

ON_CHANGED = 2**40  # profile numbers from here on were posted while rules were being run again

_BY_AXIOM = "rule", "inter_profile"
_COUNTS = declared(
    judged=Statistic(_BY_AXIOM),  # profiles on which the rule could be run again
    applied=Statistic(_BY_AXIOM),  # and on which the axiom demanded anything
    inter_violations=Statistic(_BY_AXIOM),
    inter_violated_at=Statistic(_BY_AXIOM, np.minimum),  # the first of them
    inter_products=Statistic(("rule", "rule")),
    inter_claimed=Statistic(_BY_AXIOM),
    inter_refuted_at=Statistic(_BY_AXIOM, np.minimum),
)
_OF_FILES = declared(inter_by_file=Statistic(("file", "rule")))


class InterProfileRates(Kind[Verdicts, InterProfile | None]):
    """Its record holds every rule's `Finding` under each axiom on each profile."""

    name = "inter_profile"

    def judges(self, entries: Sequence[Entry[Any]]) -> tuple[Entry[Any], ...] | None:
        own = tuple(e for e in entries if e.plugin.kind == "axiom" and e.plugin.inter_profile)
        return own or None

    def compute(self, block: Block) -> tuple[Array | None, Counts]:
        job, batch, start = block.job, block.batch, block.start
        if self.name not in job.judges:
            return None, {}
        runs = np.empty(len(job.rules), object)
        for r, rule in enumerate(job.rules):
            runs[r] = FirstRun(rule, batch, block.elected[r], block.models.get(rule.label))

        def judge(axioms: Sequence[Entry[Any]], rules: Any) -> Array:
            return judge_rules(axioms, list(runs[rules]))

        with rerunning(start):
            found = block.recall.answers(self.name, job.rules, job.judges[self.name], judge)
        violated = found == Finding.VIOLATED
        claimed, refuted_at = claim_counts(job.claims[self.name], batch, violated, start)
        first = np.where(violated.any(axis=2), start + violated.argmax(axis=2), NOWHERE)
        return found, {
            "inter_claimed": claimed,
            "inter_refuted_at": refuted_at,
            "inter_violated_at": first,
            "ever_drew": np.array([has_drawn(rule.plugin) for rule in job.rules], np.int64),
        }

    def join(self, labels: tuple[str, ...], parts: Sequence[Array]) -> Verdicts:
        return Verdicts(labels, np.concatenate(parts, axis=-1))

    def tally(self, outcome: Outcome, points: Ints) -> Counts:
        if self.name not in outcome.records:
            return {}
        record = self.record(outcome)
        return {
            "judged": (record.codes != Finding.NOT_APPLICABLE).sum(axis=2),
            "applied": (record.codes >= Finding.KEPT).sum(axis=2),
            "inter_violations": record.violations(),
            "inter_products": products_of(record.totals()),
        }

    def of_file(self, counts: Counts, points: Ints) -> Counts:
        if "inter_violations" not in counts:
            return {}
        return {"inter_by_file": counts["inter_violations"].sum(axis=1)}

    def settled(self, counts: Counts, profiles: int, drew: Flags) -> Counts:
        """The counts, emptied wherever an axiom could not judge a rule on all the profiles.

        Which chunks noticed a rule's lots depends on the workers, and the results must not.
        """
        kept = {name: count for name, count in counts.items() if name != "ever_drew"}
        if "judged" not in counts:
            return kept
        judged = (counts["judged"] == profiles) & ~drew[:, None]
        whole = judged.all(axis=1)
        masks = {"inter_products": whole & whole[:, None], "inter_by_file": whole}
        for name in kept.keys() & (_COUNTS | _OF_FILES):
            empty = NOWHERE if name.endswith("_at") else 0
            kept[name] = np.where(masks.get(name, judged), kept[name], empty)
        return kept

    def pack(self, record: Verdicts) -> Stored:
        return Stored({self.name: record.labels}, {"findings": record.codes})

    def unpack(self, about: Mapping[str, Any], arrays: Mapping[str, Array]) -> Verdicts | None:
        if not (labels := tuple(about.get(self.name, ()))):
            return None
        codes = arrays["findings"]
        if codes.shape != (len(about["rules"]), len(labels), about["profiles"]):
            raise ValueError("its findings do not fit its labels")
        return Verdicts(labels, codes)

    def merged(self, records: Sequence[Verdicts], committees: Callable[[], Committees]) -> Verdicts:
        return Verdicts(records[0].labels, np.concatenate([own.codes for own in records]))

    def check(self, result: CellResult) -> None:
        if not result.inter_profile:
            return
        require(result, _COUNTS | _OF_FILES if result.files else _COUNTS)
        nested = [result.counts[name] for name in ("inter_violations", "applied", "judged")]
        whole = np.isin(result.counts["judged"], (0, result.profiles)).all()
        if not whole or (np.diff(nested, axis=0, prepend=0) < 0).any():
            raise ValueError("a count of an inter-profile axiom is impossible")

    def reopened(self, record: Verdicts, result: CellResult) -> tuple[Verdicts, Counts]:
        judged = result.counts["judged"] > 0
        record = replace(record, codes=record.codes * judged[:, :, None])
        return record, {"inter_violations": record.violations()}

    def pool(self, board: Board) -> InterProfile | None:
        def records(result: CellResult) -> Iterator[Verdicts]:
            return map(self.record, board.outcomes(result))

        return InterProfile(board.cells, records) if board.cells[0].inter_profile else None


INTER_PROFILE = InterProfileRates()


@contextmanager
def rerunning(start: int) -> Iterator[None]:
    """Meanwhile, rules are run again on changes to a batch that begins with profile `start`.

    A rule that hangs or crashes leaves behind the number of a changed profile, which must not be
    taken for that of a sampled one.
    """
    outer = activity.first_profile()
    activity.at_block(ON_CHANGED + start)
    try:
        yield
    except PluginError as error:
        index = None if error.index is None else error.index % ON_CHANGED
        raise PluginError(error.kind, error.label, error.detail, index) from error.__cause__
    finally:
        activity.at_block(outer)
        activity.advanced(0)

"""Violations of the axioms that judge committees, as a kind of result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from avr_bench.calling.judging import judge_elected
from avr_bench.kernels.arrays import Array, Committees, Flags, Ints
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.kind import Block, Board, Kind, Stored, require
from avr_bench.metrics.core.outcome import Outcome
from avr_bench.metrics.core.standing import AVR, Standing
from avr_bench.metrics.core.tally import Counts, Statistic, declared, products_of
from avr_bench.metrics.rates.claim_counts import claim_counts
from avr_bench.metrics.rates.rate_pool import RatePool
from avr_bench.metrics.rates.verdict_record import Verdicts
from avr_bench.plugins.axiom_weights import points_of
from avr_bench.plugins.entries import Entry

_COUNTS = declared(
    violations=Statistic(("rule", "axioms")),
    products=Statistic(("rule", "rule")),  # of two rules' points for violations
    claimed=Statistic(("rule", "axioms")),  # profiles that a claim covers
    refuted_at=Statistic(("rule", "axioms"), np.minimum),  # the first that refutes it
)
_OF_FILES = declared(by_file=Statistic(("file", "rule")))  # points for violations


class Rates(Kind[Verdicts, Standing]):
    """Every chunk has this record, even one of a suite without such axioms."""

    name = "axioms"

    def judges(self, entries: Sequence[Entry[Any]]) -> tuple[Entry[Any], ...]:
        return tuple(e for e in entries if e.plugin.kind == "axiom" and not e.plugin.inter_profile)

    def compute(self, block: Block) -> tuple[Flags, Counts]:
        job, batch = block.job, block.batch

        def judge(axioms: Sequence[Entry[Any]], rules: Any) -> Flags:
            return judge_elected(axioms, batch, block.committees[rules])

        violated = block.recall.answers(self.name, job.rules, job.axioms, judge)
        claimed, refuted_at = claim_counts(job.claims[self.name], batch, violated, block.start)
        return violated, {"claimed": claimed, "refuted_at": refuted_at}

    def join(self, labels: tuple[str, ...], parts: Sequence[Flags]) -> Verdicts:
        return Verdicts(labels, np.concatenate(parts, axis=-1))

    def tally(self, outcome: Outcome, points: Ints) -> Counts:
        record = self.record(outcome)
        products = products_of(record.totals(points)).astype(np.int64)
        return {"violations": record.violations(), "products": products}

    def of_file(self, counts: Counts, points: Ints) -> Counts:
        return {"by_file": counts["violations"] @ points}

    def pack(self, record: Verdicts) -> Stored:
        return Stored({self.name: record.labels}, {"violated": record.violated_bits})

    def unpack(self, about: Mapping[str, Any], arrays: Mapping[str, Array]) -> Verdicts:
        violated = np.unpackbits(arrays["violated"], axis=-1, count=about["profiles"])
        if violated.shape[:-1] != (len(about["rules"]), len(about[self.name])):
            raise ValueError("its verdicts do not fit its labels")
        return Verdicts(tuple(about[self.name]), violated.view(bool))

    def merged(self, records: Sequence[Verdicts], committees: Callable[[], Committees]) -> Verdicts:
        return Verdicts(records[0].labels, np.concatenate([own.codes for own in records]))

    def check(self, result: CellResult) -> None:
        require(result, _COUNTS | _OF_FILES if result.files else _COUNTS)
        violations = result.counts["violations"]
        if ((violations < 0) | (violations > result.profiles)).any():
            raise ValueError("a number of violations is impossible")

    def reopened(self, record: Verdicts, result: CellResult) -> tuple[Verdicts, Counts]:
        return record, {"violations": record.violations()}

    def pool(self, board: Board) -> Standing:
        about = board.about["axioms"]
        points = points_of(about[axiom].weight for axiom in board.cells[0].axioms)

        def totals() -> Iterator[Array]:
            for result in board.cells:
                yield from (self.record(own).totals(points) for own in board.outcomes(result))

        return RatePool(board.cells, totals, points).standing(AVR, board.bounds)


RATES = Rates()

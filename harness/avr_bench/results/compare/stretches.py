"""Read one cell of two runs side by side, so that each stored chunk is read once.

Two runs may cut a cell into chunks of different sizes, and may list its ballot files in different
orders. `paired_stretches` hides that: it gives the same profiles of both runs, piece by piece.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from avr_bench.kernels.arrays import Array, Flags, Floats
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.core.outcome import Outcome
from avr_bench.metrics.rates.inter_profile_kind import INTER_PROFILE
from avr_bench.metrics.rates.rates_kind import RATES
from avr_bench.metrics.values.values_kind import VALUES
from avr_bench.results.finished_run import Results

CellPair = tuple[CellResult, CellResult]  # one cell, in the baseline and in the new run


@dataclass(frozen=True)
class Stretch:
    """What each rule elected on some consecutive profiles of a cell, and how that was judged.

    The flags stay packed, eight profiles to a byte, as they are stored. Most rules are the same in
    two runs, and comparing the bytes shows that at once.
    """

    rules: tuple[str, ...]
    axioms: tuple[str, ...]  # those that judge committees, and then the inter-profile ones
    measures: tuple[str, ...]
    elected_bits: Array  # [rule, alternative, profile / 8]
    violated_bits: Array  # [rule, axiom, profile / 8]
    values: Floats  # [rule, measure, profile]

    @classmethod
    def of(cls, outcome: Outcome) -> "Stretch":
        """Return all the profiles of one stored chunk."""
        verdicts = [RATES.record(outcome)]
        if INTER_PROFILE.name in outcome.records:
            verdicts.append(INTER_PROFILE.record(outcome))
        measures = outcome.labels.get(VALUES.name, ())
        if measures:
            values = VALUES.record(outcome).answers(range(len(outcome.rules)), measures)
        else:
            values = np.empty((len(outcome.rules), 0, len(outcome)))
        return cls(
            rules=outcome.rules,
            axioms=tuple(axiom for record in verdicts for axiom in record.labels),
            measures=measures,
            elected_bits=outcome.elected_bits,
            violated_bits=np.concatenate([record.violated_bits for record in verdicts], axis=1),
            values=values,
        )

    def __len__(self) -> int:
        return int(self.values.shape[2])

    def unpacked(self, bits: Array) -> Flags:
        """Turn bytes along the last axis into one flag for each profile of this stretch."""
        return np.unpackbits(bits, axis=-1, count=len(self)).view(bool)

    def between(self, start: int, stop: int) -> "Stretch":
        """Return the profiles from `start` up to `stop`, counted within this stretch."""
        if start == 0 and stop >= len(self):
            return self
        return replace(
            self,
            elected_bits=np.packbits(self.unpacked(self.elected_bits)[..., start:stop], axis=-1),
            violated_bits=np.packbits(self.unpacked(self.violated_bits)[..., start:stop], axis=-1),
            values=self.values[..., start:stop],
        )

    def verdict_bits(self, rules: Sequence[str], axioms: Sequence[str]) -> Array:
        """Return the [rule, axiom, profile / 8] violations of the rules and axioms named."""
        rows = [self.rules.index(rule) for rule in rules]
        columns = [self.axioms.index(axiom) for axiom in axioms]
        return np.asarray(self.violated_bits.take(rows, axis=0).take(columns, axis=1))

    def values_of(self, rule: str, measure: str) -> Floats:
        """Return the measure's value for the rule's committee on each profile."""
        return np.asarray(self.values[self.rules.index(rule), self.measures.index(measure)])


def paired_stretches(
    base_run: Results, new_run: Results, pair: CellPair
) -> Iterator[tuple[int, Stretch, Stretch]]:
    """Give the number of a profile, and equally long stretches of both runs that start there.

    Ballot files are paired by their votes, and samples in the order drawn. Pairing unrelated
    samples does no harm, since their differences are as likely either way. If one run has more
    profiles, the surplus is left out.
    """
    base_chunks, new_chunks = _stretches(base_run, pair[0]), _stretches(new_run, pair[1])
    base, new = next(base_chunks), next(new_chunks)
    base_start = new_start = 0  # the numbers of the first profiles of those two chunks
    start, paired = 0, min(pair[0].profiles, pair[1].profiles)
    while start < paired:
        if start == base_start + len(base):
            base, base_start = next(base_chunks), start
        if start == new_start + len(new):
            new, new_start = next(new_chunks), start
        stop = min(base_start + len(base), new_start + len(new))
        yield (
            start,
            base.between(start - base_start, stop - base_start),
            new.between(start - new_start, stop - new_start),
        )
        start = stop
    # A cell is checked against its tallies only once it has been read to the end.
    for chunks in (base_chunks, new_chunks):
        for _ in chunks:
            pass


def file_order(cell: CellResult) -> list[int]:
    """Return the numbers of the cell's ballot files in the order in which they are paired."""
    return sorted(range(len(cell.votes)), key=cell.votes.__getitem__)


def _stretches(run: Results, cell: CellResult) -> Iterator[Stretch]:
    chunks = map(Stretch.of, run.outcomes(cell))
    if cell.files:
        files = list(chunks)  # each chunk is one ballot file
        yield _joined([files[number] for number in file_order(cell)])
    else:
        yield from chunks


def _joined(parts: Sequence[Stretch]) -> Stretch:
    elected = np.concatenate([part.unpacked(part.elected_bits) for part in parts], axis=-1)
    violated = np.concatenate([part.unpacked(part.violated_bits) for part in parts], axis=-1)
    return replace(
        parts[0],
        elected_bits=np.packbits(elected, axis=-1),
        violated_bits=np.packbits(violated, axis=-1),
        values=np.concatenate([part.values for part in parts], axis=-1),
    )

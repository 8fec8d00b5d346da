"""What a worker does with one chunk: evaluate what is new, and make the files to be saved."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from avr_bench.calling.blocks import Chunk
from avr_bench.calling.electing import Fitted
from avr_bench.metrics.cell_tally import tally_of
from avr_bench.metrics.chunk_evaluation import Effort, evaluate
from avr_bench.metrics.core.job import Job
from avr_bench.metrics.core.recall import Earlier
from avr_bench.metrics.core.tally import Tally
from avr_bench.results.formats.chunk_file import chunk_bytes, outcome_in
from avr_bench.results.formats.provenance import PROFILES, Provenance, SavedChunk
from avr_bench.running.reuse.saved_chunks import Usable


@dataclass(frozen=True)
class Evaluated:
    """What comes back for a chunk."""

    saved: SavedChunk
    tally: Tally
    effort: Effort


def carried_over(job: Job, usable: Usable, name: str) -> Evaluated:
    """A saved chunk that needs no work at all."""
    tally = tally_of(outcome_in(usable.saved.chunk, name), job.points)
    effort = Effort(reused=Counter(dict.fromkeys(usable.valid, tally.profiles)))
    return Evaluated(usable.saved, tally, effort)


def evaluate_chunk(
    shared: tuple[Job, Mapping[str, Fitted]],
    chunk: Chunk,
    name: str,
    wanted: Provenance,
    usable: Sequence[Usable],
) -> Evaluated:
    """Evaluate the chunk that is to be saved under that name."""
    job, models = shared
    earlier = [
        Earlier(outcome_in(u.saved.chunk), u.provenance.start, u.saved.tables(), u.valid)
        for u in usable
    ]
    outcome, tables, effort = evaluate(job, chunk, models, earlier)
    span = chunk.start, chunk.stop
    if any(old.span == span and old.outcome.digest != outcome.digest for old in earlier):
        # The distribution is not as pure as it says, so the saved answers are for other profiles.
        outcome, tables, effort = evaluate(job, chunk, models)
    effort.reused[PROFILES] = max(effort.reused.values(), default=0)
    saved = SavedChunk.of(chunk_bytes(outcome, name), wanted, tables)
    return Evaluated(saved, tally_of(outcome, job.points), effort)

"""Save a witness for each rule and each inter-profile axiom that it violated."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from avr_bench.elections.naming import marked_lines
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.results.formats.layout import FORMAT_VERSION, WITNESSES
from avr_bench.results.formats.provenance import PROFILES, SavedChunk
from avr_bench.results.leaderboard import boards_of
from avr_bench.running.evaluating import Evaluation
from avr_bench.running.examples.finding_witnesses import Example, Violation, witnesses_in
from avr_bench.running.examples.saving import first_seen, most_lines
from avr_bench.running.executors.tasks import Task, within
from avr_bench.suites.plan import PlannedCell
from avr_bench.support.digests import digest

_KEPT_AS = "witnesses"
_PASSING = "this run"  # begins the key of a witness that is not to be kept


def save_witnesses(evaluation: Evaluation, results: list[CellResult]) -> None:
    """Each is from the first violation in its leaderboard's smallest cell that has any."""
    plan, boards = evaluation.plan, boards_of(results)
    wanted: dict[tuple[int, int], list[Violation]] = defaultdict(list)
    for board in dict.fromkeys(boards.values()):
        own = [p for p in zip(plan.cells, results, strict=True) if boards[p[1].cell] == board]
        for (rule, axiom), (number, index) in first_seen(own, "inter_violated_at").items():
            wanted[number, index // plan.cells[number].chunk_size].append((rule, axiom, index))
    keys = {(key, v): _key(evaluation, key, v) for key, own in wanted.items() for v in own}
    found = evaluation.work.read_for_reuse(_KEPT_AS)
    missing = {key: [v for v in own if keys[key, v] not in found] for key, own in wanted.items()}
    tasks = _tasks(evaluation, {key: own for key, own in missing.items() if own})
    for key, pairs in evaluation.executor.run(tasks, lambda workers: None):
        found |= {keys[key, v]: _describe(plan.cells[key[0]], v[2], p) for v, p in pairs.items()}
    stored = {
        known: {"board": boards[plan.cells[key[0]].cell], "rule": rule, "axiom": axiom}
        | found[known]
        for (key, (rule, axiom, _)), known in keys.items()
        if known in found
    }
    kept = {known: found[known] for known in stored if not known.startswith(_PASSING)}
    evaluation.work.keep_for_reuse(_KEPT_AS, kept)
    if stored:
        data = {"format_version": FORMAT_VERSION, "witnesses": [*stored.values()]}
        evaluation.work.write(WITNESSES, json.dumps(data).encode() + b"\n")


def _key(evaluation: Evaluation, key: tuple[int, int], violation: Violation) -> str:
    """A digest of all that shaped the violation, under which its witness is kept for reuse."""
    name = evaluation.plan.cells[key[0]].cell.chunk_file(key[1])
    saved = SavedChunk.read(evaluation.work.path, name)
    names = PROFILES, f"rule {violation[0]}", f"axiom {violation[1]}"
    if saved:
        had = saved.provenance()
        digests = [had.keys.get(name) for name in names]
        if all(digests):
            return digest(had.stop, violation, digests)
    return f"{_PASSING} {key} {violation}"


def _tasks(
    evaluation: Evaluation, wanted: dict[tuple[int, int], list[Violation]]
) -> Iterator[Task]:
    plan, pack = evaluation.plan, evaluation.executor.pack
    for key, violations in wanted.items():
        planned = plan.cells[key[0]]
        parts = evaluation.jobs[planned.lineup], planned.chunk(key[1]), evaluation.models(planned)
        work = witnesses_in, *map(pack, parts), violations
        yield Task(key, within, (plan.suite.settings.timeout, *work))


def _describe(planned: PlannedCell, index: int, example: Example) -> dict[str, Any]:
    profile, witness = example.profile, example.witness
    # Other people's ballots stay in their own files. Lines keep their order, which can matter.
    shown = not planned.elections and len(profile.counts) <= most_lines(profile.m)
    lines = marked_lines(profile, witness.changed) if shown else ()
    return {
        "cell": str(planned.cell),
        "source": planned.elections[index].name if planned.elections else f"profile {index}",
        "ballots": [
            f"{voters}: {text}  ({change:+})" if change else f"{voters}: {text}"
            for voters, text, change in lines
        ],
        "sentence": witness.sentence,
        "before": [profile.names[a] for a in witness.before],
        "after": [(witness.changed or profile).names[a] for a in witness.after],
        "shrunk": example.is_shrunk,
        "tie": str(example.ties),
    }

"""A run's results as the commands `run` and `show` print them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from avr_bench.display.sections import SECTIONS, Shown
from avr_bench.display.table import Block
from avr_bench.display.tables.leaderboard_tables import learned_models, not_applicable, title_of
from avr_bench.results.finished_run import Results
from avr_bench.results.leaderboard import Leaderboard

_MOST_MODELS = 24
_FEW_RULES = 8  # whose distances still fit on a screen beside the leaderboard


def blocks_of(results: Results, by: Sequence[str] = ()) -> Iterator[Block]:
    """All its tables and paragraphs in reading order, with a table by each of `by`, such as `m`."""
    yield from _warnings(results)
    for board in results.boards:
        for blocks in _by_section(results, board, by, None).values():
            yield from blocks
    yield from _models(results)


def blocks_for_screen(
    results: Results, by: Sequence[str], top: int | None, all_distances: bool
) -> Iterator[Block]:
    """The same with each leaderboard after its other tables, so that it stays in sight.

    With `top`, tables hold only that many of the best rules, and the bounds.
    """
    yield from _models(results)
    for board in results.boards:
        sections = _by_section(results, board, by, top)
        if len(board.rules) > _FEW_RULES and sections["distances"] and not all_distances:
            sections["distances"] = ["Distances are in distances.csv, and --all prints them."]
        leaderboard = sections.pop("overview")
        if not board.axioms:  # then it is a line that introduces the others
            yield leaderboard.pop()
        for blocks in (sections.pop("distances", []), *sections.values(), leaderboard):
            yield from blocks
    yield from _warnings(results)


def _by_section(
    results: Results, board: Leaderboard, by: Sequence[str], top: int | None
) -> dict[str, list[Block]]:
    shown = Shown(results, board, "terminal", by, top)
    sections: dict[str, list[Block]] = {
        section.key: [own.table.shortened(top) for own in section.listed(shown)]
        for section in SECTIONS
    }
    if not board.axioms:
        sections["overview"] = [" ".join([f"{title_of(board)}.", *not_applicable(board)])]
    if len(board.rules) == 1:
        sections["distances"] = []
    return sections


def _warnings(results: Results) -> Iterator[str]:
    if results.partial:
        missing = [label for own in results.manifest["failures"] for label in own["left_out"]]
        yield f"These results are partial. Left out after a failure: {', '.join(missing)}."


def _models(results: Results) -> Iterator[Block]:
    if (models := learned_models(results)).rows:
        count = len(models.rows)
        more = [f"manifest.json has all {count:,}."] if count > _MOST_MODELS else []
        yield replace(models, title="Learned", rows=models.rows[:_MOST_MODELS], notes=more)

"""`ab.rounds`: a count as rows, which can also be shown, exported and drawn."""

import csv
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from avr_bench.display.renderers.markup import markdown
from avr_bench.display.table import Table
from avr_bench.display.tables import round_tables
from avr_bench.elections.batch import Batch
from avr_bench.elections.profile import Approval
from avr_bench.queries.call import Call
from avr_bench.queries.counting_rounds import Count, count_of
from avr_bench.queries.evaluator import Evaluator
from avr_bench.results.csv_tables import inert
from avr_bench.support.html_table import html_table
from avr_bench.support.ownership import write_own

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Rounds(list[dict[str, Any]]):
    """A row for each round of one rule's count."""

    def __init__(self, counted: Count) -> None:
        super().__init__(round_tables.rows_of(counted))
        self._counted, self.best = counted, counted.best

    def __str__(self) -> str:
        return markdown(round_tables.blocks_of(self._counted))

    def _repr_html_(self) -> str:
        tables = (own for own in round_tables.blocks_of(self._counted) if isinstance(own, Table))
        return "".join(
            html_table(
                (dict(zip(table.headings, row, strict=True)) for row in table.rows),
                len(table.rows),
                " ".join([f"{table.title}.", *table.notes]),
            )
            for table in tables
        )

    def to_csv(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a line for each round and alternative. `force` replaces a file of yours."""
        write_own(Path(path), csv_of([self._counted]), force)

    def figure(self) -> "Figure":
        """A matplotlib figure of each alternative's tally over the rounds."""
        from avr_bench.report.figures.round_figures import drawing_of  # matplotlib is slow to load

        return drawing_of([self._counted]).draw()


def rounds(
    rule: Any,
    profile: Any,
    /,
    k: int | None = None,
    *,
    seed: int | None = None,
    approval: Approval | None = None,
    **parameters: Any,
) -> Any:
    """The rule's count: a row for each round, with its `tallies`, `elected`, `excluded` and `why`.

    A rule that scores has one round. A list of profiles gives a list.
    """
    call = Call(profile, approval, seed)
    entry = call.asked.entry("rule", rule, parameters)

    def ask(evaluator: Evaluator, batch: Batch, places: list[int]) -> list[Rounds]:
        return [Rounds(count_of(evaluator, entry, call.profiles[p], batch.k, seed)) for p in places]

    return call.answer([entry], call.seats(k), ask, seeded=seed is not None)


def csv_of(counts: Sequence[Count]) -> bytes:
    """Return a line for each count, round and alternative, with a column for each further figure.

    `rule` holds the label. `count` is `actual`, or the axiom on whose witness the count was made.
    """
    figures = list({name: None for each in counts for own in each.rounds for name in own.figures})
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    headings = ["rule", "round", "alternative", "tally", "transfer", "meaning", "decision", "why"]
    writer.writerow([*headings, *map(inert, figures), "count"])
    for count in counts:
        names, which = count.profile.names, inert(count.changed_for or "actual")
        for recorded, row in zip(count.rounds, round_tables.rows_of(count), strict=True):
            decisions = {
                a: ("elected" if elected else "excluded", why)
                for decided, elected, why in round_tables.reasons_in(recorded, names)
                for a in decided
            }
            for a in sorted({*recorded.tallies, *decisions}):
                where = inert(count.rule), row["round"], inert(names[a])
                words = map(inert, (recorded.meaning, *decisions.get(a, ("", ""))))
                numbers = row["tallies"][a], row["transfers"][a]
                others = map(recorded.figures.get, figures)
                writer.writerow([*where, *numbers, *words, *others, which])
    return text.getvalue().encode()

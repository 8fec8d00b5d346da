"""Show the ballots of an example as a table, under a title that gives its sizes.

An inter-profile axiom, such as monotonicity, compares two profiles, so the table marks the change.
If the example turns on the approval sets that were derived from rankings, those are shown too:

    voters  ballot         approves  change
    6       D > A > B > C  {A, D}    -1
    0       D > C > A > B  {C, D}    +1
"""

from collections.abc import Sequence

from avr_bench.display.phrases import Rankings, phrase
from avr_bench.display.table import Table
from avr_bench.elections.profile_text import MarkedLine
from avr_bench.support.wording import counted


def ballots_table(
    title: str, lines: Sequence[MarkedLine], n: int | None, m: int | None, k: int
) -> Table:
    """Return the table of an example with n voters, m alternatives and k seats.

    The title leaves out a size that is None, and a column that would be empty is left out too.
    """
    columns: dict[str, list[str]] = {
        "voters": [f"{line.voters:,}" for line in lines],
        "ballot": [Rankings(line.ballot) for line in lines],
        "approves": [line.approves for line in lines],
        "change": [f"{line.change:+,}" if line.change else "" for line in lines],
    }
    headings = [heading for heading, cells in columns.items() if any(cells)]
    rows = [[columns[heading][row] for heading in headings] for row in range(len(lines))]

    sizes = {"voter": n, "alternative": m, "seat": k}
    sizes_text = ", ".join(counted(size, noun) for noun, size in sizes.items() if size)
    return Table(phrase(title, f": {sizes_text}"), headings, rows, text_columns=len(headings))

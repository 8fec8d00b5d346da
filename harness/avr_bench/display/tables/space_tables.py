"""Show how far from the centre each rule's winners lie, for profiles in the plane.

A run stores histograms of where the voters, the alternatives and each rule's winners lie. A rule
that seeks consensus elects near the voters' centre, while a proportional one has about the voters'
own mean distance.
"""

from math import ldexp

from avr_bench.display.phrases import Name, names_of_kind
from avr_bench.display.table import Table
from avr_bench.metrics.space.space_kind import mean_distances_from_centre
from avr_bench.results.leaderboard import Leaderboard

# The stored histograms start with these two, and those of the rules follow.
REFERENCE_TITLES = ("all voters", "all alternatives")


def centre_distance_text(distance: float) -> str:
    """Write a distance from the centre with three significant digits, as in `.250`."""
    return f"{distance:#.3g}".removeprefix("0").removesuffix(".")


def centre_distances_table(board: Leaderboard) -> Table:
    """Return each rule's mean distance from the centre, pooled and under each distribution."""
    groups = [list(board.places.values())]
    headings = ["rule", "all"]
    if len(board.places) > 1:
        groups += [[places] for places in board.places.values()]
        headings += names_of_kind("distribution", board.places)
    columns = [mean_distances_from_centre(group) for group in groups]

    references = len(REFERENCE_TITLES)
    # By its position among the histograms, this has each row's title: the rules, then the rest.
    titles: dict[int, str] = {references + r: Name.of("rule", board.rules[r]) for r in board.order}
    titles.update(enumerate(REFERENCE_TITLES))
    rows = []
    for position, title in titles.items():
        rows.append([title, *(centre_distance_text(column[position]) for column in columns)])

    side = max(ldexp(1, places.histograms.grid.exponent) for places in board.places.values())
    note = (
        "The centre is the mean position of a distribution's voters. Each point counts as lying at "
        f"the middle of its square in a stored grid, whose side is at most {side:.3g}."
    )
    title = "The winners' mean distance from the centre"
    return Table(title, headings, rows, footer_rows=references, notes=[note])

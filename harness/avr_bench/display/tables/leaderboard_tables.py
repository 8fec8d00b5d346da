"""A run's results as tables."""

from collections.abc import Iterable, Sequence
from typing import Any

from avr_bench.display.table import MARKS, Table, distance_text, duration, rate, rates_note
from avr_bench.display.tables import breakdown_tables, inter_profile_tables, measure_tables
from avr_bench.kernels.arrays import Floats
from avr_bench.metrics.inference.statistics import wilson
from avr_bench.plugins.plugin_kinds import OVERLAP
from avr_bench.results.breakdown import Breakdown, pooled_rows
from avr_bench.results.finished_run import Results
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.results.settings import unusual_settings
from avr_bench.support.wording import counted

BOUNDS = "Unranked rows are bounds."


def learned_models(results: Results) -> Table:
    """A row for each fitted model whose learner gives a summary of it."""
    rows = [
        [
            model["rule"],
            "{distribution}, m={m}, k={k}".format(**model["trained_on"]),
            model["summary"],
        ]
        for model in results.manifest["models"]
        if model["summary"]
    ]
    return Table("Learned models", ["rule", "trained on", "model"], rows, 3)


def _bounds(board: Leaderboard) -> int:
    return sum(map(board.is_bound, board.order))


def _all_axioms(board: Leaderboard) -> tuple[str, ...]:
    return *board.axioms, *board.cells[0].inter_profile


def not_applicable(board: Leaderboard) -> list[str]:
    """Notes that name the suite's rules, axioms and measures that this leaderboard leaves out."""
    notes = []
    for kind, everything, used, reasons in (
        ("Rules", board.about_rules, board.rules, board.left_out.rules),
        ("Axioms", board.about_axioms, _all_axioms(board), board.left_out.axioms),
    ):
        if missing := [label for label in everything if label not in (*used, *reasons)]:
            notes.append(f"{kind} not applicable, since they need rankings: {', '.join(missing)}.")
        if reasons:
            notes.append(
                f"{kind} left out, since they cannot serve these sizes: {', '.join(reasons)}."
            )
    if unused := [label for label in board.about["measures"] if label not in board.measures]:
        notes.append(
            f"Measures left out, since they cannot serve these profiles: {', '.join(unused)}."
        )
    if narrowed := board.left_out.narrowed:
        notes.append(f"Only the axioms that remain are used by {', '.join(narrowed)}.")
    return notes


def weights_note(board: Leaderboard) -> list[str]:
    """A note that gives the axioms' weights, unless they are all 1."""
    pairs = zip(board.axioms, board.weights, strict=True)
    given = [f"{axiom} {weight:g}" for axiom, weight in pairs if weight != 1]
    rest = "; 1 for the rest" if len(given) < len(board.axioms) else ""
    return [f"Weights: {', '.join(given)}{rest}."] if given else []


def settings_note(board: Leaderboard) -> list[str]:
    """Return a note on the rules, axioms and measures that are not at their defaults, if any."""
    rules = [board.about_rules[label] for label in board.rules]
    others = [
        entry for kind in board.about if kind != "rules" for entry in board.about[kind].values()
    ]
    settings = unusual_settings(rules, others)
    return [f"Not at the defaults: {settings}."] if settings else []


def title_of(board: Leaderboard) -> str:
    """The leaderboard's name, and how much it holds."""
    sizes = f"{counted(board.profiles, 'profile')} in {counted(len(board.cells), 'cell')}"
    kind = "committee axiom" if board.inter_profile else "axiom"
    return f"{board.name}: {sizes}, {counted(len(board.axioms), kind)}"


def ranking(board: Leaderboard, brief: bool = False) -> Table:
    """The rules, best first, with their AVR, its interval and their range of ranks.

    Unless it is `brief`, it also has their mean over each family of axioms, and their time.
    """
    headings = ["#", "rule", "AVR", "95% CI", "sig."]
    rows, about = measure_tables.ranked_rows(board.avr), board.rows()
    note = ["AVR: the share of axioms violated; lower is better."]
    note.append(f"sig.: {measure_tables.SIGNIFICANCE}")

    def column(heading: str, cells: Iterable[str], meaning: str) -> None:
        headings.append(heading)
        note.append(f"{heading}: {meaning}.")
        for row, cell in zip(rows, cells, strict=True):
            row.append(cell)

    if len((apart := Breakdown.of(board)).parts) > 1:
        ranges = (breakdown_tables.rank_range(apart, row["rule"]) for row in about)
        column("ranks", ranges, "its best and worst under any one distribution")
    if not brief:
        for family in board.families:
            means = (rate(row[f"{family}_avr"], 4) for row in about)
            column(_abbreviated(family), means, f"over the {family} axioms")
        seconds = (row["seconds_per_profile"] for row in about)
        column("time", (duration(own) if own else "" for own in seconds), "per profile")
    if _bounds(board):
        note.append(BOUNDS)
    notes = [" ".join(note), *weights_note(board), *not_applicable(board)]
    return Table(title_of(board), headings, rows, 2, _bounds(board), notes)


def _abbreviated(name: str) -> str:
    if len(name) <= 8:
        return name
    return f"{name[:5] if name[5] in 'aeiou' else name[:6]}."


def by_axiom(board: Leaderboard) -> Table:
    """The table of each rule's violation rate on each axiom."""
    rows = [
        [
            board.rules[r],
            *(
                rate(x) + MARKS[claim]
                for x, claim in zip(board.rates[r], board.claims[r], strict=True)
            ),
        ]
        for r in board.order
    ]
    note = rates_note(board.units, set(board.claims.flat))
    return Table(
        "Violation rate by axiom", ["rule", *board.axioms], rows, apart=_bounds(board), notes=[note]
    )


def distances(
    board: Leaderboard,
    matrix: Floats,
    title: str = "Distance between committees",
    top: int | None = None,
) -> Table:
    """A matrix of distances between rules as a triangular table, best rule first."""
    order, largest = board.order[:top], matrix.max()
    rows = [
        [
            str(i + 1),
            board.rules[a],
            *(distance_text(matrix[a, b], largest) for b in order[:i]),
            "–",
            *("" for _ in order[i + 1 :]),
        ]
        for i, a in enumerate(order)
    ]
    headings = ["", "rule", *(str(i + 1) for i in range(len(order)))]
    return Table(title, headings, rows, 2, notes=[distance_note(board)])


def distance_note(board: Leaderboard) -> str:
    """What the board's distances mean."""
    if board.distance:
        return f"The distance is {board.distance.label}."
    return "0 means always the same committee, and 1 as different as committees can be."


def as_json(results: Results, by: Sequence[str] = ()) -> dict[str, Any]:
    """The results as `run` prints them in JSON, with the leaderboards by each of `by`."""
    boards = []
    for board in results.boards:
        low, high = wilson(board.rates, board.units)
        violations = board.total("violations")
        rows, measured = pooled_rows(board), measure_tables.as_json(board)
        inter = inter_profile_tables.as_json(board.inter_profile) if board.inter_profile else {}
        for row, r in zip(rows, board.order, strict=True):
            row["axioms"] = {
                axiom: {
                    "violations": int(violations[r, a]),
                    "rate": board.rates[r, a],
                    "low": low[r, a],
                    "high": high[r, a],
                    "claim": str(board.claims[r, a]) or None,
                }
                for a, axiom in enumerate(board.axioms)
            }
            row |= {"inter_profile": inter[row["rule"]]} if inter else {}
            row["measures"] = measured[row["rule"]]
            if board.distances is not None:
                row["distances"] = dict(zip(board.rules, board.distances[r].tolist(), strict=True))
        unused = [
            label
            for label in (*board.about_rules, *board.about_axioms)
            if label not in (*board.rules, *_all_axioms(board))
        ] + [label for label in board.about["measures"] if label not in board.measures]
        boards.append(
            {
                "name": board.name,
                "profiles": board.profiles,
                "weights": dict(zip(board.axioms, board.weights, strict=True)),
                "rules": rows,
                "not_applicable": unused,
                "left_out": board.left_out.model_dump(),
                "denominators": board.denominators(),
                "ties": board.ties(),
                **{f"by_{key}": Breakdown.of(board, key).rows() for key in by},
            }
        )
    kept = {
        key: results.manifest[key] for key in ("partial", "failures", "refuted", "models", "notes")
    }
    distance = next(iter(results.entries("distances")), OVERLAP)
    return {"folder": str(results.folder), "distance": distance, "boards": boards, **kept}

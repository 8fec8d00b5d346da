"""Make a leaderboard's LaTeX files, from the tables that `display/sections.py` lists.

They cover only what the user selected, and then each has a note that says so.
"""

from dataclasses import replace

from avr_bench.display.phrases import listed, names_of_kind, phrase
from avr_bench.display.renderers.latex import LatexWriter, latex_name
from avr_bench.display.sections import SECTIONS, TableRequest
from avr_bench.display.tables.leaderboard_tables import BOUNDS_NOTE
from avr_bench.display.tables.stored_example_tables import conflict_example_tables
from avr_bench.report.figures.drawing import MOST_ROWS
from avr_bench.report.view import ReportView
from avr_bench.results.finished_run import Results
from avr_bench.results.leaderboard import Leaderboard


def latex_tables(results: Results, board: Leaderboard, view: ReportView) -> dict[str, bytes]:
    """Return the LaTeX files for the leaderboard's selected part, by their names without `.tex`."""
    selected = view.selected_part(board)
    if selected is None:
        return {}
    has_all_axioms = selected.axioms == board.axioms
    is_whole = has_all_axioms and len(selected.cells) == len(board.cells)
    request = TableRequest(
        results, selected, medium="latex", most_distance_rules=MOST_ROWS, is_whole=is_whole
    )
    writer = LatexWriter(_latex_names(results), view.highlight)
    selection_note = view.selection.note(board, selected)

    # A mean over some of the axioms looks like the whole AVR, so the table itself names them.
    footnotes = []
    if view.selection.axioms is not None:
        axioms = listed(names_of_kind("axiom", selected.all_axioms))
        footnotes = [phrase("Axioms: ", axioms, ".")]

    files = {}
    for section in SECTIONS:
        for name, table, _ in section.tables(request):
            notes = [note for note in (*table.notes, selection_note) if note]
            if not has_all_axioms:
                # `min` and `max` chose their committees by all the axioms, so they bound nothing.
                notes = [note.replace(f" {BOUNDS_NOTE}", "") for note in notes]
            is_about_axioms = section.key not in ("measures", "space", "distances")
            files[name] = writer.table(
                replace(table, notes=notes), footnotes if is_about_axioms else ()
            )
    if is_whole and (examples := list(conflict_example_tables(results, board))):
        files["conflict-examples"] = writer.document(examples)
    return {name: text.encode() for name, text in files.items()}


def _latex_names(results: Results) -> dict[tuple[str, str], str]:
    """Return the names that the suite's entries gave as `latex`, by their kind and label."""
    given = results.manifest.get("latex_names", {})  # Older results have none.
    names = {}
    for kind in ("rule", "axiom", "measure", "distribution"):
        for label, record in results.entries(f"{kind}s").items():
            if latex := given.get(f"{kind} {label}"):
                names[kind, label] = latex_name(latex, record)
    return names

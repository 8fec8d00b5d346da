// The page prints whole, with every view and every fold.
// Paper cannot scroll, so a wide table is printed in pieces that each repeat its names.

const PAPER_WIDTH = 680; // pixels between the margins of A4 or Letter

function piecesOf(table) {
  const cells = [...table.rows[0].cells];
  const repeated = 1 + cells.findIndex((cell) => cell.classList.contains("pin"));
  const widths = cells.map((cell) => cell.getBoundingClientRect().width);
  const room = PAPER_WIDTH - sum(widths.slice(0, repeated));
  const pieces = [[]];
  for (let c = repeated; c < cells.length; c++) {
    if (pieces.at(-1).length && sum([...pieces.at(-1), c].map((own) => widths[own])) > room) pieces.push([]);
    pieces.at(-1).push(c);
  }
  return pieces.map((own) => (c) => c < repeated || own.includes(c));
}

let foldsOpened = [];

function prepare() {
  restore();
  document.body.classList.add("whole"); // so that every table can be measured
  foldsOpened = [...document.querySelectorAll("details:not([open])")];
  foldsOpened.forEach((fold) => (fold.open = true));

  const tables = [...document.querySelectorAll(".scroll > table")].filter((table) => table.rows.length);
  for (const [table, pieces] of tables.map((table) => [table, piecesOf(table)])) {
    for (const holds of pieces.length > 1 ? pieces : []) {
      const piece = table.cloneNode(true);
      piece.classList.add("piece");
      for (const row of piece.rows) [...row.cells].forEach((cell, c) => holds(c) || cell.remove());
      table.before(piece);
    }
  }
}

function restore() {
  document.querySelectorAll(".piece").forEach((piece) => piece.remove());
  foldsOpened.splice(0).forEach((fold) => (fold.open = false));
  document.body.classList.remove("whole");
}

addEventListener("beforeprint", prepare);
addEventListener("afterprint", restore);

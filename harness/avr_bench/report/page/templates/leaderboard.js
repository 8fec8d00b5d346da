// The filtered tables. All their settings live in the address's query, and its # names a view.

const SETTINGS = ["metric", ...FIELDS, "axiom", "intervals", "spread", "sort", "order"];

// Text only ever goes in as text, so labels cannot become markup.
function add(parent, tag, text = "", properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
}

function drawRow(body, row, { columns, intervals, metric }) {
  const line = add(body, "tr", "", { className: row.unranked ? "unranked" : "" });
  for (const column of columns) {
    const cell = add(line, "td", column.id === "rule" ? "" : column.text(row), { className: column.style ?? "" });
    if (column.id === "rule") {
      const term = termOf("rule", row.label);
      cell.classList.toggle("long", row.label.length > 16);
      add(cell, "span", "", { className: "swatch" }).style.background = row.colour;
      add(cell, "a", row.label, { href: `#${term.id}`, title: term.meaning });
    } else if (column.interval) {
      cell.title = span(column.interval(row), { digits: 6 });
      if (intervals) add(cell, "small", span(column.interval(row), {}));
      cell.classList.toggle("zero", column.key(row) === 0);
      if (metric.axioms) cell.style.background = `rgb(66 146 198 / ${0.7 * Math.sqrt(column.key(row))})`;
    }
  }
}

function drawTable(table, view, sortBy) {
  table.replaceChildren();
  if (!view.rows.length) return;
  const head = add(add(table, "thead"), "tr");
  for (const column of view.columns) {
    const title = (column.interval && termOf(view.spread ? "distribution" : "axiom", column.heading)?.meaning) || "";
    const cell = add(head, "th", "", { className: column.style ?? "", title, onclick: () => sortBy(column) });
    add(cell, "button", column.heading);
    // The first click puts the best first, which for some measures is the highest.
    const isRising = view.direction > 0 !== Boolean(column.highestFirst);
    if (column === view.sorted) cell.setAttribute("aria-sort", isRising ? "ascending" : "descending");
  }
  const body = add(table, "tbody");
  view.rows.forEach((row) => drawRow(body, row, view));
}

function optionsOf({ data, metric }) {
  const ordered = (name, values) => (name === "distribution" ? values : [...values].sort((a, b) => a - b));
  return {
    metric: data.metrics.map((own, i) => [i ? own.key : "", own.label]),
    ...Object.fromEntries(
      Object.entries(data.fields).map(([name, values]) => [name, [["", "all"], ...ordered(name, values).map((value) => [value, value])]]),
    ),
    axiom: axiomChoices(metric).map(({ value, text }) => [value, text]),
  };
}

function start(box) {
  const data = JSON.parse(box.querySelector("script").textContent);
  const find = (selector) => box.querySelector(selector);
  const keyOf = (name) => `${box.dataset.number}.${name}`;
  const asked = (name) => new URLSearchParams(location.search).get(keyOf(name)) ?? "";
  let view, drawn;

  function change(settings) {
    const address = new URL(location);
    for (const [name, value] of Object.entries(settings)) {
      if (value) address.searchParams.set(keyOf(name), value);
      else address.searchParams.delete(keyOf(name));
    }
    history.pushState(null, "", address);
    draw();
  }

  function sortBy(column) {
    change({ sort: column.id, order: column === view.sorted && view.direction > 0 ? "reversed" : "" });
    find("th[aria-sort] button").focus({ preventScroll: true });
  }

  function draw() {
    const settings = SETTINGS.map(asked);
    if (drawn !== JSON.stringify(settings)) {
      drawn = JSON.stringify(settings);
      view = viewOf(data, asked);
      drawTable(find(".leaderboard"), view, sortBy);
      markEdges(find(".scroll"));
    }
    const options = optionsOf(view);
    for (const select of box.querySelectorAll("select")) {
      select.replaceChildren(...options[select.name].map(([value, text]) => new Option(text, value)));
      select.value = asked(select.name);
      select.parentNode.hidden = select.length < 2;
    }
    find("[name=intervals]").checked = view.intervals;
    find("[name=intervals]").parentNode.hidden = !view.choice;
    find("[name=spread]").checked = view.spread;
    find("[name=spread]").parentNode.hidden = !data.fields.distribution;
    find(".shown").textContent = view.status;
    find(".shown").classList.toggle("warning", !view.rows.length);
    find(".legend").textContent = view.notes.join(" ");
    find("[name=reset]").disabled = !settings.some(Boolean);
    const { command, files, lacksIntervals } = latexCommand(view);
    find(".command").textContent = command;
    find(".command-files").textContent = files.join(" and ");
    find(".command-limit").hidden = !lacksIntervals;
    find(".export").hidden = !view.rows.length;
  }

  for (const select of box.querySelectorAll("select")) {
    const forgotten = select.name === "metric" ? { axiom: "", sort: "", order: "" } : {};
    select.onchange = () => change({ [select.name]: select.value, ...forgotten });
  }
  for (const name of ["intervals", "spread"]) {
    find(`[name=${name}]`).onchange = (event) => change({ [name]: event.target.checked ? "yes" : "" });
  }
  find("[name=reset]").onclick = () => change(Object.fromEntries(SETTINGS.map((name) => [name, ""])));
  find("[name=download]").onclick = () => downloadCsv(view);
  addEventListener("popstate", draw);
  addEventListener("pageshow", draw);
  draw();
}

document.querySelectorAll(".filtered").forEach(start);

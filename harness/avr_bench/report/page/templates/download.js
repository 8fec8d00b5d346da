// The shown table as a CSV file, and the command that writes it as LaTeX.
// Labels stay text in the file, as in results/csv_tables.py.

function csvCell(value) {
  if (typeof value === "number") return isFinite(value) ? String(value) : "";
  const inert = /^[=+\-@']/.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function asCsv({ rows, columns, filters, sample, intervals, metric, choice }) {
  const ends = (column, row) =>
    intervals && column.interval ? column.interval(row).map((end, i) => [`${column.heading} ${i ? "high" : "low"}`, end]) : [];
  const records = rows.map((row) => [
    ...columns.flatMap((column) => [...column.values(row), ...ends(column, row)]),
    ["metric", metric.label],
    ...(choice ? [["axiom", choice.name || "all"]] : []),
    ...filters.map(({ name, value }) => [name, value]),
    ["profiles", sample.profiles],
  ]);
  const lines = [records[0].map(([name]) => name), ...records.map((record) => record.map(([, value]) => value))];
  return lines.map((line) => `${line.map(csvCell).join(",")}\n`).join("");
}

// Words that tell this view from others, such as "avr-k-2-jr", for the name of a file or folder.
function stemOf({ metric, filters, choice }, ...first) {
  const words = [...first, metric.label, ...filters.map(({ name, value }) => `${name} ${value}`), choice?.name];
  return (words.join(" ").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["table"]).join("-").slice(0, 80);
}

function downloadCsv(view) {
  const href = URL.createObjectURL(new Blob([asCsv(view)], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: `${stemOf(view, view.data.name)}.csv` }).click();
}

const shellWord = (word) => (/^[\w=.-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

// The command that writes the view as LaTeX, and the files in which it puts the view's tables.
function latexCommand(view) {
  const { data, metric, choice, filters, intervals, apart } = view;
  const folder = `report-${stemOf(view)}`;
  const words = filters.flatMap(({ name, value }) => (name === "distribution" ? [`--distributions=${value}`] : [`-${name}`, `${value}`]));
  if (choice?.name) {
    // The command would take a family's name for an axiom that has the same label.
    const names = metric.axioms.includes(choice.name) ? choice.axioms.map((a) => metric.axioms[a]) : [choice.name];
    words.push(...names.map((name) => `--axioms=${name}`));
  }

  const { means, axioms, stem } = metric.tables;
  const isByDistribution = apart.length > 1;
  let tables = [means];
  if (isByDistribution) {
    tables = [`${stem}-by-distribution`];
  } else if (choice && choice.group === undefined) {
    tables = [`${axioms}-intervals`]; // Only this table has the Wilson interval of a single rate.
  } else if (choice) {
    tables.push(intervals ? `${axioms}-intervals` : axioms);
  }
  return {
    command: ["avr-bench", "report", ".", ...words, "--out", folder].map(shellWord).join(" "),
    lacksIntervals: isByDistribution,
    files: tables.map((name) => `${folder}/tables/${data.prefix}${name}.tex`),
  };
}

// From what the address asks for to the rows, columns and words of the filtered table.

const MARKS = { proven: "✓", refuted: "!", "": "" };
const FIELDS = ["distribution", "m", "k", "n"];
const counted = (count) => count.toLocaleString("en");

// As Python writes it: an exact half, such as 1/32 to four digits, goes to the even digit.
function fixed(value, digits) {
  const cut = value.toFixed(digits + 1).replace(/\.?.$/, "");
  return (value * 2 ** (digits + 1)) % 2 === 1 && cut.at(-1) % 2 === 0 ? cut : value.toFixed(digits);
}

function number(value, { digits = 4, exponent = false }) {
  const size = Math.abs(value);
  const text = exponent ? size.toExponential(digits).replace(/(e.)(\d)$/, "$10$2") : fixed(size, digits);
  return value === 0 ? "0" : (value < 0 ? "-" : "") + text.replace(/^0\./, ".");
}

function span([low, high], format) {
  return isFinite(low) && isFinite(high) ? `${number(low, format)}${low >= 0 ? "–" : " to "}${number(high, format)}` : "unknown";
}

// The choices of the axiom filter.
function axiomChoices({ axioms, groups }) {
  const grouped = (groups ?? []).map(([name, members, points], group) => ({
    value: name && `family:${name}`,
    text: `all ${name}`.trim(),
    name,
    axioms: members,
    points,
    group,
  }));
  const single = (axioms ?? []).map((name, a) => ({ value: name, text: name, name, axioms: [a] }));
  return [...grouped, ...single];
}

// `asked` gives a setting's value in the address, or "" for its default.
function viewOf(data, asked) {
  const unknown = [];
  const chosen = (name, options, valueOf) => {
    const found = options.find((option) => String(valueOf(option)) === asked(name));
    if (asked(name) && found === undefined) unknown.push(`${name} = ${asked(name)}`);
    return found;
  };
  const metric = chosen("metric", data.metrics, (metric) => metric.key) ?? data.metrics[0];
  const choice = chosen("axiom", axiomChoices(metric), (choice) => choice.value) ?? axiomChoices(metric)[0];
  const fields = Object.keys(data.fields);
  const filters = FIELDS.map((name) => ({ name, at: fields.indexOf(name), value: chosen(name, data.fields[name] ?? [], String) }))
    .filter(({ value }) => value !== undefined);
  const matching = (parts, some) => parts.filter((part) => some.every(({ at, value }) => part.where[at] === value));
  const parts = unknown.length ? [] : matching(metric.parts, filters);
  const view = { data, metric, choice, filters, intervals: asked("intervals") === "yes", sample: sampleOf(parts, data.files) };
  view.spread = asked("spread") === "yes" && "distribution" in data.fields;
  view.apart = (view.spread ? data.fields.distribution : [])
    .map((value) => [value, matching(parts, [{ at: fields.indexOf("distribution"), value }])])
    .filter(([, own]) => own.length)
    .map(([name, own]) => ({ name, sample: sampleOf(own, data.files) }));
  view.columns = columnsOf(view);
  const sorted = view.columns.find((column) => column.id === asked("sort"));
  view.sorted = sorted ?? view.columns[2];
  view.direction = sorted && asked("order") === "reversed" ? -1 : 1;
  view.rows = parts.length ? rowsOf(view) : [];
  if (unknown.length) {
    view.status = `The address asks for ${unknown.join(" and ")}, which this table does not offer.`;
  } else if (!parts.length) {
    const helping = filters.filter((one) => matching(metric.parts, filters.filter((other) => other !== one)).length);
    view.status = data.metrics.some((other) => matching(other.parts, filters).length)
      ? `The measure ${metric.label} cannot serve the profiles with ${named(filters)}.`
      : `This leaderboard has no profiles with ${named(filters)}.`;
    if (helping.length) view.status += ` Set ${helping.map(({ name }) => name).join(" or ")} to “all” to see some.`;
  } else {
    view.status = statusOf(view);
  }
  view.notes = parts.length ? notesOf(view) : [];
  return view;
}

const named = (filters) => filters.map(({ name, value }) => `${name} = ${value}`).join(", ");
const lossOf = (metric, value) => (metric.better === "higher" ? -value : value);
const isNarrowed = ({ metric, choice }) => choice?.axioms.length < metric.axioms?.length;

function rowsOf({ data, metric, choice, sample, apart, sorted, direction }) {
  const over = (own, r) => (metric.axioms ? ratesOf(metric, own, r, choice) : possible(valuesOf(own, r), metric.within));
  const rows = metric.rules.map((rule, r) => ({
    ...data.rules[rule],
    ...over(sample, r),
    apart: apart.map((own) => over(own.sample, r)),
    claims: metric.claims?.[r],
  }));
  const losses = rows.filter((row) => !row.unranked).map((row) => lossOf(metric, row.mean));
  for (const row of rows) row.rank = row.unranked ? "" : 1 + losses.filter((loss) => loss < lossOf(metric, row.mean)).length;
  const compare = (a, b) => (a > b) - (a < b);
  return rows.sort((a, b) => a.unranked - b.unranked || direction * compare(sorted.key(a), sorted.key(b)));
}

// A column has a `key` to sort by, its `text`, and the unrounded `values` that a CSV file gets.
function columnsOf({ metric, choice, filters, spread, apart }) {
  const column = (id, heading, value, text, more = {}) => ({
    id,
    heading,
    key: value,
    text: (row) => text(value(row), row),
    values: (row) => [[more.name ?? heading, value(row)]],
    ...more,
  });
  const axioms = choice?.axioms ?? [];
  const byMean = (row) => lossOf(metric, row.mean);
  const highestFirst = metric.better === "higher";
  const families = choice?.group === 0 ? axiomChoices(metric).filter((own) => own.group && own.axioms.length < axioms.length) : [];
  const heading = !choice ? "mean" : choice.group === undefined ? "rate" : choice.name ? `${choice.name} ${metric.label}` : metric.label;
  const time = column("time", "µs per profile", (row) => (row.seconds ?? 0) * 1e6, (value) => (value ? value.toFixed(1) : ""));
  const first = [
    column("rank", "#", (row) => row.rank, String, { key: byMean, name: "rank" }),
    column("rule", "rule", (row) => row.label, String, { style: "text pin" }),
    column("mean", heading, (row) => row.mean, (mean) => number(mean, metric), { key: byMean, highestFirst, style: "mean" }),
    column("interval", "95% CI", (row) => row.interval, (ends) => span(ends, metric), {
      key: (row) => lossOf(metric, row.interval[1]),
      highestFirst,
      values: (row) => [["low", row.interval[0]], ["high", row.interval[1]]],
    }),
  ];
  const under = ({ name }, d) =>
    column(`under:${name}`, name, (row) => row.apart[d].mean, (mean) => number(mean, metric), {
      key: (row) => lossOf(metric, row.apart[d].mean),
      highestFirst,
      interval: (row) => row.apart[d].interval,
    });
  if (spread) return [...first, ...apart.map(under)];
  return [
    ...first,
    ...families.map((own) => column(own.value, own.name, (row) => row.over(own.points), (mean) => number(mean, metric))),
    ...axioms.map((a) =>
      column(`axiom:${metric.axioms[a]}`, metric.axioms[a], (row) => row.rates[a], (rate, row) => number(rate, { digits: 3 }) + MARKS[row.claims[a]], {
        interval: (row) => row.axiomInterval(a),
      }),
    ),
    ...(filters.length ? [] : [time]),
  ];
}

function statusOf(view) {
  const { data, metric, choice, filters, sample } = view;
  const share = (some, all) => (some < all ? `${counted(some)} of ${counted(all)}` : counted(all));
  const profiles = `${share(sample.profiles, data.profiles)} profile${data.profiles === 1 ? "" : "s"}`;
  const axioms = isNarrowed(view) ? `, and ${share(choice.axioms.length, metric.axioms.length)} axioms (${choice.name})` : "";
  const better = metric.better === "higher" ? "Higher" : "Lower";
  return `${metric.label} over ${profiles}${filters.length ? ` (${named(filters)})` : ""}${axioms}. ${better} is better.`;
}

function notesOf(view) {
  const { data, metric, choice, filters, rows } = view;
  const unranked = rows.filter((row) => row.unranked).map((row) => row.label).join(", ");
  const absent = data.rules.filter((_, r) => !metric.rules.includes(r)).map((rule) => rule.label).join(", ");
  const bounding = metric.key === "AVR" && !isNarrowed(view);
  const single = choice ? choice.group === undefined && termOf("axiom", choice.name) : termOf("measure", metric.label);
  const weighted = choice?.group !== undefined && metric.weighted;
  return [
    metric.key === "IVR" && "IVR: the share of inter-profile axioms violated.",
    single?.meaning && `${choice?.name ?? metric.label}: ${single.meaning}`,
    unranked && bounding && `Unranked rows are bounds: ${unranked}.`,
    unranked && !bounding && `Unranked, for reference: ${unranked}. They choose by the whole AVR, so here a rule can do better or worse than they do.`,
    absent && `Not shown, since not every axiom can judge them: ${absent}.`,
    weighted,
    choice && "0: none seen. .000: seen, but rarely. ✓: proven. !: claimed, but violated.",
    view.spread && "Each further column gives the same under one distribution alone.",
    filters.length && "The time is left out, since it is known only over all profiles.",
  ].filter(Boolean);
}

// The glossary's terms, each with the labels that the suite gives it and its first paragraph.
const TERMS = [...document.querySelectorAll("dt")].map(({ id, dataset, nextElementSibling: definition }) => (
  { id, kind: dataset.kind, labels: JSON.parse(dataset.labels), meaning: definition.querySelector("p:not(.note)")?.textContent ?? "" }
));
const termOf = (kind, label) => TERMS.find((term) => term.kind === kind && term.labels.includes(label));

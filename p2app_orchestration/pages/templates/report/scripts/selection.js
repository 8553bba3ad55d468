// Which pairs an address selects, and in which order. The address is the explorer's only state.
const FILTERS = new Map([
  ["indication", { column: "indication", label: "Indication" }],
  ["owner", { column: "owner", label: "Owner" }],
  ["phase", { column: "phase", label: "Phase" }],
  ["modality", { column: "modality", label: "Modality" }],
  ["area", { column: "therapeutic_area", label: "Area" }],
  ["call", { column: "decision", label: "Call" }],
  // These have no menu. Other views link to them.
  ["group", { column: "disease_group", label: "Disease group", isHidden: true }],
  ["year", { column: "likely_approval_year", label: "Likely year", isHidden: true }],
]);
const DEFAULT_SORT = "-prob_approval";

// `sort` is a column's name, after a minus sign if descending. Missing values come last either way.
const sortedRows = once((sort) => {
  const rows = new Uint32Array(pairs.count).map((_, row) => row);
  if (sort === DEFAULT_SORT) return rows;
  const sign = sort.startsWith("-") ? -1 : 1;
  const name = sort.replace(/^-/, "");
  let { values, codes, texts } = pairs.column(name);
  if (texts) {
    const ranks = new Float64Array(texts.length);
    const alphabetical = [...texts.keys()].sort((a, b) => collator.compare(texts[a], texts[b]));
    alphabetical.forEach((code, rank) => (ranks[code] = code ? rank : NaN));
    values = Float64Array.from(codes, (code) => ranks[code]);
  }
  const keys = values.map((value) => (Number.isNaN(value) ? Number.MAX_VALUE : sign * value));
  return rows.sort((a, b) => keys[a] - keys[b] || a - b);
});

function sortOf(choices) {
  const sort = choices.get("sort") ?? "";
  return pairs.names.includes(sort.replace(/^-/, "")) ? sort : DEFAULT_SORT;
}

function filterCondition(name, wanted) {
  const { codes, texts } = pairs.column(name);
  const passes = new Uint8Array(texts.length);
  for (const text of wanted) passes[texts.indexOf(text)] = 1;
  return [{ codes, passes }];
}

// A pair must meet every condition, and meets one by passing any of its columns.
function selectedRows(choices, ignoredFilter) {
  const conditions = searchConditions(choices.get("q") ?? "");
  for (const [key, { column }] of FILTERS) {
    if (choices.has(key) && key !== ignoredFilter) conditions.push(filterCondition(column, choices.getAll(key)));
  }
  return conditions.reduce(rowsMeeting, sortedRows(sortOf(choices)));
}

function rowsMeeting(rows, columns) {
  const kept = new Uint32Array(rows.length);
  let count = 0;
  for (let at = 0; at < rows.length; at++) {
    let passes = 0;
    for (let place = 0; place < columns.length; place++) passes |= columns[place].passes[columns[place].codes[rows[at]]];
    if (passes) kept[count++] = rows[at];
  }
  return kept.subarray(0, count);
}

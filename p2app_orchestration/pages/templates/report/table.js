// The forecast table. Only one page of rows is ever in the document, and text enters it only as text.
"use strict";
const PAGE_SIZE = 15;
const data = JSON.parse(document.getElementById("forecast-data").textContent);
const columns = Object.fromEntries(data.columns.map((column) => [column.name, column]));
const allRows = Array.from({ length: data.count }, (_, row) => row);
const collator = new Intl.Collator("en", { numeric: true });
const [table, search, status, previous, next] = ["pairs", "search", "matches", "previous", "next"].map((id) =>
  document.getElementById(id),
);
const filters = [...document.querySelectorAll("select[data-column]")];
let [sorted, matching, page] = [allRows, allRows, 0];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function percent(value) {
  if (value < 0.001) return "<0.1%";
  if (value > 0.99) return ">99%";
  return `${(100 * value).toFixed(value < 0.0995 ? 1 : 0)}%`;
}

function textOf(column, row) {
  if (!column.texts) return percent(column.values[row]);
  const text = column.texts[column.values[row]];
  return column.kind === "list" ? text.replaceAll("|", "; ") : text;
}

function chance(row) {
  const [low, middle, high] = ["prob_low", "prob_approval", "prob_high"].map((name) => columns[name].values[row]);
  const [band, mark] = [element("i"), element("b")];
  Object.assign(band.style, { left: `${100 * low}%`, right: `${100 * (1 - high)}%` });
  mark.style.left = `${100 * middle}%`;
  const range = element("small", "", `${percent(low)} to ${percent(high)}`);
  const kind = high - low > data.vagueWidth ? "chance vague" : "chance";
  return element("div", kind, element("strong", "", percent(middle)), element("div", "interval", band, mark), range);
}

function reason(text) {
  const [, name, direction] = text.match(/^(.*) \((raises|lowers)\)$/) ?? [];
  if (!name) return text;
  const arrow = Object.assign(element("span", direction, direction === "raises" ? "▲ " : "▼ "), { title: direction });
  return element("span", "", arrow, name);
}

function contentOf(name, row) {
  if (name === "prob_approval") return chance(row);
  const text = textOf(columns[name], row);
  return name.startsWith("reason_") ? reason(text) : text;
}

function alignment(name) {
  return columns[name].texts || name === "prob_approval" ? name : "number";
}

function toggleFacts(line, row) {
  const wasOpen = line.ariaExpanded === "true";
  line.ariaExpanded = String(!wasOpen);
  if (wasOpen) return line.nextSibling.remove();
  const facts = data.columns.map((column) =>
    element("div", "", element("dt", "", column.heading), element("dd", "", textOf(column, row) || "–")),
  );
  const cell = element("td", "", element("dl", "", ...facts));
  cell.colSpan = data.shown.length;
  line.after(element("tr", "facts", cell));
}

function lineOf(row) {
  const cells = data.shown.map((name) => element("td", alignment(name), contentOf(name, row)));
  const line = Object.assign(element("tr", "pair", ...cells), { tabIndex: 0, ariaExpanded: "false" });
  // A drag that selects a name, to copy it, ends in a click too.
  line.onclick = () => getSelection().type === "Range" || toggleFacts(line, row);
  line.onkeydown = (event) => {
    if (event.key === "Enter") toggleFacts(line, row);
  };
  return line;
}

function showPage(number) {
  page = number;
  const [start, end] = [page * PAGE_SIZE, Math.min((page + 1) * PAGE_SIZE, matching.length)];
  table.tBodies[0].replaceChildren(...matching.slice(start, end).map(lineOf));
  const expected = matching.reduce((sum, row) => sum + columns.prob_approval.values[row], 0);
  const [first, last, count] = [start + 1, end, matching.length].map((value) => value.toLocaleString("en"));
  const approvals = expected.toLocaleString("en", { maximumFractionDigits: expected < 10 ? 1 : 0 });
  status.textContent = end
    ? `Pairs ${first} to ${last} of ${count}. Approvals expected among them all: ${approvals}.`
    : "No pair matches.";
  previous.disabled = page === 0;
  next.disabled = end === matching.length;
}

function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

// Each distinct text is tested once, however many rows hold it.
function holdsWord(word) {
  const tests = data.searched.map((name) => {
    const column = columns[name];
    column.folded ??= column.texts.map(folded);
    return [column.values, column.folded.map((text) => text.includes(word))];
  });
  return (row) => tests.some(([codes, holds]) => holds[codes[row]]);
}

function filterRows() {
  const tests = folded(search.value).split(/\s+/).filter(Boolean).map(holdsWord);
  for (const select of filters.filter((select) => select.value !== "")) {
    const [codes, code] = [columns[select.dataset.column].values, Number(select.value)];
    tests.push((row) => codes[row] === code);
  }
  matching = sorted.filter((row) => tests.every((test) => test(row)));
  showPage(0);
}

function alphabetical(texts) {
  return [...texts.keys()].sort((a, b) => collator.compare(texts[a], texts[b]));
}

function sortBy(column, heading) {
  const isDescending = heading.ariaSort ? heading.ariaSort === "ascending" : !column.texts;
  for (const other of heading.parentNode.children) other.ariaSort = null;
  heading.ariaSort = isDescending ? "descending" : "ascending";
  let keys = column.values;
  if (column.texts) {
    const ranks = new Uint32Array(column.texts.length);
    alphabetical(column.texts).forEach((code, rank) => (ranks[code] = rank));
    keys = keys.map((code) => ranks[code]);
  }
  sorted = [...allRows].sort((a, b) => (isDescending ? keys[b] - keys[a] : keys[a] - keys[b]));
  filterRows();
}

for (const name of data.shown) {
  const button = Object.assign(element("button", "", columns[name].heading), { title: columns[name].meaning });
  const heading = Object.assign(element("th", alignment(name), button), { scope: "col" });
  if (name === "prob_approval") heading.ariaSort = "descending";
  heading.onclick = () => sortBy(columns[name], heading);
  table.tHead.rows[0].append(heading);
}
for (const select of filters) {
  const { texts } = columns[select.dataset.column];
  select.append(...alphabetical(texts).map((code) => new Option(texts[code] || "Not stated", code)));
  select.onchange = filterRows;
}
search.oninput = filterRows;
previous.onclick = () => showPage(page - 1);
next.onclick = () => showPage(page + 1);
filterRows();

// The pipeline explorer. Only one page of its rows is in the document, except while it is printed.
const PAGE_SIZE = 25;
// A browser takes minutes to lay out more, and they would fill hundreds of sheets.
const MOST_PRINTED = 10_000;
const [SOON] = about.horizons;

function reasonOf(pair) {
  const [, name, direction] = pair.reason_1.match(/^(.*) \((raises|lowers)\)$/) ?? [];
  if (!name) return pair.reason_1;
  const arrow = withProperties(make(`span.${direction}`, direction === "raises" ? "▲ " : "▼ "), { title: direction });
  return [arrow, name, make("small", pair.main_fact)];
}

const expertOf = (pair) => pair.expert_probability >= 0 && [percent(pair.expert_probability), make("small.lowers", pair.expert_status)];

const PAIR_COLUMNS = [
  { name: "drug", heading: "Drug and owner", cell: (pair) => [pairLink(pair), make("small", pair.owner)] },
  { name: "indication", heading: "Indication", cell: (pair) => indicationLink(pair.indication) },
  { name: "stage", heading: "Stage", cell: (pair) => pair.stage },
  {
    name: "prob_approval",
    heading: "Chance of approval",
    cell: (pair) => chanceWithBand(pair.prob_approval, pair.prob_low, pair.prob_high),
  },
  { name: "expert_probability", heading: "Expert's chance", isNumber: true, cell: expertOf },
  { name: SOON.column, heading: `Within ${SOON.years} years`, isNumber: true, cell: (pair) => percent(pair[SOON.column]) },
  { name: "likely_approval_year", heading: "Year, if approved", isNumber: true, cell: (pair) => pair.likely_approval_year },
  { name: "benchmark_rate", heading: "Benchmark", isNumber: true, cell: (pair) => percent(pair.benchmark_rate) },
  { name: "reason_1", heading: "Main reason", cell: reasonOf },
  { name: "later_outcome", heading: "What happened", cell: (pair) => pair.later_outcome },
]
  .filter(({ name }) => pairs.names.includes(name))
  .map((column) => ({ ...column, kind: column.isNumber ? `${column.name}.number` : column.name }));

let selected = [];

function showRows(rows) {
  const lines = document.createDocumentFragment();
  for (const row of rows) lines.append(lineOf(PAIR_COLUMNS, pairs.row(row)));
  byId("pairs").tBodies[0].replaceChildren(lines);
}

function pageOf(choices) {
  return Math.max(1, Math.min(parseInt(choices.get("page")) || 1, Math.ceil(selected.length / PAGE_SIZE)));
}

function showExplorer(choices) {
  selected = selectedRows(choices);
  const [sort, start] = [sortOf(choices), (pageOf(choices) - 1) * PAGE_SIZE];
  const end = Math.min(start + PAGE_SIZE, selected.length);
  if (byId("search").value !== (choices.get("q") ?? "")) byId("search").value = choices.get("q") ?? "";
  showChosen(choices);
  byId("totals").replaceChildren(totalTiles(selected));
  showRows(selected.subarray(start, end));
  PAIR_COLUMNS.forEach(({ name }, at) => {
    byId("pairs").tHead.rows[0].cells[at].ariaSort = { [name]: "ascending", [`-${name}`]: "descending" }[sort] ?? null;
  });
  byId("matches").textContent = end
    ? `Pairs ${whole(start + 1)} to ${whole(end)} of ${whole(selected.length)}`
    : "No open pair matches. Pairs that are already approved or have failed are not listed.";
  // A disabled button would drop the keyboard's place.
  byId("previous").ariaDisabled = String(start === 0);
  byId("next").ariaDisabled = String(end === selected.length);
  byId("copied").textContent = "";
}

function turnPage(event, step) {
  if (event.target.ariaDisabled === "true") return;
  changeChoices((choices) => choices.set("page", pageOf(choices) + step));
  byId("matches").scrollIntoView({ block: "nearest" });
}

function sortBy(name) {
  changeChoices((choices) => {
    const [first, second] = pairs.column(name).texts ? [name, `-${name}`] : [`-${name}`, name];
    choices.set("sort", sortOf(choices) === first ? second : first);
    choices.delete("page");
  });
}

for (const column of PAIR_COLUMNS) {
  const heading = button(column.heading, () => sortBy(column.name));
  byId("pairs").tHead.rows[0].append(headingOf({ ...column, heading }));
}
byId("search").oninput = (event) => typeInto("q", event.target.value);
byId("previous").onclick = (event) => turnPage(event, -1);
byId("next").onclick = (event) => turnPage(event, 1);
byId("download").onclick = () => download(selected);
byId("copy").onclick = () => copyCells(pairs, about.columns, selected, byId("copied"));
byId("print").onclick = () => print();
addEventListener("beforeprint", () => {
  if (byId("pipeline").hidden) return;
  showRows(selected.subarray(0, MOST_PRINTED));
  byId("matches").textContent =
    selected.length > MOST_PRINTED
      ? `Only the first ${whole(MOST_PRINTED)} of ${whole(selected.length)} pairs are printed. Filter them, or download them all.`
      : `All ${counted(selected.length, "pair")}`;
});
addEventListener("afterprint", () => byId("pipeline").hidden || showExplorer(currentChoices()));

// Benchmarks to quote: the rows of benchmarks.csv for one choice of area, sponsors, split and goal.
const BENCHMARK_CHOICES = ["split", "area", "sponsors", "goal"];
const yearsText = (years) => years.toFixed(1);

function benchmarkCell(found) {
  if (!found) return make("span.muted", "too few pairs");
  const counts = make("small", `${whole(found.passed_count)} ${found.goal === "approval" ? "approved" : "passed"}, ${whole(found.failed_count)} failed, ${whole(found.open_count)} open`);
  const published =
    found.published_chance >= 0 &&
    make("div.published", `Published: ${percent(found.published_chance)}`, found.published_years >= 0 && `, ${yearsText(found.published_years)} years`);
  if (!(found.chance >= 0)) return [make("span.muted", "too few outcomes"), counts, published];
  const chance = chanceWithBand(found.chance, found.chance_low, found.chance_high);
  // Seven of seven is no rate of 100% to quote.
  if (!found.passed_count || !found.failed_count) {
    chance.classList.add("vague");
    chance.firstChild.textContent = found.passed_count ? "All" : "None";
    chance.lastChild.textContent = found.passed_count ? `${percent(found.chance_low)} or more` : `${percent(found.chance_high)} or less`;
  }
  if (published) chance.querySelector(".band").append(styled(make("u"), { left: share(found.published_chance) }));
  const length =
    found.years >= 0 &&
    make("div", `${yearsText(found.years)} years `, make("span.muted", `(${yearsText(found.years_low)} to ${yearsText(found.years_high)})`));
  return [chance, length, counts, published];
}

async function showBenchmarks(choices) {
  const table = await loadTable("benchmarks");
  const chosen = {};
  for (const name of BENCHMARK_CHOICES) {
    const select = byId(`benchmark-${name}`);
    select.value = choices.get(name);
    select.selectedIndex = Math.max(select.selectedIndex, 0);
    select.onchange = () => changeChoices((choices) => choices.set(name, select.value));
    // A split by kind of sponsor needs all of them.
    select.disabled = name === "sponsors" && chosen.split === "Kind of sponsor";
    if (select.disabled) select.value = "All";
    chosen[name] = select.value;
  }
  const isInScope = (found) => BENCHMARK_CHOICES.slice(1).every((name) => found[name] === chosen[name]);
  const rows = [...table.where("split", "All"), ...table.where("split", chosen.split)].map(table.row).filter(isInScope);
  const segments = new Map();
  for (const found of rows) {
    const name = found.split === "All" ? "All together" : found.segment;
    const segment = segments.get(name) ?? { name, size: 0, phases: new Map() };
    segment.phases.set(found.phase, found);
    segment.size += found.passed_count + found.failed_count + found.open_count;
    segments.set(name, segment);
  }
  const hasReview = byId("benchmarks").dataset.hasReview === "true";
  const phaseColumn = (phase) => {
    const heading = chosen.goal === "approval" || (phase === "Phase 3" && !hasReview) ? `${phase} to approval` : phase;
    return { heading, cell: ({ phases }) => [make("b.narrow-only", heading), benchmarkCell(phases.get(phase))] };
  };
  const nameOf = ({ name, phases }) => {
    const words = [...phases.values()][0].published_for;
    return [name, words && make("div.published", `Published for: ${words}`)];
  };
  const phases = [...new Set(rows.map((found) => found.phase))].sort();
  const columns = [{ heading: chosen.split, kind: "name", cell: nameOf }, ...phases.map(phaseColumn)];
  const largestFirst = [...segments.values()].sort((a, b) => b.size - a.size);
  byId("benchmark-table").replaceChildren(
    rows.length ? tableOf("table.wide.benchmarks", columns, largestFirst, 50) : note("Too few pairs for a benchmark."),
  );
  byId("benchmark-copied").textContent = "";
  byId("benchmark-copy").onclick = () => {
    const columns = table.names.map((name) => ({ name, heading: name }));
    copyCells(table, columns, rows.map((found) => found.index), byId("benchmark-copied"));
  };
}

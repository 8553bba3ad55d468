// Landscapes: an indication's competitors and an owner's pipeline, and the lists that lead to them.
const LANDSCAPES = {
  indications: { key: "indication", label: "Indication", nameOf: (pair) => pair.drug, detailOf: (pair) => pair.owner },
  owners: { key: "owner", label: "Owner", nameOf: (pair) => pair.drug, detailOf: (pair) => pair.indication },
};
const MOST_YEARS = 9;
// Only the likeliest pairs get a card, and the others are counted.
const [MOST_CARDS, MOST_IN_CELL] = [48, 6];
const SHADE_EDGES = [0, 0.05, 0.2, 0.5];

function notFound(noun) {
  return [title("Not in this report"), make("p", `It has no such ${noun}. `, link("#pipeline", "See the whole pipeline"), ".")];
}

// One for each indication or owner, the most approvals first.
const summariesOf = once((key) => {
  const [{ codes, texts }, phases] = [pairs.column(key), pairs.column("phase")];
  const [chances, soon] = ["prob_approval", SOON.column].map((name) => pairs.column(name).values);
  const [summaries, places] = [[], phases.texts.map((phase) => PHASES.indexOf(phase))];
  codes.forEach((code, row) => {
    summaries[code] ??= { code, name: texts[code], leader: row, counts: PHASES.map(() => 0), total: 0, soon: 0 };
    summaries[code].counts[places[phases.codes[row]]]++;
    summaries[code].total += chances[row];
    summaries[code].soon += soon[row];
  });
  return summaries.filter(({ name }) => name).sort((a, b) => b.total - a.total);
});

function showList(view, choices) {
  const [{ key, label, detailOf }, query] = [LANDSCAPES[view], choices.get("q") ?? ""];
  const fits = startsLike(key, query);
  const summaries = summariesOf(key).filter(({ code }) => fits(code));
  const leaderOf = ({ leader }) => {
    const pair = pairs.row(leader);
    return [pairLink(pair), ` ${percent(pair.prob_approval)}`, make("small", detailOf(pair))];
  };
  const columns = [
    { heading: label, kind: "name", cell: ({ name }) => link(addressOf(view, { name }), name) },
    { heading: "Approvals expected in the end", kind: "total", cell: ({ total }) => bar(total / summaries[0].total, expected(total)) },
    { heading: `Within ${SOON.years} years`, kind: "number", cell: ({ soon }) => expected(soon) },
    ...PHASES.map((heading, at) => ({ heading, kind: "number.count.wide-only", cell: ({ counts }) => whole(counts[at]) }))
      // An extract without filing dates cannot tell who is in review.
      .filter(({ heading }) => pairs.column("phase").texts.includes(heading)),
    { heading: "Likeliest pair", kind: "leader.wide-only", cell: leaderOf },
  ];
  const find = byId(view).querySelector("input");
  if (find.value !== query) find.value = query;
  find.oninput = () => typeInto("q", find.value);
  byId(view).querySelector(".list").replaceChildren(summaries.length ? tableOf("table.wide", columns, summaries, 25) : note("None fits."));
}

// A column for each year from the first likely one. The last also holds all later ones.
function yearColumns(shown) {
  const years = [...new Set(shown.map((pair) => pair.likely_approval_year))].sort();
  const [first, last] = [Number(years[0]), Number(years.at(-1))];
  return Array.from({ length: Math.min(last - first + 1, MOST_YEARS) }, (_, at) => {
    const isRest = at === MOST_YEARS - 1 && first + at < last;
    const own = years.filter((year) => (isRest ? year >= first + at : Number(year) === first + at));
    return { label: `${first + at}${isRest ? " or later" : ""}`, years: own };
  });
}

function gridOf(shown, { key, nameOf, detailOf }, name) {
  const [columns, lastCarded] = [yearColumns(shown), shown.slice(0, MOST_CARDS).at(-1).index];
  const cardOf = (pair) => {
    const card = link(pairAddress(pair), make("b", nameOf(pair)), make("strong", percent(pair.prob_approval)), make("small", detailOf(pair)));
    const shade = SHADE_EDGES.findLastIndex((edge) => pair.prob_approval >= edge);
    return withProperties(card, { className: `card shade-${shade}`, title: `${pair.drug} in ${pair.indication}. ${pair.owner}` });
  };
  const cellOf = (phase, inPhase, { label, years }) => {
    const own = inPhase.filter((pair) => years.includes(pair.likely_approval_year));
    const choices = [[key, name], ["phase", phase], ...years.map((year) => ["year", year])];
    const cards = own.filter((pair) => pair.index <= lastCarded).slice(0, MOST_IN_CELL);
    const rest = cards.length ? `+${whole(own.length - cards.length)} more` : counted(own.length, "pair");
    const cell = make("td", cards.map(cardOf), own.length > cards.length && link(addressOf("pipeline", choices), rest));
    cell.dataset.year = label;
    return cell;
  };
  const lines = PHASES.toReversed().map((phase) => {
    const inPhase = shown.filter((pair) => pair.phase === phase);
    const heading = withProperties(make("th", phase, make("small", counted(inPhase.length, "pair"))), { scope: "row" });
    return inPhase.length && make("tr", heading, columns.map((column) => cellOf(phase, inPhase, column)));
  });
  const head = make("thead", make("tr", make("td"), columns.map(({ label }) => headingOf({ heading: label }))));
  const shades = ["under 5%", "5% to 20%", "20% to 50%", "50% or more"].map((text, at) => make(`span.key.shade-${at}`, text));
  return block(
    "By phase, and the likely year if approved",
    styled(make("table.landscape", head, make("tbody", lines)), { maxWidth: `${6 + 14 * columns.length}rem` }),
    note(shown.length > MOST_CARDS && "The likeliest pairs are named. ", "Chance of approval: ", shades),
  );
}

function approvalsByYear(rows, byYear) {
  const { values: chances } = pairs.column("prob_approval");
  const totals = byYear.names.map((name) => {
    const { values } = byYear.column(name);
    return rows.reduce((sum, row) => sum + chances[row] * values[row], 0);
  });
  const columns = totals.map((total, at) => {
    const value = total - (totals[at - 1] ?? 0);
    return { label: String(about.firstYear + at), value, text: expected(value) };
  });
  return block("Approvals expected each year", columnChart(columns), note(`In the twelve months to ${about.anniversary}.`));
}

function raceOf(shown) {
  const ranked = shown.toSorted((a, b) => b.prob_first - a.prob_first);
  const none = 1 - ranked.reduce((sum, pair) => sum + pair.prob_first, 0);
  const columns = [
    { heading: "Drug and owner", cell: (pair) => [pairLink(pair), make("small", pair.owner)] },
    { heading: "Stage", kind: "wide-only", cell: (pair) => pair.stage },
    { heading: "Approved first", kind: "first", cell: (pair) => bar(pair.prob_first / (ranked[0].prob_first || 1), percent(pair.prob_first)) },
    { heading: "Ever", kind: "number", cell: (pair) => percent(pair.prob_approval) },
  ];
  return block(
    "Who is approved first",
    tableOf("table.wide.race", columns, ranked, 8),
    note(
      `The chance of being this indication's next approval. The chance that none of these pairs is approved is ${percent(Math.max(none, 0))}. `,
      "Pairs are taken as independent, and drugs that have yet to begin a trial are left out.",
    ),
  );
}

// The other kind of landscape within this one: an indication's owners, or an owner's indications.
function breakdownOf(shown, view) {
  const { key, label } = LANDSCAPES[view];
  const groups = new Map();
  for (const pair of shown) {
    const group = groups.get(pair[key]) ?? { name: pair[key], count: 0, total: 0 };
    groups.set(group.name, { ...group, count: group.count + 1, total: group.total + pair.prob_approval });
  }
  const ranked = [...groups.values()].sort((a, b) => b.total - a.total);
  const columns = [
    { heading: label, cell: ({ name }) => (name ? link(addressOf(view, { name }), name) : NOT_STATED) },
    { heading: "Pairs", kind: "number", cell: ({ count }) => whole(count) },
    { heading: "Approvals expected in the end", cell: ({ total }) => bar(total / (ranked[0].total || 1), expected(total)) },
  ];
  return block(`By ${label.toLowerCase()}`, tableOf("table.wide", columns, ranked, 5));
}

async function landscapePage(view, name) {
  const landscape = LANDSCAPES[view];
  const rows = pairs.where(landscape.key, name);
  if (!rows.length) return notFound(landscape.label.toLowerCase());
  const [shown, byYear] = [rows.map(pairs.row), approvalsByYear(rows, await loadTable("by_year"))];
  const sides = view === "owners" ? [breakdownOf(shown, "indications"), byYear] : [raceOf(shown), make("div", byYear, breakdownOf(shown, "owners"))];
  return [
    title(name || NOT_STATED),
    make("p.screen-only", link(addressOf("pipeline", { [landscape.key]: name }), "List, download or print these pairs")),
    totalTiles(rows),
    gridOf(shown, landscape, name),
    make("div.side-by-side", sides),
  ];
}

// A pair's own page.
const PATH = [
  { name: "Phase 1", pass: "prob_pass_phase1" },
  { name: "Phase 2", pass: "prob_pass_phase2", reach: "prob_reach_phase2", year: "likely_phase2_year" },
  { name: "Phase 3", pass: "prob_pass_phase3", reach: "prob_reach_phase3", year: "likely_phase3_year" },
  { name: "Review", pass: "prob_pass_review", reach: "prob_reach_review", year: "likely_filing_year" },
  { name: "Approval", reach: "prob_approval", year: "likely_approval_year" },
];
// A reason that changes the odds by less than 5% is summed up with the other small ones.
const LEAST_STEP = 0.05;
const TYPICAL_FACT = "the same step for all its peers: a few strong pairs bring most approvals, so a typical one is below the average";
const SET_WORDS = { approved: "Few pairs that failed stood so high", failed: "Few pairs that were approved stood so low", "approved|failed": "It could go either way" };
const PEER_EDGES = [0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8];

const logit = (chance) => Math.log(chance / (1 - chance));
const chanceOf = (logOdds) => 1 / (1 + Math.exp(-logOdds));
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function pairHeader(pair) {
  const facts = [
    ["Owner", ownerLink(pair.owner)],
    ["Modality", pair.modality],
    ["Mechanism", listed(pair.mechanisms)],
  ];
  const names = pair.drug_synonyms.split("|").filter(Boolean);
  if (names.length) facts.push(["Also called", names.slice(0, 6).join("; ") + (names.length > 6 ? " …" : "")]);
  return [
    title([pair.drug, make("span.light", " in "), indicationLink(pair.indication)]),
    make("dl.facts", facts.map(([name, value]) => make("div", make("dt", name), make("dd", value || "not stated")))),
    make(
      "div.tiles",
      tile(percent(pair.prob_approval), `chance of approval in the end; 90% interval ${percent(pair.prob_low)} to ${percent(pair.prob_high)}`),
      pair.expert_probability >= 0 && tile(percent(pair.expert_probability), "an expert's chance", pair.expert_status && ". Stale: the pair has had news since"),
      about.horizons.map(({ years, by, column }) => tile(percent(pair[column]), `within ${years} years, by ${by}`)),
      tile(capitalized(pair.decision), `the call, which ignores costs. ${SET_WORDS[pair.conformal_set]}`),
    ),
    pair.expert_note && make("div.callout", make("p", make("strong", "The expert's reason. "), pair.expert_note)),
    pair.later_outcome && make("div.callout", make("p", make("strong", "What happened: "), `${pair.later_outcome}. The forecast did not know it.`)),
  ];
}

function pathOf(pair, trials) {
  const now = PHASES.indexOf(pair.phase);
  const stepOf = ({ name, pass, reach, year }, at) => {
    const count = trials.filter(({ phase }) => phase === at + 1).length;
    if (at < now) return make("li.behind", make("b", name), make("span", count ? counted(count, "trial") : "No trial on record"));
    const reached = at === now ? 1 : pair[reach];
    return make(
      at === now ? "li.now" : "li",
      make("b", name),
      make("div.fill", styled(make("i"), { width: share(reached) })),
      make("span", at === now ? `Now: ${pair.stage.toLowerCase()}` : [make("strong", percent(reached)), " to get here"]),
      at > now && pair[year] && make("span", `likely in ${pair[year]}`),
      pass && make("span", at > now && "then ", make("strong", percent(pair[pass])), " to pass"),
    );
  };
  return block("Its path to approval", make("ol.path", PATH.map(stepOf)), pair.basis && note(`The number rests on ${pair.basis}.`));
}

// From the benchmark, largest reason first, each with the chance before and after it.
function stepsOf(pair, contributions, facts) {
  const weightOf = ({ name, size }) => (name === about.commonReason ? 1e9 : Math.abs(size));
  const factOf = (name) => facts.value(name, pair.index) ?? (name === about.commonReason ? TYPICAL_FACT : "");
  const reasons = contributions.names
    .map((name) => ({ name, size: contributions.value(name, pair.index), fact: factOf(name) }))
    .sort((a, b) => weightOf(b) - weightOf(a));
  const steps = reasons.filter((reason) => weightOf(reason) >= LEAST_STEP);
  const small = reasons.slice(steps.length).filter(({ size, fact }) => size || fact);
  if (small.length) {
    const lines = small.map(({ name, fact }) => make("li", fact ? `${name}: ${fact}` : name));
    const fact = make("details", make("summary", `${counted(small.length, "reason")} with little effect`), make("ul", lines));
    steps.push({ name: "The rest", fact, size: small.reduce((sum, { size }) => sum + size, 0) });
  }
  let before = pair.benchmark_rate;
  for (const step of steps) {
    // The sizes are rounded, so the last step is made to end on the forecast.
    const after = step === steps.at(-1) ? pair.prob_approval : chanceOf(logit(before) + step.size);
    Object.assign(step, { before, after });
    before = after;
  }
  return [
    { name: "Benchmark", fact: `the share approved from ${pair.phase.toLowerCase()} in ${pair.disease_group}`, before: 0, after: pair.benchmark_rate },
    ...steps,
    { name: "Forecast", fact: "", before: 0, after: pair.prob_approval },
  ];
}

function reasonsOf(pair, contributions, facts) {
  const steps = stepsOf(pair, contributions, facts);
  const top = Math.max(...steps.map(({ after }) => after)) || 1;
  const direction = ({ size }) => (size === undefined ? "level" : size < 0 ? "lowers" : "raises");
  const stepBar = (step) => {
    const [left, right] = [Math.min(step.before, step.after) / top, 1 - Math.max(step.before, step.after) / top];
    return make("div.span", styled(make(`i.${direction(step)}`), { left: share(left), right: share(right) }));
  };
  const factor = (step) => {
    if (step.size === undefined) return "";
    const times = Math.exp(Math.abs(step.size));
    return make(`span.${direction(step)}`, `${step.size < 0 ? "▼ ÷" : "▲ ×"}${times.toFixed(times < 2 ? 2 : 1)}`);
  };
  const columns = [
    { heading: "Reason", kind: "reason", cell: ({ name, fact }) => make("div", make("b", name), make("div.muted", fact)) },
    { heading: "Odds", kind: "number", cell: factor },
    { heading: "", kind: "plot", cell: stepBar },
    { heading: "Chance", kind: "number", cell: ({ after }) => percent(after) },
  ];
  return block(
    "Why this number",
    tableOf("table.wide.steps", columns, steps),
    note("Each reason compares this pair with its peers, and multiplies or divides the odds. Reasons are associations, not causes."),
  );
}

function timelineOf(trials) {
  const own = trials.toSorted((a, b) => b.phase - a.phase || b.start_date - a.start_date);
  const today = Date.parse(about.cutoffDate) / 864e5;
  const first = dateOf(Math.min(today - 365, ...own.map((trial) => trial.start_date))).getUTCFullYear();
  const dayOf = (year) => Date.UTC(year, 0) / 864e5;
  const place = (day) => (day - dayOf(first)) / (today - dayOf(first));
  const yearCount = dateOf(today).getUTCFullYear() - first + 1;
  const years = Array.from({ length: yearCount }, (_, at) => first + at).filter(
    (year) => (year - first) % Math.ceil(yearCount / 5) === 0 && place(dayOf(year)) < 0.9,
  );
  const ticks = (text) => years.map((year) => styled(make("u", text && String(year)), { left: share(place(dayOf(year))) }));
  const spanOf = (trial) => {
    const dates = `${month(trial.start_date)} to ${month(trial.end_date) || "the cutoff"}`;
    const edges = { left: share(place(trial.start_date)), right: share(1 - place(trial.end_date || today)) };
    return withProperties(make("div.span", ticks(false), styled(make(`i.${trial.tone}`), edges)), { title: dates, role: "img", ariaLabel: dates });
  };
  const hasPatients = own.some(({ patients }) => patients >= 0);
  // Only a registry's own kind of number becomes an address.
  const nameOf = ({ name }) =>
    /^NCT\d{8}$/.test(name)
      ? withProperties(link(`https://clinicaltrials.gov/study/${name}`, name), { target: "_blank", rel: "noreferrer" })
      : name;
  const columns = [
    { heading: "Trial and sponsor", kind: "trial", cell: (trial) => [nameOf(trial), make("small", trial.sponsor)] },
    { heading: "Phase", kind: "phase", cell: (trial) => trial.phase_label },
    hasPatients && { heading: "Patients", kind: "number.patients", cell: ({ patients }) => (patients >= 0 ? whole(patients) : "not known") },
    { heading: make("div.span", ticks(true)), kind: "plot", cell: spanOf },
    { heading: "Result", kind: "result", cell: (trial) => [make(`span.${trial.tone}`, trial.result), make("small", month(trial.end_date))] },
  ];
  return block(
    `Its ${counted(own.length, "trial")}`,
    tableOf("table.wide.timeline", columns.filter(Boolean), own, 10),
    note("Latest phase first. Nothing after the cutoff is shown.", hasPatients && " Until a trial has ended, its patients are those planned."),
  );
}

function timingOf(pair, byYear) {
  const columns = byYear.names.map((name, at) => {
    const value = pair.prob_approval * byYear.value(name, pair.index);
    return { label: String(about.firstYear + at), value, text: percent(value) };
  });
  return block("When", columnChart(columns), note(`The chance that it is approved by ${about.anniversary} of each year.`));
}

function peersOf(pair) {
  const choices = new URLSearchParams({ phase: pair.phase, group: pair.disease_group });
  const [peers, { values }] = [selectedRows(choices), pairs.column("prob_approval")];
  const binOf = (chance) => PEER_EDGES.findLastIndex((edge) => chance >= edge);
  const counts = PEER_EDGES.map(() => 0);
  for (const row of peers) counts[binOf(values[row])]++;
  const columns = counts.map((value, at) => ({
    label: at ? `${100 * PEER_EDGES[at]}%+` : "<1%",
    kind: at === binOf(pair.prob_approval) ? "" : "grey",
    text: whole(value),
    value,
  }));
  return block(
    `Number ${whole(pair.peer_rank)} of ${whole(pair.peer_count)} among its peers`,
    columnChart(columns),
    note(
      link(addressOf("pipeline", choices), `Open pairs in ${pair.phase.toLowerCase()}, in ${pair.disease_group}`),
      ", counted by their chance. This pair is in the blue bar. Its chance of being the next approval in ",
      indicationLink(pair.indication),
      ` is ${percent(pair.prob_first)}.`,
    ),
  );
}

function similarOf(pair, similar, resolved) {
  const items = similar.where("row", pair.index).map((row) => ({
    other: resolved.row(similar.value("resolved", row)),
    shares: similar.value("shares", row),
  }));
  const outcomeOf = ({ other }) => [make(other.is_approved ? "span.raises" : "span", other.outcome), make("small", month(other.outcome_date))];
  const columns = [
    { heading: "Pair", cell: ({ other }) => [make("b", other.drug), make("small", other.indication)] },
    { heading: "Has the same", cell: ({ shares }) => shares },
    { heading: "Outcome", cell: outcomeOf },
  ];
  return block(
    "Similar pairs that were resolved",
    items.length ? tableOf("table.wide.similar", columns, items) : make("p", "The extract has none."),
    note(`They also reached ${pair.phase.toLowerCase()}. So few cases illustrate a number, and cannot test it.`),
  );
}

function otherUsesOf(pair) {
  const others = pairs.where("drug_id", pair.drug_id).filter((row) => row !== pair.index).map(pairs.row);
  const columns = [
    { heading: "Indication", cell: (other) => [pairLink(other, other.indication), make("small", other.stage)] },
    { heading: "Chance of approval", cell: (other) => bar(other.prob_approval, percent(other.prob_approval)) },
  ];
  return block(
    "The drug's other open pairs",
    others.length ? tableOf("table.wide", columns, others, 5) : make("p", "The extract has none."),
  );
}

async function pairPage(choices) {
  const isWanted = (row) => pairs.value("indication_id", row) === choices.get("indication");
  const row = pairs.where("drug_id", choices.get("drug")).find(isWanted);
  if (row === undefined) return notFound("open pair");
  const names = ["contributions", "facts", "trials", "links", "by_year", "similar", "resolved"];
  const [contributions, facts, trials, links, byYear, similar, resolved] = await Promise.all(names.map((name) => loadTable(name)));
  const pair = pairs.row(row);
  const ownTrials = links.where("row", row).map((at) => trials.row(links.value("trial", at)));
  return [
    pairHeader(pair),
    pathOf(pair, ownTrials),
    reasonsOf(pair, contributions, facts),
    make("div.side-by-side", timingOf(pair, byYear), peersOf(pair)),
    timelineOf(ownTrials),
    make("div.side-by-side", similarOf(pair, similar, resolved), otherUsesOf(pair)),
    pair.sponsors && make("details", make("summary", "All sponsors and collaborators"), make("p", listed(pair.sponsors))),
  ];
}

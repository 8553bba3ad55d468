// The parts that the views are built from. Text enters the page only as text, never as markup.
const NOT_STATED = "Not stated";
const collator = new Intl.Collator("en", { numeric: true });
const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const months = new Intl.DateTimeFormat("en", { month: "short", year: "numeric", timeZone: "UTC" });
const byId = (id) => document.getElementById(id);

// make("td.number", "12"). Empty children are left out, so that `condition && child` can be one.
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ").trim();
  for (const child of children.flat(2)) if (child) made.append(child);
  return made;
}

const withProperties = Object.assign;

function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

const whole = (value) => wholeNumbers.format(value);
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const share = (value) => `${100 * value}%`;
const dateOf = (day) => new Date(day * 864e5);
const month = (day) => (Number.isNaN(day) ? "" : months.format(dateOf(day)));
const listed = (text) => text.replaceAll("|", "; ");

function percent(value) {
  if (!(value >= 0)) return "–";
  if (value < 0.001) return "<0.1%";
  if (value > 0.99) return ">99%";
  return `${(100 * value).toFixed(value < 0.0995 ? 1 : 0)}%`;
}

function expected(total) {
  if (total > 0 && total < 0.05) return "<0.1";
  return total > 0 && total < 9.95 ? total.toFixed(1) : whole(total);
}

function addressOf(view, choices = {}) {
  const query = new URLSearchParams(choices).toString();
  return `#${view}${query && "?"}${query}`;
}

const link = (href, ...children) => withProperties(make("a", ...children), { href });
const pairAddress = (pair) => addressOf("pair", { drug: pair.drug_id, indication: pair.indication_id });
const pairLink = (pair, text = pair.drug) => link(pairAddress(pair), text);
const indicationLink = (name) => link(addressOf("indications", { name }), name);
const ownerLink = (name) => name && link(addressOf("owners", { name }), name);
const button = (text, onclick, selector = "button") => withProperties(make(selector, text), { type: "button", onclick });
const note = (...children) => make("p.muted", ...children);
const title = (text) => withProperties(make("h2", text), { tabIndex: -1 });
const block = (heading, ...children) => make("div.block", make("h3", heading), ...children);
const tile = (value, ...label) => make("div.tile", make("strong", value), make("span", ...label));

// A band from `low` to `high` on a track from 0 to 1, with a mark at `middle`.
function band(low, middle, high) {
  const range = styled(make("i"), { left: share(low), right: share(1 - high) });
  return make("div.band", range, styled(make("b"), { left: share(middle) }));
}

function chanceWithBand(middle, low, high) {
  const kind = high - low > about.vagueWidth ? "div.chance.vague" : "div.chance";
  const range = make("small", `${percent(low)} to ${percent(high)}`);
  return make(kind, make("strong", percent(middle)), band(low, middle, high), range);
}

function bar(filled, text) {
  return make("div.bar", make("span.track", styled(make("i"), { width: share(filled) })), make("span", text));
}

// Upright bars with their values: a list of { label, value, text, kind }.
function columnChart(columns) {
  const top = Math.max(...columns.map(({ value }) => value)) || 1;
  const columnOf = ({ label, value, text, kind = "" }) => {
    const filled = styled(make("i"), { height: `${(6 * value) / top}rem` });
    return make(`div.${kind}`, make("span", text), filled, make("small", label));
  };
  return make("div.columns", columns.map(columnOf));
}

// `columns` are { heading, kind, cell }, where cell(item) gives the content and kind the classes.
const lineOf = (columns, item) => make("tr", columns.map(({ kind = "", cell }) => make(`td.${kind}`, cell(item))));
const headingOf = ({ kind = "", heading }) => withProperties(make(`th.${kind}`, heading), { scope: "col" });

// A table that shows its first `most` items, and more at each press of a button.
function tableOf(selector, columns, items, most = Infinity) {
  const body = make("tbody", items.slice(0, most).map((item) => lineOf(columns, item)));
  const table = make("div.table", make(selector, make("thead", make("tr", columns.map(headingOf))), body));
  if (items.length <= most) return table;
  const status = withProperties(make("span", `The first ${most} of ${whole(items.length)}. `), { tabIndex: -1 });
  const more = button("Show more", () => {
    const shown = body.rows.length;
    body.append(...items.slice(shown, 5 * shown).map((item) => lineOf(columns, item)));
    more.hidden = body.rows.length === items.length;
    status.textContent = more.hidden ? "" : `The first ${whole(body.rows.length)} of ${whole(items.length)}. `;
    if (more.hidden) status.focus({ preventScroll: true });
  });
  return make("div", table, note(status, more));
}

function phaseCounts(rows) {
  const [counts, { texts }] = [countsOf("phase", rows), pairs.column("phase")];
  return PHASES.map((phase) => counts[texts.indexOf(phase)] ?? 0);
}

// The headline figures of a set of pairs. Each total says which horizon it is for.
function totalTiles(rows) {
  const phases = phaseCounts(rows).map((count, at) => count && `${whole(count)} in ${PHASES[at].toLowerCase()}`.replaceAll(" ", "\xa0"));
  const within = ({ years, by, column }) =>
    tile(expected(totalOf(column, rows)), `approvals expected within ${years} years, by ${by}`);
  return make(
    "div.tiles",
    tile(counted(rows.length, "open pair"), phases.filter(Boolean).join(", ")),
    about.horizons.map(within),
    tile(expected(totalOf("prob_approval", rows)), "approvals expected in the end, however long it takes"),
  );
}

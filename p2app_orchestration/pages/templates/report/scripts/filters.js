// The explorer's menus, and the chips that show and undo what is chosen.
const MOST_OPTIONS = 60;
const MOST_SUGGESTIONS = 4;

function setFilter(key, text, isChosen) {
  changeChoices((choices) => {
    choices.delete(key, text);
    if (isChosen) choices.append(key, text);
    choices.delete("page");
  });
}

// The chosen values first, then those with most pairs under the other filters. Phases keep their order.
function optionsOf(key, query) {
  const [{ column }, choices] = [FILTERS.get(key), currentChoices()];
  const [{ texts }, chosen] = [pairs.column(column), choices.getAll(key)];
  const [counts, fits] = [countsOf(column, selectedRows(choices, key)), startsLike(column, query)];
  const options = texts
    .map((text, code) => ({ text, code, count: counts[code], isChosen: chosen.includes(text) }))
    .filter(({ code, count, isChosen }) => (count || isChosen) && fits(code));
  if (key === "phase") return options.sort((a, b) => PHASES.indexOf(a.text) - PHASES.indexOf(b.text));
  return options.sort((a, b) => b.isChosen - a.isChosen || b.count - a.count);
}

function menuOf(key, { column, label }) {
  const find = withProperties(make("input"), { type: "search", placeholder: "Find", ariaLabel: `Find ${label}` });
  const list = withProperties(make("div.options"), { role: "group", ariaLabel: label, tabIndex: -1 });
  const optionOf = ({ text, count, isChosen }) => {
    const box = withProperties(make("input"), { type: "checkbox", checked: isChosen, value: text });
    box.onchange = () => setFilter(key, text, box.checked);
    return make("label", box, make("span", text || NOT_STATED), make("small", whole(count)));
  };
  const fill = () => {
    const options = optionsOf(key, find.value);
    list.replaceChildren(...options.slice(0, MOST_OPTIONS).map(optionOf));
    if (options.length > MOST_OPTIONS) list.append(note(`${whole(options.length - MOST_OPTIONS)} more: type to find one.`));
    if (!options.length) list.append(note("None fits."));
  };
  const [summary, isLong] = [make("summary", label), pairs.column(column).texts.length > 12];
  const menu = withProperties(make("details.menu", summary, make("div.panel", isLong && find, list)), { id: `filter-${key}` });
  find.oninput = fill;
  summary.onclick = (event) => {
    event.preventDefault();
    const wasOpen = menu.open;
    closeMenus();
    if (wasOpen) return;
    find.value = "";
    fill();
    menu.open = true;
    find.focus();
  };
  menu.onkeydown = (event) => {
    if (event.key !== "Escape") return;
    menu.open = false;
    summary.focus();
  };
  return menu;
}

function closeMenus(keptOpen) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(keptOpen ?? null);
}

function chipOf(key, text) {
  const words = `${FILTERS.get(key).label}: ${text || NOT_STATED}`;
  const remove = () => {
    setFilter(key, text, false);
    byId("chosen").focus();
  };
  return withProperties(button(words, remove, "button.chip"), { ariaLabel: `Remove ${words}` });
}

// Exact filters that the query may mean.
function suggestionsOf(query) {
  if (query.trim().length < 3) return [];
  const suggestions = ["owner", "indication"].flatMap((key) => {
    const [{ texts }, fits] = [pairs.column(key), startsLike(key, query)];
    const counts = countsOf(key, sortedRows(DEFAULT_SORT));
    return [...texts.keys()].filter(fits).map((code) => ({ key, text: texts[code], count: counts[code] }));
  });
  const take = (key, text) => {
    changeChoices((choices) => {
      for (const name of ["q", "page"]) choices.delete(name);
      choices.delete(key, text);
      choices.append(key, text);
    });
    byId("search").focus();
  };
  return suggestions
    .sort((a, b) => b.count - a.count)
    .slice(0, MOST_SUGGESTIONS)
    .map(({ key, text }) => button(`${FILTERS.get(key).label}: ${text}`, () => take(key, text), "button.suggestion"));
}

function showChosen(choices) {
  const query = choices.get("q") ?? "";
  const chips = [...choices].filter(([key]) => FILTERS.has(key)).map(([key, text]) => chipOf(key, text));
  const suggestions = suggestionsOf(query);
  const clear = () => {
    changeChoices((choices) => [...FILTERS.keys(), "q", "page"].forEach((key) => choices.delete(key)));
    byId("search").focus();
  };
  byId("chosen").replaceChildren(
    ...make(
      "div",
      query && make("span.print-only", `Search: ${query}`),
      chips,
      (chips.length || query) && button("Clear all", clear, "button.plain"),
      suggestions.length && [make("span.muted.screen-only", "Filter exactly:"), suggestions],
    ).childNodes,
  );
  for (const key of FILTERS.keys()) byId(`filter-${key}`)?.classList.toggle("is-set", choices.has(key));
}

for (const [key, filter] of FILTERS) if (!filter.isHidden) byId("menus").append(menuOf(key, filter));
for (const type of ["pointerdown", "focusin"]) addEventListener(type, (event) => closeMenus(event.target));

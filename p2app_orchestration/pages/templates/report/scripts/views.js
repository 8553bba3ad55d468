// Shows the view that the address names, such as #pipeline?owner=Roche, so that reload, Back and links all work.
const reportTitle = document.title;
const currentChoices = () => new URLSearchParams(location.hash.split("?").slice(1).join("?"));

function currentView() {
  const view = location.hash.slice(1).split("?")[0];
  return view === "pair" || (view !== "page" && byId(view)?.matches("main > section")) ? view : "pipeline";
}

function pageFor(view, choices) {
  if (view === "pair") return pairPage(choices);
  return view in LANDSCAPES && choices.has("name") ? landscapePage(view, choices.get("name")) : null;
}

async function showView() {
  const [address, view, choices] = [location.hash, currentView(), currentChoices()];
  const pending = pageFor(view, choices);
  const page = pending && (await pending);
  if (view === "benchmarks") await showBenchmarks(choices);
  if (address !== location.hash) return;
  if (view === "pipeline") showExplorer(choices);
  if (view in LANDSCAPES && !page) showList(view, choices);
  byId("page").replaceChildren(make("div", page));
  const shown = byId(page ? "page" : view);
  for (const section of document.querySelectorAll("main > section")) section.hidden = section !== shown;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${view}` ? "page" : null;
  document.title = page ? `${shown.querySelector("h2").textContent}: ${reportTitle}` : reportTitle;
  document.body.dataset.view = view;
}

// Typing replaces its own last step in the history, so that Back undoes a whole search and not one letter.
function changeChoices(change, isTyping = false) {
  const choices = currentChoices();
  change(choices);
  const method = isTyping && history.state?.isTyping ? "replaceState" : "pushState";
  history[method]({ isTyping }, "", addressOf(currentView(), choices));
  showView();
}

function typeInto(name, text) {
  changeChoices((choices) => {
    if (text) choices.set(name, text);
    else choices.delete(name);
    choices.delete("page");
  }, true);
}

addEventListener("click", async (event) => {
  const address = event.target.closest("a")?.getAttribute("href");
  if (!address?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState({ followed: address, top: scrollY }, "");
  history.pushState(null, "", address);
  await showView();
  scrollTo(0, 0);
  if (!event.target.closest("nav")) document.querySelector("main > section:not([hidden]) h2")?.focus({ preventScroll: true });
});

// Back returns to the link that was followed.
addEventListener("popstate", async ({ state }) => {
  closeMenus();
  await showView();
  if (!state?.followed) return;
  scrollTo(0, state.top);
  const links = [...document.querySelectorAll("main > section:not([hidden]) a")];
  links.find((each) => each.getAttribute("href") === state.followed)?.focus({ preventScroll: true });
});

await showView();
// The browser has scrolled to the section that the address names, past the warnings above it.
scrollTo(0, 0);
prepareSearch();

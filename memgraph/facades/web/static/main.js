// The shell: routing, the top bar, the keyboard, and noticing new commits.
//
// A view is an async function of the route. It returns {title, element} and perhaps `mounted()`,
// `refresh()` in place of being drawn again after a commit, `follow(params)` in place of being drawn
// again when only its parameters change, and `dispose()`.

import { about, ApiError, get, latestOnly } from "./api.js";
import { fill, h } from "./dom.js";
import { blank } from "./parts.js";
import { current, href } from "./route.js";
import { startSearch } from "./search.js";
import { documentView, documentsView } from "./views/documents.js";
import { graphView } from "./views/graph.js";
import { homeView } from "./views/home.js";
import { kindView, searchView } from "./views/lists.js";
import { nodeView } from "./views/node.js";
import { queryView } from "./views/query.js";
import { commitView, timelineView } from "./views/timeline.js";

const POLL_EVERY = 1500;
const VIEWS = new Map(Object.entries({
  "": homeView, graph: graphView, timeline: timelineView, commit: commitView, node: nodeView, documents: documentsView,
  document: documentView, query: queryView, search: searchView, kind: kindView,
}));
const TAB_OF = { commit: "timeline", document: "documents" };
const GO_TO = { h: "", g: "graph", t: "timeline", d: "documents", q: "query" };
const byId = (id) => document.getElementById(id);
const main = document.querySelector("main");
const scrolled = new Map();
let shown = { route: null, view: {}, head: null };
let navigating = false;

function failure(error, { view, argument }) {
  if (!(error instanceof ApiError)) console.error(error);
  const title = { not_found: "Not found", ambiguous: "Which one?", token: "Sign in again", offline: "No connection" }[error.code] ?? "This cannot be shown";
  const home = h("a.button", { href: about.head ? href("") : "#/" }, "Go home");
  const findable = about.head && ["node", "document"].includes(view) && ["not_found", "ambiguous"].includes(error.code);
  const search = findable && h("a.button.primary", { href: href("search", "", { q: argument }) }, "Search for it");
  // The button stands for the remedy that the message gives an agent.
  const message = search ? error.message.replace(/ (memory_search|Use the id)[^.]*\.$/, "") : error.message;
  return { title, element: h("div.page", blank(title, h("p", message), h("p.actions", search, home))) };
}

const build = latestOnly(async (route) => {
  let head = null;
  try {
    if (!about.head || route.params.project !== shown.route?.params.project) {
      about.head = null;
      Object.assign(about, await get("about"));
    }
    head = about.head;
    if (!VIEWS.has(route.view)) throw new ApiError({ code: "not_found", message: "There is no such page." });
    return { route, head, view: await VIEWS.get(route.view)(route) };
  } catch (error) {
    return { route, head: error.code === "offline" ? null : head, view: failure(error, route) };
  }
});

function present(next) {
  shown.view.dispose?.();
  shown = next;
  fill(main, next.view.element);
  document.title = [next.view.title, about.project, "memgraph"].filter(Boolean).join(" · ");
  drawBar();
  next.view.mounted?.();
}

async function navigate(event) {
  const route = current(), before = shown.route;
  document.querySelector("dialog")?.close();
  if (!navigating && shown.view.follow && route.view === before.view && route.params.project === before.params.project) {
    return shown.view.follow(route.params);
  }
  if (event) scrolled.set(new URL(event.oldURL).hash, scrollY);
  main.setAttribute("aria-busy", (navigating = true));
  const next = await build(route);
  main.setAttribute("aria-busy", (navigating = false));
  scrollTo(0, 0);
  if (event && !document.activeElement.matches("#search, #project")) main.focus({ preventScroll: true });
  present(next);
  // An entry that has been marked is one that Back or Forward returned to.
  if (history.state?.seen) scrollTo(0, scrolled.get(location.hash) ?? 0);
  history.replaceState({ seen: true }, "");
}

/** Show new commits, unless that would take something from under the reader's hands. */
async function refresh({ forced = false } = {}) {
  if (navigating || shown.head === about.head) return;
  if (shown.view.refresh) {
    const refreshed = shown, head = about.head;
    await shown.view.refresh();
    refreshed.head = head;
  } else if (forced || (!document.querySelector("dialog, [data-extended]") && getSelection().isCollapsed)) {
    const focusable = () => [...main.querySelectorAll("a, button, summary")];
    // A navigation that overtakes this never lets it settle, so polling does not wait for it.
    build(current()).then((next) => {
      const [focused, top] = [focusable().indexOf(document.activeElement), scrollY];
      const unfolded = [...main.querySelectorAll("details")].map(({ open }) => open);
      present(next);
      main.querySelectorAll("details").forEach((details, at) => (details.open = unfolded[at]));
      scrollTo(0, top);
      focusable()[focused]?.focus({ preventScroll: true });
    });
    shown.head = about.head;
  }
}

async function check(options) {
  const { project } = current().params;
  let state = "Live";
  try {
    const answer = await get("about");
    if (project !== current().params.project) return;
    Object.assign(about, answer);
    drawBar();
    await refresh(options);
  } catch (error) {
    state = { offline: "Offline", token: "Signed out" }[error.code] ?? "";
  }
  if (byId("live").textContent !== state) byId("live").textContent = byId("live").dataset.state = state;
}

async function poll() {
  if (!document.hidden) await check();
  setTimeout(poll, POLL_EVERY);
}

function drawBar() {
  const { view } = current();
  for (const link of document.querySelectorAll("[data-path]")) {
    link.href = href(link.dataset.path);
    link.ariaCurrent = link.closest("nav") && link.dataset.path === (TAB_OF[view] ?? view) ? "page" : null;
  }
  const select = byId("project"), names = [...new Set([...about.projects, about.project])].filter(Boolean).sort();
  if (names.join() !== [...select.options].map((option) => option.value).join()) fill(select, names.map((name) => h("option", name)));
  if (select.dataset.shown !== about.project || select !== document.activeElement) select.value = select.dataset.shown = about.project;
  select.hidden = !names.length;
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").title = byId("theme").ariaLabel = `Switch to the ${theme === "dark" ? "light" : "dark"} theme`;
  dispatchEvent(new Event("theme"));
}

function showKeys() {
  const keys = [["/", "Search"], ...Object.entries({ h: "Home", g: "Graph", t: "Timeline", d: "Documents", q: "SPARQL" }).map(([key, name]) => [`g ${key}`, name]),
    ["← →", "Step through commits, on the time slider"], ["Ctrl Enter", "Run the query, or confirm a dialog"], ["Esc", "Close"]];
  const dialog = h("dialog", { "aria-label": "Keys", onclose: () => dialog.remove() }, h("h2", "Keys"),
    h("dl.facts", keys.map(([key, meaning]) => [h("dt", key.split(" ").map((one) => [h("kbd", one), " "])), h("dd", meaning)])),
    h("footer", h("button", { onclick: () => dialog.close() }, "Close")));
  document.body.append(dialog);
  dialog.showModal();
}

let lastKey = "";
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input:not([type=range], [type=checkbox]), textarea, select, dialog")) return;
  const goes = lastKey === "g" && Object.hasOwn(GO_TO, event.key);
  lastKey = goes ? "" : event.key;
  if (goes) location.hash = href(GO_TO[event.key]);
  else if (event.key === "?") showKeys();
  else if (event.key === "/") {
    event.preventDefault();
    byId("search").focus();
  }
});

byId("skip").addEventListener("click", () => main.focus());
byId("project").addEventListener("change", ({ target }) => {
  const { view, argument } = current();
  location.hash = href(argument ? TAB_OF[view] ?? "" : view === "search" ? "" : view, "", { project: target.value });
});
byId("theme").addEventListener("click", () => {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  setTheme((document.documentElement.dataset.chosen = theme));
  try {
    localStorage.setItem("memgraph-theme", theme);
  } catch {
    // Storage is blocked, so the choice lasts for this visit.
  }
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", ({ matches }) => {
  if (!document.documentElement.dataset.chosen) setTheme(matches ? "dark" : "light");
});
addEventListener("hashchange", navigate);
addEventListener("corrected", () => check({ forced: true }));

setTheme(document.documentElement.dataset.theme);
startSearch(byId("search"), byId("hits"));
navigate();
poll();

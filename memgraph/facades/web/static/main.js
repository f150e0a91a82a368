// The shell: routing, the top bar, the keyboard, and noticing new commits.
//
// A view is an async function of the route. It returns {title, element} and perhaps `mounted()`,
// `refresh()` in place of being drawn again after a commit, `follow(params)` in place of being drawn
// again when only its parameters change, and `dispose()`.

import { about, ApiError, get, latestOnly, shownScope } from "./api.js";
import { assignColours } from "./colours.js";
import { hasUnsavedText } from "./dialog.js";
import { fill, h } from "./dom.js";
import { addNote } from "./notes.js";
import { blank } from "./parts.js";
import { amend, current, href } from "./route.js";
import { startSearch } from "./search.js";
import { deliveredView } from "./views/delivered.js";
import { documentView, documentsView } from "./views/documents.js";
import { filesView } from "./views/files.js";
import { graphView } from "./views/graph.js";
import { homeView } from "./views/home.js";
import { countInbox, inboxView } from "./views/inbox.js";
import { forgottenView, kindView, searchView } from "./views/lists.js";
import { nodeView } from "./views/node.js";
import { queryView } from "./views/query.js";
import { commitView, timelineView } from "./views/timeline.js";

const POLL_EVERY = 1500;
const VIEWS = new Map(Object.entries({
  "": homeView, graph: graphView, timeline: timelineView, commit: commitView, node: nodeView, documents: documentsView,
  document: documentView, query: queryView, search: searchView, kind: kindView, files: filesView, forgotten: forgottenView,
  inbox: inboxView, delivered: deliveredView,
}));
const TAB_OF = { commit: "timeline", document: "documents" };
const GO_TO = { h: "", i: "inbox", f: "files", g: "graph", t: "timeline", d: "documents", q: "query" };
const FOCUSABLE = "a, button, summary, input";
const byId = (id) => document.getElementById(id);
const main = document.querySelector("main");
const scrolled = new Map();
let shown = { route: null, view: {}, head: null };
let navigating = false;

function failure(error, { view, argument }) {
  if (!(error instanceof ApiError)) console.error(error);
  const title = { not_found: "Not found", no_project: "No such project", ambiguous: "Which one?", token: "Sign in again", offline: "No connection" }[error.code] ?? "This cannot be shown";
  const home = h("a.button", { href: about.head ? href("") : "#/" }, "Go home");
  const findable = about.head && ["node", "document"].includes(view) && ["not_found", "ambiguous"].includes(error.code);
  const search = findable && h("a.button.primary", { href: href("search", "", { q: argument }) }, "Search for it");
  // The button stands for the remedy that the message gives an agent.
  const message = search ? error.message.replace(/ (memory_search|Use the id)[^.]*\.$/, "") : error.message;
  return { title, element: h("div.page", blank(title, h("p", message), h("p.actions", search, home))) };
}

async function takeIn(answer) {
  const wanted = `${answer.project} ${answer.head} ${current().params.scope}`;
  Object.assign(about, answer);
  if (about.agentsAt === wanted) return;
  Object.assign(about, { agents: (await get("agents")).agents, agentsAt: wanted });
  assignColours(about.agents.map(({ name }) => name));
}

const isSamePlace = (route, other) => ["project", "scope"].every((name) => route.params[name] === other?.params[name]);

const build = latestOnly(async () => {
  let head = null;
  try {
    if (!about.head || !isSamePlace(current(), shown.route)) {
      about.head = null;
      await takeIn(await get("about"));
    }
    // A bookmark must not depend on which project the server is started on next time.
    if (!current().params.project) amend({ project: about.project });
    const route = current();
    head = about.head;
    if (!VIEWS.has(route.view)) throw new ApiError({ code: "not_found", message: "There is no such page." });
    const view = await VIEWS.get(route.view)(route);
    return { route, head, view, scope: shownScope() };
  } catch (error) {
    return { route: current(), head: error.code === "offline" ? null : head, view: failure(error, current()) };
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
  if (!hasUnsavedText()) document.querySelector("dialog")?.close();
  if (!navigating && shown.view.follow && route.view === before.view && isSamePlace(route, before)) {
    return shown.view.follow(route.params);
  }
  if (event) scrolled.set(new URL(event.oldURL).hash, scrollY);
  main.setAttribute("aria-busy", (navigating = true));
  const next = await build();
  main.setAttribute("aria-busy", (navigating = false));
  scrollTo(0, 0);
  if (event && !document.activeElement.matches("#search, #project")) main.focus({ preventScroll: true });
  present(next);
  if (about.head && route.view !== "inbox") countInbox();
  // An entry that has been marked is one that Back or Forward returned to.
  if (history.state?.seen) scrollTo(0, scrolled.get(location.hash) ?? 0);
  history.replaceState({ ...history.state, seen: true }, "");
}

/** Show new commits, unless that would take something from under the reader's hands. False if it waits. */
async function refresh({ forced = false } = {}) {
  if (navigating || (shown.head === about.head && !forced)) return true;
  if (shown.view.refresh && shown.scope === shownScope()) {
    const refreshed = shown, head = about.head;
    await shown.view.refresh();
    refreshed.head = head;
    return true;
  }
  if (!forced && !getSelection().isCollapsed) return false;
  const focusable = () => [...main.querySelectorAll(FOCUSABLE)];
  // A navigation that overtakes this never lets it settle, so polling does not wait for it.
  build().then((next) => {
    const focused = focusable().indexOf(document.activeElement), top = scrollY;
    present(next);
    scrollTo(0, top);
    // After a correction, the button in that place is another node's.
    if (!forced) focusable()[focused]?.focus({ preventScroll: true });
  });
  shown.head = about.head;
  return true;
}

async function check(options) {
  const route = current();
  let state = "Live";
  try {
    const answer = await get("about");
    if (!isSamePlace(route, current())) return;
    if (route.view === "delivered" && answer.hookLog !== about.hookLog) shown.head = null;
    await takeIn(answer);
    drawBar();
    if (!(await refresh(options))) state = "Paused";
    if (shown.route && !navigating && route.view !== "inbox") countInbox(options);
  } catch (error) {
    state = { offline: "Offline", token: "Signed out" }[error.code] ?? "";
  }
  const live = byId("live");
  if (live.textContent !== state) live.textContent = live.dataset.state = state;
  live.title = state === "Paused" ? "There are changes. They appear once no text is selected." : "";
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
  select.hidden = names.length < 2;
  byId("delivered").hidden = typeof about.hookLog !== "number";
  byId("add").hidden = about.readOnly || !about.head;
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").title = byId("theme").ariaLabel = `Switch to the ${theme === "dark" ? "light" : "dark"} theme`;
  dispatchEvent(new Event("theme"));
}

function showKeys() {
  const keys = [["/", "Search"], ["n", "Add a note"],
    ...Object.entries(GO_TO).map(([key, path]) => [`g ${key}`, document.querySelector(`nav [data-path="${path}"]`).firstChild.data]),
    ["← →", "Step through commits, on the time slider"], ["Ctrl Enter", "Run the query, or confirm a dialog"], ["Esc", "Close"]];
  const dialog = h("dialog", { "aria-label": "Keys", onclose: () => dialog.remove() }, h("h2", "Keys"),
    h("dl.facts", keys.map(([key, meaning]) => [h("dt", key.split(" ").map((one) => [h("kbd", one), " "])), h("dd", meaning)])),
    h("footer", h("button", { onclick: () => dialog.close() }, "Close")));
  document.body.append(dialog);
  dialog.showModal();
}

let lastKey = "";
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input:not([type=range], [type=checkbox]), textarea, select, dialog, .editor")) return;
  const goes = lastKey === "g" && Object.hasOwn(GO_TO, event.key);
  lastKey = goes ? "" : event.key;
  if (goes) location.hash = href(GO_TO[event.key]);
  else if (event.key === "?") showKeys();
  else if (event.key === "n" && !byId("add").hidden) {
    event.preventDefault();
    addNote();
  } else if (event.key === "/") {
    event.preventDefault();
    byId("search").focus();
  }
});

byId("skip").addEventListener("click", () => main.focus());
byId("add").addEventListener("click", () => addNote());
byId("project").addEventListener("change", ({ target }) => {
  const { view, argument } = current();
  location.hash = href(argument ? TAB_OF[view] ?? "" : view === "search" ? "" : view, "", { project: target.value, scope: null });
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
// Notes go stale without a commit, while the reader is in an editor.
addEventListener("focus", () => !shown.view.refresh && (shown.head = null));
addEventListener("corrected", () => check({ forced: true }));

setTheme(document.documentElement.dataset.theme);
startSearch(byId("search"), byId("hits"));
navigate();
poll();

import { about, get, shownScope } from "../api.js";
import { kindOf } from "../colours.js";
import { confirmButton, conflictCard, forget, restore, revise } from "../corrections.js";
import { changeTable } from "../diff.js";
import { capital, day, fill, h, moment, outsideLink, spaced, when } from "../dom.js";
import { loadMarkdown, passage } from "../markdown.js";
import { canShare, replaceNote, share } from "../notes.js";
import { authorOf, badge, card, clipped, commitLink, isStale, kindLink, kindMark, line, marks, meta, quiet, scopeMark, section, sentence } from "../parts.js";
import { details, folded, paged, pages } from "../place.js";
import { amend, current, href } from "../route.js";

const BEARINGS = { source: ["source", "info"], for: ["supports", "good"], answer: ["settles", "good"], against: ["against", "bad"], doubt: ["doubts", "warn"] };
const LEVELS = { GREEN: ["passes", "good"], YELLOW: ["warning", "warn"], RED: ["fails", "bad"] };
let lastGates = {};

export async function nodeView({ argument }) {
  const [node, links, revisions] = await Promise.all([
    get("node", { node: argument }),
    ...["links", "revisions"].map((part) => pages(part, (offset) => get(part, { node: argument, offset }))),
    loadMarkdown(),
  ]);
  // Its kind, its agent and its place in the graph are those of its own scope.
  if (node.inScope !== shownScope() && current().argument === argument) amend({ scope: node.inScope });
  const total = (page) => page.total > 0 && h("span.quiet", String(page.total));
  const element = h("div.page",
    header(node), standing(node),
    node.doubts.map(({ heading, text: why }) => h("p.banner.spread", { class: heading !== "stale" && "bad" },
      h("span", h("b", capital(heading)), `: ${why}.`), heading === "stale" && !about.readOnly && confirmButton(node))),
    node.conflicts.length > 0 && h("div.urgent", section("Conflicts", h("ul.cards", node.conflicts.map(conflictCard)))),
    h("div.columns.aside",
      h("div.stack",
        text(node),
        node.evidence.length > 0 && section("Evidence", h("ul.cards", node.evidence.map((item) => card(item, { badges: [" ", badge(...BEARINGS[item.bearing])] })))),
        section(["Links", total(links)], links.total
          ? paged(h("ul.cards.links"), links, (found) => found.map((link) => linkRow(link, node.id)))
          : quiet("It is not linked to anything.")),
        section(["Revisions", total(revisions)], paged(h("ol.cards"), revisions, (found) => found.map(revision))),
      ),
      h("div.stack", origin(node), anchors(node), node.chain.length > 0 && chain(node), references(node), !node.forgotten && !node.source && gates(node)),
    ),
  );
  return { title: clipped(node.name), element };
}

function header(node) {
  const action = (label, act, tone) => !about.readOnly && h("button", { class: tone, onclick: () => act(node) }, label);
  return h("header.heading.with-actions",
    h("div",
      meta(kindMark(node), node.trigger && node.trigger !== kindOf(node).toLowerCase() && kindLink(node.trigger), scopeMark(node),
        h("span.id", node.short), !node.forgotten && !node.forgettable && "corrected only by a new record"),
      h("h1", { dir: "auto", class: node.name.length > 90 && "small" }, clipped(node.name))),
    h("div.actions",
      node.document && !node.forgotten && h("a.button", { href: href("document", node.document.root.id, { part: node.id }) }, "Read in document"),
      !node.forgotten && h("a.button", { href: href("graph", "", { focus: node.id, node: node.id }) }, "Show in graph"),
      node.asNote && canShare(node) && action("Share with the team", share),
      node.asNote && isStale(node) && action("Replace", replaceNote),
      node.revisable.length > 0 && action("Revise", revise),
      node.forgettable && action("Forget", forget, "danger"),
      node.forgotten && action("Restore", restore, "primary")),
  );
}

function standing(node) {
  if (node.forgotten) {
    const { time, why } = node.forgotten;
    return h("p.banner.bad", h("b", "Forgotten"), time && ` on ${moment(time)}`, why ? `: ${why}` : ".");
  }
  const by = node.by && [" by ", h("a", { href: href("node", node.by.id) }, node.by.name)];
  return node.status !== "current" && h("p.banner", h("b", capital(node.status)), by, ". This is no longer believed.");
}

function text(node) {
  const repeatsName = (value) => value.replace(/\.$/, "") === node.name.replace(/\.$/, "") && clipped(node.name) === node.name;
  const prose = Object.entries(node.prose).filter(([, value]) => !repeatsName(value)).map(([name, value]) => h("div.field",
    h("h2", capital(name)),
    folded(name, value, name === "content" && node.document ? passage(node.document.text, node.document.fileType, 2)
      : passage(value, node.markdown ? "md" : "txt", 2))));
  const shown = (name, value) => (name === "impacts" && node.impacts.length ? node.impacts.map((pieces) => h("p", line(pieces))) : folded(name, value, h("span", value)));
  const facts = [...(clipped(node.name) === node.name ? [] : [["full name", node.name]]), ...Object.entries(node.properties)]
    .map(([name, value]) => [h("dt", capital(spaced(name))), h("dd", { dir: "auto" }, shown(name, value))]);
  if (!prose.length && !facts.length) return null;
  return h("section.panel.padded", { "aria-label": "Text" }, prose, facts.length > 0 && h("dl.facts", facts));
}

function anchors({ anchors: all, source }) {
  const verdict = (changes) => (changes?.length ? badge("stale", "warn") : changes && !source && badge("fresh", "good"));
  return all.length > 0 && section("Files", h("ul.cards.links", all.map(({ path, symbol, changes }) => h("li.card",
    h("p.spread", h("a.path", { href: href("files", path) }, path === "." ? "The whole repository" : path, symbol && `#${symbol}`), verdict(changes)),
    changes?.map((change) => h("p.text", change))))));
}

function linkState({ state, until }) {
  if (state === "scheduled") return badge("scheduled", "info");
  return badge(state === "outranked" ? "in conflict" : until ? "ended" : "withdrawn");
}

function linkRow(link, self) {
  const closed = link.state !== "open";
  const period = [link.since && `${link.state === "scheduled" ? "from" : "since"} ${day(link.since)}`, link.until && `until ${day(link.until)}`].filter(Boolean).join(", ");
  return h("li.card", { class: closed && "closed" },
    h("p", sentence(link, self), " ", closed && linkState(link)),
    (link.why || period || link.ended) && meta(link.why, period, link.ended),
  );
}

function revision(entry) {
  const { commit } = entry;
  const table = changeTable(entry, commit?.id);
  return h("li.card",
    h("p.title", h("span.version", `v${entry.version}`), commit?.message),
    commit && meta(authorOf(commit), when(commit.time), commitLink(commit)),
    entry.created && table ? details("first", "As first written", table) : table,
  );
}

function origin({ origin: commit, changed, agent, created, source }) {
  if (source) return section("Origin", h("div.card", h("p", "Learned from ", h("bdi", source)), meta(when(created), "it follows its source")));
  return section("Origin", h("div.card",
    commit ? h("blockquote", { dir: "auto" }, commit.message) : quiet("The commit that made it is not in this store."),
    meta(authorOf(commit ?? { agent }), when(created), commit && commitLink(commit)),
    changed && meta(["Last changed ", when(changed.time), ` by ${changed.agent}`]),
  ));
}

/** Newest first. Where one took the place of several, each has a branch of its own. */
function chain(node) {
  const byId = new Map(node.chain.map((step) => [step.id, step]));
  const earlier = (step) => step.supersedes.filter((id) => byId.has(id) && id !== step.id).map((id) => byId.get(id));
  const drawn = new Set();

  function descent(step) {
    const replaced = drawn.has(step) ? [] : earlier(step);
    drawn.add(step);
    const item = h("li", { class: step.status === "current" ? "holds" : "past", "aria-current": step.id === node.id && "true" },
      h("p", step.id === node.id ? h("b", step.name) : h("a", { href: href("node", step.id) }, step.name), marks({ ...step, status: "current" })),
      replaced.length > 0 && step.why && h("p.text", step.why),
      meta(step.status === "current" ? "believed now" : step.status, when(step.created), replaced.length > 1 && `in place of these ${replaced.length}`),
      replaced.length > 1 && replaced.map((one) => h("ol.chain", descent(one))));
    return [item, replaced.length === 1 && descent(replaced[0])];
  }

  const superseded = new Set(node.chain.flatMap(earlier));
  const newest = node.chain.filter((step) => !superseded.has(step));
  return section("Supersession", (newest.length ? newest : node.chain.slice(-1)).map((step) => h("ol.chain", descent(step))));
}

function references({ references: all }) {
  const shown = ({ url, title, project, nodeId }) => url
    ? outsideLink(String(url), String(title ?? url))
    : h("a", { href: href("node", String(nodeId), { project }) }, `${title ?? nodeId} (${project})`);
  return all.length > 0 && section("References", h("ul.cards", all.map((reference) => h("li.card", shown(reference)))));
}

/** The first verdict waits for the SHACL engine to load, so the page does not wait for it. */
function gates(node) {
  const list = h("ul.cards.gates");
  const draw = (verdicts) => fill(list, verdicts.map(({ gate, level, messages, rating, reason }) => h("li.card",
    h("p.spread", gate, badge(...LEVELS[level])),
    messages.map((message) => h("p.text", message)),
    rating && h("p.text", h("b", `Author: ${rating}. `), reason))));
  if (lastGates.id === node.id) draw(lastGates.verdicts);
  else fill(list, h("li.card.quiet", "Checking…"));
  get("gates", { node: node.id }).then(
    (answer) => draw((lastGates = { id: node.id, verdicts: answer.gates }).verdicts),
    (error) => fill(list, h("li.card.problem", error.message)),
  );
  return section(["Gates", h("span.quiet", "Checks of form")], list);
}

// What needs attention, each item with the buttons that settle it.

import { about, get } from "../api.js";
import { forgetAtOnce, oneClick } from "../corrections.js";
import { capital, h, number } from "../dom.js";
import { replaceNote } from "../notes.js";
import { badge, blank, card, clipped, heading, quiet } from "../parts.js";
import { href } from "../route.js";

const KINDS = {
  conflict: ["Conflict", "Conflicts", "bad"], stale: ["Stale", "Stale", "warn"], contradiction: ["May contradict", "Contradictions", "info"],
  duplicate: ["May be the same", "Duplicates", "info"], question: ["Old question", "Old questions", null],
};
const DONE = { keep: "Kept", keep_other: "Kept", keep_both: "Both are kept", keep_open: "It stays open", merge: "Merged", confirm: "Confirmed" };
const RECOUNT_AFTER = 60_000;
let counted = { head: null, project: null, at: 0 };

function showCount(total) {
  counted = { head: about.head, project: about.project, at: Date.now() };
  document.getElementById("waiting").textContent = total > 99 ? "99+" : total || "";
}

/** For the tab. Finding pairs is costly, so agents' commits are followed only now and then. */
export function countInbox({ forced = false } = {}) {
  const isDue = counted.head !== about.head && (forced || Date.now() - counted.at > RECOUNT_AFTER);
  if (!isDue && counted.project === about.project) return;
  counted = { head: about.head, project: about.project, at: Date.now() };
  get("review").then(({ total }) => showCount(total), () => showCount(0));
}

export async function inboxView({ params: { kind } }) {
  const [whole, chosen] = await Promise.all([get("review"), kind && get("review", { kind })]);
  const { items, total, partial } = chosen || whole;
  showCount(whole.total);
  const chip = (name, label, amount) => h("a.button.chip", { href: href("inbox", "", { kind: name }), "aria-current": name === kind && "true" }, label, h("small", number(amount)));
  const chips = Object.entries(KINDS).filter(([name]) => whole.counts[name]).map(([name, [, label]]) => chip(name, label, whole.counts[name]));
  const element = h("div.page.medium",
    heading("Inbox", h("p.lead", "What agents may be told wrongly until someone decides. Each choice is a commit, and can be undone.")),
    h("div.stack",
      whole.total > 0 && (chips.length > 1 || kind) && h("div.chips", { role: "group", "aria-label": "Kinds" }, chip(undefined, "All", whole.total), chips),
      items.length ? items.map(entry) : blank("Nothing needs attention", h("p", "Conflicts, stale notes, likely contradictions and duplicates, and old questions appear here.")),
      total > items.length && quiet(`${number(total - items.length)} more follow as you settle these.`),
      partial && quiet("Only the newest nodes were compared with each other.")));
  return { title: "Inbox", element };
}

function entry(item) {
  const { kind, nodes, sides, why } = item;
  const [label, , tone] = KINDS[kind];
  const isPair = kind === "contradiction" || kind === "duplicate";
  const remedies = about.readOnly ? [] : item.remedies;
  // Rivals' names are often alike, so each one's button stands under it.
  const isChoice = kind === "conflict" && nodes.length > 1 && nodes.every(({ id }, at) => remedies[at]?.arguments.node === id);
  const nodeCard = (node, at) => card({ ...node, doubts: [] }, {
    above: isPair && h("h3", at ? "Older" : "Newer"),
    actions: isChoice && remedyButton({ ...remedies[at], label: "Keep this one" }, item),
  });
  const side = (name, value) => h("div.side", h("h3", name), h("p", value ?? "Not set"));
  return h("article.panel.item", { "aria-label": `${label}: ${clipped(nodes[0]?.name ?? "", 80)}` },
    h("header", badge(label, tone), h("p", sides ? `Two branches disagree about ${sides.about}` : kind === "stale" ? `The code has changed: ${why}` : capital(why))),
    h("ul.compared", nodes.map(nodeCard)),
    sides && h("div.sides", side("Recalled now", sides.current), side("Other branch", sides.other)),
    !isChoice && remedies.length > 0 && h("footer.actions", remedies.map((remedy) => remedyButton(remedy, item))));
}

function remedyButton({ action, label, tool, arguments: given, command }, { nodes: [node], scope }) {
  if (action === "restate") return h("p", `${label}, in a terminal: `, h("code", command));
  if (action === "forget") return h("button.danger", { onclick: () => forgetAtOnce(node, given.reason) }, label);
  if (action === "replace") return h("button", { onclick: () => replaceNote(node) }, `${label}…`);
  if (action === "answer") return h("button", { onclick: () => replaceNote(node, { answering: true }) }, `${label}…`);
  return oneClick(label, "remedy", { tool, arguments: given, scope }, DONE[action] ?? "Committed");
}

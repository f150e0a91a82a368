// Pieces that several views show.

import { agentColour, colourOf, kindOf } from "./colours.js";
import { capital, count, h, joined, spaced, toast, when } from "./dom.js";
import { href } from "./route.js";

export const dot = (kind) => h("i.dot", { "--colour": colourOf(kind) });
export const kindName = (kind) => capital(spaced(kind));
export const badge = (text, tone) => h("span.badge", { class: tone }, text);
export const quiet = (...content) => h("p.quiet", ...content);
export const meta = (...items) => h("p.meta", joined(items, h("span.gap", " · ")));
export const kindLink = (kind) => h("a.kind", { href: href("kind", kind) }, dot(kind), kindName(kind));
export const commitLink = (commit) => h("a.id", { href: href("commit", commit.id) }, commit.short);

/** A badge for an outdated node, and one for each kind of doubt about it. Each comes after a space. */
export function marks({ status, doubts }) {
  const badges = [...new Set(doubts.map(({ heading }) => heading))].map((heading) => badge(heading, "bad"));
  if (status !== "current") badges.unshift(badge(status, status));
  return badges.map((mark) => [" ", mark]);
}

export const doubtLines = (node) => node.doubts.map(({ text }) => h("p.text.doubt", `In doubt: ${text}.`));

const TONES = new Map([["broken", "bad"], ["blocked", "warn"], ["open", "info"], ["working", "good"], ["settled", "good"]]);
export const standingBadge = (standing) => standing && badge(standing, TONES.get(standing));

export function agentLink(agent) {
  if (!agent) return null;
  const initial = h("i.avatar", { "--colour": agentColour(agent), "aria-hidden": "true", "data-initial": [...agent][0] });
  return h("a.agent", { href: href("timeline", "", { agent }) }, initial, h("bdi", agent));
}

/** A node in running text. An outdated or doubtful one is never shown unmarked. */
export function nodeLink(node) {
  if (!node) return h("span.quiet", "a missing node");
  const link = h("a.node", { href: href("node", node.id), title: kindName(kindOf(node)) }, dot(kindOf(node)), h("bdi", node.name));
  return [link, marks(node)];
}

/** `self` is the id of the node whose page this is. */
export function sentence(link, self) {
  const end = (node, word) => (node && node.id === self ? h("span.self", word) : nodeLink(node));
  return h("span.sentence", end(link.source, "This"), " ", h("span.verb", link.phrase), " ", end(link.target, "this"));
}

export const subject = (entry) => (entry.node ? nodeLink(entry.node) : entry.link ? sentence(entry.link) : entry.other);

export function card(node, { badges, below, kind = true } = {}) {
  return h("li.card",
    h("p.title", h("a.name", { href: href("node", node.id) }, h("bdi", node.name)), marks(node), badges),
    doubtLines(node),
    node.text && h("p.text", node.text),
    below,
    meta(
      kind && kindLink(kindOf(node)), node.agent && h("bdi", node.agent), when(node.created),
      node.by && [`${node.status} by `, h("a", { href: href("node", node.by.id) }, node.by.name)],
    ),
  );
}

export function section(title, ...content) {
  const [name, aside] = [title].flat();
  return h("section.panel", { "aria-label": name }, h("header", h("h2", name), aside), content);
}

const LONG_CHARACTERS = 2500, LONG_LINES = 30;

/** A text that would push the rest of the page out of sight shows only its beginning, until asked. */
export function folded(text, element) {
  if (text.length < LONG_CHARACTERS && text.split("\n").length < LONG_LINES) return element;
  const box = h("div.folded", element);
  const more = h("button.unfold", {
    onclick() {
      box.className = "";
      box.dataset.extended = ""; // a live update would fold it up again
      more.remove();
    },
  }, `Show all ${count(text.length, "character")}`);
  return [box, more];
}

export const clipped = (text, most = 200) => (text.length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
export const heading = (title, ...below) => h("header.heading", h("h1", title), below);
export const blank = (title, ...content) => h("div.blank", h("h2", title), content);

export const commitSize = ({ nodes, links, others }) =>
  [nodes && count(nodes, "node"), links && count(links, "link"), !nodes && !links && others && count(others, "change")]
    .filter(Boolean).join(", ");

/** A list that grows by pages. `next(shown)` gives the following page; `items(page)` its elements. */
export function paged(list, first, items, next) {
  const add = (page) => {
    list.append(...items(page));
    more.hidden = !page.more;
  };
  const more = h("button.more", {
    async onclick() {
      more.disabled = true;
      list.dataset.extended = ""; // a live update would fold it up again
      await next(list.children.length).then(add, (error) => toast(error.message));
      more.disabled = false;
    },
  }, "Show more");
  add(first);
  return [list, more];
}

// Pieces that several views show.

import { about, shownScope } from "./api.js";
import { agentColour, colourOf, kindOf } from "./colours.js";
import { capital, count, h, joined, spaced, when } from "./dom.js";
import { current, href } from "./route.js";

export const dot = (kind) => h("i.dot", { "--colour": colourOf(kind) });
export const kindName = (kind) => capital(spaced(kind));
export const badge = (text, tone) => h("span.badge", { class: tone }, text);
export const quiet = (...content) => h("p.quiet", ...content);
export const meta = (...items) => h("p.meta", joined(items, h("span.gap", " · ")));
export const kindLink = (kind, name = kindName(kind)) => h("a.kind", { href: href("kind", kind) }, dot(kind), name);
/** A note goes by the kind that it was remembered as, such as Gotcha, as it does for agents. */
export const kindShown = (node) => kindName(node.kind ?? kindOf(node));
export const kindMark = (node) => kindLink(kindOf(node), kindShown(node));
export const commitLink = (commit) => h("a.id", { href: href("commit", commit.id) }, commit.short);

/** A badge for an outdated node, and one for each kind of doubt about it. Each comes after a space. */
export function marks({ status, doubts }) {
  const badges = [...new Set(doubts.map(({ heading }) => heading))].map((heading) => badge(heading, heading === "stale" ? "warn" : "bad"));
  if (status !== "current") badges.unshift(badge(status, status));
  return badges.map((mark) => [" ", mark]);
}

export const isStale = (node) => node.doubts.some(({ code }) => code === "stale");
export const doubtLines = (node) => node.doubts.map(({ code, text }) => h("p.text.doubt", code === "stale" ? `The code has changed: ${text}.` : `In doubt: ${text}.`));

const SCOPE_MEANINGS = { team: "Committed, and shared with the team", local: "Yours, in this repository", personal: "Yours, everywhere" };
const hasSeveralScopes = () => about.scopes.some(({ name, empty }) => !empty && name !== "team");

export const scopeMark = ({ inScope }) => hasSeveralScopes() && h("span.scope", { title: SCOPE_MEANINGS[inScope] }, inScope);
export const sourceMark = ({ source }) => source && h("span", { title: source }, "from ", h("bdi", source.split(/[/\\]/).at(-1)));

/** For a view that shows one scope at a time. */
export function scopeSwitch() {
  const { view, argument } = current();
  return about.scopes.length > 1 && hasSeveralScopes() && h("div.toggle", { role: "group", "aria-label": "Scope" }, about.scopes.map(({ name }) =>
    h("a", { href: href(view, argument, { scope: name }), "aria-current": name === shownScope() && "true", title: SCOPE_MEANINGS[name] }, capital(name))));
}

const TONES = new Map([["broken", "bad"], ["blocked", "warn"], ["open", "info"], ["working", "good"], ["settled", "good"]]);
export const standingBadge = (standing) => standing && badge(standing, TONES.get(standing));

/** Imports credit "unknown" with what their source does not attribute. */
export const isNamed = (agent) => Boolean(agent) && agent !== "unknown";

export function agentLink(agent) {
  if (!agent) return null;
  const initial = h("i.avatar", { "--colour": agentColour(agent), "aria-hidden": "true", "data-initial": [...agent][0] });
  return h("a.agent", { href: href("timeline", "", { agent }) }, initial, h("bdi", agent));
}

/** A commit's agent, and the person whom it worked for. */
export const authorOf = ({ agent, person }) => (person && person !== agent ? h("span", agentLink(agent), " for ", h("bdi", person)) : agentLink(agent));

/** A node in running text. An outdated or doubtful one is never shown unmarked. */
export function nodeLink(node) {
  if (!node) return h("span.quiet", "a missing node");
  const link = h("a.node", { href: href("node", node.id), title: kindShown(node) }, dot(kindOf(node)), h("bdi", node.name));
  return [link, marks(node)];
}

/** `self` is the id of the node whose page this is. */
export function sentence(link, self) {
  const end = (node, word) => (node && node.id === self ? h("span.self", word) : nodeLink(node));
  return h("span.sentence", end(link.source, "This"), " ", h("span.verb", link.phrase), " ", end(link.target, "this"));
}

/** Pieces of text, and nodes. */
export const line = (pieces) => pieces.map((piece) => (typeof piece === "string" ? piece : nodeLink(piece)));

export const subject = (entry) => (entry.node ? nodeLink(entry.node) : entry.link ? sentence(entry.link) : entry.other);

export function card(node, { above, actions, badges, below, kind = true } = {}) {
  return h("li.card", above,
    h("p.title", h("a.name", { href: href("node", node.id) }, h("bdi", node.name)), marks(node), " ", badges,
      node.status === "current" && node.sourceStatus && node.sourceStatus !== "accepted" && [" ", badge(node.sourceStatus)]),
    doubtLines(node),
    node.text && h("p.text.summary", node.text),
    below,
    meta(
      kind && kindMark(node), scopeMark(node), sourceMark(node) || (isNamed(node.agent) && h("bdi", node.agent)), when(node.created),
      node.by && [`${node.status} by `, h("a", { href: href("node", node.by.id) }, node.by.name)],
    ),
    actions && h("p.actions", actions),
  );
}

export function section(title, ...content) {
  const [name, aside] = [title].flat();
  return h("section.panel", { "aria-label": name }, h("header", h("h2", name), aside), content);
}

export const clipped = (text, most = 200) => (text.length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
export const heading = (title, ...below) => h("header.heading", h("h1", title), below);
export const scopedHeading = (title, ...below) => h("header.heading.with-actions.at-top", h("div", h("h1", title), below), scopeSwitch());
export const blank = (title, ...content) => h("div.blank", h("h2", title), content);

export const commitSize = ({ nodes, links, others }) =>
  [nodes && count(nodes, "node"), links && count(links, "link"), !nodes && !links && others && count(others, "change")]
    .filter(Boolean).join(", ");

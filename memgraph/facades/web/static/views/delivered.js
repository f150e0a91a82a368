// What the hooks lately told agents, and why.

import { get } from "../api.js";
import { clock, count, day, h, number } from "../dom.js";
import { blank, heading, meta, nodeLink, quiet, scopeMark, section, sourceMark } from "../parts.js";
import { paged, pages } from "../place.js";
import { href } from "../route.js";

const fileLink = (path) => h("a.path", { href: href("files", path) }, path);

function occasion({ reason, about }, { prompt }) {
  if (reason === "file") return ["The agent opened ", fileLink(about)];
  if (reason === "stale") return ["A change to ", fileLink(about), " made this stale"];
  if (reason === "error") return ["A command failed", about && [": ", h("code", about)]];
  return reason === "prompt" ? `A prompt: “${prompt || about}”` : "A session began";
}

function memory({ node }) {
  if (!node) return h("li", quiet("A note that is no longer stored"));
  return h("li", h("p", nodeLink(node), " ", h("small.quiet", scopeMark(node), node.source && [", ", sourceMark(node)])), node.text && h("p.text.summary", node.text));
}

function eventRow(event) {
  const byOccasion = Map.groupBy(event.memories, ({ reason, about }) => (["file", "stale", "error"].includes(reason) ? `${reason} ${about}` : reason === "prompt"));
  return h("li.card.commit",
    h("div.quiet.stamp", h("time", { datetime: event.time }, clock(event.time)), h("p", day(event.time)), h("p", event.client)),
    h("div", [...byOccasion.values()].map((memories) => [h("p.title", occasion(memories[0], event)), h("ul.given", memories.map(memory))])));
}

export async function deliveredView() {
  const log = await pages("events", (offset) => get("delivered", { offset }));
  const memories = `${number(log.memories)} ${log.memories === 1 ? "memory" : "memories"}`;
  const top = heading("Delivered", h("p.lead", "What your agents were told unasked, and why. This log stays on your machine."),
    log.events.length > 0 && meta(`${memories} in ${count(log.sessions, "session")} of the last ${log.days} days`,
      log.silent > 0 && `silent on ${number(log.silent)} of ${count(log.prompts, "prompt")}`));
  if (!log.events.length) {
    return { title: "Delivered", element: h("div.page.narrow", top, blank(`Nothing in the last ${log.days} days`,
      h("p", "Hooks hand an agent its notes as it works. To check that they are wired:"), h("pre.code", "memgraph doctor"))) };
  }
  const events = section("Lately", paged(h("ol.cards"), log, (found) => found.map(eventRow)));
  const often = log.often.length > 0 && section("Given most often",
    h("ul.cards", log.often.map((node) => h("li.card", h("p", nodeLink(node)), meta(count(node.times, "time"), scopeMark(node))))));
  return { title: "Delivered", element: h("div.page", { class: !often && "medium" }, top, h("div.columns", { class: often && "aside" }, events, often)) };
}

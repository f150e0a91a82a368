import { about, get } from "../api.js";
import { restore } from "../corrections.js";
import { count, h, when } from "../dom.js";
import { blank, card, heading, kindName, scopedHeading, standingBadge } from "../parts.js";
import { paged, pages } from "../place.js";
import { href } from "../route.js";

const MOST_HITS = 50;

export async function searchView({ params }) {
  const { hits } = await get("search", { q: params.q, limit: MOST_HITS });
  const amount = hits.length === MOST_HITS ? `The best ${MOST_HITS} results` : count(hits.length, "result");
  const element = h("div.page.narrow",
    heading(params.q ? `“${params.q}”` : "Search", hits.length > 0 && h("p.meta", amount)),
    hits.length ? h("div.panel", h("ul.cards", hits.map((hit) => card(hit)))) : blank("Nothing matches", h("p", "Try other words, or look among the ", h("a", { href: href("forgotten") }, "forgotten nodes"), ".")),
  );
  return { title: "Search", element };
}

export async function kindView({ argument: kind }) {
  const first = await pages("nodes", (offset) => get("nodes", { kind, offset }));
  const cards = (nodes) => nodes.map((node) => card(node, { kind: false, badges: standingBadge(node.standing) }));
  const element = h("div.page.narrow",
    scopedHeading(kindName(first.kind), h("p.lead", first.description)),
    first.nodes.length ? h("div.panel", paged(h("ul.cards"), first, cards)) : blank("None yet", h("p", "No node of this kind is remembered.")),
  );
  return { title: kindName(first.kind), element };
}

export async function forgottenView() {
  const first = await pages("nodes", (offset) => get("forgotten", { offset }));
  const cards = (nodes) => nodes.map((node) => card({ ...node, status: "current" }, {
    below: h("p.text.spread", h("span", h("b", "Forgotten ", when(node.forgotten.time)), node.forgotten.why && `: ${node.forgotten.why}`),
      !about.readOnly && h("button.small", { onclick: () => restore(node) }, "Restore")),
  }));
  const element = h("div.page.narrow",
    scopedHeading("Forgotten", h("p.lead", "Agents no longer recall or find these.")),
    first.nodes.length ? h("div.panel", paged(h("ul.cards"), first, cards)) : blank("Nothing is forgotten"),
  );
  return { title: "Forgotten", element };
}

import { get } from "../api.js";
import { count, h } from "../dom.js";
import { blank, card, heading, kindName, paged, standingBadge } from "../parts.js";

const MOST_HITS = 50;

export async function searchView({ params }) {
  const { hits } = await get("search", { q: params.q, limit: MOST_HITS });
  const amount = hits.length === MOST_HITS ? `The best ${MOST_HITS} results` : count(hits.length, "result");
  const element = h("div.page.narrow",
    heading(params.q ? `“${params.q}”` : "Search", hits.length > 0 && h("p.meta", amount)),
    hits.length ? h("div.panel", h("ul.cards", hits.map((hit) => card(hit)))) : blank("Nothing matches", h("p", "Try other words. Forgotten nodes are found only through the timeline.")),
  );
  return { title: "Search", element };
}

export async function kindView({ argument: kind }) {
  const first = await get("nodes", { kind });
  const cards = (page) => page.nodes.map((node) => card(node, { kind: false, badges: standingBadge(node.standing) }));
  const element = h("div.page.narrow",
    heading(kindName(first.kind), h("p.lead", first.description)),
    first.nodes.length ? h("div.panel", paged(h("ul.cards"), first, cards, (offset) => get("nodes", { kind, offset }))) : blank("None yet", h("p", "No node of this kind is remembered.")),
  );
  return { title: kindName(first.kind), element };
}

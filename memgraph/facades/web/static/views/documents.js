import { get } from "../api.js";
import { fill, h, when } from "../dom.js";
import { isCode, loadMarkdown, passage } from "../markdown.js";
import { agentLink, badge, blank, heading, meta, nodeLink, paged } from "../parts.js";
import { href } from "../route.js";

const MOST_PAGES_TO_A_PASSAGE = 20;

export async function documentsView() {
  const first = await get("documents");
  const cards = (page) => page.documents.map((entry) => h("li.card",
    h("p.title", h("a.name", { href: href("document", entry.id) }, entry.name), " ", badge(entry.fileType)),
    entry.text && h("p.text", entry.text),
    meta(agentLink(entry.agent), when(entry.created))));
  const element = h("div.page.narrow", heading("Documents", h("p.lead", "What the agents wrote or read, passage by passage.")),
    first.documents.length
      ? h("div.panel", paged(h("ul.cards"), first, cards, (offset) => get("documents", { offset })))
      : blank("No documents yet", h("p", "Agents write them with doc_create, and bring in texts to read with source_load.")));
  return { title: "Documents", element };
}

export async function documentView({ argument: node, params }) {
  const next = (offset) => get("document", { node, offset });
  const [first] = await Promise.all([next(0), loadMarkdown()]);
  for (let pages = 1; params.part && first.more && pages < MOST_PAGES_TO_A_PASSAGE && !first.parts.some(({ id }) => id === params.part); pages++) {
    const { parts, more } = await next(first.parts.length);
    Object.assign(first, { parts: [...first.parts, ...parts], more });
  }
  const outline = fill(h("nav.outline", { "aria-label": "Contents" }), first.parts.length > 1 && h("h2", "Contents"));
  const sections = (page) => page.parts.map((part) => {
    const element = partSection(part, params.part);
    const jump = () => element.scrollIntoView();
    if (part.depth) outline.append(h("button", { onclick: jump, "--depth": Math.min(part.depth - 1, 4) }, part.name));
    return element;
  });
  const element = h("div.page.reading", outline,
    h("article",
      heading(first.name, meta(agentLink(first.agent), when(first.created), h("a", { href: href("node", first.id) }, "History and links"))),
      paged(h("div"), first, sections, next)));
  return { title: first.name, element, mounted: () => element.querySelector(".wanted")?.scrollIntoView() };
}

function partSection(part, wanted) {
  const page = { href: href("node", part.id), title: "This passage's history and links" };
  // The passages of a source, or of code, have names that are no part of the text.
  const title = part.fromSource || isCode(part.fileType) ? h("p.meta", h("a", page, part.name)) : h(`h${Math.min(part.depth + 1, 6)}`, h("a", page, part.name));
  return h("section.part", { class: part.depth > 0 && part.id === wanted && "wanted" },
    h("div", part.depth > 0 && title, part.text.trim() && passage(part.text, part.fileType, part.depth + 1)),
    part.notes.length > 0 && h("aside", { "aria-label": "Ideas in this passage" }, part.notes.map((note) => h("p", nodeLink(note)))),
  );
}

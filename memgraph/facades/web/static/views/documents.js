import { get } from "../api.js";
import { fill, h, number, when } from "../dom.js";
import { isCode, loadMarkdown, passage } from "../markdown.js";
import { agentLink, badge, blank, heading, meta, nodeLink, scopedHeading } from "../parts.js";
import { paged, pages } from "../place.js";
import { href } from "../route.js";

const MOST_PARTS_TO_A_PASSAGE = 4000;

export async function documentsView() {
  const first = await pages("documents", (offset) => get("documents", { offset }));
  const cards = (documents) => documents.map((entry) => h("li.card",
    h("p.title", h("a.name", { href: href("document", entry.id) }, entry.name), " ", badge(entry.fileType)),
    entry.text && h("p.text", entry.text),
    meta(agentLink(entry.agent), when(entry.created))));
  const element = h("div.page.narrow", scopedHeading("Documents", h("p.lead", "What the agents wrote or read, passage by passage.")),
    first.documents.length
      ? h("div.panel", paged(h("ul.cards"), first, cards))
      : blank("No documents yet", h("p", "Agents write them with doc_create, and bring in texts to read with source_load.")));
  return { title: "Documents", element };
}

export async function documentView({ argument: node, params }) {
  const isEnough = (parts) => !params.part || parts.length > MOST_PARTS_TO_A_PASSAGE || parts.some(({ id }) => id === params.part);
  const [first] = await Promise.all([pages("parts", (offset) => get("document", { node, offset }), isEnough), loadMarkdown()]);
  const outline = fill(h("nav.outline", { "aria-label": "Contents" }), first.parts.length > 1 && h("h2", "Contents"));
  const sections = (parts) => parts.map((part) => {
    const element = partSection(part, params.part);
    const jump = () => element.scrollIntoView();
    if (part.depth && part.titled) outline.append(h("button", { onclick: jump, "--depth": Math.min(part.depth - 1, 4) }, part.name));
    return element;
  });
  const element = h("div.page.reading", outline,
    h("article",
      heading(first.name, meta(agentLink(first.agent), when(first.created), h("a", { href: href("node", first.id) }, "History and links"))),
      paged(h("div"), first, sections)));
  return { title: first.name, element, mounted: () => element.querySelector(".wanted")?.scrollIntoView() };
}

function partSection(part, wanted) {
  const page = { href: href("node", part.id), title: "This passage's history and links" };
  // The passages of a source, or of code, have names that are no part of the text.
  const isLabel = part.fromSource || isCode(part.fileType);
  const hasOwnHeading = /^\s*#{1,6}[ \t]/.test(part.text);
  const title = isLabel ? h("p.meta", h("a", page, part.name)) : part.titled && !hasOwnHeading && h(`h${Math.min(part.depth + 1, 6)}`, h("a", page, part.name));
  const mark = !title && h("a.pilcrow", { ...page, "aria-label": `History and links of ${part.name}` }, "¶");
  return h("section.part", { class: part.depth > 0 && part.id === wanted && "wanted" },
    h("div", part.depth > 0 && (title || mark), part.text.trim() && passage(part.text, part.fileType, hasOwnHeading ? part.depth : part.depth + 1)),
    part.notes.length > 0 && h("aside", { "aria-label": "Ideas in this passage" }, part.notes.map((note) => h("p", nodeLink(note))),
      part.moreNotes > 0 && h("p", h("a", page, `${number(part.moreNotes)} more`))),
  );
}

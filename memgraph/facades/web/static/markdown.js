// Markdown becomes elements token by token, never through HTML, so any markup in it stays text.

import { about } from "./api.js";
import { h, outsideLink } from "./dom.js";
import { href } from "./route.js";

const PROSE_TYPES = ["md", "markdown"];
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', nbsp: "\u00a0" };
let marked = null;

export async function loadMarkdown() {
  if (about.libraries.includes("marked")) marked ??= await import("./vendor/marked.js");
}

/** `depth` pushes the text's own headings below the one it stands under. */
export function passage(text, fileType = "md", depth = 1) {
  if (isCode(fileType)) return h("pre.code", { tabindex: 0 }, text);
  if (marked && PROSE_TYPES.includes(fileType)) {
    try {
      return h("div.prose", elements(marked.lexer(text), depth));
    } catch {
      // Nested too deeply to be prose.
    }
  }
  return h("div.prose.plain", { dir: "auto" }, text);
}

export const isCode = (fileType) => ![...PROSE_TYPES, "txt", "text"].includes(fileType);

/** A claim cites its records as [rec: ID]. */
const cited = (text) => text.split(/(?<=\[rec: )([\w-]+)(?=\])/).map((piece, at) => (at % 2 ? h("a.id", { href: href("node", piece) }, piece) : piece));

function elements(tokens, depth) {
  const inside = (token) => elements(token.tokens ?? [], depth);
  const row = (cells, tag) => h("tr", cells.map((cell) => h(tag, { class: cell.align }, inside(cell))));
  return tokens.map((token) => {
    switch (token.type) {
      case "space": case "def": return null;
      case "paragraph": return h("p", { dir: "auto" }, inside(token));
      case "heading": return h(`h${Math.min(Math.max(token.depth, depth + 1), 6)}`, inside(token));
      case "strong": case "em": case "del": case "blockquote": return h(token.type, inside(token));
      case "br": case "hr": return h(token.type);
      case "codespan": return h("code", token.text);
      case "code": return h("pre.code", { tabindex: 0 }, token.text);
      case "checkbox": return token.checked ? "☑ " : "☐ ";
      case "list": return h(token.ordered ? "ol" : "ul", { start: token.start || null }, token.items.map((item) => h("li", inside(item))));
      case "table": return h("div.scrolls", h("table", h("thead", row(token.header, "th")), h("tbody", token.rows.map((cells) => row(cells, "td")))));
      case "link": return /^(https?|mailto):/i.test(token.href) ? outsideLink(token.href, inside(token)) : h("span.unlinked", { title: token.href }, inside(token));
      case "image": return outsideLink(token.href, `[Image: ${token.text || token.href}]`); // never fetched
      case "html": return token.block ? h("p.plain", token.raw.trimEnd()) : token.raw;
      case "escape": return token.text;
      case "text": return token.tokens ? inside(token) : cited(token.raw.replace(/&(amp|lt|gt|quot|nbsp);/g, (_, name) => ENTITIES[name]));
      default: return token.raw;
    }
  });
}

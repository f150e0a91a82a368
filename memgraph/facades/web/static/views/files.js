// The repository as a tree, with what is known about each file.

import { about, get } from "../api.js";
import { confirmButton } from "../corrections.js";
import { count, fill, h, number } from "../dom.js";
import { addNote } from "../notes.js";
import { badge, blank, card, heading, isStale, quiet, section } from "../parts.js";
import { paged, pages } from "../place.js";
import { href } from "../route.js";

const ROOT = ".";
const MOST_MATCHES = 200;
const folderOf = (path) => path.split("/").slice(0, -1).join("/") || ROOT;
// Kept while the reader goes from file to file.
const unfolded = new Set();
let treeScroll = 0, filter = "";

export async function filesView({ argument }) {
  const [{ paths }, known] = await Promise.all([get("files"), pages("nodes", (offset) => get("file", { path: argument || ROOT, offset }))]);
  const top = heading("Files", h("p.lead", "What is known about each file and folder."));
  if (!paths.length && !known.total) {
    return { title: "Files", element: h("div.page.narrow", top, blank("No note is tied to a file yet",
      h("p", "Name a file when you add a note, or let memgraph read the repository's own history and decisions:"), h("pre.code", "memgraph learn"))) };
  }
  const tree = fileTree(paths, known.path);
  const noteCard = (note) => card(note, { actions: isStale(note) && !about.readOnly && confirmButton(note) });
  const add = !about.readOnly && h("button.small", { onclick: () => addNote(known.path) }, "Add a note here");
  const leftOut = known.aroundTotal - known.around.length;
  const notes = h("div.stack",
    section([known.path === ROOT ? "The whole repository" : known.path, add],
      known.total ? paged(h("ul.cards"), known, (found) => found.map(noteCard)) : quiet("Nothing is known about this itself.")),
    known.around.length > 0 && section(["From its folders and patterns", leftOut > 0 && h("span.quiet", `${number(leftOut)} more, in the folders above`)],
      h("ul.cards", known.around.map(noteCard))));
  function mounted() {
    const list = tree.querySelector(".tree");
    list.scrollTop = treeScroll;
    const chosen = list.querySelector("[aria-current]");
    const place = chosen ? chosen.offsetTop - list.scrollTop : 0;
    if (place < 0 || place > list.clientHeight - 20) list.scrollTop = chosen.offsetTop - list.clientHeight / 2;
  }
  return { title: argument || "Files", element: h("div.page", top, h("div.columns.explorer", tree, notes)), mounted };
}

function fileTree(paths, chosen) {
  const children = Map.groupBy(paths.filter(({ path }) => path !== ROOT), ({ path }) => folderOf(path));
  for (let path = chosen; path !== ROOT; path = folderOf(path)) unfolded.add(path);
  const link = ({ path, notes, stale }, name) => h("a", { href: href("files", path), "aria-current": path === chosen && "true", title: path },
    h("bdi", name), stale > 0 && badge(`${number(stale)} stale`, "warn"), h("small", { title: count(notes, "note") }, number(notes)));

  function branch(folder) {
    const foldersFirst = (children.get(folder) ?? []).toSorted((a, b) => children.has(b.path) - children.has(a.path));
    return foldersFirst.map((entry) => {
      const name = entry.path.split("/").at(-1);
      if (!children.has(entry.path)) return h("li", h("div.row", link(entry, name)));
      const inside = h("ul");
      const show = (open) => {
        unfolded[open ? "add" : "delete"](entry.path);
        twisty.ariaExpanded = open;
        fill(inside, open && branch(entry.path));
      };
      const twisty = h("button.twisty", { "aria-label": `Folder ${entry.path}`, onclick: () => show(!unfolded.has(entry.path)) });
      show(unfolded.has(entry.path));
      return h("li", h("div.row", twisty, link(entry, name)), inside);
    });
  }

  const list = h("ul.tree", { onscroll: () => (treeScroll = list.scrollTop) });
  function draw() {
    if (!filter) return fill(list, paths.filter(({ path }) => path === ROOT).map((root) => h("li", h("div.row", link(root, "Everything")))), branch(ROOT));
    const matches = paths.filter(({ path }) => path.toLowerCase().includes(filter.toLowerCase()));
    return fill(list, matches.slice(0, MOST_MATCHES).map((entry) => h("li.match", h("div.row", link(entry, entry.path)))),
      matches.length > MOST_MATCHES && h("li.quiet", `and ${number(matches.length - MOST_MATCHES)} more`), !matches.length && h("li.quiet", "No such file has a note."));
  }
  const input = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the files", value: filter, oninput: () => draw((filter = input.value.trim())) });
  draw();
  return h("nav.panel", { "aria-label": "Files" }, input, list);
}

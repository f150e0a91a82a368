// Adding a note, putting one in another's place, and sharing one with the team.

import { about } from "./api.js";
import { ask, textArea, why } from "./dialog.js";
import { h } from "./dom.js";
import { clipped } from "./parts.js";
import { href } from "./route.js";

const KINDS = { fact: "Fact", decision: "Decision", gotcha: "Gotcha", dead_end: "Dead end", preference: "Preference", question: "Question", task: "Task" };
const READERS = { team: "The team", local: "Only me, here", personal: "Only me, everywhere" };

export const canShare = (node) => about.scope === "team" && node.inScope !== "team";

function noteDialog({ note = {}, files, scope, titled, replaces, ...words }) {
  const reason = why("The reason for it", false, note.why);
  const kind = h("select", { name: "kind", onchange: chooseKind }, Object.entries(KINDS).map(([value, name]) => h("option", { value, selected: value === note.kind }, name)));
  const readers = h("select", { name: "scope", onchange: () => (readers.dataset.chosen = "yes") }, about.scopes.map(({ name }) => h("option", { value: name, selected: name === about.scope }, READERS[name])));

  function chooseKind() {
    reason.firstChild.data = kind.value === "decision" ? "Why" : "Why (optional)";
    reason.lastChild.required = kind.value === "decision";
    const own = about.scopes.find(({ name }) => name !== "team")?.name;
    if (!readers.dataset.chosen) readers.value = (kind.value === "preference" && own) || about.scope;
  }

  chooseKind();
  const length = note.text?.length ?? 0;
  ask({
    ...words,
    wide: true,
    fields: [
      titled && h("label", "Title", h("input", { name: "title", value: titled })),
      h("label", h("span", "Note"), textArea(note.text ?? "", { name: "text", rows: Math.min(4 + Math.floor(length / 150), 12), required: true, autofocus: true })),
      reason,
      !replaces && h("label", h("span", "Files (optional, one on each line)"), textArea(files ?? "", { name: "files", rows: 1, placeholder: "src/queue.py#claim", spellcheck: "false" })),
      h("div.pair", h("label", h("span", "Kind"), kind), !scope && about.scopes.length > 1 && h("label", h("span", "Who sees it"), readers)),
    ],
    send: (form, send) => send("remember", {
      scope: scope ?? readers.value, ...form, replaces, files: form.files?.split("\n").map((line) => line.trim()),
    }),
    offer: ({ id }) => h("a", { href: href("node", id) }, "Open it"),
  });
}

export const addNote = (files) => noteDialog({
  files, title: "Add a note", verb: "Remember", done: "Remembered",
  explanation: "A sentence or two for later sessions. It comes up with the files that you name.",
});

export const replaceNote = (node, { answering = false } = {}) => noteDialog({
  note: answering ? {} : node.asNote ?? {}, replaces: node.id, scope: node.inScope,
  title: `${answering ? "Answer" : "Replace"} “${clipped(node.name, 100)}”`, verb: answering ? "Answer" : "Replace", done: answering ? "Answered" : "Replaced",
  explanation: "The new note takes over its files and links.",
});

export const share = (node) => noteDialog({
  note: node.asNote, titled: node.name, replaces: node.id, scope: "team", title: "Share with the team", verb: "Share", done: "Shared",
  explanation: `This moves it from your ${node.inScope} memory into the team's files, which are committed with the code.`,
});

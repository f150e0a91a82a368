// Forget, revise and settle. Each asks first, and becomes an ordinary commit.

import { about, post } from "./api.js";
import { capital, fill, h, spaced, toast } from "./dom.js";
import { badge, clipped, subject } from "./parts.js";
import { href } from "./route.js";

function ask({ title, explanation, fields, verb, dangerous, send }) {
  const problem = h("p.problem", { role: "alert" });
  const submit = h("button.primary", { class: dangerous && "danger" }, verb);
  const form = h("form", {
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
    async onsubmit(event) {
      event.preventDefault();
      if (submit.disabled) return;
      submit.disabled = true;
      try {
        const { commit, warnings } = await send(Object.fromEntries(new FormData(form)));
        dialog.close();
        toast(commit ? ["Committed. ", h("a", { href: href("commit", commit.id) }, "See the commit")] : "Nothing changed.", warnings.map((warning) => h("p", warning)));
        dispatchEvent(new Event("corrected"));
      } catch (error) {
        fill(problem, error.message);
        submit.disabled = false;
      }
    },
  },
    h("h2", title), h("p.quiet", explanation), fields, problem,
    h("footer", h("span.quiet", `Committed as ${about.agent}`), h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"), submit),
  );
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

const why = (placeholder, required = true) =>
  h("label", required ? "Why" : "Why (optional)", h("input", { name: "why", required, placeholder, autocomplete: "off" }));

export function forget(node) {
  ask({
    title: `Forget “${clipped(node.name, 100)}”?`,
    explanation: "Agents will no longer recall or find it. Its history stays, and memgraph revert undoes this.",
    fields: why("It was never true"),
    verb: "Forget",
    dangerous: true,
    send: (form) => post("forget", { node: node.id, why: form.why }),
  });
}

export function revise(node) {
  const texts = new Map(Object.entries({ ...node.properties, ...node.prose }));
  const name = h("span"), editor = h("textarea", { required: true, autofocus: true });
  let field, stored;
  const choose = (chosen) => {
    [field, stored] = [chosen, texts.get(chosen) ?? ""];
    Object.assign(editor, { value: stored, rows: Object.hasOwn(node.properties, field) && stored.length < 100 ? 2 : 9 });
    fill(name, capital(spaced(field)));
  };
  choose(node.revisable[0]);
  const picker = node.revisable.length > 1 && h("label", "What to change",
    h("select", { onchange: ({ target }) => choose(target.value) }, node.revisable.map((one) => h("option", { value: one }, capital(spaced(one))))));
  // A text area gives every line end as LF, which would show each line of a CRLF text as changed.
  const text = () => (stored.includes("\r\n") ? editor.value.replaceAll("\n", "\r\n") : editor.value);
  ask({
    title: `Revise “${clipped(node.name, 100)}”`,
    explanation: "Agents will recall the new text. The present one stays among the revisions.",
    fields: [picker, h("label", name, editor), why("What changed your mind")],
    verb: "Revise",
    send: (form) => post("revise", { node: node.id, field, version: node.version, text: text(), why: form.why }),
  });
}

export function conflictCard(conflict) {
  const side = (keep, label) => {
    const value = conflict[keep] ?? "Not set";
    const settle = () => ask({
      title: "Settle this conflict?",
      explanation: "This side is kept. The other stays in the history.",
      fields: [h("blockquote", value), why("How you know", false)],
      verb: "Settle",
      send: (form) => post("settle", { node: conflict.id, property: conflict.property, keep, why: form.why }),
    });
    return h("div.side", h("h3", label), h("p", value), !about.readOnly && h("button", { onclick: settle, "aria-label": `Keep: ${label}` }, "Keep this"));
  };
  return h("li.conflict",
    h("p.title", subject(conflict), " ", badge(conflict.about, "warn")),
    h("div.sides", side("current", "Recalled now"), side("other", "Other branch")),
  );
}

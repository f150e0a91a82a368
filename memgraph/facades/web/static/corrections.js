// Forget, restore, revise, confirm and settle. Each becomes an ordinary commit.

import { about, ApiError, get, post } from "./api.js";
import { ask, report, textArea, why } from "./dialog.js";
import { capital, count, fill, h, spaced, toast } from "./dom.js";
import { badge, clipped, nodeLink, subject } from "./parts.js";

const quoted = (node) => `“${clipped(node.name, 100)}”`;
const sorry = (error) => toast(error.message);

/** A button that makes a change at once. */
export function oneClick(label, name, body, done, { undoable = true } = {}) {
  const button = h("button", {
    async onclick() {
      button.disabled = true;
      await post(name, body).then((answer) => report(answer, done, undoable && undoButton(answer)), sorry);
      button.disabled = false;
    },
  }, label);
  return button;
}

function undoButton({ commit, scope }) {
  return commit && oneClick("Undo", "remedy", { tool: "graph_revert", arguments: { commit: commit.id }, scope }, "Undone", { undoable: false });
}

export const confirmButton = (node) => oneClick("Still true", "confirm", { node: node.id }, "Confirmed");

function consequenceList({ revives, reopens, outdates, passages }, fate) {
  const list = (title, nodes) => nodes.length > 0 && [h("p", h("b", title)), h("ul", nodes.map((node) => h("li", nodeLink({ ...node, status: "current" }))))];
  const said = [
    list("This will be believed again:", revives), list("This will be open again:", reopens), list("This will be outdated again:", outdates),
    passages > 0 && h("p", h("b", `Its ${count(passages, "passage")} will be ${fate} too.`)),
  ].filter(Boolean);
  return said.length > 0 && h("div.banner.consequences", said);
}

/** For a dialog that opens at once. `whenRead()` lets a change through only if its warning was there to be read. */
function forewarning(node, fate) {
  const element = h("div", { "aria-live": "polite" });
  const loading = get("consequences", { node: node.id }).then((found) => fill(element, consequenceList(found, fate)));
  loading.catch(sorry);
  async function whenRead() {
    const wasShown = element.hasChildNodes();
    await loading;
    if (!wasShown && element.hasChildNodes()) throw new Error("More than this node changes. Confirm again to go ahead.");
  }
  return { element, whenRead };
}

export function forget(node, reason = "") {
  const warning = forewarning(node, "forgotten");
  ask({
    title: `Forget ${quoted(node)}?`,
    explanation: "Agents will no longer recall or find it. Its history stays, and you can restore it.",
    fields: [why("It was never true", true, reason), warning.element],
    verb: "Forget",
    done: "Forgotten",
    dangerous: true,
    send: (form, send) => warning.whenRead().then(() => send("forget", { node: node.id, why: form.why })),
    offer: undoButton,
  });
}

/** Asks only if something else would change too. */
export async function forgetAtOnce(node, reason) {
  try {
    if (consequenceList(await get("consequences", { node: node.id }))) return forget(node, reason);
    const answer = await post("forget", { node: node.id, why: reason });
    report(answer, "Forgotten", undoButton(answer));
  } catch (error) {
    sorry(error);
  }
}

export function restore(node) {
  const warning = forewarning(node, "restored");
  ask({
    title: `Restore ${quoted(node)}?`,
    explanation: "Agents will recall and find it again.",
    fields: [why("It holds after all", false), warning.element],
    verb: "Restore",
    done: "Restored",
    send: (form, send) => warning.whenRead().then(() => send("restore", { node: node.id, why: form.why })),
  });
}

const textsOf = (node) => new Map(Object.entries({ ...node.properties, ...node.prose, name: node.name }));

export function revise(node) {
  let { version } = node, stored = textsOf(node);
  const editors = new Map(["name", ...node.revisable].map((field, at) => {
    const text = stored.get(field) ?? "";
    const rows = Math.min(Math.max(Math.ceil(text.length / 75), text.split("\n").length, at === 1 ? 4 : 1), 12);
    return [field, at ? textArea(text, { rows, autofocus: at === 1, required: at === 1 && Boolean(text) }) : h("input", { value: text, required: true })];
  }));
  const label = (field) => (field === "name" ? "Title" : field === "why" ? "Its reason" : capital(spaced(field)));
  const untouched = new Map([...editors].map(([field, editor]) => [field, editor.value]));
  const edited = () => [...editors.keys()].filter((field) => editors.get(field).value !== untouched.get(field));
  // A text area gives every line end as LF, which would show each line of a CRLF text as changed.
  const typed = (field) => editors.get(field).value.replaceAll("\n", stored.get(field)?.includes("\r\n") ? "\r\n" : "\n");

  async function send(form, sendTo) {
    if (!edited().length) return { commit: null, warnings: [] };
    const { name, ...texts } = Object.fromEntries(edited().map((field) => [field, typed(field)]));
    try {
      return await sendTo("revise", { node: node.id, version, name, texts, why: form.why });
    } catch (error) {
      if (error.code !== "stale") throw error;
    }
    const newer = await get("node", { node: node.id }), before = stored;
    version = newer.version;
    stored = textsOf(newer);
    const clashes = edited().filter((field) => stored.get(field) !== before.get(field));
    if (!clashes.length) return send(form, sendTo);
    const clash = new ApiError({ code: "stale", message: "Someone changed this while you were editing. Revise again to put your text in place of theirs:" });
    throw Object.assign(clash, { shown: clashes.map((field) => h("blockquote", h("b", `${label(field)}: `), stored.get(field))) });
  }

  ask({
    title: `Revise ${quoted(node)}`,
    explanation: "Agents will recall the new text. The present one stays among the revisions.",
    fields: [[...editors].map(([field, editor]) => h("label", h("span", label(field)), editor)), why("What changed your mind")],
    verb: "Revise",
    done: "Revised",
    wide: true,
    send,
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
      done: "Settled",
      send: (form, send) => send("settle", { node: conflict.id, property: conflict.property, keep, why: form.why }),
    });
    return h("div.side", h("h3", label), h("p", value), !about.readOnly && h("button", { onclick: settle, "aria-label": `Keep: ${label}` }, "Keep this"));
  };
  return h("li.conflict",
    h("p.title", subject(conflict), " ", badge(conflict.about, "warn")),
    h("div.sides", side("current", "Recalled now"), side("other", "Other branch")),
  );
}

// The SPARQL console's editor: CodeMirror, or a text area in a copy that was built without it.
//
// Either has `element`, `text()`, `replace(text)`, `mark({from, to} or null)` and `dispose()`.

import { about } from "./api.js";
import { h } from "./dom.js";

const LABEL = "SPARQL query";
const MODULES = ["codemirror-state", "codemirror-view", "codemirror-language", "codemirror-commands", "codemirror-legacy-modes", "lezer-highlight"];
const THEME = {
  "&": { minHeight: "190px", maxHeight: "60vh", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { flex: 1, fontFamily: "var(--mono)", lineHeight: 1.6 },
  ".cm-content": { padding: "12px 0", caretColor: "var(--text)" },
  ".cm-gutters": { minHeight: "190px", padding: "0 4px 0 8px", border: 0, background: "none", color: "var(--quiet)" },
  "&.cm-focused .cm-matchingBracket": { background: "var(--info-wash)" },
  ".mistake": { background: "var(--bad-wash)", color: "var(--bad)", outline: "1px solid var(--bad)", borderRadius: "2px" },
};

export async function createEditor(text, run) {
  if (!MODULES.every((name) => about.libraries.includes(name))) return plainEditor(text, run);
  const loaded = await Promise.all(MODULES.map((name) => import(`./vendor/${name}.js`)));
  return richEditor(Object.assign({}, ...loaded), text, run);
}

function plainEditor(text, run) {
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run();
  const element = h("textarea.editor", { "aria-label": LABEL, rows: 8, spellcheck: "false", autocapitalize: "off", onkeydown }, text);
  return {
    element,
    text: () => element.value,
    replace: (next) => (element.value = next),
    mark(place) {
      if (!place) return;
      element.focus();
      element.setSelectionRange(place.from, place.to);
    },
    dispose() {},
  };
}

/** Left to itself, Chromium tries to keep the replaced text's colour by an inline style, which the policy refuses. */
function typeOverSelection(event, view) {
  const selection = view.root.getSelection?.(); // only Chromium's shadow roots have this
  if (event.inputType !== "insertText" || !event.data || !selection?.rangeCount) return false;
  const range = selection.getRangeAt(0);
  if (range.collapsed) return false;
  const from = view.posAtDOM(range.startContainer, range.startOffset), to = view.posAtDOM(range.endContainer, range.endOffset);
  const insert = view.state.toText(event.data);
  view.dispatch({ changes: { from, to, insert }, selection: { anchor: from + insert.length }, userEvent: "input.type" });
  return true;
}

function richEditor(library, text, run) {
  const { Decoration, EditorView, HighlightStyle, StateEffect, StateField, StreamLanguage, keymap, tags } = library;
  const setMistake = StateEffect.define();
  const mistake = StateField.define({
    create: () => Decoration.none,
    update: (marks, { effects, docChanged }) => effects.find((effect) => effect.is(setMistake))?.value ?? (docChanged ? Decoration.none : marks),
    provide: (field) => EditorView.decorations.from(field),
  });
  const colours = HighlightStyle.define([
    { tag: [tags.keyword, tags.standard(tags.variableName)], color: "var(--info)", fontWeight: 600 },
    { tag: tags.string, color: "var(--good)" }, { tag: tags.atom, color: "var(--warn)" }, { tag: tags.comment, color: "var(--quiet)" },
  ]);
  const runKeys = ["Mod-Enter", "Ctrl-Enter"].map((key) => ({ key, preventDefault: true, run: () => Boolean(run()) }));
  const element = h("div.editor");
  // In a shadow root it builds its style sheets by script, which the content security policy admits.
  const root = element.attachShadow({ mode: "open" });
  const view = new EditorView({
    doc: text, root, parent: root,
    extensions: [
      StreamLanguage.define(library.sparql), library.syntaxHighlighting(colours), library.bracketMatching(), library.lineNumbers(),
      library.history(), keymap.of([...runKeys, ...library.defaultKeymap, ...library.historyKeymap]), mistake,
      EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
      EditorView.lineWrapping, EditorView.theme(THEME), EditorView.contentAttributes.of({ "aria-label": LABEL }),
    ],
  });
  return {
    element,
    text: () => view.state.doc.toString(),
    replace: (insert) => view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } }),
    mark(place) {
      const marks = place ? Decoration.set(Decoration.mark({ class: "mistake" }).range(place.from, place.to)) : Decoration.none;
      view.dispatch({ effects: setMistake.of(marks), ...(place && { selection: { anchor: place.from }, scrollIntoView: true }) });
    },
    dispose: () => view.destroy(),
  };
}

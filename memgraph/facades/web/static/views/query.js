import { latestOnly, post } from "../api.js";
import { createEditor } from "../editor.js";
import { count, fill, h, number } from "../dom.js";
import { clipped, commitLink, quiet, scopedHeading, section, subject } from "../parts.js";
import { amend } from "../route.js";
import { EXAMPLES } from "./examples.js";
import { findMistake } from "./mistakes.js";

const MOST_DRAFTS = 4;
const isExample = (text) => Object.values(EXAMPLES).includes(text);
// These outlive the view, so that neither an example nor another project or view costs the reader a query.
let openEditor = null;
let drafts = [];

function setAside(text) {
  if (text?.trim() && !isExample(text)) drafts = [text, ...drafts.filter((draft) => draft !== text)].slice(0, MOST_DRAFTS);
}

export async function queryView({ params }) {
  const typed = openEditor?.text();
  setAside(typed);
  const editor = await createEditor(params.q ?? typed ?? Object.values(EXAMPLES)[0], run);
  const results = h("div", { "aria-live": "polite" }), earlier = h("div.chips", { role: "group", "aria-label": "Your earlier queries" });
  const ask = latestOnly((sparql) => post("query", { sparql }));

  async function run() {
    const sparql = editor.text();
    amend({ q: sparql });
    editor.mark(null);
    fill(results, quiet("Running…"));
    try {
      fill(results, answer(await ask(sparql)));
    } catch (error) {
      const place = error.code === "sparql_syntax" && findMistake(sparql, error.message);
      if (place && editor.text() === sparql) editor.mark(place);
      const said = place?.hint ? `This is not valid SPARQL: ${place.hint}.` : error.message.replace(/at line \d+, column \d+, /, "");
      fill(results, h("p.banner.bad", place && h("b", `Line ${place.line}, column ${place.column}. `), said));
    }
  }

  function load(sparql) {
    setAside(editor.text());
    editor.replace(sparql);
    drawDrafts();
    run();
  }

  function drawDrafts() {
    const others = drafts.filter((draft) => draft !== editor.text());
    fill(earlier, h("span.quiet", "Yours"), others.map((draft) => h("button.chip.draft", { title: draft, onclick: () => load(draft) }, clipped(draft.replace(/\s+/g, " "), 40))));
    earlier.hidden = !others.length;
  }

  drawDrafts();
  const element = h("div.page.medium",
    scopedHeading("SPARQL", h("p.lead", "Read-only queries over every graph. The prefixes mem, rdf, rdfs, xsd and prov are loaded.")),
    h("div.stack",
      h("div.chips", { role: "group", "aria-label": "Examples" }, Object.entries(EXAMPLES).map(([name, sparql]) => h("button.chip", { onclick: () => load(sparql) }, name))),
      earlier, editor.element,
      h("p.actions", h("button.primary", { onclick: run }, "Run"), h("span.quiet", h("kbd", "Ctrl"), " ", h("kbd", "Enter"))),
      results));
  function mounted() {
    openEditor = editor;
    if (params.q) run();
  }
  // A commit must not wipe the query that is being written.
  return { title: "SPARQL", element, refresh() {}, mounted, dispose: editor.dispose };
}

function answer({ form, answer: verdict, columns, rows, more }) {
  if (form === "ask") return section("Answer", h("p.card", verdict ? "Yes" : "No"));
  const amount = more ? `The first ${number(rows.length)} of ${count(rows.length + more, "row")}` : count(rows.length, "row");
  const cell = (value) => value && (value.commit ? commitLink(value.commit) : subject(value) ?? (value.iri ? h("code", value.value) : value.value));
  return section(["Results", h("span.quiet", amount)], rows.length
    ? h("div.scrolls", { tabindex: 0 }, h("table",
      h("thead", h("tr", columns.map((name) => h("th", { scope: "col" }, name)))),
      h("tbody", rows.map((row) => h("tr", row.map((value) => h("td", cell(value))))))))
    : quiet("Nothing matches."));
}

import { latestOnly, post } from "../api.js";
import { count, fill, h, number } from "../dom.js";
import { commitLink, heading, quiet, section, subject } from "../parts.js";
import { amend } from "../route.js";
import { EXAMPLES } from "./examples.js";

export async function queryView({ params }) {
  const editor = h("textarea.editor", {
    "aria-label": "SPARQL query", rows: 8, spellcheck: "false", autocapitalize: "off",
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(),
  }, params.q ?? Object.values(EXAMPLES)[0]);
  const results = h("div", { "aria-live": "polite" });
  const ask = latestOnly((sparql) => post("query", { sparql }));

  async function run() {
    amend({ q: editor.value });
    fill(results, quiet("Running…"));
    try {
      fill(results, answer(await ask(editor.value)));
    } catch (error) {
      fill(results, h("pre.banner.bad", error.message));
    }
  }

  const example = ([name, sparql]) => h("button.chip", { onclick: () => { editor.value = sparql; run(); } }, name);
  const element = h("div.page.medium",
    heading("SPARQL", h("p.lead", "Read-only queries over every graph. The prefixes mem, rdf, rdfs, xsd and prov are loaded.")),
    h("div.stack",
      h("div.chips", { role: "group", "aria-label": "Examples" }, Object.entries(EXAMPLES).map(example)),
      editor,
      h("p.actions", h("button.primary", { onclick: run }, "Run"), h("span.quiet", h("kbd", "Ctrl"), " ", h("kbd", "Enter"))),
      results));
  // A commit must not wipe the query that is being written.
  return { title: "SPARQL", element, refresh() {}, mounted: () => params.q && run() };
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

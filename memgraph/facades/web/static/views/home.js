import { about, get, shownScope } from "../api.js";
import { conflictCard } from "../corrections.js";
import { count, h, joined, number, when } from "../dom.js";
import { agentLink, badge, card, clipped, dot, isNamed, kindName, meta, nodeLink, scopedHeading, section, standingBadge } from "../parts.js";
import { href } from "../route.js";

const MOST_MODELS = 10;
const EVERYTHING = "SELECT ?s ?p ?o WHERE { ?s ?p ?o FILTER(!STRSTARTS(STR(?s), 'urn:memgraph:')) }\nLIMIT 100";

export async function homeView() {
  const home = await get("home");
  if (!home.nodes && !home.recent.some((commit) => commit.nodes)) return { title: "Home", element: h("div.page.narrow", welcome(home)) };
  const list = (title, nodes, options, aside) =>
    nodes.length > 0 && section([title, aside], h("ul.cards", nodes.map((node) => card(node, { kind: false, ...options?.(node) }))));
  const all = (kind) => h("a", { href: href("kind", kind), "aria-label": `All of the kind ${kind}` }, "All");
  const leftOut = home.frontierTotal - home.frontier.length;
  const work = [
    list("Frontier", home.frontier, (claim) => ({
      badges: [standingBadge(claim.standing), " ", claim.pending > 0 && badge(`${claim.pending} pending`)],
    }), leftOut > 0 ? h("a", { href: href("kind", "State") }, `${number(leftOut)} more`) : all("State")),
    list("In doubt", home.doubts, () => ({ kind: true })),
    list("Dead ends", home.deadEnds, (end) => ({
      below: !end.by && [
        end.scope && h("p.text", h("b", "Scope: "), end.scope, end.confidence && ` (${end.confidence} confidence)`),
        end.evidence.length > 0 && h("p.text", h("b", "Evidence: "), joined(end.evidence.map((node) => h("span.phrase", nodeLink(node))), " ")),
      ],
    }), home.models.some(({ model }) => model === "DeadEnd") && all("DeadEnd")),
  ].filter(Boolean);
  const thinking = [
    list("Open questions", home.questions, null, all("question")),
    list("Tensions", home.tensions, null, all("tension")),
    list("Recent decisions", home.decisions.slice(0, 4), null, all("Decision")),
  ].filter(Boolean);
  // Plain facts are in neither, and would not be shown at all.
  const listed = new Set([home.frontier, home.doubts, home.deadEnds, home.questions, home.tensions, home.decisions.slice(0, 4)].flat().map(({ id }) => id));
  const newest = list("Newest", home.newest.filter(({ id }) => !listed.has(id)), () => ({ kind: true }));
  const stacks = [work, thinking].filter((panels) => panels.length);
  const size = (panels) => panels.reduce((sum, panel) => sum + panel.querySelectorAll(".card").length, 0);
  if (newest && stacks.length < 2) stacks.push([newest]);
  else if (newest) (size(work) < size(thinking) ? work : thinking).push(newest);
  const none = [["open claims", home.frontier], ["dead ends", home.deadEnds], ["open questions", home.questions], ["tensions", home.tensions]]
    .filter(([, nodes]) => !nodes.length).map(([name]) => name);
  const element = h("div.page",
    scopedHeading(titleOf(home), home.goal && h("p.lead", home.goal),
      meta(count(home.nodes, "node"), count(home.commits, "commit"), home.recent[0] && ["last written ", when(home.recent[0].time)],
        home.pending > 0 && `${count(home.pending, "impact")} not reconciled yet`,
        home.forgotten > 0 && h("a", { href: href("forgotten") }, `${number(home.forgotten)} forgotten`),
        none.length > 0 && `no ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(none)}`),
      h("p.models", { role: "group", "aria-label": "Models" }, home.models.slice(0, MOST_MODELS).map(({ model, count: amount }) =>
        h("a", { href: href("kind", model) }, dot(model), h("bdi", kindName(model)), h("small", number(amount)))),
        home.models.length > MOST_MODELS && h("a", { href: href("graph", "", { by: "model" }) }, `and ${number(home.models.length - MOST_MODELS)} more`))),
    home.conflicts.length > 0 && h("div.urgent", section(
      ["Conflicts", h("span.quiet", home.conflicted > home.conflicts.length ? `The first ${home.conflicts.length} of ${number(home.conflicted)}` : "Two branches disagree")],
      h("ul.cards", home.conflicts.map(conflictCard)))),
    h("div.columns", { class: ["one", "aside", "three"][stacks.length] },
      stacks.map((panels) => h("div.stack", panels)),
      section(["Recent commits", h("a", { href: href("timeline") }, "Timeline")], h("ul.cards", home.recent.map((commit) =>
        h("li.card", h("a.message", { href: href("commit", commit.id) }, clipped(commit.message) || "(no message)"), meta(isNamed(commit.agent) && agentLink(commit.agent), when(commit.time)))))),
    ),
  );
  return { title: "Home", element };
}

function titleOf({ repository }) {
  if (shownScope() === "personal") return "Your personal memory";
  return (shownScope() === "local" || about.project === "default") && repository ? repository : about.project;
}

function welcome({ commits }) {
  const step = (title, text, command) => h("li.card", h("p.title", title), h("p.text", text), h("pre.code", { tabindex: 0 }, command));
  const others = about.projects.filter((name) => name !== about.project).slice(0, 12);
  const isUnknown = !about.exists && others.length > 0 && about.scope === "team";
  const memgraph = about.project === "default" ? "memgraph" : `memgraph --project ${about.project}`;
  return [
    scopedHeading(isUnknown ? `There is no project “${about.project}” yet` : "Nothing is remembered yet", h("p.lead", "This page fills in as soon as something is written to the project.",
      commits > 0 && [" It has no nodes, but ", h("a", { href: href("query", "", { q: EVERYTHING }) }, "SPARQL"), " shows any RDF that was imported."]),
      others.length > 0 && meta(["Other projects: ", joined(others.map((project) => h("a", { href: href("", "", { project }) }, project)), ", ")])),
    section("Three ways to begin", h("ul.cards",
      step("Connect your agent", "Run this in your repository, then start memgraph ui there.", "memgraph init"),
      step("Learn from the repository", "Its decision records, its history and other agents' notes. They stay on this machine.", "memgraph learn"),
      step("Bring what you have", "From another memory server's files.", `${memgraph} import PATH`),
    )),
  ];
}

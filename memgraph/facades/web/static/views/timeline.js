import { get } from "../api.js";
import { agentColour } from "../colours.js";
import { changeTable } from "../diff.js";
import { clock, day, fill, h, joined, moment, number, toast } from "../dom.js";
import { agentLink, badge, blank, commitLink, commitSize, heading, meta, paged, section, subject } from "../parts.js";
import { href } from "../route.js";

const IN_LANES = 100;

export async function timelineView({ params: { agent } }) {
  let commits = [], more = false;
  const lanes = h("div"), list = h("div.stack"), rows = new Map();
  const older = h("button.more", {
    async onclick() {
      older.disabled = true;
      try {
        const page = await get("commits", { agent, before: commits.at(-1).id });
        [commits, more] = [[...commits, ...page.commits], page.more];
        draw();
      } catch (error) {
        toast(error.message);
      }
      older.disabled = false;
    },
  }, "Show older commits");

  function draw(fresh = new Set()) {
    const focused = list.contains(document.activeElement) && document.activeElement;
    const days = new Map();
    for (const commit of commits) {
      if (!rows.has(commit.id)) rows.set(commit.id, row(commit, fresh.has(commit.id)));
      days.set(day(commit.time), [...(days.get(day(commit.time)) ?? []), rows.get(commit.id)]);
    }
    fill(list, [...days].map(([name, items]) => section(name, h("ol.cards", items))));
    if (!commits.length) fill(list, blank("No commits yet", h("p", agent ? `${agent} has written nothing here.` : "They appear here as agents write.")));
    older.hidden = !more;
    if (focused) focused.focus({ preventScroll: true });
  }

  async function refresh() {
    const [page, everyone] = await Promise.all([get("commits", { agent }), agent && get("commits")]);
    const known = new Set(commits.map(({ id }) => id));
    const joinsAt = commits.findIndex(({ id }) => id === page.commits.at(-1)?.id);
    const kept = page.more && joinsAt >= 0 ? commits.slice(joinsAt + 1) : [];
    [commits, more] = [[...page.commits, ...kept], kept.length ? more : page.more];
    rows.clear(); // what a commit wrote may have been superseded since
    draw(new Set(lanes.dataset.drawn ? page.commits.map(({ id }) => id).filter((id) => !known.has(id)) : []));
    fill(lanes, swimlanes((everyone || page).commits.slice(0, IN_LANES).reverse(), agent)).dataset.drawn = "yes";
  }

  await refresh();
  const scope = agent ? [`Commits by ${agent}. `, h("a", { href: href("timeline") }, "Show everyone")] : "Who wrote what, and why. New commits appear as they are made.";
  return { title: "Timeline", refresh, element: h("div.page.medium", heading("Timeline", h("p.lead", scope)), h("div.stack", lanes, list, older)) };
}

/** One lane for each agent, and one column for each commit. */
function swimlanes(commits, chosen) {
  if (!commits.length) return null;
  const agents = [...new Set(commits.map(({ agent }) => agent))].sort();
  const mark = (commit, at) => h("a.mark", {
    href: href("commit", commit.id), title: `${moment(commit.time)}\n${commit.message}`, tabindex: -1, "aria-hidden": "true",
    "--at": `${((at + 0.5) / commits.length) * 100}%`, "--size": `${Math.min(7 + 2.5 * Math.sqrt(commit.nodes + commit.links), 18)}px`,
  });
  return h("section.panel.lanes", { "aria-label": "Commits by agent" },
    agents.map((agent) => h("div.lane", { class: chosen && chosen !== agent && "faded", "--colour": agentColour(agent) },
      h("div.who", agentLink(agent)), h("div.track", commits.map((commit, at) => commit.agent === agent && mark(commit, at))))),
    h("div.lane", h("span"), h("p.meta.spread", h("span", moment(commits[0].time)), h("span", moment(commits.at(-1).time)))));
}

function row(commit, fresh) {
  const unnamed = (commit.nodes || commit.links) - commit.wrote.length;
  return h("li.card.commit", { class: fresh && "fresh" },
    h("time.quiet", { datetime: commit.time }, clock(commit.time)),
    h("div",
      h("a.name", { href: href("commit", commit.id) }, commit.message || "(no message)"),
      commit.wrote.length > 0 && h("p.wrote",
        commit.wrote.map((entry) => h("span", subject(entry), !entry.created && entry.node?.status === "current" && [" ", badge("changed")])),
        unnamed > 0 && h("span.quiet", `and ${number(unnamed)} more`)),
      meta(agentLink(commit.agent), commitSize(commit), commitLink(commit))));
}

export async function commitView({ argument }) {
  const commit = await get("commit", { commit: argument });
  const [title, ...rest] = (commit.message || "(no message)").split("\n");
  const changes = (page) => page.wrote.map((entry) => h("li.card",
    h("p.title.spread", h("span", subject(entry)), entry.removed ? badge("removed", "bad") : entry.created ? badge("added", "good") : badge("changed", "info")),
    changeTable(entry, entry.created ? ["name", "model", "linkValidFrom"] : [])));
  const element = h("div.page.medium",
    h("header.heading.with-actions",
      h("div", meta("Commit", h("span.id", commit.short)), h("h1.small", title), rest.length > 0 && h("p.lead.plain", rest.join("\n").trim()),
        meta(agentLink(commit.agent), moment(commit.time), commit.parents.length > 0 && ["after ", joined(commit.parents.map(commitLink), ", ")])),
      h("div.actions", h("a.button", { href: href("graph", "", { at: commit.id }) }, "Graph at this commit"))),
    section(["Changes", h("span.quiet", number(commit.total))], paged(h("ul.cards"), commit, changes, (offset) => get("commit", { commit: commit.id, offset }))));
  return { title: `Commit ${commit.short}`, element };
}

import { about, get } from "../api.js";
import { agentColour } from "../colours.js";
import { changeTable } from "../diff.js";
import { clock, count, day, fill, h, joined, moment, number, toast, when } from "../dom.js";
import { agentLink, authorOf, badge, blank, commitLink, commitSize, meta, quiet, scopedHeading, section, subject } from "../parts.js";
import { details, keep, paged, pages, recalled } from "../place.js";
import { href } from "../route.js";

const IN_LANES = 100, MOST_LANES = 10;

export async function timelineView({ params: { agent } }) {
  let commits = [], more = false;
  const lanes = h("div"), list = h("div.stack"), rows = new Map();
  const older = h("button.more", {
    async onclick() {
      older.disabled = true;
      try {
        await loadOlder();
        if (list.isConnected) keep("commits", commits.length);
      } catch (error) {
        toast(error.message);
      }
      older.disabled = false;
    },
  }, "Show older commits");

  async function loadOlder() {
    const page = await get("commits", { agent, before: commits.at(-1).id });
    commits = [...commits, ...page.commits];
    more = page.more;
    draw();
  }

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
  while (more && commits.length < (recalled("commits") ?? 0)) await loadOlder();
  const scope = agent ? [`Commits by ${agent}. `, h("a", { href: href("timeline") }, "Show everyone")] : "Who wrote what, and why. New commits appear as they are made.";
  return { title: "Timeline", refresh, element: h("div.page.medium", scopedHeading("Timeline", h("p.lead", scope)), h("div.stack", lanes, list, older)) };
}

/** One lane for each agent, however long ago it wrote, and one column for each of the newest commits. */
function swimlanes(commits, chosen) {
  if (!commits.length) return null;
  const lately = about.agents.toSorted((a, b) => b.last.localeCompare(a.last));
  const inLanes = lately.filter(({ name }, at) => at < MOST_LANES || name === chosen).sort((a, b) => a.name.localeCompare(b.name));
  const others = lately.filter((agent) => !inLanes.includes(agent));
  const pick = ({ target }) => (location.hash = href("timeline", "", { agent: target.value }));
  const mark = (commit, at) => h("a.mark", {
    href: href("commit", commit.id), title: `${moment(commit.time)}\n${commit.message}`, tabindex: -1, "aria-hidden": "true",
    "--at": `${((at + 0.5) / commits.length) * 100}%`, "--size": `${Math.min(7 + 2.5 * Math.sqrt(commit.nodes + commit.links), 18)}px`,
  });
  return h("section.panel.lanes", { "aria-label": "Commits by agent" },
    inLanes.map(({ name, commits: amount, last }) => h("div.lane", { class: chosen && chosen !== name && "faded", "--colour": agentColour(name) },
      h("div.who", agentLink(name)),
      commits.some(({ agent }) => agent === name)
        ? h("div.track", commits.map((commit, at) => commit.agent === name && mark(commit, at)))
        : meta([`${count(amount, "commit")}, the last `, when(last)]))),
    others.length > 0 && h("select", { "aria-label": "Other agents", onchange: pick },
      h("option", { value: "" }, count(others.length, "other agent")), others.map(({ name }) => h("option", { value: name }, name))),
    h("div.lane", h("span"), h("p.meta.spread", h("span", moment(commits[0].time)), h("span", moment(commits.at(-1).time)))));
}

function row(commit, fresh) {
  const unnamed = (commit.nodes || commit.links) - commit.wrote.length;
  // Such as "Remember NAME": the name then stands once, as the link to its node.
  const { name } = (commit.nodes === 1 && commit.wrote[0]?.node) || {};
  const verb = name && commit.message.endsWith(` ${name}`) && commit.message.slice(0, -name.length - 1);
  const isBrief = verb && verb.split(" ").length <= 2;
  return h("li.card.commit", { class: fresh && "fresh" },
    h("time.quiet", { datetime: commit.time }, clock(commit.time)),
    h("div",
      h("p", h("a.name", { href: href("commit", commit.id) }, isBrief ? verb : commit.message || "(no message)"), isBrief && h("span.object", subject(commit.wrote[0]))),
      !isBrief && commit.wrote.length > 0 && h("p.wrote",
        commit.wrote.map((entry) => h("span", subject(entry), !entry.created && entry.node?.status === "current" && [" ", badge("changed")])),
        unnamed > 0 && h("span.quiet", `and ${number(unnamed)} more`)),
      meta(authorOf(commit), commitSize(commit), commitLink(commit))));
}

const saidAlready = ({ node, changes }) =>
  ["name", "model", "linkValidFrom", ...changes.filter(({ after }) => node && after?.replace(/\.$/, "") === node.name).map(({ property }) => property)];

export async function commitView({ argument }) {
  const commit = await pages("wrote", (offset) => get("commit", { commit: argument, offset }));
  const [title, ...rest] = (commit.message || "(no message)").split("\n");
  const change = (entry) => h("li.card",
    h("p.title.spread", h("span", subject(entry)), entry.removed ? badge("removed", "bad") : entry.created ? badge("added", "good") : badge("changed", "info")),
    entry.textAsOf && quiet(`Its text is known only as of the import on ${day(entry.textAsOf)}.`),
    changeTable(entry, (entry.node ?? entry.link)?.id ?? entry.other, entry.created ? saidAlready(entry) : []));
  function changes(entries) {
    const rest = entries.filter(({ bookkeeping }) => bookkeeping), told = entries.filter(({ bookkeeping }) => !bookkeeping);
    if (!rest.length || !told.length) return entries.map(change);
    return [...told.map(change), h("li.card.rest", details("rest", count(rest.length, "bookkeeping change"), h("ul.cards", rest.map(change))))];
  }
  const element = h("div.page.medium",
    h("header.heading.with-actions",
      h("div", meta("Commit", h("span.id", commit.short)), h("h1.small", title), rest.length > 0 && h("p.lead.plain", rest.join("\n").trim()),
        meta(authorOf(commit), moment(commit.time), commit.parents.length > 0 && ["after ", joined(commit.parents.map(commitLink), ", ")])),
      h("div.actions", h("a.button", { href: href("graph", "", { at: commit.id, scope: commit.scope !== about.scope && commit.scope }) }, "Graph at this commit"))),
    section(["Changes", h("span.quiet", number(commit.total))], paged(h("ul.cards"), commit, changes)));
  return { title: `Commit ${commit.short}`, element };
}

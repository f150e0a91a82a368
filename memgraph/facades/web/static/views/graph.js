// The graph view: its controls, legend, time slider and side panel. picture.js does the drawing.

import { about, get } from "../api.js";
import { count, day, fill, h, moment, number, toast } from "../dom.js";
import { agentLink, blank, commitLink, dot, doubtLines, kindMark, kindName, marks, meta, quiet, scopeMark, scopeSwitch, sourceMark } from "../parts.js";
import { amend, current, href } from "../route.js";
import { canDraw3d, createPicture } from "./picture.js";

const ASKED = ["at", "by", "hide", "agent", "outdated", "open", "focus"];
const listed = (text) => text?.split(",").filter(Boolean) ?? [];
const legendName = (key) => (key === "none" ? "No trigger" : kindName(key));

export async function graphView({ params: given }) {
  let params = given;
  const fetchGraph = (position) => get("graph", { ...Object.fromEntries(ASKED.map((name) => [name, params[name]])), ...(position && { at: null, position }) });
  let data = await fetchGraph();
  let picture = null, pictureMode = null, disposed = false;
  // One request at a time, so that dragging the slider never queues them up.
  let loading = false, stale = false, wantedPosition = 0;

  const stage = h("div.stage"), trail = h("div.trail"), message = h("div.overlay");
  const controls = h("div.controls"), legend = h("div.legend", { role: "group", "aria-label": "Legend" });
  const selection = h("div.selection", { "aria-live": "polite" }), contents = h("ul"), contentsTitle = h("summary");
  const filter = h("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter the list", oninput: () => drawList() });
  const caption = h("div.caption");
  const slider = h("input", { type: "range", min: 1, "aria-label": "Commit", oninput: () => travel(slider.valueAsNumber) });
  const nowButton = h("button", { onclick: () => change({ at: null }) }, "Now");
  const element = h("div.graph",
    h("h1.unseen", "Graph"),
    h("div.scene", stage, message, trail, h("div.zoom",
      [["Zoom in", "+", () => picture?.zoom(1.4)], ["Zoom out", "−", () => picture?.zoom(1 / 1.4)], ["Fit to window", "Fit", () => picture?.fit()]]
        .map(([label, text, onclick]) => h("button", { "aria-label": label, title: label, onclick }, text)))),
    h("div.time", caption, h("div.slider", slider, nowButton)),
    h("aside.sidebar", controls, selection, legend, h("details.contents", contentsTitle, filter, contents)),
  );

  function change(changes, options) {
    amend(changes, options);
    return follow(current().params);
  }

  async function follow(next) {
    const differs = ASKED.some((name) => next[name] !== params[name]);
    if (next.open !== params.open || next.focus !== params.focus) picture?.refitSoon();
    params = next;
    drawControls();
    if (differs) await load();
    else drawSelection();
    await startPicture();
  }

  function travel(position) {
    wantedPosition = position;
    load();
  }

  async function load() {
    stale = true;
    if (loading) return;
    loading = true;
    while (stale && !disposed) {
      const position = wantedPosition;
      stale = false;
      try {
        data = await fetchGraph(position);
        if (disposed || current().view !== "graph") break;
        if (position && position === wantedPosition) {
          wantedPosition = 0;
          amend({ at: data.position < data.commits && data.commit?.id });
          params = current().params;
        }
        draw();
      } catch (error) {
        toast(error.message);
      }
    }
    loading = false;
  }

  const pick = (item) => (item?.open ? change({ open: [...listed(params.open), item.open].slice(-7).join() }, { remember: true }) : change({ node: item?.id }));

  async function pickListed(item, { detail: clicks }) {
    await pick(item);
    if (!item.open) picture?.centre(item.id);
    stage.scrollIntoView({ block: "nearest" });
    if (!clicks) selection.querySelector(".primary")?.focus(); // by keyboard, a second Enter opens it
  }

  async function startPicture() {
    const mode = params.mode === "3d" && canDraw3d() ? "3d" : "2d";
    if (mode === pictureMode || !about.libraries.includes(mode === "3d" ? "3d-force-graph" : "force-graph")) return;
    pictureMode = mode;
    const start = await createPicture(mode).catch((error) => toast(error.message));
    if (!start || disposed || mode !== pictureMode) return;
    picture?.dispose();
    picture = start(stage, pick);
    picture.show(data);
    picture.select(params.node);
  }

  /** Redraws a group of controls without losing the keyboard's place among them. */
  function redraw(container, ...content) {
    const all = () => [...container.querySelectorAll("button, select, input, a")];
    const focused = all().indexOf(document.activeElement);
    fill(container, content);
    all()[focused]?.focus({ preventScroll: true });
  }

  function drawControls() {
    const chosen = { mode: params.mode ?? null, by: params.by ?? data.by };
    const toggle = (label, name, choices, also) => h("div.toggle", { role: "group", "aria-label": label }, choices.map(([value, text, unable]) =>
      h("button", { "aria-pressed": String(chosen[name] === value), disabled: Boolean(unable), title: unable || null, onclick: () => change({ [name]: value, ...also }) }, text)));
    const agents = [...new Set([...data.agents, params.agent])].filter(Boolean);
    redraw(controls, scopeSwitch(),
      h("div.spread",
        toggle("Dimensions", "mode", [[null, "2D"], ["3d", "3D", !canDraw3d() && "This browser has no WebGL"]]),
        toggle("Colour by", "by", [["trigger", "Trigger"], ["model", "Model"]], { hide: null })),
      h("select", { "aria-label": "Agent", onchange: ({ target }) => change({ agent: target.value }) },
        h("option", { value: "" }, "Written by anyone"), agents.map((agent) => h("option", { value: agent, selected: agent === params.agent }, agent))),
      h("label.check", h("input", { type: "checkbox", checked: params.outdated !== "hide", onchange: ({ target }) => change({ outdated: !target.checked && "hide" }) }),
        "Show outdated nodes", h("i.dot.hollow")));
  }

  function drawLegend() {
    const hidden = listed(params.hide);
    const entries = [...data.legend, ...hidden.filter((key) => !data.legend.some((entry) => entry.key === key)).map((key) => ({ key, count: 0 }))];
    const flip = (key) => change({ by: data.by, hide: (hidden.includes(key) ? hidden.filter((other) => other !== key) : [...hidden, key]).join() });
    redraw(legend, entries.length > 0 && h("h2.spread", data.by === "model" ? "Models" : "Triggers", h("span.quiet", "Click to hide")),
      entries.map(({ key, count: amount }) => h("button", { "aria-pressed": String(!hidden.includes(key)), onclick: () => flip(key) },
        dot(key), h("span", legendName(key)), amount !== null && !hidden.includes(key) && h("small", number(amount)))));
  }

  function drawSelection() {
    const node = data.nodes.find(({ id }) => id === params.node);
    picture?.select(node?.id);
    redraw(selection, node && [
      h("div.spread", meta([kindMark(node), marks(node)], scopeMark(node)), h("button.close", { "aria-label": "Clear the selection", onclick: () => pick(null) }, "×")),
      h("h2", node.name), doubtLines(node), node.text && h("p.text", node.text),
      node.textAsOf && meta(`This text is known only as of the import on ${day(node.textAsOf)}.`), node.source && meta(sourceMark(node)),
      h("p.actions", h("a.button.primary", { href: href("node", node.id) }, "Open"),
        params.focus !== node.id && h("button", { onclick: () => change({ focus: node.id }, { remember: true }) }, "Only its surroundings")),
    ]);
  }

  function drawTime() {
    const { commit, position, commits } = data;
    Object.assign(slider, { max: Math.max(commits, 1), disabled: commits < 2 });
    if (!wantedPosition) slider.value = position;
    slider.ariaValueText = `Commit ${position} of ${commits}${commit ? `: ${commit.message}` : ""}`;
    nowButton.disabled = position === commits;
    fill(caption,
      h("p.message", h("b", position === commits ? "Now" : commit ? `As of ${moment(commit.time)}` : "Earlier"), commit && h("span", commit.message)),
      commits > 0 && meta(commit && agentLink(commit.agent), commit && commitLink(commit), `${number(position)} of ${number(commits)}`));
  }

  function drawList() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const items = [...data.groups, ...data.nodes].filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
    redraw(contents, items.map((item) => h("li", h("button", { onclick: (event) => pickListed(item, event), title: item.name },
      dot(item.key ?? "none"), h("span", item.name), item.size ? h("small", number(item.size)) : marks(item)))),
    !items.length && filter.value && h("li.quiet", "None of these has that name."));
  }

  function draw() {
    const { nodes, groups, open, focus, linksLeftOut } = data;
    const close = (name, changes) => h("button.chip", { "aria-label": `Close ${name}`, onclick: () => change(changes, { remember: true }) }, h("span", name), " ×");
    redraw(trail,
      focus && close(`Around ${focus.name}`, { focus: null }),
      open.map(({ id, name }) => close(name, { open: listed(params.open).filter((other) => other !== id).join() })),
      groups.length > 0 && h("span.quiet", `${count(groups.reduce((sum, { size }) => sum + size, 0), "node")} in ${count(groups.length, "region")}. Click one to open it.`),
      linksLeftOut > 0 && h("span.quiet", `${count(linksLeftOut, "more link")} not drawn.`));
    fill(contentsTitle, `List of ${[nodes.length > 0 && count(nodes.length, "node"), groups.length > 0 && count(groups.length, "region")].filter(Boolean).join(" and ") || "0 nodes"}`);
    drawList();
    fill(message, !about.libraries.includes("force-graph") ? missingLibrary()
      : !nodes.length && !groups.length && blank("Nothing to draw", h("p", data.commits ? "No node matches at this moment, with these filters." : "Nodes appear here as agents write.")));
    drawControls();
    drawLegend();
    drawTime();
    picture?.show(data);
    drawSelection();
  }

  draw();
  contents.parentElement.open = !about.libraries.includes("force-graph");
  return {
    title: "Graph", element, follow, mounted: startPicture, refresh: load,
    dispose() {
      disposed = true;
      picture?.dispose();
    },
  };
}

function missingLibrary() {
  return blank("This copy was built without the picture",
    h("p", "Its drawing library comes from npm when memgraph is built. Install Node.js, run this in memgraph's source folder, and start the page again:"),
    h("pre.code", "pip install --force-reinstall --no-deps ."),
    quiet("The list, the filters and the slider work without it."));
}

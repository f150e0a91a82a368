// Draws nodes and regions with force-graph (2D) or 3d-force-graph, which share most of their interface.

import { colourOf } from "../colours.js";
import { fill, h, number } from "../dom.js";
import { Labels } from "./labels.js";

const LIBRARIES = { "2d": ["force-graph", "ForceGraph"], "3d": ["3d-force-graph", "ForceGraph3D"] };
const AXES = ["x", "y", "z"];
const AWAKE_FOR = 1200;
const MOST_HUBS = 12, LEAST_LINKS_OF_A_HUB = 4;
const scripts = new Map();
let hasWebGl;

export function canDraw3d() {
  hasWebGl ??= "WebGL2RenderingContext" in window;
  return hasWebGl;
}

function loadScript(name) {
  // The policy admits only this page's own copies of the libraries.
  const policy = window.trustedTypes?.createPolicy(name, { createScriptURL: () => `static/vendor/${name}.js` });
  return new Promise((onload, reject) => {
    const script = h("script", { onload, onerror: () => (scripts.delete(name), reject(new Error(`${name} could not be loaded.`))) });
    script.src = policy?.createScriptURL("") ?? `static/vendor/${name}.js`;
    document.head.append(script);
  });
}

/** Resolves to a function of the stage and a callback for clicks, which makes the picture. */
export async function createPicture(mode) {
  const [name, global] = LIBRARIES[mode];
  if (mode === "3d") {
    const probe = document.createElement("canvas").getContext("webgl2");
    if (!probe) {
      hasWebGl = false;
      if (scripts.has(LIBRARIES["2d"][0])) throw new Error("This browser cannot draw in 3D, as WebGL is off.");
      return createPicture("2d");
    }
    probe.getExtension("WEBGL_lose_context")?.loseContext();
  }
  if (!scripts.has(name)) scripts.set(name, loadScript(name));
  await scripts.get(name);
  return (stage, pick) => new (mode === "3d" ? Solid : Flat)(window[global], stage, pick);
}

const endOf = (end) => end.id ?? end;

class Picture {
  items = new Map(); // kept by id, so that a node stays where it is as time and filters change
  shown = [];
  links = [];
  near = new Set();
  hubs = new Set();
  fitting = true;
  calm = matchMedia("(prefers-reduced-motion: reduce)").matches;

  constructor(Library, stage, pick, options) {
    const surface = h("div.surface", { role: "img", "aria-label": "The graph. The list beside it has the same nodes." });
    this.labels = new Labels();
    this.stage = fill(stage, surface, this.labels.element);
    this.graph = new Library(surface, options)
      .nodeLabel(() => null).linkLabel(() => null) // the libraries' tooltips take HTML
      .nodeRelSize(1).linkDirectionalArrowRelPos(1).cooldownTicks(this.calm ? 0 : 70)
      .onNodeClick((item) => pick(item)).onBackgroundClick(() => pick(null))
      .onNodeHover((item) => { this.hovered = item?.id; this.highlight(); })
      .onEngineStop(() => this.fitting && this.frame(this.calm ? 0 : 400));
    this.graph.d3Force("charge").strength((item) => (item.size ? -55 * item.radius : -150));
    this.graph.d3Force("link").distance(({ source, target, weight }) => source.radius + target.radius + (weight ? 80 : 34))
      .strength(({ source, target, weight }) => (weight ? 0.08 : 1 / Math.min(source.degree, target.degree)));
    // Without a pull to the middle, unlinked nodes drift out of sight. It is stronger across the window's short side.
    this.graph.d3Force("gravity", (alpha) => {
      const wide = Math.min(Math.max(stage.clientWidth / stage.clientHeight, 0.6), 1.4);
      const pull = { x: 0.07 / wide, y: 0.07 * wide, z: 0.09 };
      for (const item of this.shown) for (const axis of AXES) if (`v${axis}` in item) item[`v${axis}`] -= item[axis] * pull[axis] * alpha;
    });
    this.listening = new AbortController();
    const listen = (target, name, act) => target.addEventListener(name, act, { signal: this.listening.signal, capture: true, passive: true });
    listen(surface, "wheel", () => (this.fitting = false));
    listen(surface, "pointermove", (event) => event.buttons && (this.fitting = false));
    listen(window, "theme", () => this.highlight());
    this.resizing = new ResizeObserver(() => this.resize());
    this.resizing.observe(stage);
    this.resize();
  }

  resize() {
    this.graph.width(this.stage.clientWidth).height(this.stage.clientHeight);
    if (this.fitting && this.placed) this.frame(0);
  }

  show({ nodes, groups, links, ties }) {
    const largest = Math.max(...groups.map(({ size }) => size));
    const degree = new Map(), beside = new Map();
    for (const { source, target } of links) {
      for (const [end, other] of [[source, target], [target, source]]) {
        degree.set(end, (degree.get(end) ?? 0) + 1);
        if (this.items.has(other)) beside.set(end, other);
      }
    }
    const shape = JSON.stringify([nodes.map(({ id }) => id), groups.map(({ id }) => id), links, ties]);
    let unplaced = 0;
    this.shown = [...groups, ...nodes].map((given) => {
      if (!this.items.has(given.id)) {
        const from = this.items.get(beside.get(given.id)) ?? this.items.get(given.within);
        this.items.set(given.id, from?.x === undefined ? {} : Object.fromEntries(AXES.map((axis) => [axis, (from[axis] ?? 0) + Math.random() * 20 - 10])));
        unplaced++;
      }
      const radius = given.size ? (14 + 16 * Math.sqrt(given.size / largest)) * Math.sqrt(1 + nodes.length / 100) : Math.min(3.2 + 1.1 * Math.sqrt(degree.get(given.id) ?? 0), 11);
      return Object.assign(this.items.get(given.id), given, { radius, degree: degree.get(given.id) ?? 1, label: given.name, note: given.size && this.note(given) });
    });
    const linked = this.shown.filter((item) => item.degree >= LEAST_LINKS_OF_A_HUB);
    this.hubs = new Set(linked.sort((a, b) => b.degree - a.degree).slice(0, MOST_HUBS));
    if (shape !== this.shape) {
      this.shape = shape;
      this.links = [...links, ...ties].map((link) => ({ ...link }));
      // Slow cooling untangles a new layout, as far as its size allows. A small change only settles.
      const ticks = this.calm || unplaced > 8 || !this.placed ? Math.round(Math.min(Math.max(30_000 / this.shown.length, 110), 500)) : 0;
      this.graph.warmupTicks(ticks).d3AlphaDecay(ticks ? 4.5 / ticks : 0.06).graphData({ nodes: this.shown, links: this.links });
    }
    this.highlight();
  }

  note({ size }) {
    return number(size);
  }

  /** Called as the layout is drawn. The first time, there is something to frame. */
  drawn() {
    if (!this.placed && this.shown.length && this.shown.every((item) => item.x !== undefined)) {
      this.placed = true;
      this.frame(0);
    }
    const weight = (item) => (item.id === this.active ? 3000 : this.near.has(item.id) ? 2000 : item.size ? 1000 : 0) + item.radius + Math.min(item.degree, 900);
    const spots = this.shown.map((item) => ({ item, ...this.onScreen(item), dimmed: this.isDimmed(item), strong: item.id === this.active, hub: this.hubs.has(item) }));
    const phrases = this.links.filter((link) => link.phrase && link.source.id && this.isLit(link)).slice(0, 12).map(({ source, target, phrase }) => {
      const [from, to] = [this.onScreen(source), this.onScreen(target)];
      return { id: `${source.id} ${phrase} ${target.id}`, phrase, x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
    });
    this.labels.place(spots.sort((a, b) => weight(b.item) - weight(a.item)), phrases, this.stage.clientWidth, this.stage.clientHeight);
  }

  select(id) {
    this.selected = id;
    this.highlight();
  }

  centre(id) {
    const item = this.items.get(id);
    if (item?.x === undefined) return;
    this.fitting = false;
    // Pinned, or a layout that is still settling would carry it off.
    if (this.pinned) for (const axis of AXES) delete this.pinned[`f${axis}`];
    this.pinned = Object.assign(item, { fx: item.x, fy: item.y, fz: item.z });
    this.lookAt(item, this.calm ? 0 : 400);
  }

  highlight() {
    this.active = [this.hovered, this.selected].find((id) => this.shown.some((item) => item.id === id));
    this.near = new Set(this.links.filter((link) => this.isLit(link)).flatMap(({ source, target }) => [endOf(source), endOf(target)]));
    const style = getComputedStyle(this.stage);
    this.ink = Object.fromEntries(["line", "lit", "faint", "paper", "text"].map((name) => [name, style.getPropertyValue(`--graph-${name}`).trim()]));
    this.graph.linkColor((link) => (this.isLit(link) ? this.ink.lit : this.active ? this.ink.faint : this.ink.line));
    this.paint();
  }

  isLit({ source, target }) {
    return endOf(source) === this.active || endOf(target) === this.active;
  }

  isDimmed(item) {
    return Boolean(this.active) && item.id !== this.active && !this.near.has(item.id);
  }

  refitSoon() {
    this.fitting = true;
  }

  fit() {
    this.fitting = true;
    this.frame(this.calm ? 0 : 300);
  }

  dispose() {
    this.listening.abort();
    this.resizing.disconnect();
    this.graph.onEngineStop(() => {}).pauseAnimation();
    this.graph._destructor();
  }
}

class Flat extends Picture {
  constructor(Library, stage, pick) {
    super(Library, stage, pick);
    this.graph.nodeVal((item) => (item.radius + 1.5) ** 2).minZoom(0.1).maxZoom(12)
      .linkWidth((link) => (this.isLit(link) ? 1.8 : link.weight ? Math.min(1 + Math.log2(link.weight) / 2, 4) : 1))
      .linkDirectionalArrowLength((link) => (link.weight ? 0 : 3.5))
      .onRenderFramePost(() => this.drawn());
  }

  note() {
    return null; // the size is written inside the ring
  }

  paint() {
    this.graph.nodeCanvasObject((item, pen, scale) => {
      const arc = (radius, from = 0, to = 1) => {
        pen.beginPath();
        pen.arc(item.x, item.y, radius, (from - 0.25) * 2 * Math.PI, (to - 0.25) * 2 * Math.PI);
      };
      const stroke = (strokeStyle, lineWidth) => Object.assign(pen, { strokeStyle, lineWidth }).stroke();
      pen.save();
      arc(item.radius);
      Object.assign(pen, { fillStyle: this.ink.paper }).fill();
      pen.globalAlpha = this.isDimmed(item) ? 0.25 : 1;
      if (item.size) {
        const total = item.mix.reduce((sum, [, amount]) => sum + amount, 0);
        let from = 0;
        for (const [key, amount] of total ? item.mix : [["none", 1]]) {
          arc(item.radius * 0.88, from, (from += amount / (total || 1)));
          stroke(colourOf(key), item.radius * 0.24);
        }
        Object.assign(pen, { fillStyle: this.ink.text, font: `600 ${item.radius * Math.min(0.7, 1.8 / number(item.size).length)}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle" });
        pen.fillText(number(item.size), item.x, item.y);
      } else if (item.status === "current") {
        Object.assign(pen, { fillStyle: colourOf(item.key) }).fill();
      } else {
        arc(item.radius - 0.6);
        stroke(colourOf(item.key), 1.2);
      }
      if (item.id === this.selected) {
        arc(item.radius + 3.5 / scale);
        stroke(this.ink.text, 1.5 / scale);
      }
      pen.restore();
    });
  }

  onScreen(item) {
    return { ...this.graph.graph2ScreenCoords(item.x, item.y), radius: item.radius * this.graph.zoom() + (item.id === this.selected ? 4 : 0) };
  }

  frame(duration) {
    const box = this.shown.length && this.graph.getGraphBbox();
    if (!box || Number.isNaN(box.x[0])) return;
    const { clientWidth: width, clientHeight: height } = this.stage;
    const scale = Math.min((width - Math.min(180, width / 4)) / (box.x[1] - box.x[0]), (height - 110) / (box.y[1] - box.y[0]), 2.6);
    this.graph.centerAt((box.x[0] + box.x[1]) / 2, (box.y[0] + box.y[1]) / 2, duration).zoom(scale, duration);
  }

  lookAt({ x, y }, duration) {
    this.graph.centerAt(x, y, duration).zoom(Math.max(this.graph.zoom(), 1.4), duration);
  }

  zoom(factor) {
    this.fitting = false;
    this.graph.zoom(this.graph.zoom() * factor, this.calm ? 0 : 200);
  }
}

class Solid extends Picture {
  constructor(Library, stage, pick) {
    super(Library, stage, pick, { controlType: "orbit" });
    this.graph.showNavInfo(false).backgroundColor("rgba(0,0,0,0)").enableNodeDrag(false)
      .nodeVal((item) => item.radius ** 3).nodeResolution(20).nodeOpacity(1).linkOpacity(0.9)
      .linkDirectionalArrowLength((link) => (link.weight ? 0 : 3.5));
    this.graph.onEngineTick(() => this.wake());
    for (const name of ["pointermove", "pointerdown", "wheel"]) {
      stage.addEventListener(name, () => this.wake(), { signal: this.listening.signal, capture: true, passive: true });
    }
    this.wake();
  }

  /** The library would draw every frame for ever. This draws only while something moves. */
  wake() {
    this.awakeUntil = performance.now() + AWAKE_FOR;
    this.framesLeft = 5; // however slowly they come
    if (this.following || this.listening.signal.aborted) return;
    const follow = () => {
      if (this.shown.every((item) => item.z !== undefined)) this.drawn();
      this.following = --this.framesLeft > 0 || performance.now() < this.awakeUntil ? requestAnimationFrame(follow) : null;
      if (!this.following) this.graph.pauseAnimation();
    };
    this.following = requestAnimationFrame(follow);
    this.graph.resumeAnimation();
  }

  resize() {
    super.resize();
    this.wake();
  }

  paint() {
    this.wake();
    this.graph.nodeColor((item) => (this.isDimmed(item) ? "rgba(150, 155, 168, 0.2)" : item.size || item.status === "current" ? colourOf(item.key ?? item.mix[0]?.[0] ?? "none") : this.ink.line));
  }

  onScreen(item) {
    const camera = this.graph.camera();
    const depth = -camera.position.clone().set(item.x, item.y, item.z).applyMatrix4(camera.matrixWorldInverse).z;
    if (!(depth > 0)) return { x: NaN, y: NaN, radius: 0 };
    const radius = (item.radius * this.stage.clientHeight) / (2 * depth * Math.tan((camera.fov * Math.PI) / 360));
    return { ...this.graph.graph2ScreenCoords(item.x, item.y, item.z), radius };
  }

  /** From the front, just far enough back to see every node. */
  frame(duration) {
    this.wake();
    const slope = Math.tan((this.graph.camera().fov * Math.PI) / 360) * 0.85;
    const aspect = this.stage.clientWidth / this.stage.clientHeight;
    const needed = this.shown.map(({ x, y, z, radius }) => z + (radius + Math.max(Math.abs(x) / aspect, Math.abs(y))) / slope);
    this.graph.cameraPosition({ x: 0, y: 0, z: Math.max(260, ...needed.filter(Number.isFinite)) }, { x: 0, y: 0, z: 0 }, duration);
  }

  lookAt({ x, y, z }, duration) {
    this.wake();
    this.graph.cameraPosition({ x, y, z: z + 320 }, { x, y, z }, duration);
  }

  zoom(factor) {
    this.fitting = false;
    this.wake();
    const { position } = this.graph.camera(), { target } = this.graph.controls();
    this.graph.cameraPosition(position.clone().sub(target).divideScalar(factor).add(target), target, this.calm ? 0 : 200);
  }

  dispose() {
    cancelAnimationFrame(this.following);
    super.dispose();
  }
}

// Names over the picture, as text that stays sharp and upright. Those that would collide are left out.

import { h } from "../dom.js";

const HEIGHT = 15, WIDEST = 150, MOST = 50, MOST_TRIED = 400;

const collide = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

export class Labels {
  element = h("div.labels", { "aria-hidden": "true" });
  placed = new Map();
  sizes = new Map();
  ruler = document.createElement("canvas").getContext("2d");

  /** A long name takes two lines. */
  sizeOf(text, strong) {
    const key = `${strong} ${text}`;
    if (!this.sizes.has(key)) {
      this.ruler.font = `${strong ? 600 : 400} 12px ${getComputedStyle(document.body).fontFamily}`;
      const measure = (part) => Math.ceil(this.ruler.measureText(part).width) + 8;
      const halves = [...text.matchAll(/ /g)].map(({ index }) => Math.max(measure(text.slice(0, index)), measure(text.slice(index + 1))));
      const single = measure(text) <= WIDEST;
      const width = single ? measure(text) : Math.min(...halves, strong ? WIDEST * 2 : WIDEST + 20);
      this.sizes.set(key, { width, height: single ? HEIGHT : HEIGHT * 2 });
    }
    return this.sizes.get(key);
  }

  /** `spots` are nodes on screen, most important first; `phrases` are relations, at the middle of their links. */
  place(spots, phrases, width, height) {
    const visible = spots.filter(({ x, y, dimmed }) => !dimmed && x > 0 && y > 0 && x < width && y < height);
    const discs = visible.map(({ x, y, radius }) => ({ x: x - radius * 0.8, y: y - radius * 0.8, width: radius * 1.6, height: radius * 1.6 }));
    const taken = [], wanted = new Map();
    const fits = (box, obstacles) => box.x >= 0 && box.x + box.width <= width && box.y >= 0 && box.y + box.height <= height
      && !taken.some((other) => collide(box, other)) && !obstacles.some((other) => collide(box, other));
    const put = (id, text, kind, box) => box && taken.push(box) && wanted.set(id, { text, kind, box });

    for (const { item, x, y, radius, strong, hub } of visible.slice(0, MOST_TRIED)) {
      if (wanted.size === MOST) break;
      const text = item.note ? `${item.label} (${item.note})` : item.label;
      const size = this.sizeOf(text, strong);
      const middle = Math.min(Math.max(x - size.width / 2, 4), width - size.width - 4);
      const boxes = [[middle, y + radius + 2], [middle, y - radius - 2 - size.height], [x + radius + 2, y - size.height / 2], [x - radius - 2 - size.width, y - size.height / 2]]
        .map(([left, top]) => ({ x: left, y: top, ...size }));
      const box = boxes.find((one) => fits(one, discs)) ?? ((strong || hub || item.size) && boxes.find((one) => fits(one, [])));
      put(item.id, text, strong ? "strong" : item.size || item.status === "current" ? "" : "outdated", box);
    }
    for (const { id, phrase, x, y } of phrases) {
      const size = this.sizeOf(phrase, false), box = { x: x - size.width / 2, y: y - size.height / 2, ...size };
      put(id, phrase, "phrase", fits(box, discs) && box);
    }

    for (const [id, label] of this.placed) if (!wanted.has(id) && this.placed.delete(id)) label.remove();
    for (const [id, { text, kind, box }] of wanted) {
      if (!this.placed.has(id)) this.placed.set(id, this.element.appendChild(h("span")));
      const label = this.placed.get(id);
      if (label.textContent !== text) label.textContent = text;
      label.className = kind;
      label.style.width = `${box.width}px`;
      label.style.translate = `${Math.round(box.x)}px ${Math.round(box.y)}px`;
    }
  }
}

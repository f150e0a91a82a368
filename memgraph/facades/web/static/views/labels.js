// Names over the picture, as text that stays sharp and upright. Those that would collide are left out.

import { h } from "../dom.js";

const HEIGHT = 16, WIDEST = 170, MOST = 70, MOST_TRIED = 400;

const collide = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

export class Labels {
  element = h("div.labels", { "aria-hidden": "true" });
  placed = new Map();
  widths = new Map();
  ruler = document.createElement("canvas").getContext("2d");

  widthOf(text, strong) {
    const key = `${strong} ${text}`;
    if (!this.widths.has(key)) {
      this.ruler.font = `${strong ? 600 : 400} 12px ${getComputedStyle(document.body).fontFamily}`;
      this.widths.set(key, Math.min(Math.ceil(this.ruler.measureText(text).width) + 6, strong ? WIDEST * 2 : WIDEST));
    }
    return this.widths.get(key);
  }

  /** `spots` are nodes on screen, most important first; `phrases` are relations, at the middle of their links. */
  place(spots, phrases, width, height) {
    const visible = spots.filter(({ x, y, dimmed }) => !dimmed && x > 0 && y > 0 && x < width && y < height);
    const discs = visible.map(({ x, y, radius }) => ({ x: x - radius * 0.8, y: y - radius * 0.8, width: radius * 1.6, height: radius * 1.6 }));
    const taken = [], wanted = new Map();
    const fits = (box, obstacles) => box.x >= 0 && box.x + box.width <= width && box.y >= 0 && box.y + HEIGHT <= height
      && !taken.some((other) => collide(box, other)) && !obstacles.some((other) => collide(box, other));
    const put = (id, text, kind, box) => box && taken.push(box) && wanted.set(id, { text, kind, box });

    for (const { item, x, y, radius, strong } of visible.slice(0, MOST_TRIED)) {
      if (wanted.size === MOST) break;
      const text = item.note ? `${item.label} (${item.note})` : item.label;
      const size = { width: this.widthOf(text, strong), height: HEIGHT };
      const middle = Math.min(Math.max(x - size.width / 2, 0), width - size.width);
      const boxes = [[middle, y + radius + 2], [middle, y - radius - 2 - HEIGHT], [x + radius + 2, y - HEIGHT / 2], [x - radius - 2 - size.width, y - HEIGHT / 2]]
        .map(([left, top]) => ({ x: left, y: top, ...size }));
      const box = boxes.find((one) => fits(one, discs)) ?? ((strong || item.size || wanted.size < 6) && boxes.find((one) => fits(one, [])));
      put(item.id, text, strong ? "strong" : item.size || item.status === "current" ? "" : "outdated", box);
    }
    for (const { id, phrase, x, y } of phrases) {
      const box = { x: x - this.widthOf(phrase, false) / 2, y: y - HEIGHT / 2, width: this.widthOf(phrase, false), height: HEIGHT };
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

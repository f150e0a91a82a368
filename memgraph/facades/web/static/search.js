// The search box: a combobox whose matches follow the typing.

import { get, latestOnly } from "./api.js";
import { kindOf } from "./colours.js";
import { fill, h } from "./dom.js";
import { dot, kindShown, marks } from "./parts.js";
import { href } from "./route.js";

const PAUSE = 90;

function marked(text, typed) {
  const words = typed.match(/[\p{L}\p{N}]{2,}/gu)?.slice(0, 12);
  if (!words) return text;
  return text.split(new RegExp(`(${words.join("|")})`, "iu")).map((piece, at) => (at % 2 ? h("mark", piece) : piece));
}

export function startSearch(input, list) {
  let timer, chosen = 0, shownFor = null;
  const options = () => [...list.querySelectorAll("[role=option]")];
  const find = latestOnly((q) => get("search", { q }));

  function show(open) {
    list.hidden = !open;
    input.setAttribute("aria-expanded", open);
    if (!open) input.removeAttribute("aria-activedescendant");
  }

  function choose(position) {
    const all = options();
    if (!all.length) return;
    chosen = (position + all.length) % all.length;
    all.forEach((option, at) => option.setAttribute("aria-selected", at === chosen));
    input.setAttribute("aria-activedescendant", all[chosen].id);
    all[chosen].scrollIntoView({ block: "nearest" });
  }

  async function update() {
    const typed = input.value.trim();
    if (!typed) return show(false);
    const option = (id, address, ...content) => h("a", { id: `hit-${id}`, role: "option", href: address, tabindex: -1 }, content);
    try {
      const { hits } = await find(typed);
      fill(list,
        hits.map((hit) => option(hit.id, href("node", hit.id),
          h("span.title", dot(kindOf(hit)), h("bdi", marked(hit.name, typed)), marks(hit), h("small", kindShown(hit), hit.inScope !== "team" && ` · ${hit.inScope}`)),
          hit.text && h("span.text", marked(hit.text, typed)))),
        hits.length ? option("all", href("search", "", { q: typed }), h("span.all", "All matches")) : h("p.quiet", "Nothing matches. Try other words."),
      );
    } catch (error) {
      fill(list, h("p.problem", error.message));
    }
    shownFor = typed;
    show(document.activeElement === input && input.value.trim() !== "");
    choose(0);
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, PAUSE);
  });
  input.addEventListener("focus", update);
  input.addEventListener("blur", () => show(false));
  input.addEventListener("keydown", async (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      choose(chosen + (event.key === "ArrowDown" ? 1 : -1));
    } else if (event.key === "Enter" && input.value.trim()) {
      clearTimeout(timer);
      if (shownFor !== input.value.trim()) await update(); // typed faster than the matches came
      options()[chosen]?.click();
    } else if (event.key === "Escape") {
      input.blur();
    }
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // a blur would hide the list before the click
  list.addEventListener("click", (event) => {
    if (!event.target.closest("a") || event.ctrlKey || event.metaKey) return;
    input.value = "";
    input.blur();
  });
}

// How far the reader has unfolded a view. It is kept with the history entry, so Back, a reload and a live update
// all return to the same place.

import { count, h, toast } from "./dom.js";

const LONG_CHARACTERS = 2500, LONG_LINES = 30;

export const recalled = (key) => history.state?.place?.[key];
export const keep = (key, value) => history.replaceState({ ...history.state, place: { ...history.state?.place, [key]: value } }, "");

/** A text that would push the rest of the page out of sight shows only its beginning, until asked. */
export function folded(key, text, element) {
  if (recalled(`fold ${key}`) || (text.length < LONG_CHARACTERS && text.split("\n").length < LONG_LINES)) return element;
  const box = h("div.folded", element);
  const more = h("button.unfold", {
    onclick() {
      keep(`fold ${key}`, true);
      box.className = "";
      more.remove();
    },
  }, `Show all ${count(text.length, "character")}`);
  return [box, more];
}

export function details(key, summary, content, open = false) {
  const element = h("details", { open: recalled(`details ${key}`) ?? open },
    h("summary", { onclick: () => keep(`details ${key}`, !element.open) }, summary), content);
  return element;
}

/**
 * An answer whose list `field` comes in pages, read as far as the reader had come, or else until `isEnough(entries)`.
 * `load(offset)` gives a page.
 */
export async function pages(field, load, isEnough = () => true) {
  const answer = await load(0);
  const entries = answer[field];
  const next = async () => {
    const page = await load(entries.length);
    entries.push(...page[field]);
    answer.more = page.more && page[field].length > 0;
    return page[field];
  };
  while (answer.more && (entries.length < (recalled(`pages ${field}`) ?? 0) || !isEnough(entries))) await next();
  return Object.assign(answer, { paging: { field, entries, next } });
}

/** Fills `list` from an answer of `pages`, and adds the button that goes on. `draw(entries)` gives their elements. */
export function paged(list, answer, draw) {
  const { field, entries, next } = answer.paging;
  const more = h("button.more", {
    hidden: !answer.more,
    async onclick() {
      more.disabled = true;
      try {
        list.append(...draw(await next()));
        if (list.isConnected) keep(`pages ${field}`, entries.length);
      } catch (error) {
        toast(error.message);
      }
      Object.assign(more, { disabled: false, hidden: !answer.more });
    },
  }, "Show more");
  list.append(...draw(entries));
  return [list, more];
}

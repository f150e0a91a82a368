import { capital, h, moment, spaced } from "./dom.js";
import { line } from "./parts.js";
import { details, folded } from "./place.js";

const MOST_CELLS = 2_000_000;
const CONTEXT = 240;

/** Runs of [sign, text] that turn `before` into `after`: by word, or by line where that would be too slow. */
export function difference(before, after) {
  for (const pieces of [/\s+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}\p{M}_]+|[^]/gu, /[^\n]*\n|[^\n]+/g]) {
    const [old, now] = [before.match(pieces) ?? [], after.match(pieces) ?? []];
    let start = 0, end = 0;
    while (start < old.length && old[start] === now[start]) start++;
    while (end < Math.min(old.length, now.length) - start && old.at(-1 - end) === now.at(-1 - end)) end++;
    const [a, b] = [old.slice(start, old.length - end), now.slice(start, now.length - end)];
    if (a.length * b.length > MOST_CELLS) continue;
    const runs = [["=", old.slice(0, start).join("")], ...readable(align(a, b)), ["=", old.slice(old.length - end).join("")]];
    return runs.filter(([, text]) => text);
  }
  return [["-", before], ["+", after]];
}

/** Longest common subsequence. */
function align(a, b) {
  const width = b.length + 1;
  const common = new Uint16Array((a.length + 1) * width);
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      const at = i * width + j;
      common[at] = a[i] === b[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  const runs = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const removes = j === b.length || (i < a.length && common[(i + 1) * width + j] >= common[i * width + j + 1]);
    const [sign, text] = a[i] === b[j] ? ["=", (j++, a[i++])] : removes ? ["-", a[i++]] : ["+", b[j++]];
    if (runs.at(-1)?.[0] === sign) runs.at(-1)[1] += text;
    else runs.push([sign, text]);
  }
  return runs;
}

/** A space or a short word that two rewritten phrases happen to share should not chop them up. */
function readable(runs) {
  const result = [];
  let removed = "", added = "";
  for (const [sign, text] of runs) {
    if (sign === "=" && text.trim().length > 3) {
      result.push(["-", removed], ["+", added], [sign, text]);
      removed = added = "";
    } else {
      if (sign !== "+") removed += text;
      if (sign !== "-") added += text;
    }
  }
  return [...result, ["-", removed], ["+", added]];
}

function shown(before, after) {
  return difference(before, after).map(([sign, text]) => {
    if (sign !== "=") return h(sign === "-" ? "del" : "ins", text);
    return text.length > CONTEXT * 3 ? [text.slice(0, CONTEXT), h("span.elided", " … "), text.slice(-CONTEXT)] : text;
  });
}

const NAMES = new Map(Object.entries({
  invalidated: "forgotten", invalidationReason: "reason", invalidationKind: "ended as", pivot: "turning point",
  before: "believed before", after: "believed after", linkValidFrom: "holds from", linkValidUntil: "holds until",
  linkClosingReason: "reason", citationNote: "cited for", under: "part of", ofClaim: "applies to", anchor: "files",
}));

// A claim's citations have a row of their own, by name.
const readableValue = (text) => (/^\d{4}-\d\d-\d\dT\d\d:\d\dZ$/.test(text) ? moment(text) : text?.replace(/ ?\[rec: [^\]]+\]/g, "") ?? "");

function changedValue({ before, after, gone, come }, key, created) {
  if (come) return [gone.map((pieces) => h("p", h("del", line(pieces)))), come.map((pieces) => h("p", h(created ? "span" : "ins", line(pieces))))];
  return created ? folded(key, readableValue(after), h("span", readableValue(after))) : shown(readableValue(before), readableValue(after));
}

/** What one commit did to one node or link. `key` names it in the view; `omit` names properties that are shown already. */
export function changeTable({ notes, changes, created, removed }, key, omit = []) {
  const row = (name, value, kind) => [h("dt", { class: kind }, capital(NAMES.get(name) ?? spaced(name))), h("dd", { class: kind }, value)];
  const changeRow = (change) => row(change.property, changedValue(change, `${key} ${change.property}`, created));
  const listed = changes.filter(({ property }) => !omit.includes(property));
  const rows = [
    ...Object.entries(notes).map(([name, note]) => row(name === "why" ? "why changed" : name, note, "note")),
    ...listed.filter(({ bookkeeping }) => !bookkeeping).map(changeRow),
    removed && row("removed", "This version removes it."),
  ].filter(Boolean);
  const rest = listed.filter(({ bookkeeping }) => bookkeeping).map(changeRow);
  return listed.length + rows.length > 0 && [rows.length > 0 && h("dl.facts.diff", rows), rest.length > 0 && details(`${key} rest`, "Bookkeeping", h("dl.facts.diff", rest))];
}

// The form in which a change is confirmed. What was typed into it is never dropped without a warning.

import { about, poster } from "./api.js";
import { fill, h, toast } from "./dom.js";
import { href } from "./route.js";

const isEdited = (control) => control.value !== control.defaultValue.replaceAll("\r\n", "\n");

export const hasUnsavedText = () => [...document.querySelectorAll("dialog :is(textarea, input)")].some(isEdited);

/** Tells of a write's answer, and has the view drawn again. `offer` is a further link or button. */
export function report({ commit, warnings, scope }, done, offer) {
  const link = commit && h("a", { href: href("commit", commit.id, { scope: scope !== about.scope && scope }) }, "See the commit");
  toast(h("p", commit ? [`${done}. `, link, " ", offer] : "Nothing changed."), warnings.map((warning) => h("p", warning)));
  dispatchEvent(new Event("corrected"));
}

/** `send(form, post)` makes the change. `offer(answer)` is shown with the news of it. */
export function ask({ title, explanation, fields, verb, done = "Committed", dangerous, wide, send, offer }) {
  const post = poster();
  const problem = h("div.problem", { role: "alert" });
  const submit = h("button.primary", { class: dangerous && "danger" }, verb);

  function leave(event) {
    event.preventDefault();
    if (!hasUnsavedText()) return dialog.close();
    fill(problem, h("p.spread", "What you wrote is not saved.", h("button.danger", { type: "button", onclick: () => dialog.close() }, "Discard it")));
    problem.scrollIntoView({ block: "nearest" });
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (submit.disabled) return;
    submit.disabled = true;
    try {
      const answer = await send(Object.fromEntries(new FormData(form)), post);
      dialog.close();
      report(answer, done, offer?.(answer));
    } catch (error) {
      fill(problem, h("p", error.message), error.shown);
      problem.scrollIntoView({ block: "nearest" });
      submit.disabled = false;
    }
  }

  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    // A browser lets the cancel event be refused only once.
    if (event.key === "Escape" && !event.isComposing) leave(event);
  }

  const form = h("form", { onsubmit },
    h("h2", title), h("p.quiet", explanation), fields, problem,
    h("footer", h("span.quiet", `Committed as ${about.agent}`), h("button", { type: "button", onclick: leave }, "Cancel"), submit),
  );
  const dialog = h("dialog", { "aria-label": title, class: wide && "wide", onkeydown, oncancel: leave, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

export function why(placeholder, required = true, value = "") {
  const options = { name: "why", required, placeholder, autocomplete: "off" };
  const isLong = value.length > 80 || value.includes("\n");
  return h("label", required ? "Why" : "Why (optional)", isLong ? textArea(value, { ...options, rows: 4 }) : h("input", { ...options, value }));
}

export const textArea = (text, options) => h("textarea", { dir: "auto", ...options }, text);

addEventListener("beforeunload", (event) => hasUnsavedText() && event.preventDefault());

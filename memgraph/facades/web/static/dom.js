// Builds elements. Strings only ever become text nodes or attribute values.

/** h("a.chip.small", {href, onclick}, "text", child, [children]); null, false and "" are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name === "class") element.classList.add(value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export const number = (amount) => amount.toLocaleString("en");
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const spaced = (name) => name.replace(/([a-z])([A-Z])/g, (_, a, b) => `${a} ${b.toLowerCase()}`);
export const joined = (items, separator) => items.filter(Boolean).flatMap((item, at) => (at ? [separator.cloneNode?.(true) ?? separator, item] : [item]));

export const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
export const clock = (time) => new Date(time).toLocaleTimeString(undefined, { timeStyle: "short" });
export const moment = (time) => `${day(time)}, ${clock(time)}`;

export function when(time) {
  if (!time) return null;
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  const units = [[1440, "day"], [60, "hour"], [1, "minute"]];
  const [size, unit] = units.find(([least]) => minutes >= least) ?? [];
  const recent = unit ? `${count(Math.floor(minutes / size), unit)} ago` : "just now";
  return h("time", { datetime: time, title: moment(time) }, minutes < -5 || minutes > 14 * 1440 ? day(time) : recent);
}

/** A link only if it leads to the web: stored text must not choose another scheme. */
export function outsideLink(address, ...content) {
  if (!/^(https?:\/\/|mailto:)/i.test(address ?? "")) return h("span", ...content);
  return h("a.outside", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, ...content);
}

let toastTimer;

export function toast(...content) {
  const element = fill(document.getElementById("toast"), content);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), 7000);
}

import { fill, h } from "./dom.js";
import { current } from "./route.js";

/** The newest answer of /api/about. */
export const about = { project: "", projects: [], scopes: [], libraries: [], readOnly: false };

/** The scope that views of one scope show. Unless the address says, it is the first that holds something. */
export function shownScope() {
  const filled = about.scopes.filter(({ empty }) => !empty).map(({ name }) => name);
  return current().params.scope ?? (filled.includes("local") && !filled.includes(about.scope) ? "local" : about.scope);
}

const whereabouts = () => ({ project: current().params.project, scope: shownScope() });

export class ApiError extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

async function request(name, params, options) {
  const given = Object.entries({ ...whereabouts(), ...params }).filter(([, value]) => value);
  let response;
  try {
    const headers = { Prefer: "errors=inline", ...options.headers };
    response = await fetch(`api/${name}?${new URLSearchParams(given)}`, { ...options, headers });
  } catch {
    throw new ApiError({ code: "offline", message: "The server does not answer. Start it again with memgraph ui." });
  }
  if (!response.headers.get("content-type")?.includes("json")) {
    throw new ApiError({ code: response.status === 401 ? "token" : "server", message: await response.text() });
  }
  const data = await response.json();
  if (data.error) throw new ApiError(data.error);
  if (name === "about") showNotices(data.notices);
  return data;
}

let shownNotices = "";

function showNotices(notices) {
  if (shownNotices === notices.join()) return;
  shownNotices = notices.join();
  fill(document.getElementById("notices"), notices.map((notice) => h("p", notice)));
}

export const get = (name, params = {}) => request(name, params, {});
export const post = (name, body) => poster()(name, body);

/** A `post` that stays with this project and scope, wherever the reader goes meanwhile. */
export function poster() {
  const place = whereabouts();
  return (name, body) => request(name, place, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

/** Wraps an async function so that a call which a later one has overtaken never settles. */
export function latestOnly(load) {
  let turn = 0;
  return (...given) => {
    const mine = ++turn;
    return new Promise((resolve, reject) => {
      load(...given).then((value) => mine === turn && resolve(value), (error) => mine === turn && reject(error));
    });
  };
}

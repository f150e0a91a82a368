// Addresses are #/VIEW/ARGUMENT?name=value. Each keeps the project and the scope.

export function current() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const [view, ...rest] = path.split("/");
  const params = Object.fromEntries(new URLSearchParams(query));
  params.project ??= new URLSearchParams(location.search).get("project") ?? undefined;
  let argument = rest.join("/");
  try {
    argument = decodeURIComponent(argument);
  } catch {
    // A stray % is part of the name.
  }
  return { view, argument, params };
}

export function href(view, argument = "", params = {}) {
  const { project, scope } = current().params;
  const given = Object.entries({ project, scope, ...params }).filter(([, value]) => value);
  const query = new URLSearchParams(given).toString();
  return `#/${view}${argument ? `/${encodeURIComponent(argument)}` : ""}${query ? `?${query}` : ""}`;
}

/** Change some of this view's parameters without drawing it again. `remember` adds a step for the Back button. */
export function amend(changes, { remember = false } = {}) {
  const { view, argument, params } = current();
  history[remember ? "pushState" : "replaceState"](remember ? null : history.state, "", href(view, argument, { ...params, ...changes }));
}

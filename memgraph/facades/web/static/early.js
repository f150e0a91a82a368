// Runs before the first paint.

// The picture libraries clear their container through innerHTML. No other text may ever become markup.
window.trustedTypes?.createPolicy("default", { createHTML: (text) => (text === "" ? "" : null) });

{
  let chosen = null;
  try {
    chosen = localStorage.getItem("memgraph-theme");
  } catch {
    // Storage is blocked, so the system's choice holds.
  }
  document.documentElement.dataset.chosen = chosen ?? "";
  document.documentElement.dataset.theme = chosen ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
}

// Without its modules the page would say "Loading…" for ever.
addEventListener("error", ({ target }) => {
  const waiting = target instanceof HTMLScriptElement && document.querySelector(".loading");
  if (waiting) waiting.textContent = `The page's scripts did not load. Behind a proxy, start the server with --allow-host ${location.host}`;
}, true);

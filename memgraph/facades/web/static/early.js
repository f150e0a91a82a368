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

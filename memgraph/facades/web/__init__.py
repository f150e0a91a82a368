"""The web UI: a page, and the JSON API behind it."""

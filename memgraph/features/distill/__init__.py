"""Context files: finding them, reading them, and promoting their entries into the graph."""

# Hooks wrap recalled text in this tag, so text that is pasted back with it is not new.
RECALLED_TAG = "recalled-memory"

"""How injected memory is marked."""

# Hooks wrap recalled text in this tag, so text that is pasted back with it is not new.
RECALLED_TAG = "recalled-memory"

"""Commands that put several facades together."""

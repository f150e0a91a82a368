"""One way to write: a sentence becomes a titled, linked and anchored node."""

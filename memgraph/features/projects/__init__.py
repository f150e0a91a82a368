"""Several projects: choosing one, and looking things up in the others."""

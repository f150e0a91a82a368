"""Context files: finding them, reading them, and promoting their entries into the graph."""

"""Ways to find nodes: by words and by a caller's SPARQL."""

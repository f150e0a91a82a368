"""What recall shows around a node, and the SPARQL that decides it."""

"""Tools that describe the shape of the graph."""

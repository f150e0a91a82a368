"""The shape of a graph: paths, centrality and health. No cost here grows much with its size."""

"""The shape of a graph: counts, samples, regions, paths and health. No cost here grows much with its size."""

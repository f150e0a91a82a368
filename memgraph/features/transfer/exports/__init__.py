"""The formats of `memgraph export` other than plain N-Quads."""

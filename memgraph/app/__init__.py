"""Assembles the facades into the `memgraph` program."""

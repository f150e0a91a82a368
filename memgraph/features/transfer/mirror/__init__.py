"""Keeps a copy of a project's current graphs in a SPARQL store."""

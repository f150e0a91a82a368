"""Nodes, links and the schema, read through a View and changed through a Transaction."""

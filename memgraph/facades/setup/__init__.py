"""Connects memgraph to a project and its clients: init, upgrade and uninstall."""

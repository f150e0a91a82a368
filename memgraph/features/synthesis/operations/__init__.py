"""Tools for synthesis."""

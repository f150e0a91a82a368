"""Tools for projects."""

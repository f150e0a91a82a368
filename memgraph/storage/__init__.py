"""Commit files, how they merge, and the indexes derived from them."""

"""Everything under .cache/: derived from the commit files and safe to delete."""

"""Tools for documents, sources, themes and reserved thoughts."""

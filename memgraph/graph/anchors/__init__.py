"""Ties nodes to the files of a repository, and tells when the code has moved on from what a node says."""

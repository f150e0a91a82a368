"""Reads what a repository and past sessions already know into the local scope, word for word."""

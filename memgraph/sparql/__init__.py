"""Runs SPARQL written by a caller in a process that can be killed."""

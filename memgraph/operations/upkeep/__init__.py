"""Whole-project work that only the terminal offers: check, export, doctor and erase."""

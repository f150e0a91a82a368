"""Whole-project upkeep that only the terminal offers: check, doctor and erase."""

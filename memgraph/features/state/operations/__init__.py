"""Tools for records, claims and their evidence."""

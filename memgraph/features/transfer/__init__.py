"""Import from other systems, export and backup."""

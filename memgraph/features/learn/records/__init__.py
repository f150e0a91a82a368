"""Decision records."""

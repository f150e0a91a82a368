"""What the adapters for agent frameworks store: items by namespace and key, and files by path."""

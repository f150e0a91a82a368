"""The command that starts the stdio server."""

"""The host's files: sources come in from one folder, and generated documents go out to another."""

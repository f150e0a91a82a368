"""The tool that distills."""

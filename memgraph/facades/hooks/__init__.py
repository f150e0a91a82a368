"""Claude Code's hooks: priming, injection, and the reminder to log."""

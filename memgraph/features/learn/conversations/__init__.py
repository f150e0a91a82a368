"""Agent transcripts."""

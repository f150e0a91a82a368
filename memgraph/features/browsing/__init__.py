"""What the web UI shows, as data. Each answer is bounded, however large the project."""

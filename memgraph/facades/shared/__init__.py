"""What facades have in common: reading the environment and writing to a terminal."""

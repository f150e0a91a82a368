"""Finding nodes by their words, their embeddings and their links."""

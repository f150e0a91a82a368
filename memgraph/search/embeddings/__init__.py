"""Vectors for nodes. These modules need the `embeddings` extra; reach them through runtime.embeddings."""

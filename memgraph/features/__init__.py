"""One folder for each feature, with its model, queries, operations and commit reviews."""

"""Turns a question into SPARQL by the verb forms of the schema, with no language model."""

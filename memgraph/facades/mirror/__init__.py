"""A one-way copy of a project on any SPARQL 1.1 store."""

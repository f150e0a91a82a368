"""How an operation is declared, and how a session runs it."""

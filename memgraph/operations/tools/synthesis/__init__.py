"""Tools that provoke, compare and record new connections."""

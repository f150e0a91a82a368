"""Tools that brief an agent."""

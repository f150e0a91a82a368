"""Tools for teams of agents."""

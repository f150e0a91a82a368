"""What agents coordinate through: solvers, their tasks, and advisory locks."""

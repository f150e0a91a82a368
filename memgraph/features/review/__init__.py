"""What people need to review the memory: a list of what needs attention, and what a branch changed."""

"""The tools of solvers and locks."""

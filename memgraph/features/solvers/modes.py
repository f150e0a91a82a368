"""Which tool modes allow solvers and locks."""

from memgraph.runtime.modes import COLLABORATIVE_CODING, FULL, RESEARCH

SOLVING = frozenset({RESEARCH, COLLABORATIVE_CODING, FULL})

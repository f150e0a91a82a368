"""Which tool modes allow work in teams."""

from memgraph.runtime.modes import COLLABORATIVE_CODING, FULL, RESEARCH

TEAMS = frozenset({RESEARCH, COLLABORATIVE_CODING, FULL})

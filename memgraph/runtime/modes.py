"""Tool modes. Each operation names the modes that allow it."""

from memgraph.errors import InvalidInput
from memgraph.text.tokens import fold_key

LEAN, GENERAL, FULL, SYNTHETIC_READER = "lean", "general", "full", "synthetic_reader"
READING, RESEARCH, CODING, COLLABORATIVE_CODING, WRITING = (
    "reading",
    "research",
    "coding",
    "collaborative_coding",
    "writing",
)

MODES = (LEAN, GENERAL, READING, RESEARCH, CODING, COLLABORATIVE_CODING, WRITING, FULL, SYNTHETIC_READER)
EVERY_MODE = frozenset(MODES)
ALL_BUT_LEAN = EVERY_MODE - {LEAN}


def parse_mode(name: str) -> str:
    for mode in MODES:
        if fold_key(mode) == fold_key(name):
            return mode
    raise InvalidInput(f"Unknown tool mode {name!r}. Set TOOL_MODE to one of: {', '.join(MODES)}.", code="mode")

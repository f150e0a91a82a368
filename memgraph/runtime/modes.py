"""Tool modes. Each operation names the modes that allow it."""

from memgraph.errors import InvalidInput
from memgraph.text.tokens import fold_key

AGENT, LEAN, GENERAL, FULL, SYNTHETIC_READER = "agent", "lean", "general", "full", "synthetic_reader"
READING, RESEARCH, CODING, COLLABORATIVE_CODING, WRITING = (
    "reading",
    "research",
    "coding",
    "collaborative_coding",
    "writing",
)

MODES = (AGENT, LEAN, GENERAL, READING, RESEARCH, CODING, COLLABORATIVE_CODING, WRITING, FULL, SYNTHETIC_READER)
EVERY_MODE = frozenset(MODES)
ALL_BUT_LEAN = EVERY_MODE - {LEAN}

# `agent` allows what `general` does, but lists only these tools, with only these of their parameters.
AGENT_TOOLS = {
    "memory_remember": ("text", "kind", "why", "files", "replaces", "scope", "title"),
    "memory_search": ("text", "limit", "page"),
    "memory_recall": ("name", "file", "depth", "as_of", "page"),
    "memory_confirm": ("node",),
    "memory_forget": ("name", "reason"),
    "memory_query": ("sparql", "projects", "page"),
    "state_orient": (),
    "graph_batch": ("operations", "commit_message"),
}


def parse_mode(name: str) -> str:
    for mode in MODES:
        if fold_key(mode) == fold_key(name):
            return mode
    raise InvalidInput(f"Unknown tool mode {name!r}. Set TOOL_MODE to one of: {', '.join(MODES)}.", code="mode")

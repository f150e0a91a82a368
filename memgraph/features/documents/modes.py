"""Which tool modes allow which kinds of work with documents."""

from memgraph.runtime.modes import (
    CODING,
    COLLABORATIVE_CODING,
    FULL,
    GENERAL,
    READING,
    RESEARCH,
    SYNTHETIC_READER,
    WRITING,
)

# Restructuring documents and writing them to files.
MAKING = frozenset({GENERAL, CODING, COLLABORATIVE_CODING, WRITING, FULL, SYNTHETIC_READER})
# Modes whose main work is reading sources, and all that may read them.
READERS = frozenset({READING, RESEARCH, FULL, SYNTHETIC_READER})
SOURCES = READERS | {GENERAL, WRITING}

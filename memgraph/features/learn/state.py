"""What learning keeps beside the graph: the user's switches, and how each source looked when it was last read."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memgraph.storage import durable
from memgraph.storage.project import Project

# Raise this when the same sources would give other items.
_READERS_VERSION = 3
# Files in the project's folder. Unlike what is in its cache, they must not get lost.
PAUSED, NO_TRANSCRIPTS = "learn-paused", "learn-no-transcripts"


def is_set(project_folder: Path, switch: str) -> bool:
    return (project_folder / switch).exists()


def set_switch(project: Project, switch: str, value: bool) -> None:
    if value:
        durable.make_folder(project.path)
        (project.path / switch).touch()
    else:
        (project.path / switch).unlink(missing_ok=True)


def cache_folder(project: Project) -> Path:
    return project.cache.path / "learn"


@dataclass
class Summary:
    """Of the last reading of one group of sources."""

    stamp: str = ""
    items: int = 0
    sources: int = 0
    left_out: dict[str, int] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)


def load_summaries(project: Project) -> dict[str, Summary]:
    """Empty if they were lost. Everything is then read again, and only differences are written."""
    try:
        stored: Any = json.loads((cache_folder(project) / "summaries.json").read_bytes())
        return {group: Summary(**fields) for group, fields in stored[str(_READERS_VERSION)].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def save_summaries(project: Project, summaries: dict[str, Summary]) -> None:
    stored = {_READERS_VERSION: {group: vars(summary) for group, summary in summaries.items()}}
    durable.write_file(cache_folder(project) / "summaries.json", json.dumps(stored).encode(), cache_folder(project))

"""What the environment says about learning."""

from pathlib import Path

from memgraph.facades.shared.environment import as_path, is_on, variable
from memgraph.features.learn.running import Wanted
from memgraph.features.learn.sources import Clients


def wanted_sources(*transcripts: Path) -> Wanted:
    clients = Clients(
        claude=as_path(variable("CLAUDE_CONFIG_DIR") or "~/.claude"),
        codex=as_path(variable("CODEX_HOME") or "~/.codex"),
        home=as_path("~"),
    )
    return Wanted(clients, transcripts, with_transcripts=is_on("MEMGRAPH_LEARN_TRANSCRIPTS"))

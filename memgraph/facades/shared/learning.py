"""Starts `learn` from set-up and at a session's start. Run as a program, it does the background part."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from memgraph.errors import MemgraphError
from memgraph.facades.shared.detached import start_module
from memgraph.facades.shared.environment import as_path, is_on, read_settings, user_folder, variable
from memgraph.facades.shared.hook_files import HookFiles
from memgraph.features.learn import state
from memgraph.runtime.session import Session
from memgraph.storage.stores import repository_project
from memgraph.text.wording import count

if TYPE_CHECKING:
    from memgraph.features.learn.running import Wanted

TRANSCRIPT_NOTICE = (
    "memgraph also learns from your Claude Code and Codex conversations about this repository: what you and the agent "
    "said, without tool output or secrets. That stays on this machine and is never committed. "
    "`memgraph learn --no-transcripts` turns it off, and `memgraph learn --clear` removes all that was learned."
)


def wanted_sources(*transcripts: Path) -> "Wanted":
    from memgraph.features.learn.running import Wanted
    from memgraph.features.learn.sources import Clients

    clients = Clients(
        claude=as_path(variable("CLAUDE_CONFIG_DIR") or "~/.claude"),
        codex=as_path(variable("CODEX_HOME") or "~/.codex"),
        home=as_path("~"),
    )
    return Wanted(clients, transcripts, with_transcripts=is_on("MEMGRAPH_LEARN_TRANSCRIPTS"))


def _local_folder(folder: Path) -> Path | None:
    """None where nothing is learned unasked."""
    name = repository_project(folder) if is_on("MEMGRAPH_LEARN") else None
    local = user_folder() / "store" / name if name else None
    return local if local and not state.is_set(local, state.PAUSED) else None


def keep_learning(folder: Path, transcript: str = "") -> None:
    if _local_folder(folder):
        start_module(__name__, str(folder), *filter(None, [transcript]))


def transcript_notice(folder: Path, *, is_seen: bool) -> str:
    """Once for each repository whose conversations are read. A plugin's user runs no `init` that would say it."""
    local = _local_folder(folder)
    if not local or not is_on("MEMGRAPH_LEARN_TRANSCRIPTS") or state.is_set(local, state.NO_TRANSCRIPTS):
        return ""
    files = HookFiles(user_folder())
    told = files.folder / "told" / local.name
    if told.exists():
        return ""
    if is_seen:
        files.append(told, "")
    return TRANSCRIPT_NOTICE


def begin_learning(folder: Path) -> list[str]:
    """Reads the repository's documents now and the rest in the background. Gives what to tell the user."""
    from memgraph.features.learn.running import learn
    from memgraph.features.learn.sources import NOTES, RECORDS

    local = _local_folder(folder)
    if not local:
        return []
    wanted = wanted_sources()._replace(only=(RECORDS, NOTES))
    try:
        with Session(read_settings(folder=folder)) as session:
            found = learn(session.for_call(), wanted)["sources"]
    except MemgraphError as error:
        return [f"Nothing was learned from the repository. {error}"]
    keep_learning(folder)
    words = {RECORDS: "decision record", NOTES: "agents' note"}
    learned = " and ".join(count(found[kind]["items"], word) for kind, word in words.items() if found[kind]["items"])
    said = f"Learned {learned}. " if learned else ""
    said += "The git history is being learned in the background; `memgraph learn` shows what was found."
    reads_transcripts = wanted.with_transcripts and not state.is_set(local, state.NO_TRANSCRIPTS)
    transcript_notice(folder, is_seen=True)  # so that no session repeats it
    return [said, TRANSCRIPT_NOTICE] if reads_transcripts else [said]


def _learn_unasked(folder: Path, transcripts: list[str]) -> None:
    from memgraph.features.learn.running import learn, local_project
    from memgraph.runtime.embeddings import embeddings_of

    try:
        with Session(read_settings(folder=folder)) as session:
            result = learn(session.for_call(), wanted_sources(*map(as_path, transcripts))._replace(unasked=True))
            changes = {change: result[change] for change in ("added", "updated", "removed") if result[change]}
            if changes:
                HookFiles(user_folder()).note({"event": "learn", **changes})
            embeddings_of(session).catch_up_now(local_project(session)[1])
    except Exception as error:
        HookFiles(user_folder()).note({"event": "learn", "failure": f"{type(error).__name__}: {error}"[:500]})


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)
    _learn_unasked(Path(sys.argv[1]), sys.argv[2:])

"""Where the last session in this folder left off. It stays on this machine, with the hooks' other state."""

import os
import time
from datetime import UTC, datetime
from pathlib import Path

from memgraph.facades.hooks.hook import Hook
from memgraph.storage.stores import STORE_FOLDER, repository_root
from memgraph.text.wording import age, clip, first_few

_RECENT_SECONDS = 14 * 86_400


def _root(hook: Hook) -> Path:
    return repository_root(hook.folder) or hook.folder


def _path(hook: Hook) -> Path:
    return hook.files.session(f"last in {_root(hook)}", "json")


def note_progress(hook: Hook) -> None:
    """At each prompt and at the end of each turn, since a session can end at any moment."""
    if not hook.state.get("prompt"):
        return
    progress = {
        "session": hook.event.session_id,
        "client": hook.event.client,
        "time": time.time(),
        "prompt": clip(str(hook.state["prompt"])),
        "edited": hook.state.get("edited", []),
    }
    if hook.event.answer and not hook.event.continued:
        from memgraph.features.briefing.lines import first_sentences
        from memgraph.text.redaction import redact

        progress["answer"] = first_sentences(redact(hook.event.answer[:4_000], []), 240)
    hook.files.write(_path(hook), progress)


def note_edits(hook: Hook, seen: list[str]) -> None:
    """Those of the files that the agent has seen which changed during the session."""
    began, root = hook.state.get("began"), _root(hook)
    if not isinstance(began, float):
        return
    changed = [Path(path) for path in seen if os.path.isfile(path) and os.path.getmtime(path) > began]
    edited = [path.relative_to(root).as_posix() for path in changed if path.is_relative_to(root)]
    edited = [path for path in edited if not path.startswith(f"{STORE_FOLDER}/")]
    hook.state["edited"] = list(dict.fromkeys([*edited, *hook.state.get("edited", [])]))[:20]


def left_off(hook: Hook) -> str:
    last = hook.files.read(_path(hook))
    ended = last.get("time")
    if not isinstance(ended, float) or time.time() - ended > _RECENT_SECONDS:
        return ""
    if last.get("session") == hook.event.session_id:
        return ""
    when = age(datetime.fromtimestamp(ended, UTC), datetime.now(UTC))
    said = f'The last session ({last.get("client")}, {when}) was last asked "{last.get("prompt")}"'
    if last.get("edited"):
        said += f", and edited {first_few(last['edited'], 4)}"
    return f'{said}. Its answer began: "{last["answer"]}"' if last.get("answer") else f"{said}."

"""Taking erased text out of what the hooks keep: their log, and what each session last asked and answered."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from memgraph.features.maintenance.remains import Phrases, files_below
from memgraph.storage import durable
from memgraph.storage.erasure import ERASED_MESSAGE


def hook_files(user_folder: Path | None) -> list[Path]:
    """Each line of these is a JSON value."""
    if not user_folder:
        return []
    folder = user_folder / "hooks"
    sessions = [path for path in files_below(folder / "sessions") if path.suffix == ".json"]
    return sessions + [path for path in folder.glob("log*.jsonl") if not path.is_symlink()]


def scrub_hook_files(user_folder: Path | None, phrases: Phrases) -> None:
    """The search that follows names any file that could not be written."""
    for path in hook_files(user_folder):
        with suppress(OSError):
            data = path.read_bytes()
            scrubbed = b"\n".join(_scrubbed_line(line, phrases) for line in data.split(b"\n"))
            if scrubbed != data:
                durable.write_file(path, scrubbed, path.parent)


def _scrubbed_line(line: bytes, phrases: Phrases) -> bytes:
    try:
        value = json.loads(line)
    except ValueError:
        return b"" if phrases.occur_in_file(line) else line
    scrubbed = _scrubbed(value, phrases)
    return line if scrubbed == value else json.dumps(scrubbed).encode()


def _scrubbed(value: Any, phrases: Phrases) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(inner, phrases) for key, inner in value.items()}
    if isinstance(value, list):
        return [_scrubbed(inner, phrases) for inner in value]
    if isinstance(value, str) and (phrases.occur_in(value) or phrases.begin_in(value)):
        return ERASED_MESSAGE
    return value

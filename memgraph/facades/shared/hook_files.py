"""What the hooks keep per user: a log, a little state per session, and which extensions are on."""

import json
import os
import time
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from memgraph.storage import durable
from memgraph.text.dates import timestamp
from memgraph.text.json_lines import objects_in

_LOG_BYTES = 2_000_000
_SESSION_SECONDS = 30 * 86_400
_LOCK_SECONDS = 2


class HookFiles:
    def __init__(self, user_folder: Path) -> None:
        self.folder = user_folder / "hooks"
        self.log = self.folder / "log.jsonl"
        self.switches = self.folder / "extensions.json"
        self._older_log = self.folder / "log.1.jsonl"

    def session(self, session_id: str, suffix: str) -> Path:
        """The client chooses the id, so it is made safe as a file name."""
        readable = "".join(c for c in session_id[:40] if c.isascii() and (c.isalnum() or c == "-"))
        return self.folder / "sessions" / f"s{readable}-{zlib.crc32(ascii(session_id).encode()):08x}.{suffix}"

    def journal(self, session_id: str, suffix: str) -> "Journal":
        return Journal(self, self.session(session_id, suffix))

    def sweep_sessions(self) -> None:
        with suppress(OSError), os.scandir(self.folder / "sessions") as listing:
            for entry in listing:
                if time.time() - entry.stat().st_mtime > _SESSION_SECONDS:
                    os.unlink(entry.path)

    def read(self, path: Path) -> dict[str, Any]:
        """Empty if the file is missing or damaged."""
        try:
            content = json.loads(path.read_bytes())
        except (OSError, ValueError):
            return {}
        return content if isinstance(content, dict) else {}

    def write(self, path: Path, content: dict[str, Any]) -> None:
        temporary = path.with_suffix(f".{os.urandom(4).hex()}.tmp")
        self.append(temporary, json.dumps(content))
        durable.replace(temporary, path)

    def append(self, path: Path, text: str) -> None:
        """In one write, as hooks run side by side."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
        with self._alone(), open(path, "ab", buffering=0) as file:
            file.write(text.encode())

    def _alone(self) -> AbstractContextManager[object]:
        """Append mode on Windows seeks and then writes, so without a lock two writers can take the same place."""
        if os.name != "nt":
            return nullcontext()
        from filelock import FileLock

        return FileLock(self.folder / "append.lock", timeout=_LOCK_SECONDS, poll_interval=0.001)

    def note(self, record: dict[str, Any]) -> None:
        with suppress(OSError):
            if self.log.stat().st_size > _LOG_BYTES:
                os.replace(self.log, self._older_log)
        self.append(self.log, json.dumps({"time": timestamp(datetime.now(UTC))[:19] + "Z", **record}) + "\n")

    def records(self, days: float | None = None) -> list[dict[str, Any]]:
        """Oldest first."""
        since = timestamp(datetime.now(UTC) - timedelta(days=days)) if days else ""
        records = []
        for path in (self._older_log, self.log):
            with suppress(OSError), open(path, encoding="utf-8", errors="replace") as lines:
                dated = (record for record in objects_in(lines, []) if isinstance(record.get("time"), str))
                records += [record for record in dated if record["time"] >= since]
        return records


class Journal:
    """Keys that hooks add side by side. Each appends and then reads, so the file's order decides, with no lock."""

    def __init__(self, files: HookFiles, path: Path) -> None:
        self._files = files
        self._path = path

    @cached_property
    def keys(self) -> dict[str, None]:
        """As they were when first asked for, oldest first."""
        return dict.fromkeys(key for _, key in self._entries())

    def claim(self, keys: Iterable[str]) -> set[str]:
        """Adds the keys, and returns those that nobody had added before."""
        writer = self._add(keys)
        first_writers = {key: owner for owner, key in reversed(self._entries())}
        return {key for key, owner in first_writers.items() if owner == writer}

    def leads(self, party: str, key: str) -> bool:
        """Counts the key once more for this party. True if no other party has counted it as often."""
        writer = self._add([f"{key} {party}"])
        counts: dict[str, int] = {}
        for owner, entry in self._entries():
            counted, _, by = entry.partition(" ")
            if counted == key:
                counts[by] = counts.get(by, 0) + 1
            if owner == writer:
                break
        own = counts.pop(party, 1)
        return all(other < own for other in counts.values())

    def clear(self) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            self._path.unlink()
        self.keys = {}

    def _add(self, keys: Iterable[str]) -> str:
        writer = os.urandom(4).hex()
        if lines := "".join(f"{writer} {key}\n" for key in keys):
            self._files.append(self._path, lines)
        return writer

    def _entries(self) -> list[tuple[str, str]]:
        try:
            lines = self._path.read_bytes().decode("utf-8", "replace").split("\n")
        except OSError:
            return []
        return [(line[:8], line[9:]) for line in lines[:-1]]

"""What the hooks keep per user: a log, a little state per session, and which extensions are on."""

import json
import os
import time
import zlib
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from memgraph.storage import durable
from memgraph.text.dates import timestamp

_LOG_BYTES = 2_000_000
_SESSION_SECONDS = 30 * 86_400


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
        temporary = path.with_suffix(f".{os.getpid()}.tmp")
        self.append(temporary, json.dumps(content))
        durable.replace(temporary, path)

    def append(self, path: Path, text: str) -> None:
        """In one write, as hooks run side by side."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
        with open(path, "ab", buffering=0) as file:
            file.write(text.encode())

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
            with suppress(OSError), open(path, "rb") as file:
                for line in file:
                    with suppress(ValueError, TypeError, KeyError):
                        if (record := json.loads(line))["time"] >= since:
                            records.append(record)
        return records

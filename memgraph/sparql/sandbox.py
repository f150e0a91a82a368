"""Keeps a SPARQL worker, and kills it at the deadline or the memory cap. The next query starts another."""

import json
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from memgraph import errors
from memgraph.errors import InvalidInput
from memgraph.limits import Limits
from memgraph.storage.project import Project

_POLL_SECONDS = 0.05
# -P keeps the working folder, which may be a stranger's repository, off the import path.
_START = (
    "import sys; sys.path.append(sys.argv[1]); replies, sys.stdout = sys.stdout.buffer, sys.stderr;"
    " from memgraph.sparql.worker import main; main(replies)"
)
_NARROW_IT = "Join the patterns on shared variables, or add a LIMIT."


class Sandbox:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._worker: subprocess.Popen[bytes] | None = None
        self._replies: queue.Queue[bytes] = queue.Queue()
        self._turn = threading.Lock()

    def run(self, project: Project, sparql: str, **options: Any) -> dict[str, Any]:
        """`options` and the reply are those of `worker.evaluate`. `union` maps labels to projects' folders."""
        self._limits.check("max_query_bytes", len(sparql.encode()), "Bytes in the query", "Split it up.")
        request = {
            "project": str(project.path),
            "reserved": project.reserved,
            "limits": self._limits,
            "sparql": sparql,
            **options,
        }
        with self._turn:
            try:
                reply = self._exchange(json.dumps(request).encode() + b"\n")
            except BaseException:
                self._stop(grace_seconds=0)
                raise
        if "error" in reply:
            raise getattr(errors, reply["error"])(reply["message"], code=reply["code"])
        return reply

    def close(self) -> None:
        self._stop(grace_seconds=2)

    def _exchange(self, request: bytes) -> dict[str, Any]:
        if not self._worker or self._worker.poll() is not None:
            self._stop(grace_seconds=0)
            self._start()
        worker = self._worker
        assert worker and worker.stdin
        with suppress(OSError):  # a dead worker shows as the end of its output
            worker.stdin.write(request)
            worker.stdin.flush()
        deadline = None  # catching up with the commits is not the query's time
        while True:
            try:
                line = self._replies.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if deadline:
                    self._enforce_limits(worker.pid, deadline)
                continue
            if not line:
                raise InvalidInput(
                    "The query crashed the SPARQL engine, most likely with a very long chain of terms. Split it up.",
                    code="sparql_crash",
                )
            if (reply := json.loads(line)) != "ready":
                return dict(reply)
            deadline = time.monotonic() + self._limits.max_query_seconds

    def _enforce_limits(self, pid: int, deadline: float) -> None:
        import psutil

        if time.monotonic() > deadline:
            raise InvalidInput(
                f"The query was stopped at {self._limits.describe('max_query_seconds')} seconds. {_NARROW_IT}",
                code="limit",
            )
        with suppress(psutil.Error):
            launcher = psutil.Process(pid)  # on Windows a virtual environment's python starts the real one
            family = [launcher, *launcher.children()] if sys.platform == "win32" else [launcher]
            if sum(process.memory_info().rss for process in family) > self._limits.max_query_memory_mib << 20:
                raise InvalidInput(
                    f"The query was stopped at {self._limits.describe('max_query_memory_mib')} MiB. {_NARROW_IT}",
                    code="limit",
                )

    def _start(self) -> None:
        command = [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])]
        self._worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._replies = queue.Queue()
        threading.Thread(target=_relay, args=(self._worker.stdout, self._replies), daemon=True).start()

    def _stop(self, *, grace_seconds: float) -> None:
        worker, self._worker = self._worker, None
        if worker and worker.stdin:
            with suppress(OSError):
                worker.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(grace_seconds)
            worker.kill()
            worker.wait()


def _relay(output: IO[bytes], replies: "queue.Queue[bytes]") -> None:
    with output:
        for line in output:
            replies.put(line)
    replies.put(b"")

"""A child process for work that can only be stopped by killing it. Requests and replies are lines of JSON."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

_POLL_SECONDS = 0.05
_BUFFER_BYTES = 65_536  # what a pipe holds
# -P keeps the working folder, which may be a stranger's repository, off the import path.
_START = (
    "import sys; sys.path.append(sys.argv[1]); replies, sys.stdout = sys.stdout.buffer, sys.stderr;"
    " from {module} import main; main(replies)"
)
_CLOCK_STARTS = "ready"

Message = dict[str, Any]
# Takes a request, and a function that starts the clock anew.
Answer = Callable[[Message, Callable[[], None]], Message]
# Takes a label, the steps done and their total.
Report = Callable[[str, int, int], None]


class Codec(NamedTuple):
    """Writes and reads a message as JSON on one line."""

    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]


_JSON = Codec(lambda message: json.dumps(message).encode(), json.loads)


class Crashed(Exception):
    """The process ended without a reply."""


class OutOfTime(Exception):
    """The process was killed at the deadline."""


class OutOfMemory(Exception):
    """The process was killed at the memory cap."""


class Worker:
    """Runs `main` of a module, which calls `serve`. The process starts with the first request, and after a kill."""

    def __init__(self, module: str, codec: Codec = _JSON, *, check: Callable[[], None] = lambda: None) -> None:
        """`check` is called now and then while the clock runs. If it raises, the process is killed."""
        self._check = check
        self._codec = codec
        self._module = module
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: queue.Queue[bytes] = queue.Queue()
        self.turn = threading.Lock()

    @property
    def running(self) -> bool:
        process = self._process
        return process is not None and process.poll() is None

    def ask(
        self, request: Message, *, seconds: float, memory_mib: int | None = None, progress: Report | None = None
    ) -> Message:
        """The limits apply from when the process starts the clock.

        Work that reports progress leaves a large heap. That is not held against the cap, and the process is replaced.
        """
        with self.turn:
            try:
                self.send(request)
                return self.receive(seconds=seconds, memory_mib=memory_mib, progress=progress)
            except BaseException:
                self._stop(grace_seconds=0)
                raise

    def close(self) -> None:
        self._stop(grace_seconds=2)

    def send(self, request: Message) -> None:
        """The first half of `ask`, for a caller that has other work before `receive`, and keeps threads apart."""
        if not self.running:
            self._stop(grace_seconds=0)
            self._start()
        process = self._process
        assert process and process.stdin
        with suppress(OSError):  # a dead process shows as the end of its output
            process.stdin.write(self._codec.encode(request) + b"\n")
            process.stdin.flush()

    def receive(self, *, seconds: float, memory_mib: int | None = None, progress: Report | None = None) -> Message:
        process = self._process
        assert process
        deadline, has_reported, excused_bytes = None, False, 0
        while True:
            try:
                line = self._replies.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if deadline:
                    self._check()
                if deadline and time.monotonic() > deadline:
                    raise OutOfTime from None
                if deadline and memory_mib and _resident_bytes(process.pid) - excused_bytes > memory_mib << 20:
                    raise OutOfMemory from None
                continue
            if not line:
                raise Crashed
            reply = self._codec.decode(line)
            if isinstance(reply, dict):
                if has_reported:
                    self.close()
                return reply
            if reply == _CLOCK_STARTS:
                deadline = time.monotonic() + seconds
                excused_bytes = _resident_bytes(process.pid) if has_reported else 0
            else:
                has_reported = True
                if progress:
                    progress(*reply)

    def _start(self) -> None:
        command = [sys.executable, "-P", "-c", _START.format(module=self._module), str(Path(__file__).parents[1])]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=_BUFFER_BYTES)
        self._replies = queue.Queue()
        threading.Thread(target=_relay, args=(self._process.stdout, self._replies), daemon=True).start()

    def _stop(self, *, grace_seconds: float) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            with suppress(OSError):
                process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(grace_seconds)
            process.kill()
            process.wait()


def _resident_bytes(pid: int) -> int:
    import psutil

    with suppress(psutil.Error):
        launcher = psutil.Process(pid)  # on Windows a virtual environment's python starts the real one
        family = [launcher, *launcher.children()] if sys.platform == "win32" else [launcher]
        return int(sum(process.memory_info().rss for process in family))
    return 0


def _relay(output: IO[bytes], replies: "queue.Queue[bytes]") -> None:
    with output:
        for line in output:
            replies.put(line)
    replies.put(b"")


def _send(replies: IO[bytes], message: object, codec: Codec = _JSON) -> None:
    replies.write(codec.encode(message) + b"\n")
    replies.flush()


def reporter(replies: IO[bytes]) -> Report:
    """The child's side of the `progress` that was given to `ask`."""
    return lambda label, done, total: _send(replies, [label, done, total])


def serve(replies: IO[bytes], answer: Answer, codec: Codec = _JSON) -> None:
    """The child's side: answers requests until its input ends."""
    requests: queue.Queue[bytes] = queue.Queue()
    busy = threading.Event()

    # A thread that waits on standard input itself would block the interpreter's exit, and on Windows some imports.
    incoming = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def listen() -> None:
        with open(incoming, "rb", buffering=_BUFFER_BYTES) as pipe:
            for line in pipe:
                requests.put(line)
        if busy.is_set():
            os._exit(0)  # the parent is gone, and the work cannot be interrupted
        requests.put(b"")

    threading.Thread(target=listen, daemon=True).start()
    while line := requests.get():
        busy.set()
        if not requests.empty():  # only the end of input can be waiting
            break
        reply = answer(codec.decode(line), lambda: _send(replies, _CLOCK_STARTS))
        busy.clear()
        _send(replies, reply, codec)

"""Parses many commit files on every core. Parsing and cutting text into terms are most of a rebuild."""

import gc
import itertools
import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO

import msgspec

from memgraph import workers
from memgraph.storage.commit import UnusableFile
from memgraph.storage.erasure import Erasures
from memgraph.storage.file_log import FileLog
from memgraph.storage.index.entries import Entry, entry_of, read_commit
from memgraph.storage.index.read_ahead import read_each
from memgraph.storage.log import CommitLog, FileStat

_BYTES_PER_REQUEST = 500_000
_REQUESTS_AHEAD = 3  # of each helper, so that none waits while the catalog is busy
_ANY_BYTES = "latin-1"  # JSON carries only text

# A file that gives no entry is described by the arguments of UnusableFile.
_Reply = dict[str, list[Entry | dict[str, str]]]


def read_entries(
    log: CommitLog, files: Iterable[FileStat], erasures: Erasures, *, reserved: bool, processes: int
) -> Generator[Entry | UnusableFile, None, None]:
    """In the order of `files`."""
    codec = workers.Codec(msgspec.json.encode, msgspec.json.Decoder(_Reply).decode)  # `json` is several times slower
    helpers = [workers.Worker(__name__, codec) for _ in range(processes)]
    settings = {"erasures": erasures.as_json(), "reserved": reserved}
    threads = [ThreadPoolExecutor(1, "memgraph-parse") for _ in helpers]
    asked: deque[Future[list[Entry | UnusableFile]]] = deque()
    try:
        for turn, paths in zip(itertools.cycle(range(processes)), _batches(files)):
            asked.append(threads[turn].submit(_ask, helpers[turn], _sources(log, paths) | settings))
            if len(asked) > _REQUESTS_AHEAD * processes:
                yield from asked.popleft().result()
        while asked:
            yield from asked.popleft().result()
    finally:
        for future in asked:
            future.cancel()
        for thread, helper in zip(threads, helpers, strict=True):
            thread.submit(helper.close)
            thread.shutdown(wait=False)


def _batches(files: Iterable[FileStat]) -> Iterator[list[str]]:
    paths: list[str] = []
    size = 0
    for file in files:
        paths.append(file.path)
        size += file.size
        if size > _BYTES_PER_REQUEST:
            yield paths
            paths, size = [], 0
    yield paths


def _sources(log: CommitLog, paths: list[str]) -> workers.Message:
    """A helper reads a folder's files itself, and is sent those of a database."""
    if isinstance(log, FileLog):
        return {"root": os.fsencode(log.root).decode(_ANY_BYTES), "paths": paths, "most_bytes": log.most_bytes}
    contents = log.read_each(paths)
    return {"contents": [data.decode(_ANY_BYTES) if isinstance(data, bytes) else data.args for data in contents]}


def _contents(sources: workers.Message) -> Iterator[bytes | OSError]:
    if "root" in sources:
        root = os.fsdecode(sources["root"].encode(_ANY_BYTES))
        return read_each([f"{root}/{path}" for path in sources["paths"]], sources["most_bytes"])
    return (text.encode(_ANY_BYTES) if isinstance(text, str) else OSError(*text) for text in sources["contents"])


def _ask(helper: workers.Worker, request: workers.Message) -> list[Entry | UnusableFile]:
    try:
        reply = helper.ask(request, seconds=0)  # a helper never starts the clock
    except (OSError, workers.Crashed):  # a process that cannot start others is only slower
        reply = _answer(request)
    return [UnusableFile(**entry) if isinstance(entry, dict) else entry for entry in reply["entries"]]


def _answer(request: workers.Message) -> _Reply:
    erasures = Erasures.from_json(request["erasures"])
    entries: list[Entry | dict[str, str]] = []
    # Each step for all files before the next, which suits the processor's caches and is a tenth quicker.
    contents = list(_contents(request))
    commits = list(map(read_commit, contents))
    for commit in commits:
        if isinstance(commit, UnusableFile):
            entries.append({"state": commit.state, "reason": str(commit)})
        else:
            entries.append(entry_of(commit, erasures, reserved=request["reserved"], with_lookups=True))
    return {"entries": entries}


def main(replies: IO[bytes]) -> None:
    gc.disable()  # parsing makes many objects and no cycles
    workers.serve(
        replies, lambda request, ready: _answer(request), workers.Codec(msgspec.json.encode, msgspec.json.decode)
    )

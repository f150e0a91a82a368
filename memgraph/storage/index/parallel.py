"""Parses many commit files on every core. Parsing and cutting text into terms are most of a rebuild."""

import gc
import itertools
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO

import msgspec

from memgraph import workers
from memgraph.storage.commit import UnusableFile
from memgraph.storage.erasure import Erasures
from memgraph.storage.index.entries import Entry, read_entry

_BYTES_PER_REQUEST = 500_000
_ANY_BYTES = "latin-1"  # JSON carries only text
_CODEC = workers.Codec(msgspec.json.encode, msgspec.json.decode)  # with `json` a rebuild takes a tenth longer

Outcome = Entry | UnusableFile | OSError


def read_entries(
    contents: Iterable[bytes | OSError], erasures: Erasures, *, reserved: bool, processes: int
) -> Generator[Outcome, None, None]:
    """In the order of `contents`. An error among them is passed on."""
    helpers = [workers.Worker(__name__, _CODEC) for _ in range(processes)]
    settings = {"erasures": erasures.as_json(), "reserved": reserved}
    threads = ThreadPoolExecutor(2 * processes, "memgraph-parse")
    asked: deque[Future[list[Outcome]]] = deque()
    try:
        for helper, batch in zip(itertools.cycle(helpers), _batches(contents)):
            asked.append(threads.submit(_ask, helper, batch, settings))
            if len(asked) > 2 * processes:
                yield from asked.popleft().result()
        while asked:
            yield from asked.popleft().result()
    finally:
        threads.shutdown(cancel_futures=True)
        for helper in helpers:
            helper.close()


def _batches(contents: Iterable[bytes | OSError]) -> Iterator[list[bytes | OSError]]:
    batch: list[bytes | OSError] = []
    size = 0
    for content in contents:
        batch.append(content)
        size += len(content) if isinstance(content, bytes) else 0
        if size > _BYTES_PER_REQUEST:
            yield batch
            batch = []
            size = 0
    yield batch


def _ask(helper: workers.Worker, batch: list[bytes | OSError], settings: workers.Message) -> list[Outcome]:
    request = {"files": [content.decode(_ANY_BYTES) for content in batch if isinstance(content, bytes)], **settings}
    try:
        reply = helper.ask(request, seconds=0)  # a helper never starts the clock
    except (OSError, workers.Crashed):  # a process that cannot start others is only slower
        reply = _answer(request)
    answers = iter(msgspec.convert(reply["entries"], list[Entry | dict[str, str]]))
    found = (content if isinstance(content, OSError) else next(answers) for content in batch)
    return [UnusableFile(**outcome) if isinstance(outcome, dict) else outcome for outcome in found]


def _answer(request: workers.Message) -> workers.Message:
    erasures = Erasures.from_json(request["erasures"])
    entries: list[Entry | dict[str, str]] = []
    for text in request["files"]:
        entry = read_entry(text.encode(_ANY_BYTES), erasures, reserved=request["reserved"], with_lookups=True)
        entries.append(entry if isinstance(entry, Entry) else {"state": entry.state, "reason": str(entry)})
    return {"entries": entries}


def main(replies: IO[bytes]) -> None:
    gc.disable()  # parsing makes many objects and no cycles
    workers.serve(replies, lambda request, ready: _answer(request), _CODEC)

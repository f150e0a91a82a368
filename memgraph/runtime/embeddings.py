"""The session's embedding model: when it is loaded, and how vectors catch up without holding up a call.

`vector_index_of` is the way in for other operations. Nothing heavy is imported until a model is loaded.
"""

import atexit
import importlib.util
import re
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from memgraph.errors import InvalidInput, MemgraphError
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.session import Session
from memgraph.runtime.settings import OFF_VALUES, Settings
from memgraph.search.queries import highest_number
from memgraph.storage import locks
from memgraph.storage.index.index import Index
from memgraph.storage.project import Project
from memgraph.text.wording import clip

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

    from memgraph.search.embeddings.index import VectorIndex
    from memgraph.search.embeddings.model import Model
    from memgraph.search.embeddings.vectors import Vectors

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
BACKFILL = "`memgraph call graph_backfill_embeddings`"
OFF = "MEMGRAPH_EMBEDDINGS is off."
NO_EXTRA = 'For meaning too, install memgraph-memory[embeddings]; in its clone, pipx install --force ".[embeddings]".'

_EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_SWITCH = dict.fromkeys(OFF_VALUES, False) | dict.fromkeys(("1", "true", "on", "yes"), True)
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_STEP = 32
_MOST_LOADED_IN_A_HURRY = 20_000
# Background work waits for a pause in the calls, but a caller that never pauses must not starve it.
_QUIET_SECONDS, _PATIENCE_SECONDS = 1.0, 5.0
# All that one write may wait for the model, whatever the model does. A sentence takes about a fiftieth of it.
_WRITE_SECONDS = 0.25

Read = Callable[[Callable[[Index], Any]], Any]


def embeddings_of(session: Session) -> "Embeddings":
    return session.pool.service("embeddings", lambda: Embeddings(session.settings))


def vector_index_of(session: Session, view: View) -> "VectorIndex | None":
    """None if there is no model to be had at once: fall back to words. A transaction never waits for one."""
    embeddings = embeddings_of(session)
    if embeddings.unavailable:
        return None
    writing = isinstance(view, Transaction)
    embeddings.note_use(view.project)
    if not writing:
        embeddings.prepare(view.project, lambda work: work(view.index))
    if (vectors := embeddings.held(view.project, view.index)) is None:
        return None
    from memgraph.search.embeddings.index import VectorIndex
    from memgraph.search.embeddings.vectors import count_waiting

    tolerated = len(vectors) // 10
    complete = count_waiting(view.catalog, vectors.followed, tolerated + 1) <= tolerated
    in_time = partial(embeddings.embed_for, view, by_token=True) if isinstance(view, Transaction) else None
    return VectorIndex(view, vectors, complete, in_time)


def vectors_for(session: Session, view: View, query: str) -> "VectorIndex | None":
    """What ranking and the decision to speak take. None until nearly every node has a vector: it would favour those."""
    vectors = vector_index_of(session, view)
    if not vectors or not vectors.complete:
        return None
    try:
        vectors.embed_query(query[:4_000])  # cached by the model, so ranking cannot fail on it later
    except Exception as error:  # keyword search works without the model
        embeddings_of(session).fail(error)
        return None
    return vectors


def prepare_vectors(session: Session, project: Project) -> None:
    """Call before `Session.read`, so that a write in this process need not wait while the model loads."""
    embeddings = embeddings_of(session)
    if not embeddings.unavailable and (embeddings.model or has_vectors(project)) and not is_writing(session, project):
        embeddings.prepare(project, reader(session, project))


def reader(session: Session, project: Project) -> Read:
    return lambda work: session.read(lambda view: work(view.index), project)


def is_writing(session: Session, project: Project) -> bool:
    """Whether this call is a step of a batch that writes. Vectors must not follow what may yet be undone."""
    return session.read(lambda view: isinstance(view, Transaction), project)


def has_vectors(project: Project) -> bool:
    return any(any(folder.glob("vectors-*.db")) for folder in project.cache.published())


class Embeddings:
    """A server fetches the model and embeds in the background. The library does too, but downloads only if
    told to. A terminal command uses the vectors that those left, and starts nothing.
    """

    def __init__(self, settings: Settings) -> None:
        choice = settings.options.get("MEMGRAPH_EMBEDDINGS", "auto").strip().lower()
        if choice != "auto" and choice not in _SWITCH:
            choice = "off"  # a misspelt switch must not start a download
        self.source = settings.options.get("MEMGRAPH_EMBEDDING_MODEL") or DEFAULT_MODEL
        self.is_library = settings.user_folder is None
        self.is_server = settings.long_lived
        self.in_background = self.is_server or self.is_library
        self.model: Model | None = None
        self.failure = ""
        # A hook has time for a few nodes' vectors, but not for all of a large project's.
        self.in_a_hurry = False
        self.said: set[str] = set()
        self._off = not _SWITCH.get(choice, True)
        self._may_download = self.is_server or _SWITCH.get(choice, False)
        self._working_folder = settings.working_folder or Path()
        self._vectors: dict[Path, tuple[object, Vectors]] = {}
        self._due: dict[Path, Project] = {}
        self._afterwards: list[Callable[[], None]] = []
        self._last_use = self._last_work = 0.0
        self._worker: threading.Thread | None = None
        self._for_writes: ThreadPoolExecutor | None = None
        self._waited: WeakKeyDictionary[Transaction, float] = WeakKeyDictionary()
        self._closed = threading.Event()
        self._mutex, self._loading, self._stepping = threading.Lock(), threading.Lock(), threading.Lock()

    @cached_property
    def _installed(self) -> bool:
        return all(importlib.util.find_spec(module) for module in _EXTRA)

    @property
    def unavailable(self) -> str:
        """Why there will be no model, with the remedy; empty if there may be one."""
        return OFF if self._off else self.failure if self._installed else NO_EXTRA

    def close(self) -> None:
        """Waits for one text at most, and never for a download."""
        self._closed.set()
        atexit.unregister(self.close)
        if self._for_writes:
            self._for_writes.shutdown(cancel_futures=True)
        with self._stepping, self._loading:
            self._vectors.clear()

    def load(self, *, download: bool) -> "Model | None":
        """None if the model is not on disk and may not be fetched, or if it fails, which `failure` then says."""
        if self.model or self.unavailable:
            return self.model
        try:
            with self._loading:
                from memgraph.search.embeddings import model

                folder = self._folder()
                files = model.in_folder(folder) if folder else model.in_hub_cache(self.source)
            files = files or (model.download(self.source) if download else None)
            with self._loading:
                if files and not self.model and not self._closed.is_set():
                    self.model = model.Model(files)
        except Exception as error:  # the hub's client and the runtime have many errors and no common root
            self.fail(error)
        return self.model

    def fail(self, error: Exception) -> None:
        import logging  # slow to import, and hooks come through here

        logging.getLogger("memgraph").debug("The embedding model failed", exc_info=error)
        self.failure = (
            f"The model {self.source} is unavailable ({clip(str(error), 120).rstrip('.')}). Check the network, or "
            "set MEMGRAPH_EMBEDDING_MODEL to a model's folder; graph_backfill_embeddings tries again."
        )

    def embed_for(
        self, tx: Transaction, texts: Sequence[str], *, as_queries: bool = False, by_token: bool = False
    ) -> bool:
        """Whether the model, which remembers them, got through the texts in the time that the write has left."""
        from concurrent.futures import CancelledError, ThreadPoolExecutor

        with self._mutex:
            if not self.model or self._closed.is_set() or (waited := self._waited.get(tx, 0.0)) >= _WRITE_SECONDS:
                return False
            self._for_writes = self._for_writes or ThreadPoolExecutor(1, "memgraph-embed-write")
            embed = self.model.embed_query if as_queries else self.model.embed
            runs = [self._for_writes.submit(self.model.embed_tokens if by_token else embed, text) for text in texts]
        began = time.monotonic() - waited
        try:
            for run in runs:
                run.result(max(began + _WRITE_SECONDS - time.monotonic(), 0))
        except Exception as error:  # whatever the model does, the write goes on
            for run in runs:
                run.cancel()
            if not isinstance(error, TimeoutError | CancelledError):
                self.fail(error)
            return False
        finally:
            self._waited[tx] = time.monotonic() - began
        return True

    def _folder(self) -> Path | None:
        # The default is never a path: a repository could hold a folder of that name.
        folder = self._working_folder / Path(self.source).expanduser()
        if self.source != DEFAULT_MODEL and folder.is_dir():
            return folder
        if not _HUB_NAME.fullmatch(self.source):
            raise InvalidInput("it is neither a folder nor a hub name such as owner/model")
        return None

    def held(self, project: Project, index: Index) -> "Vectors | None":
        """The vectors already in memory for this very index."""
        owner, vectors = self._vectors.get(project.path, (None, None))
        return vectors if owner == (index.folder or index) else None

    def is_caught_up(self, project: Project, read: Read) -> bool:
        """Whether the vectors in memory have followed every change."""

        def has_followed(index: Index) -> bool:
            held = self.held(project, index)
            return held is not None and held.followed == index.catalog.sequence

        return bool(read(has_followed))

    def vectors(self, project: Project, read: Read) -> "Vectors":
        """Call once the model is loaded. A rebuilt index starts again, so nothing erased stays in memory."""
        from memgraph.search.embeddings.vectors import Vectors, VectorsOnDisk

        def attach(index: Index) -> Vectors:
            assert self.model
            if (vectors := self.held(project, index)) is None:
                is_too_large = self.in_a_hurry and highest_number(index.catalog) > _MOST_LOADED_IN_A_HURRY
                kind = VectorsOnDisk if is_too_large else Vectors
                vectors = kind(self.model, index.folder, project.cache.published())
                self._vectors[project.path] = index.folder or index, vectors
            return vectors

        found: Vectors = read(attach)
        found.refresh()
        return found

    def prepare(self, project: Project, read: Read) -> None:
        """Before a search: load the model if the project has vectors, and embed the last few changes."""
        if self.unavailable or not (self.model or (has_vectors(project) and self.load(download=False))):
            return
        from memgraph.search.embeddings.vectors import count_waiting

        if self.is_caught_up(project, read):
            return
        vectors = self.vectors(project, read)
        if read(lambda index: count_waiting(index.catalog, vectors.followed, _STEP + 1)) <= _STEP:
            for _ in range(4):  # resources that are no nodes take up steps too
                if self.step(project, read) is None:
                    break

    def step(self, project: Project, read: Read, *, for_caller: bool = True) -> int | None:
        """Embed the next few changed nodes, holding no lock meanwhile. How many, or None if none is left."""
        from memgraph.search.embeddings.vectors import changes_after

        vectors = self.vectors(project, read)
        changes = read(
            lambda index: self.held(project, index) is vectors and changes_after(index.catalog, vectors.followed, _STEP)
        )
        if not changes:
            return 0  # the index was rebuilt just now
        if changes.until <= changes.after or self.failure:
            return None

        def stop() -> bool:
            self._last_work = time.monotonic()
            if for_caller:  # keeps the background worker from doing the same work
                self._last_use = self._last_work
            return self._closed.is_set()

        try:
            return vectors.follow(changes, stop)
        except Exception as error:  # as in `load`
            self.fail(error)
            return None

    def note_use(self, project: Project, afterwards: Callable[[], None] | None = None) -> None:
        """Have the project's vectors catch up once calls pause, and then run `afterwards`."""
        self._last_use = time.monotonic()
        self.catch_up_later(project, afterwards)

    def catch_up_later(self, project: Project, afterwards: Callable[[], None] | None = None) -> None:
        if self.unavailable or not self.in_background:
            return
        with self._mutex:
            self._due[project.path] = project
            if afterwards:
                self._afterwards = [*self._afterwards[-20:], afterwards]
            if not self._worker and not self._closed.is_set():
                self._last_work = time.monotonic()
                self._worker = threading.Thread(target=self._work, name="memgraph-embed", daemon=True)
                self._worker.start()
                atexit.unregister(self.close)
                atexit.register(self.close)  # the runtime aborts if Python ends under it

    def _work(self) -> None:
        while self._wait_for_quiet():
            with self._mutex:
                if not self._due:
                    self._worker = None
                    return
                due, afterwards = list(self._due.values()), self._afterwards
                self._due, self._afterwards = {}, []
            if self.load(download=self._may_download):
                for project in due:
                    with suppress(MemgraphError, OSError):  # the next call reports what is wrong with the store
                        self._catch_up(project)
                for work in afterwards:
                    self._wait_for_quiet()
                    with self._stepping, suppress(MemgraphError):
                        if not self._closed.is_set():
                            work()
                    self._last_work = time.monotonic()
            self._last_work = time.monotonic()

    def _wait_for_quiet(self) -> bool:
        """False once closed."""
        while True:
            left = min(self._last_use + _QUIET_SECONDS, self._last_work + _PATIENCE_SECONDS) - time.monotonic()
            if self._closed.wait(max(left, 0)) or left <= 0:
                return not self._closed.is_set()

    def catch_up_now(self, project: Project, on_step: Callable[[int], None] | None = None) -> None:
        """Embed all that waits, if the model is on disk and no other process is at it."""
        if project.exists and project.indexed and (turn := locks.acquire(project.cache.path / "embed.lock")):
            try:
                while self.load(download=False) and (done := self.step(project, project.read)) is not None:
                    if on_step:
                        on_step(done)
            finally:
                turn.release()

    def _catch_up(self, project: Project) -> None:
        # Of several servers on one store, one does the work and the others read its file.
        if not project.exists or not project.indexed or not self._wait_for_quiet():
            return
        turn = locks.acquire(project.cache.path / "embed.lock")
        try:
            while self._wait_for_quiet():
                with self._stepping:
                    if self._closed.is_set() or not project.indexed:
                        return
                    if not turn:
                        self.vectors(project, project.read)
                    if not turn or self.step(project, project.read, for_caller=False) is None:
                        return
        finally:
            if turn:
                turn.release()

"""Embeddings for sessions of which a process may have thousands: one model between them, and no thread."""

import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from memgraph.graph.transaction import Transaction
from memgraph.runtime.embeddings import Embeddings, Read
from memgraph.runtime.settings import Settings
from memgraph.storage.index.index import Index
from memgraph.storage.project import Project

if TYPE_CHECKING:
    from memgraph.search.embeddings.model import Model
    from memgraph.search.embeddings.vectors import Vectors

# What one search spends on nodes that have no vector yet. If that is too little it goes by words, and the next goes on.
_CATCH_UP_SECONDS = 3.0


@cache
def _model_holder(source: str) -> Embeddings:
    return Embeddings(Settings(Path(), options={"MEMGRAPH_EMBEDDING_MODEL": source}))


class ForegroundEmbeddings(Embeddings):
    """A search first embeds what was written since the last."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.in_background = False
        self._holder = _model_holder(self.source)

    def load(self, *, download: bool) -> "Model | None":
        if not self.model and not self.unavailable:
            if download:
                self._holder.failure = ""  # an explicit download retries after a failure
            self.model = self._holder.load(download=download or self._may_download)
            self.failure = self._holder.failure
        return self.model

    def embed_for(
        self, tx: Transaction, texts: Sequence[str], *, as_queries: bool = False, by_token: bool = False
    ) -> bool:
        """A write never waits for the model, so it is judged by its words."""
        return False

    def vectors(self, project: Project, read: Read) -> "Vectors":
        from memgraph.search.embeddings.saved import SavedVectors

        def attach(index: Index) -> None:
            if self.model and not index.folder and self.held(project, index) is None:
                self._vectors[project.path] = index, SavedVectors(self.model, project)

        read(attach)
        return super().vectors(project, read)

    def prepare(self, project: Project, read: Read) -> None:
        if not project.exists or not self.load(download=False) or self.is_caught_up(project, read):
            return
        from memgraph.search.embeddings.saved import SavedVectors

        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while self.step(project, read) is not None and time.monotonic() < deadline:
            pass
        vectors = self.vectors(project, read)
        if isinstance(vectors, SavedVectors):
            vectors.save()

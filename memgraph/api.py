"""The Python API."""

import os
import warnings
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any

from memgraph.errors import InvalidInput
from memgraph.limits import Limits
from memgraph.runtime import runner
from memgraph.runtime.modes import parse_mode
from memgraph.runtime.output import Output
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings
from memgraph.storage.stores import DEFAULT_PROJECT, configured_project

# Whoever turns the model off, or names its folder, means that everywhere.
_MODEL_VARIABLES = ("MEMGRAPH_EMBEDDINGS", "MEMGRAPH_EMBEDDING_MODEL")
_DEEPEST = 12  # what lies deeper is left as it is, so data that contains itself ends


class Memory:
    """One project of the store at `path`. Nothing is created until the first write.

    Results are dicts whose keys are also attributes; `str(result)` is the text an agent would get.
    Failures raise MemgraphError. An instance may be shared between threads. Of the environment it reads
    only the two embedding variables.

    `limits` overrides fields of docs/configuration.md's limits, such as `max_operations`;
    `options` stands in for the environment variables of single features, such as UG_SOURCE_ROOT.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        project: str | None = None,
        *,
        agent: str = "python",
        mode: str = "full",
        redact: bool = True,
        limits: Mapping[str, float] | None = None,
        options: Mapping[str, str] | None = None,
    ) -> None:
        store = Path(path).expanduser().absolute()
        if unknown := sorted((limits or {}).keys() - set(Limits._fields)):
            raise InvalidInput(f"Unknown limit {unknown[0]!r}. Limits: {', '.join(Limits._fields)}.")
        chosen: dict[str, Any] = dict(limits or {})
        if wrong := [field for field, value in chosen.items() if not isinstance(value, int | float) or not value > 0]:
            raise InvalidInput(f"The limit {wrong[0]} is {chosen[wrong[0]]!r}. Give a number above 0.")
        name = project or configured_project(store) or DEFAULT_PROJECT
        settings = Settings(store, name, parse_mode(mode), agent, Limits(**chosen), redact, Path.cwd())
        inherited = {name: os.environ[name] for name in _MODEL_VARIABLES if os.environ.get(name)}
        self._session = Session(settings._replace(options=inherited | dict(options or {})))

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release files and the SPARQL worker. Every write is on disk long before this."""
        self._session.close()

    def call(self, tool: str, params: Mapping[str, Any] | None = None) -> Result:
        """Run any operation of docs/tools.md."""
        return runner.call(self._session, str(tool), _plain(params))

    def batch(
        self,
        operations: Iterable[Mapping[str, Any]],
        message: str = "Recorded from Python",
        agent: str | None = None,
        *,
        dry_run: bool = False,
    ) -> Result:
        """Run operations, each {"tool": ..., "params": {...}}, as one commit."""
        return self.call(
            "graph_batch",
            {
                "operations": operations,
                "commit_message": message,
                "agent_name": agent,
                "dry_run": dry_run,
            },
        )

    def recall(
        self,
        name: str,
        model: str | None = None,
        depth: int = 1,
        *,
        as_of: str | date | None = None,
        clock: str = "valid",
    ) -> Result:
        """A node with its properties, origin story and links."""
        return self.call(
            "memory_recall", {"name": name, "model": model, "depth": depth, "as_of": as_of, "clock": clock}
        )

    def search(self, text: str, limit: int = 5, **filters: Any) -> list[Record]:
        """Hits, best first, each with `id`, `name`, `status` and `snippet`. `filters` are memory_search's."""
        result = self.call("memory_search", {"text": text, "limit": limit, **filters})
        _warn(result.notices)
        return list(result["hits"])

    def query(self, sparql: str) -> list[Record] | bool:
        """All rows of a SELECT, the answer of an ASK, or rows of subject, predicate and object."""
        result = runner.call(self._session, "memory_query", {"sparql": sparql}, output=Output(all_rows=True))
        _warn(result.notices)
        return bool(result["answer"]) if result["form"] == "ask" else list(result["rows"])


def _plain(value: Any, depth: int = 0) -> Any:
    """Python's other containers, paths and dates as the JSON data that operations take."""
    if value is None or isinstance(value, str | int | float | bytes | datetime) or depth > _DEEPEST:
        return value
    if isinstance(value, Mapping):
        return {key: _plain(entry, depth + 1) for key, entry in value.items()}
    if isinstance(value, Iterable):
        entries = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [_plain(entry, depth + 1) for entry in entries]
    return (
        value.isoformat() if isinstance(value, date) else os.fspath(value) if isinstance(value, os.PathLike) else value
    )


def _warn(notices: list[str]) -> None:
    """For results that are plain lists, with no place for a notice."""
    for notice in notices:
        warnings.warn(notice, RuntimeWarning, stacklevel=3)

"""Memory: the operations as methods."""

import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import closing
from datetime import date, datetime
from typing import Any, Literal

from memgraph.api.access import UserAccess, open_access
from memgraph.api.results import Batch, Forgotten, Hit, Linked, Recalled, Remembered, Row, Tool, rows, typed
from memgraph.errors import InvalidInput
from memgraph.runtime import runner
from memgraph.runtime.listing import listing
from memgraph.runtime.output import Output
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session

_DEEPEST = 12  # conversion stops at this depth, so that circular data cannot loop


class Memory:
    """One project of the store at `path`, a folder or a postgresql:// address. The first write creates it.

    Results are dicts whose keys are also attributes; `str(result)` is the text an agent would get.
    Failures raise MemgraphError. An instance may be shared between threads. Of the environment it reads
    only the two embedding variables and, for a database's indexes, MEMGRAPH_HOME.

    With `user`, it is that user's own memory, and reaches nothing else.
    `limits` overrides fields of docs/configuration.md's limits, such as `max_operations`;
    `options` stands in for the environment variables of single features, such as UG_SOURCE_ROOT.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        project: str | None = None,
        *,
        user: str | None = None,
        agent: str = "python",
        mode: str = "full",
        redact: bool = True,
        limits: Mapping[str, float] | None = None,
        options: Mapping[str, str] | None = None,
    ) -> None:
        self._access = open_access(
            path, project, user=user, agent=agent, mode=mode, redact=redact, limits=limits, options=options
        )
        self._session = self._access.session

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release files and the SPARQL worker. Every write is on disk long before this."""
        self._access.close()

    def remember(
        self,
        text: str,
        *,
        kind: Literal["fact", "decision", "gotcha", "dead_end", "preference", "question", "task"] | None = None,
        why: str | None = None,
        files: Iterable[str | os.PathLike[str]] | None = None,
        replaces: str | None = None,
        title: str | None = None,
    ) -> Remembered:
        """Keep a sentence or two. A decision needs `why`. `replaces` is the name or id of the note to supersede."""
        given = {"text": text, "kind": kind, "why": why, "files": files, "replaces": replaces, "title": title}
        return typed(Remembered, self.call("memory_remember", given))

    def link(self, source: str, relation: str, target: str, *, why: str | None = None) -> Linked:
        """Link two nodes, each given by its name or id."""
        given = {"source_name": source, "relation": relation, "target_name": target, "why": why}
        return typed(Linked, self.call("memory_link", given))

    def forget(self, name: str, reason: str = "No longer wanted") -> Forgotten:
        """Hide the node of this name or id from recall and search. Its history stays."""
        return typed(Forgotten, self.call("memory_forget", {"name": name, "reason": reason}))

    def recall(
        self,
        name: str,
        model: str | None = None,
        depth: int = 1,
        *,
        as_of: str | date | None = None,
        clock: str = "valid",
    ) -> Recalled:
        """A node with its properties, origin story and links."""
        given = {"name": name, "model": model, "depth": depth, "as_of": as_of, "clock": clock}
        return typed(Recalled, self.call("memory_recall", given))

    def search(self, text: str, limit: int = 5, **filters: object) -> list[Hit]:
        """Hits, best first. `filters` are memory_search's: model, trigger, agent, since, until and projects."""
        result = self.call("memory_search", {"text": text, "limit": limit, **filters})
        _warn(result.notices)
        return [Hit(hit) for hit in result["hits"]]

    def query(self, sparql: str) -> list[Row] | bool:
        """All rows of a SELECT, the answer of an ASK, or rows of subject, predicate and object."""
        with self._access.use() as session:
            result = runner.call(session, "memory_query", {"sparql": sparql}, output=Output(all_rows=True))
        _warn(result.notices)
        return bool(result["answer"]) if result["form"] == "ask" else rows(result)

    def batch(
        self,
        operations: Iterable[Mapping[str, object]],
        message: str = "Recorded from Python",
        agent: str | None = None,
        *,
        dry_run: bool = False,
    ) -> Batch:
        """Run operations, each {"tool": ..., "params": {...}}, as one commit."""
        given = {"operations": operations, "commit_message": message, "agent_name": agent, "dry_run": dry_run}
        return typed(Batch, self.call("graph_batch", given))

    def tools(self) -> list[Tool]:
        """The tools of this memory's mode, for a model. `call` runs what the model then asks for."""
        return [
            Tool(name=tool.operation.name, description=tool.description, input_schema=tool.schema)
            for tool in listing(self._session.settings.mode, one_project=isinstance(self._access, UserAccess))
        ]

    def call(self, tool: str, params: Mapping[str, object] | None = None) -> Result:
        """Run any operation of docs/tools.md."""
        with self._access.use() as session:
            return runner.call(session, str(tool), _plain(params))

    def export_user(self) -> dict[str, str]:
        """For each project of this user, its whole history as N-Quads, which `memgraph import` restores."""
        from memgraph.features.transfer.backup import history_nquads

        with closing(Session(self._user_access().session.settings)) as session:
            return {
                name: session.read(lambda view: "".join(history_nquads(view)), session.named(name))
                for name in session.project_names()
            }

    def erase_user(self) -> None:
        """Delete all that this user has, in every project and with its history. It cannot be undone."""
        self._user_access().erase()

    def _user_access(self) -> UserAccess:
        if not isinstance(self._access, UserAccess):
            raise InvalidInput("This memory is no user's. Open it with user=.", code="user")
        return self._access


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

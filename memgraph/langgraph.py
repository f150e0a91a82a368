"""A LangGraph store that keeps its items in memgraph. It needs the extra `langgraph`."""

import json
import os
from collections.abc import Iterable
from itertools import islice, takewhile
from typing import Self

try:
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        MatchCondition,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        get_text_at_path,
        validate_op_namespace,
    )
except ImportError as error:
    raise ImportError(f"memgraph.langgraph needs the extra memgraph-memory[langgraph]: {error}.") from error

from memgraph.api.access import open_access
from memgraph.api.asynchronous import in_thread
from memgraph.features.adapters import filtering, items, values, verbatim
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.session import Session
from memgraph.text.wording import first_few

__all__ = ["MemgraphStore"]


class MemgraphStore(BaseStore):
    """Values come back as they were given. `search(query=...)` is memgraph's search, and gives only what matches.

    `path`, `project` and `user` are those of Memory.
    """

    def __init__(self, path: str | os.PathLike[str], project: str | None = None, *, user: str | None = None) -> None:
        self._access = open_access(path, project, user=user, agent="langgraph")
        self._access.embed_in_foreground()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release files. Every write is on disk long before this."""
        self._access.close()

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """The reads see the store as it was before the batch, and the writes are one commit."""
        operations = list(ops)
        for op in operations:
            validate_op_namespace(op)
        puts = {(op.namespace, op.key): op for op in operations if isinstance(op, PutOp)}
        with self._access.use() as shared:
            session = shared.for_call()
            results = session.read(lambda view: [_read(session, view, op) for op in operations])
            if puts:
                verbatim.write(session, lambda tx: _write(tx, puts.values()))
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await in_thread(lambda: self.batch(ops))


def _read(session: Session, view: View, op: Op) -> Result:
    if isinstance(op, GetOp):
        item = items.get(view, op.namespace, op.key)
        if not item:
            return None
        return Item(
            value=item.value, key=item.key, namespace=item.namespace, created_at=item.created, updated_at=item.updated
        )
    if isinstance(op, SearchOp):
        return _search(session, view, op)
    if isinstance(op, ListNamespacesOp):
        return _list_namespaces(view, op)
    if isinstance(op, PutOp):
        return None
    raise ValueError(f"Unknown operation type: {type(op)}")


def _search(session: Session, view: View, op: SearchOp) -> list[SearchItem]:
    passing = (item for item in items.under(view, op.namespace_prefix) if filtering.passes(item.value, op.filter or {}))
    end = op.offset + op.limit
    found: Iterable[tuple[items.Item, float | None]]
    if op.query:
        ids = [item.id for item in passing] if op.filter else items.ids_under(view, op.namespace_prefix)
        found = items.best_matches(session, view, ids, op.query, end)
    else:
        found = ((item, None) for item in passing)
    return [
        SearchItem(item.namespace, item.key, item.value, item.created, item.updated, score)
        for item, score in islice(found, op.offset, end)
    ]


def _list_namespaces(view: View, op: ListNamespacesOp) -> list[tuple[str, ...]]:
    conditions = op.match_conditions or ()
    prefix = next((condition.path for condition in conditions if condition.match_type == "prefix"), ())
    candidates = items.namespaces(view, tuple(takewhile(lambda label: label != "*", prefix)))
    found = {
        namespace[: op.max_depth]
        for namespace in candidates
        if all(_meets(namespace, condition) for condition in conditions)
    }
    return sorted(found)[op.offset : op.offset + op.limit]


def _meets(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    spare = len(namespace) - len(condition.path)
    labels = namespace if condition.match_type == "prefix" else namespace[spare:]
    return spare >= 0 and all(wanted in ("*", label) for wanted, label in zip(condition.path, labels, strict=False))


def _write(tx: Transaction, puts: Iterable[PutOp]) -> None:
    done = []
    for op in puts:
        if op.value is None:
            items.delete(tx, op.namespace, op.key)
        else:
            items.put(tx, op.namespace, op.key, dict(op.value), _searched(op))
        done.append(f"{'Delete' if op.value is None else 'Put'} {'.'.join(op.namespace)}/{op.key}")
    tx.message = first_few(done, 3, "; ")


def _searched(op: PutOp) -> Iterable[str]:
    if op.index is None:
        yield from values.texts_in(op.value)
    elif op.index:
        as_json = json.loads(values.dumps(op.value or {}))  # get_text_at_path fails on a date or a set
        for path in op.index:
            yield from get_text_at_path(as_json, path)

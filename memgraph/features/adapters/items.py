"""Items: values by namespace and key. One that has text to search is a node."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from memgraph.features.adapters import queries, values, verbatim
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.searching import hybrid_rank
from memgraph.runtime.session import Session
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import timestamp
from memgraph.text.wording import clip

Namespace = tuple[str, ...]  # no label is empty or has a dot

_NAME_LENGTH = 60
_MOST_SEARCHED = 100_000


class Item(NamedTuple):
    id: str
    namespace: Namespace
    key: str
    value: dict[str, Any]
    created: datetime
    updated: datetime


def get(view: View, namespace: Namespace, key: str) -> Item | None:
    found = verbatim.find(view, Sys.ITEM_CLASS, _joined(namespace), key)
    return _item(view, found) if found else None


def put(tx: Transaction, namespace: Namespace, key: str, value: Mapping[str, Any], searched: Iterable[str]) -> None:
    """`searched` are the texts by which a query finds it."""
    joined = _joined(namespace)
    item = verbatim.find(tx, Sys.ITEM_CLASS, joined, key)
    if not item:
        _add_namespace(tx, namespace)
        item = verbatim.begin(tx, Sys.ITEM_CLASS, joined, key)
        item.set(Sys.NAMESPACE, joined)
        item.set(Sys.KEY, key)
        item.set(Sys.ARRIVAL, _arrival(tx))
    verbatim.set_text(tx, item, Sys.VALUE, values.dumps(value))
    text = "\n".join(searched)[:_MOST_SEARCHED].encode(errors="replace").decode().strip()
    item.set("name", clip(text, _NAME_LENGTH) or None)
    item.set("description", text or None)
    item.set(Sys.UPDATED_AT, tx.now)
    tx.put(item)


def delete(tx: Transaction, namespace: Namespace, key: str) -> None:
    if item := verbatim.find(tx, Sys.ITEM_CLASS, _joined(namespace), key):
        tx.remove(item.id)


def under(view: View, prefix: Namespace) -> Iterator[Item]:
    """Namespace by namespace, each in the order of arrival."""
    for joined in _namespaces_under(view, prefix):
        found = verbatim.having(view, Sys.NAMESPACE, joined)
        for item in sorted(found, key=lambda item: item.text(Sys.ARRIVAL)):
            yield _item(view, item)


def namespaces(view: View, prefix: Namespace) -> list[Namespace]:
    """Those that hold an item."""
    return [_split(joined) for joined in _namespaces_under(view, prefix) if view.having(Sys.NAMESPACE, joined)]


def ids_under(view: View, prefix: Namespace) -> list[str]:
    return [item for joined in _namespaces_under(view, prefix) for item in view.having(Sys.NAMESPACE, joined)]


def best_matches(session: Session, view: View, ids: list[str], query: str, most: int) -> list[tuple[Item, float]]:
    if not ids or most < 1:
        return []
    hits, _ = hybrid_rank(session, view, query.encode(errors="replace").decode(), most, queries.among(ids))
    return [(_item(view, view.content(hit.node.id)), hit.score) for hit in hits]


def _namespaces_under(view: View, prefix: Namespace) -> list[str]:
    found = verbatim.having(view, Sys.PREFIX, verbatim.storable(_joined(prefix)))
    found.sort(key=lambda namespace: namespace.text(Sys.ARRIVAL))
    return list(dict.fromkeys(namespace.text(Sys.LABELS) for namespace in found))


def _add_namespace(tx: Transaction, namespace: Namespace) -> None:
    joined = _joined(namespace)
    if not verbatim.find(tx, Sys.NAMESPACE_CLASS, joined):
        new = verbatim.begin(tx, Sys.NAMESPACE_CLASS, joined)
        new.set(Sys.LABELS, joined)
        new.set_all(Sys.PREFIX, (_joined(namespace[:length]) for length in range(len(namespace) + 1)))
        new.set(Sys.ARRIVAL, _arrival(tx))
        tx.put(new)


def _arrival(tx: Transaction) -> str:
    return f"{timestamp(tx.now)} {len(tx.changes):07}"


def _item(view: View, item: Resource) -> Item:
    created = item.time("createdAt") or view.now
    return Item(
        item.id,
        _split(item.text(Sys.NAMESPACE)),
        item.text(Sys.KEY),
        values.loads(item.text(Sys.VALUE)),
        created,
        item.time(Sys.UPDATED_AT) or created,
    )


def _joined(namespace: Namespace) -> str:
    return ".".join(namespace)


def _split(joined: str) -> Namespace:
    return tuple(joined.split(".")) if joined else ()

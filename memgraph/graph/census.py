"""Exact counts and hubs, kept between calls and corrected for only what has changed."""

import heapq
import json
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar
from weakref import WeakKeyDictionary

from memgraph.graph.transaction import Transaction
from memgraph.graph.validity import CURRENT, UNRESOLVED, bounds_passed, predecessors
from memgraph.graph.view import View
from memgraph.storage.index.catalog import Catalog

MOST_HUBS = 20
AMONG = "(SELECT value FROM json_each(?))"
_WATCHED_HUBS = 3 * MOST_HUBS
_RECOUNT_ABOVE = 2_000


def listed(ids: Iterable[str]) -> str:
    """The argument that goes with AMONG."""
    return json.dumps(list(ids))


def newest_current(view: View, most: int) -> list[str]:
    # Left to itself, SQLite tests every node and then sorts.
    ordered = f"SELECT id FROM nodes INDEXED BY nodes_by_time WHERE {CURRENT} ORDER BY created DESC, id LIMIT ?"
    return view.catalog.column(ordered, most)


class Follower(Protocol):
    def catch_up(self, view: View) -> None: ...


F = TypeVar("F", bound=Follower)
_followers: WeakKeyDictionary[Catalog, dict[Any, Any]] = WeakKeyDictionary()


def following(view: View, kind: Callable[[], F]) -> F:
    """The one follower of this kind for the view's catalog, brought up to date."""
    # What a transaction stages may be undone, so nothing learnt from one is kept.
    kept = {} if isinstance(view, Transaction) else _followers.setdefault(view.catalog, {})
    passed = bounds_passed(view.catalog)
    if kept.get("bounds passed") != passed:  # a link began or ended, though nothing was written
        kept.clear()
        kept["bounds passed"] = passed
    follower: F = kept.pop(kind, None) or kind()
    follower.catch_up(view)
    kept[kind] = follower
    return follower


def last_followed(view: View, kind: Callable[[], F]) -> F | None:
    """The follower as an earlier call left it."""
    follower: F | None = _followers.get(view.catalog, {}).get(kind)
    return follower


def changed_graphs(view: View, since: int) -> list[str] | None:
    """None if so much has changed that starting again is cheaper."""
    if not since or not 0 <= view.catalog.sequence - since <= _RECOUNT_ABOVE:
        return None
    return view.catalog.column("SELECT id FROM graphs WHERE sequence > ? AND +type != 'Commit'", since)


class Census:
    def __init__(self) -> None:
        self.nodes = self.links = 0
        self.unresolved: dict[str, str] = {}  # id to trigger
        self.hubs: list[tuple[str, int]] = []  # id and number of links, most first
        self._sequence = 0
        self._forgotten: set[str] = set()
        self._not_open: set[str] = set()
        self._watched: dict[str, int] = {}
        # No node outside `_watched` ranks before this. None if every linked node is watched.
        self._floor: tuple[int, str] | None = None

    @property
    def open_counts(self) -> tuple[int, int]:
        """Questions and tensions."""
        tensions = list(self.unresolved.values()).count("tension")
        return len(self.unresolved) - tensions, tensions

    def catch_up(self, view: View) -> None:
        catalog = view.catalog
        if catalog.sequence == self._sequence:
            return
        if (changed := changed_graphs(view, self._sequence)) is None:
            self._forgotten = set(catalog.column("SELECT id FROM nodes WHERE forgotten"))
            self._not_open = set(catalog.column("SELECT id FROM links WHERE state != 'open'"))
            self.unresolved = dict(catalog.rows(f"SELECT id, trigger FROM nodes WHERE {UNRESOLVED}"))
            self._find_hubs(catalog)
        else:
            self._correct(catalog, changed)
        self.nodes = catalog.scalar("SELECT count(*) FROM nodes") - len(self._forgotten)
        self.links = catalog.scalar("SELECT count(*) FROM links") - len(self._not_open)
        self.hubs = sorted(self._watched.items(), key=_rank)[:MOST_HUBS]
        self._sequence = catalog.sequence

    def _correct(self, catalog: Catalog, changed: list[str]) -> None:
        columns = "link.id, link.source, link.target, link.state"
        touched = set(changed)
        links = catalog.rows(f"SELECT {columns} FROM links link WHERE id IN {AMONG}", listed(changed))
        # A merge can outrank a single-valued link without writing it.
        links += catalog.rows(
            f"SELECT {columns} FROM links rival JOIN links link USING(source, relation)"
            f" WHERE rival.id IN {AMONG} AND rival.single_valued",
            listed(changed),
        )
        for link, source, target, state in links:
            if state == "open":
                self._not_open.discard(link)
            else:
                self._not_open.add(link)
            touched |= {source, target}
        self._forgotten -= touched
        self._forgotten.update(
            catalog.column(f"SELECT id FROM nodes WHERE forgotten AND id IN {AMONG}", listed(touched))
        )
        closing = "SELECT target FROM links WHERE relation IN ('answers', 'resolves', 'invalidates') AND source IN "
        in_doubt = touched.union(catalog.column(closing + AMONG, listed(changed)))
        for node in touched:
            in_doubt.update(predecessors(catalog, node))
        for node in in_doubt:
            self.unresolved.pop(node, None)
        still_open = (
            f"SELECT nodes.id, trigger FROM json_each(?) CROSS JOIN nodes ON nodes.id = value WHERE {UNRESOLVED}"
        )
        self.unresolved.update(catalog.rows(still_open, listed(in_doubt)))
        self._correct_hubs(catalog, touched)

    def _correct_hubs(self, catalog: Catalog, touched: set[str]) -> None:
        degrees = {node: degree for node, degree in self._watched.items() if node not in touched}
        remembered = catalog.column(f"SELECT id FROM nodes WHERE NOT forgotten AND id IN {AMONG}", listed(touched))
        degrees |= {node: degree for node in remembered if (degree := degree_of(catalog, node))}
        self._watch([entry for entry in degrees.items() if not self._floor or _rank(entry) <= self._floor])
        if self._floor and len(self._watched) < MOST_HUBS:
            self._find_hubs(catalog)

    def _find_hubs(self, catalog: Catalog) -> None:
        degrees: Counter[str] = Counter()
        for end in ("source", "target"):
            tally = f"SELECT {end}, count(*) FROM holding_links WHERE source != target GROUP BY {end}"
            degrees.update(dict(catalog.execute(tally)))
        remembered = catalog.execute("SELECT id FROM nodes")
        self._floor = None
        self._watch((node, degrees[node]) for (node,) in remembered if node in degrees and node not in self._forgotten)

    def _watch(self, degrees: Iterable[tuple[str, int]]) -> None:
        best = heapq.nsmallest(_WATCHED_HUBS, degrees, key=_rank)
        self._watched = dict(best)
        if len(best) == _WATCHED_HUBS:
            self._floor = _rank(best[-1])


def _rank(entry: tuple[str, int]) -> tuple[int, str]:
    return -entry[1], entry[0]


def degree_of(catalog: Catalog, node: str) -> int:
    """Open links to or from other nodes."""
    one_way = "(SELECT count(*) FROM holding_links WHERE {} = ?1 AND source != target)"
    return int(catalog.scalar(f"SELECT {one_way.format('source')} + {one_way.format('target')}", node))


def census(view: View) -> Census:
    return following(view, Census)

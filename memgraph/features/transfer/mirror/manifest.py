"""The mirror's own record of what it holds. Because it lives there, any machine can carry on a push.

One graph per project lists the mirrored graphs. Each belongs to one of 256 parts, and has a digest once it is
whole. A part is sealed with a digest of its graphs' digests, so a push reads only the parts that changed.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote as percent_encode
from urllib.parse import unquote

from memgraph.features.transfer.mirror.endpoint import Endpoint
from memgraph.storage.terms import BASE, id_of, lexical, quote, ref, term
from memgraph.storage.vocabulary import Sys

PARTS = [f"{number:02x}" for number in range(256)]
_PART, _DIGEST, _SEAL = term(Sys.MIRROR_PART), term(Sys.MIRROR_DIGEST), term(Sys.MIRROR_SEAL)
_ORDINARY_ID = re.compile(r"[0-9a-f]{20}")
# Only what memgraph itself would have named, so that nothing read from the mirror can steer an update elsewhere.
_OUR_GRAPH = re.compile(rf"<{BASE}[\w:%.~-]+>", re.ASCII)


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def part_of(graph: str) -> str:
    return fingerprint(graph)[:2]


def seal_of(digests: Mapping[str, str]) -> str:
    return fingerprint("".join(f"{graph} {digest}\n" for graph, digest in sorted(digests.items())))


class Entry(NamedTuple):
    name: str  # of the graph on the mirror, as a term
    digest: str  # "" until the graph is whole


def _values(variable: str, terms: Iterable[str]) -> str:
    return f"VALUES {variable} {{ {' '.join(terms)} }}"


class Manifest:
    """Reads the record, and words the updates to it. Graphs are known by their local ids."""

    def __init__(self, endpoint: Endpoint, uuid: str) -> None:
        self._endpoint = endpoint
        self._iri = f"{BASE}mirror:{percent_encode(uuid, safe='')}"
        self._graph = f"<{self._iri}>"

    def project_name(self) -> str | None:
        """None if the project was never pushed."""
        rows = self._endpoint.select("?name", self._inside(f"{self._graph} {term(Sys.MIRROR_OF)} ?name"))
        return lexical(rows[0][0]) if rows else None

    def seals(self) -> dict[str, str]:
        rows = self._endpoint.select("?part ?seal", self._inside(f"?part {_SEAL} ?seal"))
        return {part[-3:-1]: lexical(seal) for part, seal in rows}

    def entries(self, parts: Sequence[str]) -> dict[str, Entry]:
        pattern = f"{_values('?part', map(self._part, parts))} " + self._inside(
            f"?graph {_PART} ?part OPTIONAL {{ ?graph {_DIGEST} ?digest }}"
        )
        found: dict[str, Entry] = {}
        for name, digest in self._endpoint.select("?graph ?digest", pattern):
            graph = self._id_of(name)
            if _OUR_GRAPH.fullmatch(name) and name in (self._own_name(graph), self._scoped_name(graph)):
                # Two digests are the trace of two pushes at once, and neither can be trusted.
                found[graph] = Entry(name, lexical(digest) if digest and graph not in found else "")
        return found

    def free_names(self, graphs: Sequence[str]) -> dict[str, str]:
        """Names for graphs new to the mirror. A graph keeps its own, unless someone else's could have the same."""
        own = {graph: name for graph in graphs if (name := self._own_name(graph))}
        claims = f"{_values('?graph', own.values())} GRAPH ?by {{ ?graph {_PART} ?part }} FILTER(?by != {self._graph})"
        taken = {name for (name,) in self._endpoint.select("?graph", claims)} if own else set()
        return {g: own[g] if g in own and own[g] not in taken else self._scoped_name(g) for g in graphs}

    def naming(self, project: str) -> list[str]:
        named = f"{self._graph} {term(Sys.MIRROR_OF)}"
        return [f"DELETE WHERE {{ {self._inside(f'{named} ?name')} }}", self._insert([f"{named} {quote(project)}"])]

    def opening(self, names: Mapping[str, str]) -> list[str]:
        """Comes before any change to the graphs, so that whatever is interrupted is found again."""
        parts = {self._part(part_of(graph)) for graph in names}
        return [
            self._delete(sorted(parts), _SEAL),
            self._delete(names.values(), _DIGEST),
            self._insert(f"{name} {_PART} {self._part(part_of(graph))}" for graph, name in names.items()),
        ]

    def closing(self, entries: Iterable[Entry]) -> str:
        return self._insert(f"{entry.name} {_DIGEST} {quote(entry.digest)}" for entry in entries)

    def dropping(self, names: Iterable[str]) -> str:
        return self._delete(names, _PART)

    def sealing(self, seals: Mapping[str, str | None]) -> list[str]:
        """None is for a part without graphs."""
        fresh = [f"{self._part(part)} {_SEAL} {quote(seal)}" for part, seal in seals.items() if seal]
        return [self._delete(map(self._part, seals), _SEAL), *([self._insert(fresh)] if fresh else [])]

    @staticmethod
    def _own_name(graph: str) -> str | None:
        return ref(graph) if _ORDINARY_ID.fullmatch(graph) else None

    def _scoped_name(self, graph: str) -> str:
        return f"<{self._iri}:graph:{percent_encode(graph, safe='')}>"

    def _id_of(self, name: str) -> str:
        scoped = f"<{self._iri}:graph:"
        return unquote(name[len(scoped) : -1]) if name.startswith(scoped) else id_of(name)

    def _part(self, part: str) -> str:
        return f"<{self._iri}:part:{part}>"

    def _inside(self, pattern: str) -> str:
        return f"GRAPH {self._graph} {{ {pattern} }}"

    def _insert(self, triples: Iterable[str]) -> str:
        return f"INSERT DATA {{ {self._inside(' . '.join(triples))} }}"

    def _delete(self, subjects: Iterable[str], predicate: str) -> str:
        pattern = self._inside(f"?s {predicate} ?o")
        return f"DELETE {{ {pattern} }} WHERE {{ {_values('?s', subjects)} {pattern} }}"

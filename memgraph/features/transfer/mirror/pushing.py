"""Finds how a mirror differs from a project, and brings it in step."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memgraph.features.transfer.exports.present import corrected_links, present_bodies
from memgraph.features.transfer.mirror.comparing import same_triples
from memgraph.features.transfer.mirror.endpoint import Endpoint
from memgraph.features.transfer.mirror.manifest import PARTS, Entry, Manifest, fingerprint, part_of, seal_of
from memgraph.features.transfer.mirror.sending import Sender
from memgraph.graph.view import View
from memgraph.storage.index.indexer import Progress

_ENTRIES_PER_QUERY, _GRAPHS_PER_QUERY = 4_000, 200


class Differences(NamedTuple):
    missing: list[str]
    changed: list[str]
    surplus: list[str]


def _in_groups(items: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Mirror:
    """One snapshot of one project, and its copy. `uuids` has several if branches that each began it were merged."""

    def __init__(self, view: View, uuids: Sequence[str], endpoint: Endpoint, progress: Progress) -> None:
        self._view, self._endpoint, self._progress = view, endpoint, progress
        manifests = [Manifest(endpoint, uuid) for uuid in uuids]
        names = {manifest: manifest.project_name() for manifest in manifests}
        self._manifest = next((manifest for manifest in manifests if names[manifest]), manifests[0])
        self._known_as = names[self._manifest]
        self._corrected = corrected_links(view)
        self._digests: dict[str, dict[str, str]] = {part: {} for part in PARTS}
        for graph, body in present_bodies(view):
            if body:
                self._digests[part_of(graph)][graph] = fingerprint(body)
        self.size = sum(map(len, self._digests.values()))
        self._seals = {part: seal_of(graphs) if graphs else None for part, graphs in self._digests.items()}
        self._sealed_there = self._manifest.seals()
        self._entries: dict[str, Entry] = {}

    def differences(self, *, read_back: bool) -> Differences:
        """By the manifest alone, or with `read_back` by every triple."""
        # An empty part has no seal, and may yet hold what an interrupted push left.
        parts = [p for p, seal in self._seals.items() if read_back or not seal or seal != self._sealed_there.get(p)]
        for group in _in_groups(parts, max(1, _ENTRIES_PER_QUERY * len(PARTS) // self.size)):
            self._entries |= self._manifest.entries(group)
        wanted = {graph: digest for part in parts for graph, digest in self._digests[part].items()}
        present = sorted(wanted.keys() & self._entries.keys())
        changed = {graph for graph in present if self._entries[graph].digest != wanted[graph]}
        if read_back:
            changed.update(self._altered([graph for graph in present if graph not in changed]))
        return Differences(
            sorted(wanted.keys() - self._entries.keys()), sorted(changed), sorted(self._entries.keys() - wanted.keys())
        )

    def _altered(self, graphs: Sequence[str]) -> Iterator[str]:
        done = 0
        for group in _in_groups(graphs, _GRAPHS_PER_QUERY):
            there: dict[str, list[str]] = {self._entries[graph].name: [] for graph in group}
            pattern = f"VALUES ?g {{ {' '.join(there)} }} GRAPH ?g {{ ?s ?p ?o }}"
            for name, *triple in self._endpoint.select("?g ?s ?p ?o", pattern):
                there.setdefault(name, []).append(" ".join(triple))
            yield from (g for g in group if not same_triples(self._triples(g), there[self._entries[g].name]))
            done += len(group)
            self._progress("Verifying", done, len(graphs))

    def mend(self, differences: Differences) -> None:
        if self._known_as != self._view.project.name:
            self._endpoint.update(" ;\n".join(self._manifest.naming(self._view.project.name)))
        sender = Sender(self._endpoint, self._manifest)
        graphs = differences.changed + differences.missing
        done = 0
        for graph in differences.surplus:  # first, as one of them may be an erased secret
            sender.remove(graph, self._entries[graph])
        for group in _in_groups(graphs, _GRAPHS_PER_QUERY):
            new_names = self._manifest.free_names([graph for graph in group if graph not in self._entries])
            for graph in group:
                name = new_names.get(graph) or self._entries[graph].name
                sender.replace(graph, Entry(name, self._digests[part_of(graph)][graph]), self._triples(graph))
            done += len(group)
            self._progress("Sending", done, len(graphs))
        sender.flush()
        touched = {part_of(graph) for graph in (*graphs, *differences.surplus)}
        if seals := {p: seal for p, seal in self._seals.items() if p in touched or seal != self._sealed_there.get(p)}:
            self._endpoint.update(" ;\n".join(self._manifest.sealing(seals)))

    def _triples(self, graph: str) -> list[str]:
        if graph in self._corrected:
            return self._corrected[graph]
        resource = self._view.get(graph)
        return resource.triples() if resource else []

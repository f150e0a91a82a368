"""Makes a whole commit out of a file that was edited by hand or partly lost."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from memgraph.storage import nquads
from memgraph.storage.commit import Commit, Version, assemble
from memgraph.storage.erasure import TOMBSTONE_TERMS
from memgraph.storage.index.projection import LINK
from memgraph.storage.resource import Resource
from memgraph.storage.terms import id_of, ref, term
from memgraph.storage.vocabulary import Sys
from memgraph.text.decode import decode_unicode

_FILE_NAME = re.compile(r"(\d{8}T\d{9})Z-([0-9a-f]{20})")

# Given a graph and a time: the graph's content just before, the versions that made it, and their counter.
Earlier = Callable[[str, datetime], tuple[Resource | None, tuple[str, ...], int]]


def adopt_edit(data: bytes) -> Commit:
    """For a file that parses as a commit and fails only its checksum."""
    graphs = nquads.split_graphs(nquads.canonicalise(decode_unicode(data))) or {}
    marker = f" {term(Sys.CHECKSUM)} "
    commit = assemble(
        next(id_of(graph) for graph, triples in graphs.items() if any(marker in t for t in triples)), graphs
    )
    commit.drop_changes()
    return commit


def salvage(file_name: str, data: bytes, earlier: Earlier) -> Commit | None:
    """The lines that still parse, under the commit's own id so that later versions connect to it.

    A lost line must not read as a removed property, so each graph's surviving triples are laid over its
    earlier content.
    """
    named, graphs = _FILE_NAME.match(file_name), _surviving_graphs(data)
    if not named:
        return None
    commit_id = named[2]
    time = datetime.strptime(named[1], "%Y%m%dT%H%M%S%f").replace(tzinfo=UTC)
    about = Resource.from_triples(commit_id, graphs.pop(ref(commit_id), ()))
    message = f"{about.text('message')} (salvaged from a damaged file)".lstrip()
    commit = Commit.begin(
        commit_id, message=message, agent=about.text("agent") or "unknown", time=time, parents=about.texts("parent")
    )
    for name in (Sys.SET_VALUED, Sys.GROUP, Sys.SEALS, Sys.PERSON, *TOMBSTONE_TERMS):
        commit.resource.set_terms(term(name), about.terms(name))
    for iri, triples in graphs.items():
        found = Resource.from_triples(id_of(iri), triples)
        before, heads, counter = earlier(found.id, time)
        if before:
            found.properties = before.properties | found.properties
        if _complete(found):
            commit.add(Version(found.id, commit_id, counter + 1, heads, found.triples(), found.flag(Sys.RESERVED)))
    return commit if commit.versions else None


def _surviving_graphs(data: bytes) -> dict[str, list[str]]:
    lines: set[str] = set()
    for line in data.splitlines():
        with suppress(SyntaxError, UnicodeError):
            if nquads.split_graphs(quad := nquads.canonicalise(line.strip(b"\0").decode("utf-8-sig"))):
                lines.add(quad)
    return nquads.split_graphs("".join(sorted(lines))) or {}


def _complete(resource: Resource) -> bool:
    """Restores a link's direct triple, which sorts far from the rest and is lost apart from it."""
    if resource.type != LINK:
        return bool(resource.type) and (resource.has("name") or not resource.has("createdAt") or ":" in resource.id)
    source, relation, target = (resource.text(name) for name in ("linkSource", "linkRelation", "linkTarget"))
    resource.others = [] if resource.has("linkInvalidatedAt") else [f"{ref(source)} {term(relation)} {ref(target)}"]
    return bool(source and relation.isalnum() and target)

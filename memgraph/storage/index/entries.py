"""What the catalog takes from a commit file. It is plain data, so that other processes can work it out."""

from typing import NamedTuple

from memgraph.storage.commit import Commit, UnusableFile, parse_commit
from memgraph.storage.erasure import Erasures
from memgraph.storage.index.projection import Packed, VersionEntry, packed
from memgraph.storage.index.scan import UNREADABLE
from memgraph.storage.index.versions import RESERVED_MESSAGE, visible
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import timestamp


class Entry(NamedTuple):
    id: str
    time: str
    agent: str
    checksum: str
    group: str | None
    seals: str | None
    parents: list[str]
    story: Packed | None
    versions: list[VersionEntry]
    # Whether it holds a lineage of an erased graph that the index took to have no other.
    outlives_erasure: bool


def read_commit(content: bytes | OSError) -> Commit | UnusableFile:
    if isinstance(content, OSError):
        return UnusableFile("damaged", f"{UNREADABLE} ({content.strerror})")
    try:
        return parse_commit(content)
    except UnusableFile as problem:
        return problem


def entry_of(commit: Commit, erasures: Erasures, *, reserved: bool, with_lookups: bool = False) -> Entry:
    outlives_erasure = bool(erasures.named) and not erasures.survivors_in(commit) <= erasures.survivors
    about = visible(commit, erasures, reserved=reserved).resource
    story = None
    if commit.versions or about.text("message") != RESERVED_MESSAGE:
        told = commit.story()
        story = packed(commit.id, told.triples(), told if with_lookups else None)
    versions = [VersionEntry.of(version, with_lookups=with_lookups) for version in commit.versions.values()]
    return Entry(
        commit.id,
        timestamp(commit.time),
        about.text("agent"),
        about.text(Sys.CHECKSUM),
        about.text(Sys.GROUP) or None,
        about.text(Sys.SEALS) or None,
        about.texts("parent"),
        story,
        versions,
        outlives_erasure,
    )

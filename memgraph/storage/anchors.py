"""How a node's anchors are spelled, and what the catalog indexes of them."""

import posixpath
import re
from typing import NamedTuple

from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys

# Names in the catalog's `attributes` table: a node's paths, its globs, and its own id if it has either.
BY_PATH, BY_GLOB, ANCHORED = "anchored at", "anchored by glob", "anchored"
WHOLE_REPOSITORY = "."
ANCHOR_PROPERTIES = (Sys.ANCHOR, Sys.ANCHORED_TO, Sys.FINGERPRINT)

_LINE_NUMBERS = r"(:\d+([-:]\d+)?|#L\d+(-L?\d+)?)$"


class Anchor(NamedTuple):
    path: str  # a file, folder or glob, from the repository's root, with forward slashes
    symbol: str = ""

    @classmethod
    def parse(cls, text: str) -> "Anchor":
        """Reads PATH, PATH#SYMBOL and PATH::SYMBOL. Line numbers are dropped. PATH# is a path that has a # in it."""
        text = text.strip().replace("\\", "/")
        if text.endswith("#"):
            return cls(posixpath.normpath(text[:-1]))
        folder, slash, name = re.sub(_LINE_NUMBERS, "", text).rpartition("/")
        name, _, symbol = name.replace("::", "#", 0 if "#" in name else 1).partition("#")
        return cls(posixpath.normpath(folder + slash + name), symbol.strip().removesuffix("()"))

    @property
    def is_glob(self) -> bool:
        """Square brackets are literal, as in app/[id]/page.tsx."""
        return "*" in self.path or "?" in self.path or bool(re.search(r"\{[^{}]*,[^{}]*\}", self.path))

    def __str__(self) -> str:
        if self.symbol or Anchor.parse(self.path).path != self.path:
            return f"{self.path}#{self.symbol}"
        return self.path


def anchors_of(node: Resource) -> list[Anchor]:
    """Its own anchors, and its `anchorPath`."""
    return list(dict.fromkeys([*map(Anchor.parse, node.texts(Sys.ANCHOR)), *anchor_paths_of(node)]))


def anchor_paths_of(node: Resource) -> list[Anchor]:
    """A list given as `anchorPath` is stored with one entry on each line."""
    return [Anchor.parse(line) for text in node.texts("anchorPath") for line in text.splitlines() if line.strip()]


def without_anchors(node: Resource) -> Resource:
    """Anchors are not part of what a node says, so even a sealed one may gain or confirm them."""
    bare = node.copy()
    for name in ANCHOR_PROPERTIES:
        bare.set(name, None)
    return bare


def anchor_rows(node: Resource) -> list[tuple[str, str, str]]:
    if not node.has(Sys.ANCHOR) and not node.has("anchorPath"):
        return []
    rows = [(BY_GLOB if anchor.is_glob else BY_PATH, anchor.path, node.id) for anchor in anchors_of(node)]
    return [*rows, (ANCHORED, node.id, node.id)] if rows else []

"""The files that a note's text mentions."""

import posixpath
import re

from memgraph.graph.anchors.checkout import Checkout
from memgraph.storage.anchors import Anchor

_PATH = re.compile(r"(?<![\w:/\\.@-])[\w.@-]*\w(?:[/\\][\w.@\[\]-]+)*[/\\]?(?:#[\w.]+)?")
_MOST_MENTIONS, _CHARACTERS_READ = 4, 4_000


def mentioned_files(checkout: Checkout, text: str) -> list[str]:
    """The paths in the text that exist, and the file names that only one file has."""
    found = []
    for mention in dict.fromkeys(_PATH.findall(text[:_CHARACTERS_READ])):
        path = Anchor.parse(mention.rstrip(".")).path
        if "/" in mention.replace("\\", "/") or re.search(r"\.[A-Za-z]\w*$", path):
            found += _files_meant(checkout, path)
    return list(dict.fromkeys(found))[:_MOST_MENTIONS]


def _files_meant(checkout: Checkout, mention: str) -> list[str]:
    path = checkout.relative(mention)
    if path and path != "." and checkout.exists(path):
        return [] if checkout.is_ignored(path) else [path]
    if not posixpath.splitext(mention)[1]:
        return []
    ending_so = [file for file in checkout.files if file.endswith(f"/{mention}")]
    return ending_so if len(ending_so) == 1 and checkout.exists(ending_so[0]) else []

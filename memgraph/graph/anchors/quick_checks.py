"""Quick answers about a note's files. Hooks ask these first, as the modules that compare code are slow to import."""

from typing import Any

from memgraph.graph.view import View
from memgraph.storage.anchors import anchors_of
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys


def is_untouched(view: View, node_id: str) -> bool:
    """Whether each of its files has the text that was fingerprinted. If not, only `staleness` can tell."""
    from memgraph.text.digest import digest

    node = view.get(node_id)
    if not node or not view.checkout:
        return True
    stored = [(one.get("anchor"), one.get("file")) for one in _fingerprints(node)]
    for anchor in anchors_of(node):
        if not anchor.is_glob:
            text = view.checkout.text(anchor.path)
            if text is None or (str(anchor), digest(text)) not in stored:
                return False
    return True


def may_have_moved_to(view: View, node_id: str, path: str) -> bool:
    """False if the file has none of the words by which `renames` would look for the note's files."""
    text = (view.checkout.text(path) if view.checkout else None) or ""
    signatures = [one.get("likeness") for one in _fingerprints(view.content(node_id))]
    lists = [one.get("landmarks") for one in signatures if isinstance(one, dict)]
    landmarks = [str(word) for words in lists if isinstance(words, list) for word in words]
    return not landmarks or any(word in text for word in landmarks)


def _fingerprints(node: Resource) -> list[dict[str, Any]]:
    return [one for one in node.values(Sys.FINGERPRINT) if isinstance(one, dict)]

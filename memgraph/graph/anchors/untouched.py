"""The usual way for a note to be fresh. Hooks ask this first, as the modules that compare code are slow to import."""

from memgraph.graph.view import View
from memgraph.storage.anchors import anchors_of
from memgraph.storage.vocabulary import Sys
from memgraph.text.digest import digest


def is_untouched(view: View, node_id: str) -> bool:
    """Whether each of its files has the text that was fingerprinted. If not, only `staleness` can tell."""
    node = view.get(node_id)
    if not node or not view.checkout:
        return True
    stored = [(one.get("anchor"), one.get("file")) for one in node.values(Sys.FINGERPRINT) if isinstance(one, dict)]
    for anchor in anchors_of(node):
        if not anchor.is_glob:
            text = view.checkout.text(anchor.path)
            if text is None or (str(anchor), digest(text)) not in stored:
                return False
    return True

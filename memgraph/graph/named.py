"""The nodes that bear a name, for writers that must not make a second one. What a caller meant is resolve.py's job."""

from memgraph.graph.view import Node, View
from memgraph.text.tokens import fold


def nodes_named(view: View, name: str, *models: str) -> list[Node]:
    """The remembered nodes of these models. Aliases and former names do not count."""
    same = "WHERE id IN (SELECT node FROM names WHERE folded = ? AND kind = 0) AND NOT forgotten"
    return [node for node in view.nodes(same, fold(name)) if node.model in models]

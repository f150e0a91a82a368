"""The `files` argument that any write of a node takes."""

from collections.abc import Callable

from memgraph.errors import InvalidInput
from memgraph.graph.transaction import Transaction
from memgraph.runtime.result import Result
from memgraph.text.wording import first_few


def with_anchors(staging: Callable[[Transaction], Result], files: list[str]) -> Callable[[Transaction], Result]:
    """Stages the write, then anchors the node that it reports and the dead ends that it declares."""

    def stage(tx: Transaction) -> Result:
        from memgraph.graph.anchors.staging import anchor_node

        earlier = set(tx.changes)
        result = staging(tx)
        node = tx.node(str(result.get("id")))
        if not node:
            raise InvalidInput(
                "files anchors a node, and this tool writes none. Leave it out.", code="unknown_argument"
            )
        for graph, change in list(tx.changes.items()):
            if graph not in earlier and tx.is_new(graph) and change.latest.type == "DeadEnd":
                anchor_node(tx, graph, files)
        label = tx.label(node)
        result["files"] = [str(anchor) for anchor in anchor_node(tx, node.id, files)]
        result.text = result.text.replace(label, tx.label(node))  # it may have been stale until now
        result.text += f" Anchored to {first_few(result['files'], 4)}."
        return result

    return stage if files else staging

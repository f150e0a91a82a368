"""Keeps the files that doc_generate wrote in step with their documents."""

from memgraph.features.documents.output_files import OutputFolder
from memgraph.graph.documents import tree
from memgraph.graph.documents.soft_references import documents_naming
from memgraph.graph.remarks import Remark
from memgraph.graph.transaction import Transaction
from memgraph.runtime.session import Session

_SHAPING = ("contains", "next", "supersedes")


def review(tx: Transaction, session: Session) -> list[Remark]:
    touched: set[str] = set()
    for graph, change in tx.changes.items():
        before, latest = change.before, change.latest
        if latest.type == tree.DOCUMENT:
            touched.add(graph)
        elif latest.text("linkRelation") in _SHAPING:
            touched.update((latest.text("linkSource"), latest.text("linkTarget")))
        if before and before.text("name") != latest.text("name"):
            touched.update(documents_naming(tx, graph))
    passages = [node for node in map(tx.node, touched) if node and node.model == tree.DOCUMENT]
    if passages and (generated := (folder := OutputFolder(session)).generated()):
        above = {node.id for passage in passages for node in tree.path_to(tx, passage)}
        if stale := sorted(above & generated):
            tx.afterwards.append(lambda: folder.refresh(stale))
    return []

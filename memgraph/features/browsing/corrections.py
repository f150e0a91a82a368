"""What a person can put right. Each is one ordinary commit, made by the operation that an agent would call."""

from memgraph.errors import InvalidInput, NotFound, Refused
from memgraph.features.browsing.cards import Data
from memgraph.features.browsing.node import revisable_fields, version_of
from memgraph.graph.documents.tree import DOCUMENT
from memgraph.graph.resolve import resolve
from memgraph.graph.view import View
from memgraph.runtime import runner
from memgraph.runtime.session import Session
from memgraph.text.wording import clip


def _commit(session: Session, tool: str, arguments: Data, message: str) -> Data:
    result = runner.call(session, tool, arguments | {"commit_message": message})
    return {"commit": result["commit"], "warnings": result["warnings"], "notices": result.notices}


def forget(session: Session, reference: str, why: str) -> Data:
    node = session.read(lambda view: resolve(view, reference))
    return _commit(session, "memory_forget", {"name": node.id, "reason": why}, f"Forgot {clip(node.name, 80)}: {why}")


def revise(session: Session, reference: str, text: str, why: str, field: str | None, version: str | None) -> Data:
    """`version` is the node as the person read it, so that an agent's later change is not overwritten unseen."""

    def look(view: View) -> tuple[str, str, str, bool]:
        node = resolve(view, reference)
        fields = revisable_fields(view.content(node.id))
        if not fields:
            raise Refused(
                f"{view.mention(node)} cannot be revised. Add a record with state_record, and reconcile it.",
                code="sealed",
            )
        if field and field not in fields:
            raise InvalidInput(f"field must be one of: {', '.join(fields)}.", code="argument_type")
        if version and version != version_of(view, node.id):
            raise Refused(
                "This node changed while you were editing. Copy your text, read the new version and revise that.",
                code="stale",
            )
        return node.id, node.name, field or fields[0], view.content(node.id).type == DOCUMENT

    node_id, name, chosen, is_passage = session.read(look)
    message = f"Revised {clip(name, 80)}: {why}"
    if chosen == "understanding":
        return _commit(session, "graph_revise", {"node": node_id, "understanding": text, "why": why}, message)
    if is_passage:
        return _commit(session, "doc_revise", {"nodeId": node_id, "content": text, "why": why}, message)
    return _commit(session, "node_set_metadata", {"node": node_id, "metadata": {chosen: text}}, message)


def settle(session: Session, reference: str, keep: str, name: str | None, why: str | None) -> Data:
    if not session.project.exists:
        raise NotFound(f"Project {session.project.name} is empty, so it has no conflicts.")
    message = f"Settled a merge conflict, keeping the {keep} side" + (f": {why}" if why else "")
    return _commit(session, "memory_settle_conflict", {"node": reference, "keep": keep, "property": name}, message)

"""What a person can put right. Each is one ordinary commit, made by the operation that an agent would call."""

from memgraph.errors import InvalidInput, NotFound, Refused
from memgraph.features.browsing import forgetting
from memgraph.features.browsing.cards import Data
from memgraph.features.browsing.node import revisable_fields, version_of
from memgraph.graph.documents.tree import DOCUMENT
from memgraph.graph.learned import is_learned
from memgraph.graph.resolve import resolve
from memgraph.graph.view import Node, View
from memgraph.runtime import runner
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.text.wording import clip


def outcome(result: Result) -> Data:
    return {"commit": result["commit"], "warnings": result["warnings"], "notices": result.notices}


def _commit(session: Session, tool: str, arguments: Data, message: str) -> Data:
    return outcome(runner.call(session, tool, arguments | {"commit_message": message}))


def remember(session: Session, note: Data) -> Data:
    """`note` has the arguments of memory_remember."""
    result = runner.call(session, "memory_remember", {name: value for name, value in note.items() if value})
    return outcome(result) | {name: result[name] for name in ("id", "name", "scope")}


def confirm(session: Session, reference: str) -> Data:
    return outcome(runner.call(session, "memory_confirm", {"node": reference}))


def forget(session: Session, reference: str, why: str) -> Data:
    node = session.read(lambda view: resolve(view, reference))
    return _commit(session, "memory_forget", {"name": node.id, "reason": why}, f"Forgot {clip(node.name, 80)}: {why}")


def restore(session: Session, reference: str, why: str | None) -> Data:
    session.read(lambda view: resolve(view, reference, forgotten=True))  # a mistake must not create the project
    return outcome(forgetting.restore(session, reference, why))


def revise(
    session: Session, reference: str, texts: dict[str, str], name: str | None, why: str, version: str | None
) -> Data:
    """`texts` is by field, with "" for the main text.

    `version` is the node as the person read it, so that an agent's later change is not overwritten unseen.
    """

    def look(view: View) -> tuple[Node, list[str]]:
        node = resolve(view, reference)
        fields = revisable_fields(view.content(node.id))
        if is_learned(node):
            raise Refused("What is learned follows its source. Change that, or replace this by a note.", code="sealed")
        if not fields:
            raise Refused(
                f"{view.mention(node)} cannot be revised. Add a record with state_record, and reconcile it.",
                code="sealed",
            )
        if texts.keys() - {"", *fields}:
            raise InvalidInput(f"field must be one of: {', '.join(fields)}.", code="argument_type")
        if version and version != version_of(view, node.id):
            raise Refused(
                "This node changed while you were editing. Copy your text, read the new version and revise that.",
                code="stale",
            )
        return node, fields

    node, fields = session.read(look)
    steps = [_revision(node, field or fields[0], text, why) for field, text in texts.items()]
    if name:
        steps.append(("graph_rename", {"node": node.id, "newName": name}))
    message = f"Revised {clip(name or node.name, 80)}: {why}"
    if len(steps) == 1:
        return _commit(session, *steps[0], message)
    operations = [{"tool": tool, "params": params} for tool, params in steps]
    return _commit(session, "graph_batch", {"operations": operations}, message)


def _revision(node: Node, field: str, text: str, why: str) -> tuple[str, Data]:
    if field == "understanding":
        return "graph_revise", {"node": node.id, "understanding": text, "why": why}
    if node.model == DOCUMENT:
        return "doc_revise", {"nodeId": node.id, "content": text, "why": why}
    return "node_set_metadata", {"node": node.id, "metadata": {field: text or None}}


def settle(session: Session, reference: str, keep: str, name: str | None, why: str | None) -> Data:
    if not session.project.exists:
        raise NotFound(f"Project {session.project.name} is empty, so it has no conflicts.")
    message = f"Settled a merge conflict, keeping the {keep} side" + (f": {why}" if why else "")
    return _commit(session, "memory_settle_conflict", {"node": reference, "keep": keep, "property": name}, message)

"""Operations on one existing node."""

from collections.abc import Mapping
from typing import Any

from memgraph.errors import NotFound
from memgraph.graph import nodes
from memgraph.graph.properties import own_properties, property_key, property_name, set_properties, show_value
from memgraph.graph.references import Reference, add_references
from memgraph.graph.resolve import resolve
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Gated, Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import Scope, locate
from memgraph.runtime.session import Session
from memgraph.runtime.staging import describe_references, report_replaced, stage_node
from memgraph.text.wording import clip

_NODE_ID = {"nodeId": "node"}


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    aliases=_NODE_ID,
    example={"node": "Poll the queue", "newName": "Poll the job queue"},
)
def graph_rename(tx: Transaction, *, node: str, newName: Gated) -> Result:
    """Give a node another name. Its id and links stay, and the old name still finds it.

    Args:
        node: The node.
        newName: Its new name.
    """
    resource = tx.content(resolve(tx, node).id)
    nodes.rename(resource, newName)
    return stage_node(tx, resource, "Renamed to")


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    aliases=_NODE_ID,
    example={"node": "Poll the queue", "reason": "The queue is gone"},
)
def graph_archive(tx: Transaction, *, node: str, reason: str | None = None) -> Result:
    """Hide a node from recall and search, as memory_forget does. Its history stays.

    Args:
        node: The node.
        reason: Why it no longer matters.
    """
    found = resolve(tx, node)
    nodes.forget(tx, found, reason)
    return Result(f"Forgot {tx.mention(found)}.", id=found.id, name=found.name)


def _home_of_named(session: Session, arguments: Mapping[str, Any]) -> Scope | None:
    located = locate(session, arguments["name"], arguments.get("model"))
    return located.scope if located else None


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    aliases={"node": "name", "id": "name", "why": "reason"},
    home=_home_of_named,
    example={"model": "Technology", "name": "Redis", "reason": "No longer used"},
)
def memory_forget(tx: Transaction, *, name: str, reason: str, model: str | None = None) -> Result:
    """Hide a node from recall and search. Its history stays and its name becomes free.

    Args:
        name: The node.
        reason: Why it no longer matters.
        model: Its model, if the name alone is ambiguous.
    """
    return graph_archive(tx, node=resolve(tx, name, model).id, reason=reason)


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    aliases=_NODE_ID,
    example={"node": "Poll the queue", "url": "https://example.org/polling"},
)
def graph_add_reference(
    tx: Transaction,
    session: Session,
    *,
    node: str,
    url: str | None = None,
    refProject: str | None = None,
    refNodeId: str | None = None,
    title: str | None = None,
) -> Result:
    """Point a node at a web page, or at a node of another project.

    Args:
        node: The node.
        url: The page.
        refProject: The other project.
        refNodeId: The node there.
        title: What is found there.
    """
    resource = tx.content(resolve(tx, node).id)
    reference = Reference(url=url or "", project=refProject or "", nodeId=refNodeId or "", title=title or "")
    [described] = describe_references(tx, session, [reference])
    add_references(resource, [described])
    result = stage_node(tx, resource, "Added a reference to")
    if refProject and "projectId" not in described:
        result.text += f" No project {clip(refProject, 80)!r} was found in this store, so it is kept as written."
    return result


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    aliases=_NODE_ID,
    example={"node": "Poll the queue", "trigger": "hypothesis"},
)
def node_set_trigger(tx: Transaction, *, node: str, trigger: str) -> Result:
    """Reclassify a node. It is then judged as reasoning: it needs an understanding, a why and a link.

    Args:
        node: The node.
        trigger: Its new trigger.
    """
    resource = tx.content(resolve(tx, node).id)
    nodes.reclassify(resource, trigger)
    return stage_node(tx, resource, "Reclassified")


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    aliases=_NODE_ID,
    example={"node": "Poll the queue", "metadata": {"confidence": 0.8}},
)
def node_set_metadata(
    tx: Transaction, *, node: str, metadata: dict[str, Any], commit_timestamp: str | None = None
) -> Result:
    """Merge keys into a node's properties. Values are any JSON; null removes a key.

    Args:
        node: The node.
        metadata: The keys and values.
        commit_timestamp: Kept as a note on the revision. A commit's own time cannot be set.
    """
    resource = tx.content(resolve(tx, node).id)
    before = resource.copy()
    set_properties(resource, metadata)
    result = stage_node(tx, resource, "Updated", notes={"statedTime": commit_timestamp})
    report_replaced(result, before, resource)
    return result


@operation(Kind.READ, modes=EVERY_MODE, listed=False, aliases=_NODE_ID, example={"node": "Harbour"})
def node_get_metadata(view: View, *, node: str, key: str | None = None) -> Result:
    """A node's properties, or one of them.

    Args:
        node: The node.
        key: The one property wanted.
    """
    found = resolve(view, node)
    metadata = own_properties(view.content(found.id))
    if key is not None:
        key = property_key(property_name(key))
        if key not in metadata:
            raise NotFound(f"{view.label(found)} has no {key!r}. It has: {', '.join(metadata) or 'no properties'}.")
        metadata = {key: metadata[key]}
    lines = [view.label(found), *(f"{name}: {show_value(value)}" for name, value in metadata.items())]
    return Result("\n".join(lines), id=found.id, metadata=metadata, **({"value": metadata[key]} if key else {}))

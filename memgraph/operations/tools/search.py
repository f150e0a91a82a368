"""Finding nodes by their words or their trigger."""

from memgraph.errors import InvalidInput
from memgraph.graph.properties import property_name
from memgraph.graph.resolve import kind_filter
from memgraph.graph.view import Node, View
from memgraph.graph.wording import clip, count
from memgraph.operations.arguments import Positive
from memgraph.operations.modes import EVERY_MODE
from memgraph.operations.registry import operation
from memgraph.operations.result import Record, Result
from memgraph.operations.session import Session
from memgraph.search.keyword import Filter
from memgraph.search.ranking import rank, snippet
from memgraph.storage.index.projection import main_text
from memgraph.storage.text import fold, fold_key

# The incoming links that close an open matter.
_RESOLVED_BY = {"question": ("answers", "resolves"), "tension": ("resolves",)}
_TESTED_BY = ("validates", "invalidates")


@operation(modes=EVERY_MODE, aliases={"query": "text"}, example={"text": "queue latency"})
def memory_search(session: Session, *, text: str, model: str | None = None, limit: Positive = 5) -> Result:
    """Find nodes by the words in their names, aliases and text. Then memory_recall a hit.

    Words are stemmed, may be in any script, and may be slightly misspelt if they occur in a name.

    Args:
        text: Plain words; nothing in it is syntax.
        model: Only nodes of this model or trigger.
        limit: How many hits at most.
    """

    def look(view: View) -> list[tuple[str, Record]]:
        only = Filter()
        if model:
            kind_filter(view, model)
            known = view.schema.model(model)
            only = only.also("model = ?", known.name) if known else only.also("trigger = ?", fold_key(model))
        return [
            _hit(view, node, snippet(view, node, text), score=score) for node, score in rank(view, text, limit, only)
        ]

    hits = session.read(look)
    if (personal := session.personal) and (not model or session.read(lambda view: view.schema.model(model), personal)):
        own = [(f"(personal) {line}", hit) for line, hit in session.read(look, personal)]
        hits = (hits[: limit - min(len(own), limit // 3)] + own)[:limit]
    nothing = f"Nothing matches {clip(text, 80)!r}. Try other words; memory_reflect shows what is stored."
    return Result("\n".join(line for line, _ in hits) or nothing, hits=[hit for _, hit in hits])


def _hit(view: View, node: Node, excerpt: str, **more: object) -> tuple[str, Record]:
    line = view.label(node) + (f": {excerpt}" if excerpt and excerpt != node.name else "")
    status = view.status(node) or "current"
    return line, Record(
        id=node.id,
        name=node.name,
        model=node.model,
        trigger=node.trigger or None,
        status=status,
        snippet=excerpt,
        project=view.project.name,
        **more,
    )


@operation(example={"trigger": "question", "unresolvedOnly": True})
def graph_find_by_trigger(
    view: View,
    *,
    trigger: str,
    unresolvedOnly: bool = False,
    missingMetadata: str | None = None,
    includeArchived: bool = False,
    limit: Positive = 50,
) -> Result:
    """Nodes with a trigger, newest first. unresolvedOnly keeps open questions, tensions and untested predictions.

    Args:
        trigger: The trigger.
        unresolvedOnly: Leave out what has been answered, resolved, validated or invalidated.
        missingMetadata: Only nodes that lack this property.
        includeArchived: Also superseded and forgotten nodes, after the current ones.
        limit: How many at most.
    """
    trigger = fold(trigger)
    if trigger not in view.schema.triggers:
        raise InvalidInput(f"Unknown trigger {clip(trigger, 80)!r}. {view.schema.trigger_advice(trigger)}")
    closing = (
        _RESOLVED_BY.get(trigger, _TESTED_BY if trigger in ("prediction", "hypothesis") else ())
        if unresolvedOnly
        else ()
    )
    outdated = f"(forgotten OR {_pointed_at(('supersedes',))})"
    where = (
        "WHERE trigger = ? AND trigger != ''"
        + ("" if includeArchived else f" AND NOT {outdated}")
        + (f" AND NOT {_pointed_at(closing)}" if closing else "")
    )
    order = f"ORDER BY {outdated + ', ' if includeArchived else ''}created DESC"
    nodes = view.nodes(f"{where} {order} LIMIT ?", trigger, -1 if missingMetadata else limit + 1)
    if missingMetadata:
        nodes = [node for node in nodes if not view.content(node.id).has(property_name(missingMetadata))]
    hits = [_hit(view, node, clip(main_text(view.content(node.id)))) for node in nodes[:limit]]
    header = (
        f"The newest {limit:,}; raise limit for more."
        if len(nodes) > limit
        else f"{count(len(nodes), 'node')} with trigger {trigger}."
    )
    return Result(
        "\n".join([header, *(line for line, _ in hits)]),
        nodes=[hit for _, hit in hits],
        more=len(nodes) > limit,
    )


def _pointed_at(relations: tuple[str, ...]) -> str:
    return (
        "EXISTS(SELECT 1 FROM links JOIN nodes other ON other.id = source WHERE target = nodes.id AND source != target"
        f" AND relation IN ({', '.join(map(repr, relations))}) AND state = 'open' AND NOT other.forgotten)"
    )

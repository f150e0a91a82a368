"""Finding nodes by their words, their meaning or their trigger."""

from memgraph.graph.properties import property_name
from memgraph.graph.view import View
from memgraph.runtime.arguments import Positive
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.searching import Wanted, describe_hit, keyword_only_notice, known_trigger, search
from memgraph.runtime.session import Session
from memgraph.search.queries import newest_with_trigger
from memgraph.storage.index.projection import main_text
from memgraph.text.wording import clip, count


@operation(Kind.READ_PROJECTS, modes=EVERY_MODE, aliases={"query": "text"}, example={"text": "queue latency"})
def memory_search(
    session: Session,
    *,
    text: str,
    model: str | None = None,
    limit: Positive = 5,
    trigger: str | None = None,
    agent: str | None = None,
    since: str | None = None,
    until: str | None = None,
    projects: list[str] | None = None,
) -> Result:
    """Find nodes by their words, meaning and links. Then memory_recall a hit.

    Words are stemmed, may be in any script, and may be slightly misspelt if they occur in a name.
    Filters apply before ranking. A hit marked `via` is only linked to a match.

    Args:
        text: Plain words; nothing in it is syntax.
        model: Only nodes of this model or trigger.
        limit: How many hits at most.
        trigger: Only nodes with this trigger.
        agent: Only nodes that this agent created.
        since: Only nodes created at or after this date.
        until: Only nodes created at or before this date.
        projects: Search these projects together; "*" is all, registered stores included.
    """
    result = search(session, text, limit, Wanted(model, trigger, agent, since, until), projects)
    if result["ranking"] == "keyword":
        result.notices += keyword_only_notice(session)
    return result


@operation(Kind.READ_PROJECTS, aliases={"text": "query"}, example={"query": "how do workers get their jobs?"})
def graph_semantic_search(
    session: Session,
    *,
    query: str,
    limit: Positive = 10,
    model: str | None = None,
    trigger: str | None = None,
    agent: str | None = None,
    since: str | None = None,
    until: str | None = None,
    projects: list[str] | None = None,
) -> Result:
    """Find earlier reasoning about a question. The same ranking as memory_search.

    Without an embedding model it searches by keyword, and says so once.

    Args:
        query: A question or a description.
        limit: How many hits at most.
        model: Only nodes of this model or trigger.
        trigger: Only nodes with this trigger.
        agent: Only nodes that this agent created.
        since: Only nodes created at or after this date.
        until: Only nodes created at or before this date.
        projects: Search these projects together; "*" is all, registered stores included.
    """
    result = search(session, query, limit, Wanted(model, trigger, agent, since, until), projects, with_regions=True)
    result["results"] = result["hits"]
    if result["ranking"] == "keyword":
        result.notices += keyword_only_notice(session, asked_for_embeddings=True)
    return result


@operation(Kind.READ, example={"trigger": "question", "unresolvedOnly": True})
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
    trigger = known_trigger(view, trigger)
    most = None if missingMetadata else limit + 1
    nodes = newest_with_trigger(view, trigger, most, unresolved=unresolvedOnly, outdated=includeArchived)
    if missingMetadata:
        nodes = [node for node in nodes if not view.content(node.id).has(property_name(missingMetadata))]
    hits = [describe_hit(view, node, clip(main_text(view.content(node.id)))) for node in nodes[:limit]]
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

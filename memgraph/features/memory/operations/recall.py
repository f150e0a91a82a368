"""memory_recall: a node, its story and its surroundings."""

from typing import Literal

from memgraph.errors import InvalidInput
from memgraph.graph.queries import nodes_called
from memgraph.graph.recall.traversal import AsOf, Traversal
from memgraph.graph.resolve import resolve
from memgraph.graph.view import Node, View
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.recalling import Recall
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import Scope, locate, scopes_to_read
from memgraph.runtime.session import Session
from memgraph.text.dates import parse_period


@operation(
    Kind.READ_PROJECTS,
    modes=EVERY_MODE,
    aliases={"node": "name", "id": "name", "path": "file"},
    example={"model": "Person", "name": "Ada", "depth": 2},
)
def memory_recall(
    session: Session,
    *,
    name: str = "",
    model: str | None = None,
    depth: Literal[1, 2] = 1,
    as_of: str | None = None,
    clock: Literal["valid", "believed"] = "valid",
    explain: bool = False,
    file: str | None = None,
) -> Result:
    """A node by name or id with its story and links, or a file's notes. as_of shows what was true then.

    depth 2 adds the links of its neighbours, and clock=believed shows what was believed at as_of.
    `->` is a link from the node above, `<-` a link to it. A node that this project lacks is looked for in
    the user's local and personal memory.

    Args:
        name: The node.
        model: Its model or trigger, if the name alone is ambiguous.
        depth: How many links to follow.
        as_of: A date or time. A day means its end, in UTC.
        clock: valid: what held then, by all that is known today. believed: what the memory said then.
        explain: Give only the SPARQL that finds the nodes.
        file: Instead of a name: a file, folder, glob or PATH#SYMBOL.
    """
    if file:
        if name or as_of or explain:
            raise InvalidInput("file gives today's notes on a path. Leave out name, as_of and explain.")
        from memgraph.runtime.recalling_files import recall_file

        return recall_file(session, file)
    if not name:
        raise InvalidInput("name is missing. Give a node's name, alias or id, or a file.", code="missing_argument")
    if explain and as_of and clock == "believed":
        raise InvalidInput("What was believed then is read from the history, not by SPARQL. Explain with clock=valid.")

    def look(view: View) -> Result:
        moment = AsOf(parse_period(as_of, view.now, "as_of").end, clock) if as_of else None
        node = _meant(view, name, model, moment)
        if explain:
            sparql = Traversal(view, moment).sparql(node.id, depth)
            return Result(sparql, id=node.id, name=node.name, sparql=sparql)
        return Recall(view, session, moment).of(node, depth)

    scope = _scope_of(session, name, model, as_of)
    result = session.read(look, scope.project)
    result["scope"] = scope.name
    if scope.mark and explain:
        result.text = f"# From your {scope.name} memory: query it with --projects {scope.name}\n{result.text}"
    elif scope.mark:
        result.text = f"From your {scope.name} memory:\n{result.text}"
    return result


def _scope_of(session: Session, name: str, model: str | None, as_of: str | None) -> Scope:
    """A question about the past may mean a node of the call's own project that is outdated by now."""
    own, *others = scopes_to_read(session)
    located = locate(session, name, model) if others else None
    if not located or located.scope == own:
        return own
    if as_of and session.read(lambda view: nodes_called(view, name)):
        return own
    return located.scope


def _meant(view: View, name: str, model: str | None, as_of: AsOf | None) -> Node:
    if not as_of or as_of.clock == "valid":
        return resolve(view, name, model)
    # An earlier namesake may be the one that was known then.
    node = resolve(view, name, model, forgotten=True)
    namesakes = [other for other in nodes_called(view, name) if other.model == node.model]
    return next(filter(Traversal(view, as_of).content, [node, *namesakes]), node)

"""References from a node to a web page or to a node of another project."""

from collections.abc import Iterable
from typing import Annotated, Any, TypedDict

from memgraph.errors import InvalidInput
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys

REFERENCE = Sys.REFERENCE


class Reference(TypedDict, total=False):
    url: str
    project: str
    nodeId: str
    title: str
    accessed: str


def _from_url(given: Any) -> Any:
    return {"url": given} if isinstance(given, str) and "://" in given else given


# As an argument, where a bare URL will do for one.
References = list[Annotated[Reference, _from_url]]


def check_reference(reference: Reference) -> dict[str, Any]:
    given = {key: value for key, value in reference.items() if value}
    if ("project" in given) != ("nodeId" in given) or not given.keys() & {"url", "project"}:
        raise InvalidInput("A reference needs a url, or both a project and a node id.")
    return given


def add_references(node: Resource, references: Iterable[dict[str, Any]]) -> None:
    for reference in references:
        node.add(REFERENCE, reference)


def references_of(node: Resource) -> list[dict[str, Any]]:
    """Each has `url`, or `project` (its name then), `nodeId` and usually `projectId` (its UUID)."""
    return [reference for reference in node.values(REFERENCE) if isinstance(reference, dict)]


def show_reference(reference: dict[str, Any]) -> str:
    place = reference.get("url") or f"{reference.get('project')}/{reference.get('nodeId')}"
    return f"{reference['title']} ({place})" if reference.get("title") else str(place)

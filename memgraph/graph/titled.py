"""Resources that are no nodes, such as tasks and themes: without a mem:name, recall and search pass them by."""

from datetime import datetime

from memgraph.errors import InvalidInput, NotFound
from memgraph.graph.resolve import ids_starting
from memgraph.graph.view import View
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold
from memgraph.text.wording import clip, did_you_mean

TITLE = Sys.TITLE


def new_resource(resource_id: str, type_name: str, time: datetime, agent: str | None) -> Resource:
    resource = Resource(resource_id, type_name)
    resource.set("createdAt", time)
    resource.set("capturedBy", agent or None)
    return resource


def find_resource(view: View, type_name: str, reference: str, *, titled: bool = False) -> Resource | None:
    """By id, by the id it had before an import or, if such resources are `titled`, by title."""
    found = [r for r in view.of_type(type_name) if fold(r.text(TITLE)) == fold(reference)] if titled else []
    if not found:
        ids = dict.fromkeys(ids_starting(view, reference) + view.having(Sys.FORMER_ID, reference.strip()))
        found = [resource for resource in map(view.get, ids) if resource and resource.type == type_name]
    if len(found) > 1:
        choices = " or ".join(view.short(resource.id) for resource in found[:8])
        raise InvalidInput(f"{clip(reference)!r} could be {choices}. Use one of those ids.", code="ambiguous")
    return found[0] if found else None


def resolve_titled(view: View, type_name: str, reference: str, remedy: str) -> Resource:
    if resource := find_resource(view, type_name, reference, titled=True):
        return resource
    near = did_you_mean(reference, [resource.text(TITLE) for resource in view.of_type(type_name)])
    raise NotFound(f"No {type_name.removeprefix('sys:').lower()} is called {clip(reference)!r}.{near} {remedy}")


def require_text(**fields: str) -> None:
    for name, text in fields.items():
        if not text.strip():
            raise InvalidInput(f"{name} is blank. Give it some text.")

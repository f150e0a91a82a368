"""Writes that keep what they are given. A framework's store may refuse nothing and change nothing."""

from collections.abc import Callable
from typing import TypeVar

from memgraph.errors import InvalidInput
from memgraph.graph import committing
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.session import Session
from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys

T = TypeVar("T")


def write(session: Session, work: Callable[[Transaction], T]) -> T:
    """One commit, without redaction, reviews or gates."""
    outcome = committing.transact(
        session.project, work, lambda tx: [], agent=session.agent, message=None, clock=session.settings.clock
    )
    return outcome.value


def address(type_name: str, *parts: str) -> str:
    """What a resource is looked up by. Its id cannot serve: that stays through a rename, and is retired by erasure."""
    return derived_id(type_name, *map(storable, parts))


def having(view: View, name: str, value: str) -> list[Resource]:
    """One that memory_forget has hidden counts as deleted."""
    return [resource for resource in view.get_all(view.having(name, value)) if not resource.flag("invalidated")]


def find(view: View, type_name: str, *parts: str) -> Resource | None:
    return next(iter(having(view, Sys.ADDRESS, address(type_name, *parts))), None)


def begin(tx: Transaction, type_name: str, *parts: str) -> Resource:
    resource = Resource(tx.unused_id(type_name, *parts), type_name)
    resource.set(Sys.ADDRESS, address(type_name, *parts))
    resource.set("createdAt", tx.now)
    resource.set("capturedBy", tx.agent)
    resource.set("prov:wasGeneratedBy", ref(tx.commit_id))
    return resource


def set_text(tx: Transaction, resource: Resource, name: str, text: str) -> None:
    size = len(storable(text).encode())
    tx.project.limits.check("max_source_bytes", size, "Bytes in the value", "Store it in parts.")
    resource.set(name, text)


def storable(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InvalidInput(
            f"The text holds {text[error.start]!r}, which is half of a character. Decode it again from its source."
        ) from error
    return text

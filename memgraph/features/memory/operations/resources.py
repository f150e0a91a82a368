"""Typed resources and shared concepts, upserted by name."""

from collections.abc import Mapping
from typing import Any

from memgraph.errors import InvalidInput
from memgraph.graph.nodes import find_or_make, rate
from memgraph.graph.properties import refuse_system_keys, set_properties
from memgraph.graph.queries import nodes_called
from memgraph.graph.transaction import Transaction
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Gated, Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import Scope, locate, preference_scope
from memgraph.runtime.session import Session
from memgraph.runtime.staging import report_replaced, stage_node
from memgraph.text.tokens import fold_key

_NAME_KEYS = ("name", "label")


def _home(session: Session, arguments: Mapping[str, Any]) -> Scope | None:
    """A new preference is private, and one that exists is updated where it is."""
    if fold_key(arguments.get("model") or arguments.get("concept_type", "")).removesuffix("s") != "preference":
        return None
    properties = arguments.get("properties") or {}
    names = [arguments.get("label"), *(value for key, value in properties.items() if key.lower() in _NAME_KEYS)]
    known = locate(session, str(next(filter(None, names), "")), "Preference")
    return known.scope if known else preference_scope(session)


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    home=_home,
    aliases={"type": "model"},
    example={"model": "Technology", "properties": {"name": "PostgreSQL", "aliases": "Postgres, pg"}},
)
def memory_store_resource(
    tx: Transaction,
    *,
    model: str,
    properties: dict[str, Any],
    force: bool = False,
    pure: dict[str, Any] | None = None,
) -> Result:
    """Create or update a Person, Project, Company, Task, Technology, Decision or Pattern by properties.name.
    A Decision needs `rationale`, a Pattern `description`. Other properties merge; `aliases` adds names.

    An earlier value stays in node_get_revisions, and null removes a property. With `files`, or the property
    `anchorPath`, it is marked stale once that code has changed.

    Args:
        model: The model.
        properties: `name` and any others.
        force: Create it although it has a twin. The override is recorded.
        pure: Your own verdict per gate. See graph_add_concept.
    """
    name_key = next((key for known in _NAME_KEYS for key in properties if key.lower() == known), "name")
    name = properties.get(name_key)
    if isinstance(name, dict | list | bool):
        raise InvalidInput("properties.name must be text.")
    rest = {key: value for key, value in properties.items() if key != name_key}
    refuse_system_keys(rest)
    model = tx.schema.require_model(model).name
    if name_key not in properties:
        raise InvalidInput(f'properties has no name. Say what the {model} is called, as {{"name": "..."}}.')
    node = find_or_make(tx, model, "" if name is None else str(name))
    created = tx.node(node.id) is None
    before = node.copy()
    set_properties(node, rest)
    rate(node, pure)
    verb = "Added" if created else "Already stored:" if node.triples() == tx.content(node.id).triples() else "Updated"
    result = stage_node(tx, node, verb, override_twins=force)
    report_replaced(result, before, node)
    for key, value in rest.items():
        if isinstance(value, str) and (relation := tx.schema.relation(key)) and nodes_called(tx, value[:300]):
            result.text += f" Its {key} is only text; memory_link with {relation.name} would link the two nodes."
    result["created"] = created
    return result


@operation(
    Kind.WRITE,
    home=_home,
    aliases={"model": "concept_type", "type": "concept_type"},
    example={"concept_type": "Constraint", "label": "Data stays in the EU"},
)
def memory_store_concept(
    tx: Transaction,
    *,
    concept_type: str,
    label: Gated,
    properties: dict[str, Any] | None = None,
    force: bool = False,
) -> Result:
    """Create or update a Skill, Concept, Constraint or Preference that many nodes can link to.

    In a repository, a new Preference goes to your local scope. memory_remember with scope=team shares one.

    Args:
        concept_type: The concept type.
        label: Its name. Letter case and spacing do not matter.
        properties: Any others.
        force: Create it although it has a twin.
    """
    others = {key: value for key, value in (properties or {}).items() if key.lower() not in ("name", "label")}
    return memory_store_resource(tx, model=concept_type, properties={"name": label, **others}, force=force)

"""Making, renaming and forgetting nodes."""

import re
from collections.abc import Mapping
from typing import Any

from memgraph.errors import InvalidInput, Refused
from memgraph.graph import queries
from memgraph.graph.properties import GATES
from memgraph.graph.schema import RESERVED_TRIGGER
from memgraph.graph.transaction import Transaction, settle
from memgraph.graph.view import Node
from memgraph.storage.ids import random_id
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold, fold_key
from memgraph.text.wording import first_few

_RATINGS = ("green", "yellow", "red")
# The model of imported nodes that came without one. Storing such a name under a model gives it that model.
GENERIC_MODEL = "Entity"


def tidy_name(name: str) -> str:
    return re.sub(r"[ \t\r\n\f\v]+", " ", name.strip())


def new_node(tx: Transaction, model: str, name: str, node_id: str | None = None) -> Resource:
    """A node that is not staged yet."""
    node = Resource(node_id or random_id(), model)
    node.set("name", tidy_name(name))
    node.set("createdAt", tx.now)
    node.set("capturedBy", tx.agent)
    node.set("prov:wasGeneratedBy", ref(tx.commit_id))
    return node


def new_reasoning_node(
    tx: Transaction, name: str, trigger: str, understanding: str | None, why: str | None
) -> Resource:
    """A node that is not staged yet, and that the Expansive gate will want linked."""
    node = new_node(tx, "Insight", name)
    node.set(Sys.REASONING, True)
    if fold_key(trigger) == RESERVED_TRIGGER and tx.project.reserved:
        node.set("trigger", RESERVED_TRIGGER)
        node.set(Sys.RESERVED, True)
    else:
        set_trigger(node, trigger)
    node.set("understanding", understanding)
    node.set("why", why)
    return node


def set_trigger(node: Resource, trigger: str) -> None:
    """A reasoning node is a Decision exactly when its trigger is `decision`."""
    trigger = fold(trigger)
    if RESERVED_TRIGGER in (fold_key(trigger), node.text("trigger")):
        raise Refused(
            "The thinking trigger is reserved: only TOOL_MODE=synthetic_reader creates such nodes, and no node "
            "changes to or from it. Use a trigger that says what the thought is, such as analysis or hypothesis.",
            code="reserved",
        )
    node.set("trigger", trigger)
    if node.flag(Sys.REASONING) and node.type in ("Insight", "Decision"):
        node.set("rdf:type", term("Decision" if trigger == "decision" else "Insight"))
    settle(node, "trigger")


def reclassify(node: Resource, trigger: str) -> None:
    """A typed resource that takes another trigger becomes reasoning, and the gates judge it as such."""
    if fold(trigger) != node.text("trigger"):
        node.set(Sys.REASONING, True)
    set_trigger(node, trigger)


def find_or_make(tx: Transaction, model: str, name: str) -> Resource:
    """The node of this model and name, or a new one whose id every branch would agree on. Not staged."""
    found = queries.nodes_named(tx, name, model)
    found = [node for node in found if tx.is_current(node)] or found
    found = [node for node in found if node.name == tidy_name(name)] or found
    if len(found) > 1:
        raise InvalidInput(
            f"Several nodes have that name: {first_few([tx.label(node) for node in found], 8, '; ')}. "
            "Update one by id with node_set_metadata, or graph_rename it.",
            code="ambiguous",
        )
    if found:
        return tx.content(found[0].id)
    if tx.schema.model(GENERIC_MODEL) and len(untyped := queries.nodes_named(tx, name, GENERIC_MODEL)) == 1:
        node = tx.content(untyped[0].id)
        node.set("rdf:type", term(model))
    else:
        node = new_node(tx, model, name, tx.unused_id(tx.id_seed(), model, fold(name)))
    if tx.schema.require_model(model).is_concept_type:
        node.set("label", node.text("name"))
    if model == "Decision":
        node.set("trigger", "decision")
    return node


def rename(node: Resource, name: str) -> None:
    """The earlier name still finds the node, unless another takes it."""
    name, former = tidy_name(name), [*node.texts(Sys.FORMER_NAME), node.text("name")]
    node.set_all(Sys.FORMER_NAME, [earlier for earlier in former if fold(earlier) != fold(name)])
    node.set("name", name)
    if node.has("label"):
        node.set("label", name)
    settle(node, "name", "label")


def forget(tx: Transaction, node: Node, reason: str | None) -> None:
    resource = tx.content(node.id)
    resource.set("invalidated", True)
    resource.set("invalidatedAt", tx.now)
    resource.set("invalidationReason", reason)
    tx.put(resource)


def rate(node: Resource, pure: Mapping[str, Any] | None) -> None:
    """Store the author's own verdict per gate: a rating, or an object with `rating` and `reason`."""
    for key, verdict in (pure or {}).items():
        gate = next((gate for gate in GATES if key.lower() in (gate.lower(), gate[0].lower())), None)
        fields = {str(k).lower(): v for k, v in verdict.items()} if isinstance(verdict, dict) else {"rating": verdict}
        rating = str(fields.get("rating") or fields.get("decision")).strip().lower()
        if not gate or rating not in _RATINGS:
            raise InvalidInput(
                f"pure.{key} is not a gate with a rating. The gates are {', '.join(GATES).lower()}; "
                'write each as {"rating": "green|yellow|red", "reason": "..."}.'
            )
        node.set(f"pure{gate}", rating)
        node.set(f"pure{gate}Reason", fields.get("reason"))

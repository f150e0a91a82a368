"""Adding relations, models and properties to a project's schema."""

from collections.abc import Iterable

from memgraph.errors import InvalidInput
from memgraph.graph.properties import SYSTEM_PROPERTIES
from memgraph.graph.schema import MODEL, PROPERTY, RELATION, identifier, term_id
from memgraph.graph.transaction import Transaction
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term
from memgraph.text.tokens import fold, fold_key

SYSTEM_TERMS = (
    *SYSTEM_PROPERTIES,
    "message",
    "agent",
    "time",
    "parent",
    "wrote",
    "verbForms",
    "singleValued",
    "acyclic",
    "domainIncludes",
    "rangeIncludes",
    "Commit",
    "CrossLink",
    "Trigger",
    "RelationType",
    "PropertyType",
    "ResourceModel",
    "ConceptType",
)


def verb_forms(given: Iterable[str]) -> list[str]:
    return [form for entry in given for form in map(fold, entry.split(",")) if form]


def _new_term(tx: Transaction, kind: str, name: str, description: str) -> Resource:
    schema = tx.schema
    if name in SYSTEM_TERMS:
        raise InvalidInput(f"{name} is one of memgraph's own terms. Choose another name.", code="reserved_property")
    existing = schema.model(name) if kind == MODEL else schema.relation(name) or schema.properties.get(fold_key(name))
    if existing:
        raise InvalidInput(
            f"The schema already has {existing.name}: {existing.description} Use it, or choose another name."
        )
    if not description.strip():
        raise InvalidInput(f"{name} needs a description, so that other agents know when to use it.")
    entry = Resource(term_id(name), kind)
    entry.set("rdfs:comment", description)
    entry.set("createdAt", tx.now)
    entry.set("capturedBy", tx.agent)
    entry.set("prov:wasGeneratedBy", ref(tx.commit_id))
    return entry


def define_relation(
    tx: Transaction,
    name: str,
    description: str,
    forms: Iterable[str],
    *,
    single_valued: bool = False,
    domain: Iterable[str] = (),
    range_: Iterable[str] = (),
) -> Resource:
    entry = _new_term(tx, RELATION, identifier(name, "relation"), description)
    entry.set_all("verbForms", verb_forms(forms))
    if not entry.has("verbForms"):
        raise InvalidInput(
            f'{name} needs verb forms: how a question would say it, such as ["mentors", "is mentoring"].'
        )
    entry.set("singleValued", single_valued or None)
    for annotation, models in (("domainIncludes", domain), ("rangeIncludes", range_)):
        entry.set_all(annotation, [term(tx.schema.require_model(model).name) for model in models])
    tx.put(entry)
    return entry


def define_model(tx: Transaction, name: str, description: str, *, concept_type: bool = False) -> Resource:
    entry = _new_term(tx, MODEL, identifier(name, "model", capital=True), description)
    entry.set("rdfs:subClassOf", term("ConceptType" if concept_type else "ResourceModel"))
    tx.put(entry)
    return entry


def define_property(tx: Transaction, name: str, description: str) -> Resource:
    entry = _new_term(tx, PROPERTY, identifier(name, "property"), description)
    tx.put(entry)
    return entry

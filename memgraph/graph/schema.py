"""The schema in force: the base ontology, overlaid by what the project has committed."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from memgraph.errors import InvalidInput
from memgraph.storage import ontology
from memgraph.storage.index.catalog import Catalog, unpack
from memgraph.storage.resource import Resource
from memgraph.storage.terms import PREFIXES, id_of, name_of, ref, term
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold_key
from memgraph.text.wording import clip, did_you_mean, nearest

MODEL, RELATION, PROPERTY, AMENDMENT = "rdfs:Class", "RelationType", "PropertyType", Sys.AMENDMENT_CLASS
RESERVED_TRIGGER = "thinking"


class Definition(NamedTuple):
    """A model, relation, property or trigger. `source` has its other annotations."""

    name: str
    source: Resource
    custom: bool = False

    @property
    def description(self) -> str:
        return self.source.text("rdfs:comment")

    @property
    def verb_forms(self) -> list[str]:
        return self.source.texts("verbForms")

    def models(self, annotation: str) -> list[str]:
        return [name_of(model) for model in self.source.terms(annotation)]

    @property
    def is_concept_type(self) -> bool:
        return term("ConceptType") in self.source.terms("rdfs:subClassOf")


def term_id(name: str) -> str:
    """A term that a project defines lives in the graph named by its own IRI."""
    return PREFIXES["mem"] + name


def identifier(text: str, what: str, *, capital: bool = False) -> str:
    """`depends_on` and `depends on` become `dependsOn`."""
    first, *rest = re.split(r"[\s_-]+", text.strip().removeprefix("mem:"))
    first = first.lower() if first.isupper() and not capital else first
    name = (
        (first[:1].upper() if capital else first[:1].lower())
        + first[1:]
        + "".join(p[:1].upper() + (p[1:].lower() if p.isupper() else p[1:]) for p in rest)
    )
    if not (name.isalnum() and name.isidentifier() and len(name) <= 80):
        raise InvalidInput(f"{clip(text, 80)!r} cannot name a {what}. Use a letter followed by letters and digits.")
    return name


class Schema:
    """Each table is keyed by `fold_key` of the name."""

    def __init__(self) -> None:
        self.models: dict[str, Definition] = {}
        self.relations: dict[str, Definition] = {}
        self.properties: dict[str, Definition] = {}
        self.triggers: dict[str, Definition] = {}
        self._synonyms: dict[str, str] = {}

    @classmethod
    def of(cls, catalog: Catalog) -> "Schema":
        rows = catalog.rows(
            "SELECT id, body FROM graphs WHERE type IN (?, ?, ?, ?) AND body IS NOT NULL",
            MODEL,
            RELATION,
            PROPERTY,
            AMENDMENT,
        )
        if not rows:
            return base_schema()
        schema = cls()
        vars(schema).update({table: dict(entries) for table, entries in vars(base_schema()).items()})
        schema._add((unpack(*row) for row in sorted(rows)), custom=True)
        return schema

    def _add(self, resources: Iterable[Resource], *, custom: bool) -> None:
        for resource in resources:
            name = name_of(ref(resource.id))
            key, definition = fold_key(name), Definition(name, resource, custom)
            if resource.type == MODEL and {*definition.models("rdfs:subClassOf")} & {
                "ResourceModel",
                "ConceptType",
            }:
                self.models[key] = definition
            elif resource.type == RELATION:
                self.relations[key] = definition
                self._synonyms.update({fold_key(label): key for label in resource.texts("skos:altLabel")})
            elif resource.type == PROPERTY:
                self.properties[key] = definition
            elif resource.type == "Trigger":
                self.triggers[resource.text("rdfs:label")] = Definition(resource.text("rdfs:label"), resource)
            elif resource.type == AMENDMENT and key in self.relations:
                amended = self.relations[key].source.copy()
                amended.set_all("verbForms", amended.texts("verbForms") + definition.verb_forms)
                self.relations[key] = self.relations[key]._replace(source=amended)

    def relation(self, name: str) -> Definition | None:
        key = fold_key(name.removeprefix("mem:"))
        return self.relations.get(key) or self.relations.get(self._synonyms.get(key, ""))

    def model(self, name: str) -> Definition | None:
        return self.models.get(fold_key(name.removeprefix("mem:")))

    def require_model(self, name: str) -> Definition:
        if model := self.model(name):
            return model
        names = sorted(model.name for model in self.models.values())
        if fold_key(name) in self.triggers:
            raise InvalidInput(
                f"{clip(name, 80)!r} is a trigger, not a model. graph_add_concept, in a graph_batch, adds such a node.",
                code="unknown_model",
            )
        raise InvalidInput(
            f"Unknown model {clip(name, 80)!r}.{did_you_mean(name, names)} Models: {', '.join(names)}. "
            "If none fits, add one with memory_extend_schema.",
            code="unknown_model",
        )

    def require_relation(self, name: str) -> Definition:
        if relation := self.relation(name):
            return relation
        raise InvalidInput(
            f"Unknown relation {clip(name, 80)!r}. {self.relation_advice(name)}", code="unknown_relation"
        )

    def relation_advice(self, name: str) -> str:
        spellings = {form: r.name for r in self.relations.values() for form in (*r.verb_forms, r.name)}
        near = list(dict.fromkeys(spellings[form] for form in nearest(name, spellings, 8, 0)))[:3]
        rest = sorted(relation.name for relation in self.relations.values() if relation.name not in near)
        return (
            f"Nearest: {', '.join(near)}. Others: {', '.join(rest)}. If none fits, give memory_link "
            "new_relation_description and new_relation_verb_forms."
        )

    def trigger_advice(self, name: str) -> str:
        names = [trigger for trigger in self.triggers if trigger != RESERVED_TRIGGER]
        return f"{did_you_mean(name, names)} Triggers: {', '.join(names)}.".lstrip()


@cache
def base_schema() -> Schema:
    by_subject: dict[str, list[str]] = {}
    for triple in ontology.schema_triples():
        by_subject.setdefault(id_of(triple.partition(" ")[0]), []).append(triple)
    schema = Schema()
    schema._add((Resource.from_triples(*entry) for entry in by_subject.items()), custom=False)
    return schema

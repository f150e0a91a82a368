"""A source's words for kinds of node and link, as models and relations of the project."""

import re
from collections.abc import Iterable
from contextlib import suppress

from memgraph.errors import InvalidInput
from memgraph.features.transfer.importing.plan import Plan, State, Step
from memgraph.graph.extending import SYSTEM_TERMS
from memgraph.graph.nodes import GENERIC_MODEL
from memgraph.graph.schema import AMENDMENT, MODEL, RELATION, identifier, term_id
from memgraph.storage.resource import Resource
from memgraph.storage.terms import term
from memgraph.text.tokens import fold, fold_key
from memgraph.text.wording import spaced

GENERIC_RELATION = "relatesTo"
# The other base models mean something to memgraph's own tools, so a source's "document" must not become one.
_PLAIN_MODELS = ("Person", "Project", "Company", "Task", "Technology", "Decision", "Pattern")
_RESERVED = frozenset(map(fold_key, SYSTEM_TERMS))


def _identifier(text: str, *, capital: bool) -> str | None:
    if not re.search(r"[^\w\s'’./-]", text):  # dropping a symbol could turn C++ into C
        with suppress(InvalidInput):
            return identifier(re.sub(r"[./]", " ", re.sub("['’]", "", text)), "term", capital=capital)
    return None


class Vocabulary:
    def __init__(self, plan: Plan, step: Step) -> None:
        self._plan, self._schema, self._step = plan, plan.view.schema, step
        self._models: dict[str, str] = {}
        self._relations: dict[str, str] = {}
        self._defined: dict[tuple[str, str], str] = {}
        self.single_valued = {r.name for r in self._schema.relations.values() if r.source.flag("singleValued")}

    def model(self, given: str, *, concept_type: bool = False) -> str:
        if given not in self._models:
            self._models[given] = self._model(given, concept_type)
        return self._models[given]

    def _model(self, given: str, concept_type: bool) -> str:
        name = _identifier(given, capital=True) or GENERIC_MODEL
        known = self._schema.model(name)
        if known and (known.custom or known.is_concept_type or known.name in _PLAIN_MODELS):
            return known.name
        if known or fold_key(name) in _RESERVED or self._taken(name, RELATION):
            return self._model(name[:70] + GENERIC_MODEL, concept_type)
        entry = Resource(term_id(name), MODEL)
        entry.set("rdfs:subClassOf", term("ConceptType" if concept_type else "ResourceModel"))
        entry.set("rdfs:comment", f"A kind of node that came with an import: {name}.")
        return self._define("models", entry, name, self._step)

    def is_concept_type(self, model: str) -> bool:
        return bool((known := self._schema.model(model)) and known.is_concept_type)

    def relation(self, given: str) -> str:
        """relatesTo for words that cannot name a relation; the caller then keeps them on the link."""
        return self._relations.get(given) or self.define_relation(given, Resource(""), self._step)

    def define_relation(self, given: str, described: Resource, step: Step) -> str:
        """`described` has what the source says of it: a comment, verb forms and the like."""
        name = _identifier(given, capital=False) or GENERIC_RELATION
        if fold_key(name) in _RESERVED or fold_key(name) in self._schema.properties or self._taken(name, MODEL):
            name = name[:70] + "Relation"
            self._plan.adjust("A relation was renamed, as memgraph uses its name", f"{given} as {name}")
        if known := self._schema.relation(name):
            name = known.name
            self._amend(name, described.texts("verbForms"), step)
        else:
            entry = Resource(term_id(name), RELATION)
            entry.properties.update(described.properties)
            spoken = fold(re.sub(r"[_-]", " ", spaced(given)))
            entry.set_all("verbForms", entry.texts("verbForms") or [spoken])
            entry.set("rdfs:comment", entry.text("rdfs:comment") or f"A relation that came with an import: {name}.")
            name = self._define("relations", entry, name, step)
            if entry.flag("singleValued"):
                self.single_valued.add(name)
        self._relations[given] = name
        return name

    def _amend(self, name: str, forms: Iterable[str], step: Step) -> None:
        known = self._schema.require_relation(name)
        if (new := {*forms} - {*known.verb_forms}) and (AMENDMENT, name) not in self._defined:
            own = self._plan.view.get(term_id(name))
            entry = Resource(term_id(name), own.type if own else AMENDMENT)
            entry.set_all("verbForms", new)
            self._defined[AMENDMENT, name] = name
            self._plan.add("verb form lists", f"forms {name} {sorted(new)}", [State(entry, step)], stamped=False)

    def _taken(self, name: str, kind: str) -> bool:
        """In a script without capitals, a model and a relation would share one IRI."""
        held = self._plan.view.get(term_id(name))
        return self._defined.get((kind, fold_key(name))) == name or bool(held and held.type == kind)

    def _define(self, what: str, entry: Resource, name: str, step: Step) -> str:
        key = (entry.type, fold_key(name))
        if key not in self._defined:
            self._defined[key] = name
            self._plan.add(what, f"term {name}", [State(entry, step)])
        return self._defined[key]

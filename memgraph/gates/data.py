"""The graph that the shapes judge: what is neither forgotten nor over. It is read from the catalog as needed."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from memgraph.gates import facts, queries
from memgraph.gates.footprint import ANY, Triple
from memgraph.graph.view import View
from memgraph.storage.resource import Resource
from memgraph.storage.terms import id_of, name_of, ref, term

# Looking for a value reads the whole catalog. After so many times, all values of the property are fetched.
_SEARCHES_PER_PROPERTY = 4
_SUBCLASS_OF = term("rdfs:subClassOf")


def triples_of(resource: Resource) -> list[Triple]:
    subject: str = ref(resource.id)
    triples = [(subject, key, value) for key, values in resource.properties.items() for value in values]
    for line in resource.others:
        other, predicate, value = line.split(" ", 2)
        triples.append((other, predicate, value))
    return triples


class DataGraph:
    def __init__(self, view: View, given: Mapping[str, Resource | None], *, with_facts: bool) -> None:
        """`given` stands in for what the catalog holds under these ids."""
        self._view = view
        self._with_facts = with_facts
        self._relations = {relation.name for relation in view.schema.relations.values()}
        self._has_resource: dict[str, bool] = {}
        self._by_subject: dict[str, set[Triple]] = defaultdict(set)
        self._by_value: dict[str, set[Triple]] = defaultdict(set)
        self._searched: set[str] = set()
        self._searches: Counter[str] = Counter()
        for resource_id, resource in given.items():
            self._hold(resource_id, resource)

    def everything(self) -> set[Triple]:
        for resource in queries.all_resources(self._view):
            self._add(resource)
        return set().union(*self._by_subject.values())

    def triples_from(self, subject: str, predicate: str) -> list[Triple]:
        if subject[0] == '"':
            return []
        is_resource = subject[0] == "<" and self._load(id_of(subject))
        if predicate == _SUBCLASS_OF:
            self._search(f" {predicate} ")
        elif not is_resource:  # an imported graph may speak of other subjects
            self._search(f"{subject} <")
        relation = None if predicate == ANY else name_of(predicate)
        if subject[0] == "<" and ":" not in (relation or ""):
            for link in self._view.links(source=id_of(subject), relation=relation):
                self._load(link.id)
        return [triple for triple in self._by_subject[subject] if predicate in (ANY, triple[1])]

    def triples_to(self, predicate: str, value: str) -> list[Triple]:
        relation = name_of(predicate)
        if value[0] == "<":
            self._load(id_of(value))
            for link in self._view.links(target=id_of(value), relation=relation):
                self._load(link.id)
        is_link = value[0] == "<" and relation in self._relations
        if not is_link and f" {predicate} {value}" not in self._searched:
            self._searches[predicate] += 1
            self._search(f" {predicate} {value if self._searches[predicate] <= _SEARCHES_PER_PROPERTY else ''}")
        return [triple for triple in self._by_value[value] if triple[1] == predicate]

    def _search(self, terms: str) -> None:
        if terms not in self._searched:
            self._searched.add(terms)
            for resource in queries.resources_stating(self._view, terms):
                self._add(resource)

    def _load(self, resource_id: str) -> bool:
        """Whether there is such a resource, judged or not."""
        if resource_id not in self._has_resource:
            if resource := self._view.get(resource_id):
                self._add(resource)
            else:
                self._has_resource[resource_id] = False
        return self._has_resource[resource_id]

    def _add(self, resource: Resource) -> None:
        if resource.id in self._has_resource:
            return
        view = self._view
        if resource.type == "Commit" or not facts.is_gated(resource, view.now):
            self._hold(resource.id, None)
        elif self._with_facts:
            self._hold(resource.id, facts.measure_stored(view, resource).resource)
        else:
            self._hold(resource.id, facts.as_of(resource, view.now))

    def _hold(self, resource_id: str, resource: Resource | None) -> None:
        self._has_resource[resource_id] = True
        for triple in triples_of(resource) if resource else ():
            self._by_subject[triple[0]].add(triple)
            self._by_value[triple[2]].add(triple)

"""The content of one named graph."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from memgraph.storage.terms import decode, encode, id_of, lexical, name_of, ref, term
from memgraph.text.memo import memoised


@memoised
def _key(name: str) -> str:
    """As plain text, because Python compares and looks up a subclass of `str` more slowly."""
    return str(term(name))


class Resource:
    """A typed resource in its own graph.

    Properties are named as `terms.term` names them: "name" for mem:name, Sys.COUNTER and so on.
    `others` holds the graph's triples about any other subject, each as "subject predicate object".
    """

    __slots__ = ("id", "others", "properties")

    def __init__(self, resource_id: str, type_name: str | None = None) -> None:
        self.id = resource_id
        self.properties: dict[str, list[str]] = {}
        self.others: list[str] = []
        if type_name:
            self.set("rdf:type", term(type_name))

    @classmethod
    def from_triples(cls, resource_id: str, triples: Iterable[str]) -> "Resource":
        resource, own = cls(resource_id), str(ref(resource_id))
        properties = resource.properties
        for triple in triples:
            subject, predicate, value = triple.split(" ", 2)
            if subject != own:
                resource.others.append(triple)
            elif predicate in properties:
                properties[predicate].append(value)
            else:
                properties[predicate] = [value]
        return resource

    def triples(self) -> list[str]:
        own = str(ref(self.id))
        mine = {f"{own} {key} {value}" for key, values in self.properties.items() for value in values}
        return sorted(mine.union(self.others))

    def copy(self) -> "Resource":
        return Resource.from_triples(self.id, self.triples())

    @property
    def type(self) -> str:
        types = self.properties.get(_key("rdf:type"))
        return name_of(types[0]) if types else ""

    def terms(self, name: str) -> list[str]:
        return self.properties.get(_key(name)) or []

    def has(self, name: str) -> bool:
        return _key(name) in self.properties

    def value(self, name: str) -> Any:
        values = self.properties.get(_key(name))
        return decode(values[0]) if values else None

    def values(self, name: str) -> list[Any]:
        return [decode(value) for value in self.terms(name)]

    def text(self, name: str) -> str:
        """The first value as text (the id, for an IRI), or "" if there is none."""
        values = self.properties.get(_key(name))
        return _text(values[0]) if values else ""

    def texts(self, name: str) -> list[str]:
        values = self.properties.get(_key(name))
        return [_text(value) for value in values] if values else []

    def flag(self, name: str) -> bool:
        return _key(name) in self.properties and self.value(name) is True

    def time(self, name: str) -> datetime | None:
        value = self.value(name)
        if not isinstance(value, datetime):
            return None
        return value if value.tzinfo else value.replace(tzinfo=UTC)

    def set(self, name: str, value: Any) -> None:
        """Give the property this one value; None removes it."""
        self.set_all(name, () if value is None else (value,))

    def set_all(self, name: str, values: Iterable[Any]) -> None:
        self.set_terms(_key(name), map(encode, values))

    def set_terms(self, predicate: str, values: Iterable[str]) -> None:
        if ordered := sorted({*values}):
            self.properties[predicate] = ordered
        else:
            self.properties.pop(predicate, None)

    def add(self, name: str, value: Any) -> None:
        self.set_terms(_key(name), [*self.terms(name), encode(value)])


def _text(value: str) -> str:
    return id_of(value) if value[0] == "<" else lexical(value)

"""RDF terms in their canonical N-Quads spelling, and their Python values."""

import json
import math
import re
from datetime import datetime
from functools import lru_cache
from typing import Any

from memgraph.errors import InvalidInput
from memgraph.text.dates import timestamp

BASE = "urn:memgraph:"
_LOCAL_START = len(f"<{BASE}")
PREFIXES = {
    "mem": BASE + "ns:",
    "sys": BASE + "sys:",
    "meta": BASE + "meta:",
    "fact": BASE + "fact:",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "prov": "http://www.w3.org/ns/prov#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
}

_ESCAPES = {chr(code): f"\\u{code:04X}" for code in (*range(0x20), 0x7F)} | {
    "\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r", '"': '\\"', "\\": "\\\\",
}  # fmt: skip
_NEEDS_ESCAPE = re.compile(r'[\x00-\x1f\x7f"\\]')


class Term(str):
    """Text that is already an RDF term, so that `encode` does not quote it."""

    __slots__ = ()


@lru_cache(maxsize=4096)
def term(name: str) -> Term:
    """The IRI for `name` (in mem:) or `prefix:name`."""
    prefix, _, local = name.rpartition(":")
    return Term(f"<{PREFIXES[prefix or 'mem']}{local}>")


@lru_cache(maxsize=4096)
def name_of(iri: str) -> str:
    """The inverse of `term`. An IRI in no known namespace comes back as it is."""
    for prefix, namespace in PREFIXES.items():
        if iri.startswith(namespace, 1):
            local = iri[len(namespace) + 1 : -1]
            return local if prefix == "mem" else f"{prefix}:{local}"
    return iri


def ref(resource_id: str) -> Term:
    """The IRI of a resource and of its graph. An id with a colon is a whole IRI."""
    return Term(f"<{resource_id}>" if ":" in resource_id else f"<{BASE}{resource_id}>")


def id_of(iri: str) -> str:
    local = iri[_LOCAL_START:-1]
    return local if ":" not in local and iri.startswith(BASE, 1) else iri[1:-1]


def quote(text: str) -> str:
    return '"' + _NEEDS_ESCAPE.sub(lambda match: _ESCAPES[match[0]], text) + '"'


def typed(lexical: str, datatype: str) -> Term:
    return Term(f"{quote(lexical)}^^{term(datatype)}")


def lexical(literal: str) -> str:
    quoted = literal if literal[-1] == '"' else literal[: literal.rindex('"') + 1]
    # The canonical escapes are a subset of JSON's.
    return str(json.loads(quoted)) if "\\" in quoted else quoted[1:-1]


def encode(value: Any) -> str:
    """The term for a Python value, spelled as Oxigraph would return it."""
    if isinstance(value, Term):
        return value
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, bool):
        return typed("true" if value else "false", "xsd:boolean")
    if isinstance(value, int):
        return typed(str(value), "xsd:integer")
    if isinstance(value, datetime):
        return typed(timestamp(value)[:-1].rstrip("0").rstrip(".") + "Z", "xsd:dateTime")
    if isinstance(value, float) and math.isfinite(value) and "e" not in repr(value):
        return typed(repr(value + 0.0).removesuffix(".0"), "xsd:decimal")
    try:
        text = json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"A value cannot be stored ({error}). Pass text or plain JSON data.") from error
    return typed(text, "rdf:JSON")


_DECODERS: dict[str, Any] = {
    term("xsd:boolean"): lambda text: text in ("true", "1"),
    term("xsd:integer"): int,
    term("xsd:decimal"): float,
    term("xsd:double"): float,
    term("xsd:dateTime"): datetime.fromisoformat,
    term("rdf:JSON"): json.loads,
}


def decode(value: str) -> Any:
    """The Python value of a term: the id for an IRI, the text for an unknown or ill-formed literal."""
    if value[0] == "<":
        return id_of(value)
    text = lexical(value)
    decoder = _DECODERS.get(value[value.rindex('"') + 3 :])
    try:
        return decoder(text) if decoder else text
    except ValueError:
        return text


def from_oxigraph(value: Any) -> str:
    """The canonical spelling of a pyoxigraph IRI or literal."""
    if not hasattr(value, "datatype"):
        return str(value)
    if value.language:
        return f"{quote(value.value)}@{value.language}"
    datatype = str(value.datatype)
    return quote(value.value) + ("" if datatype == term("xsd:string") else f"^^{datatype}")

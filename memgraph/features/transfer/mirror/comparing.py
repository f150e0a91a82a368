"""Compares triples as stores return them. A store may keep a literal's value and lose its spelling."""

from collections.abc import Hashable, Iterable
from datetime import datetime
from decimal import Decimal

from memgraph.storage.terms import lexical, name_of

_BOOLEANS = {"true": "1", "false": "0"}  # Virtuoso returns them as integers
_WHOLE = ("integer", "int", "long", "short", "byte", "nonNegativeInteger", "positiveInteger", "negativeInteger")
_EXACT = {f"xsd:{name}" for name in ("boolean", "decimal", *_WHOLE)}


def same_triples(ours: Iterable[str], theirs: Iterable[str]) -> bool:
    here, there = set(ours), set(theirs)
    return here == there or set(map(_by_value, here)) == set(map(_by_value, there))


def _by_value(triple: str) -> Hashable:
    subject, predicate, value = triple.split(" ", 2)
    return subject, predicate, _value(value) if value.startswith('"') and value.endswith(">") else value


def _value(literal: str) -> Hashable:
    datatype, text = name_of(literal[literal.rindex('"') + 3 :]), lexical(literal)
    try:
        if datatype in _EXACT:
            number = Decimal(_BOOLEANS.get(text, text))
            return number if number.is_finite() else literal
        if datatype in ("xsd:double", "xsd:float"):
            return datatype, repr(float(text))
        if datatype == "xsd:dateTime":
            return datetime.fromisoformat(text)
    except (ValueError, ArithmeticError):
        pass
    return literal

"""The installed ontology: `*.shapes.ttl` files are shapes, the other `*.ttl` files are schema."""

from functools import cache
from pathlib import Path

import pyoxigraph

from memgraph.storage.terms import encode, from_oxigraph, name_of, term

SCHEMA_GRAPH = "schema"


def data_folder(name: str) -> Path:
    """A top-level folder of the checkout, which the wheel carries inside the package."""
    package = Path(__file__).parents[1]
    return (
        package.parent / name
        if (package.parent / "pyproject.toml").is_file() and not (package / "data").is_dir()
        else package / "data" / name
    )


def shape_files() -> list[Path]:
    return sorted(data_folder("ontology").glob("*.shapes.ttl"))


def schema_files() -> list[Path]:
    return sorted(path for path in data_folder("ontology").glob("*.ttl") if not path.name.endswith(".shapes.ttl"))


@cache
def schema_triples() -> list[str]:
    return sorted(
        f"{quad.subject} {quad.predicate} {from_oxigraph(quad.object)}"
        for path in schema_files()
        for quad in pyoxigraph.parse(path=path, format=pyoxigraph.RdfFormat.TURTLE)
    )


@cache
def properties_marked(annotation: str) -> tuple[str, ...]:
    """Names of the properties that the ontology marks `sys:indexed true` or `sys:mergesAsSet true`."""
    mark = f" {term(annotation)} {encode(True)}"
    return tuple(name_of(triple.removesuffix(mark)) for triple in schema_triples() if triple.endswith(mark))

"""The results of Memory's methods: dicts whose keys are also attributes, declared so that an editor knows them."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from memgraph.runtime.result import Record, Result

if TYPE_CHECKING:
    # Without Record's __getattr__, so that a misspelt field is an error.
    class _Record(dict[str, Any]): ...

    class _Result(_Record):
        text: str
        notices: list[str]

else:
    _Record, _Result = Record, Result

R = TypeVar("R", bound=dict[str, Any])
# What a SPARQL variable holds. An IRI is text, and an unbound variable is None.
Value = str | int | float | bool | datetime | list[object] | dict[str, object] | None


class Commit(_Record):
    id: str
    message: str


class Written(_Result):
    """`commit` is None if nothing changed, and after a dry run."""

    commit: Commit | None
    warnings: list[str]


class Remembered(Written):
    """`created` is False if the memory held it already. `replaced` is the id of the note that it supersedes."""

    id: str
    name: str
    kind: str
    files: list[str]
    created: bool
    replaced: str | None


class Linked(Written):
    """`ended` has the ids of the links that a single-valued relation ended."""

    id: str
    created: bool
    ended: list[str]


class Forgotten(Written):
    id: str
    name: str


class Batch(Written):
    """`results` has each operation's. A batch that only read has no `commit` or `warnings`."""

    success: bool
    completed: int
    total: int
    results: list[Record]


class Hit(_Record):
    """`via` is the id of the match that brought this node in, if it does not match by itself."""

    id: str
    name: str
    model: str
    trigger: str | None
    status: str
    doubts: list[str]
    snippet: str
    project: str
    score: float
    similarity: float | None
    via: str | None


class Neighbour(_Record):
    """The node at the other end of the link whose id is `link`. Only a recall of depth 2 gives it `links`."""

    id: str
    name: str
    model: str
    status: str
    link: str
    relation: str
    direction: Literal["in", "out"]
    holds: bool
    properties: dict[str, object]
    links: "list[Neighbour]"


class Origin(_Record):
    commit: str | None
    message: str
    agent: str
    time: str


class Recalled(_Result):
    id: str
    name: str
    model: str
    trigger: str | None
    status: str
    doubts: list[str]
    properties: dict[str, object]
    references: list[dict[str, str]]
    origin: Origin
    conflicts: list[str]
    files: list[str]
    links: list[Neighbour]


class Tool(_Record):
    name: str
    description: str
    input_schema: dict[str, object]


if TYPE_CHECKING:

    class Row(dict[str, Value]):
        def __getattr__(self, name: str) -> Value: ...

else:

    class Row(Record):
        """One solution of a query, by variable."""


class _Method:
    """Part of a value that can also be called as the dict's method of the same name."""

    method: Callable[..., object]

    def __call__(self, *arguments: object, **keywords: object) -> object:
        return self.method(*arguments, **keywords)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """It is pickled and copied as the plain value."""
        return type(self).__bases__[0], cast(Any, self).__getnewargs__()


_CALLABLE: dict[type, type] = {kind: type(kind.__name__, (kind, _Method), {}) for kind in (str, int, float)}
_DICT_METHODS = frozenset(name for name in dir(dict) if not name.startswith("_"))


class _RowWithMethodNames(Row):
    """For `?items`, `?values` and the like: `row.items` is the variable, while json still needs `row.items()`."""

    def __getattribute__(self, name: str) -> Any:
        found = super().__getattribute__(name)
        value = dict.get(self, name) if name in _DICT_METHODS else None
        if type(value) not in _CALLABLE:
            return found
        both = _CALLABLE[type(value)](value)
        both.method = found
        return both


def rows(result: Result) -> list[Row]:
    kind = Row if _DICT_METHODS.isdisjoint(result["columns"]) else _RowWithMethodNames
    return [kind(row) for row in result["rows"]]


def typed(kind: type[R], data: Mapping[str, Any]) -> R:
    """The same data, with a Result's text and notices."""
    copy = kind.__new__(kind)
    copy.update(data)
    vars(copy).update(getattr(data, "__dict__", {}))
    if issubclass(kind, Written) and copy.get("commit"):
        copy["commit"] = Commit(copy["commit"])
    if "origin" in copy:
        copy["origin"] = Origin(copy["origin"])
    if "links" in copy:
        copy["links"] = [typed(Neighbour, link) for link in copy["links"]]
    return copy

"""An operation is one typed function with a docstring. Everything else about it is derived here."""

import importlib
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto
from functools import cache, cached_property
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin

from memgraph.errors import InvalidInput
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.anchoring import with_anchors
from memgraph.runtime.modes import AGENT, AGENT_TOOLS, ALL_BUT_LEAN, GENERAL
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import Scope, locate
from memgraph.runtime.session import Session
from memgraph.text.tokens import fold_key
from memgraph.text.wording import clip, did_you_mean
from memgraph.wiring import FEATURES

# Required text that a PURE shape asks for: when it is missing, the shape is what refuses.
Gated = Annotated[str, "gated"]
# Text that may be as long as a source: Limits.max_source_bytes.
SourceText = Annotated[str, "source"]

# What an operation returns that does slow work first, outside the write lock: the rest of it.
Staging = Callable[[Transaction], Result]

# From a call's arguments, the scope that it belongs in. None leaves it in the call's project.
Home = Callable[[Session, Mapping[str, Any]], Scope | None]

Function = TypeVar("Function", bound=Callable[..., Result | Staging])
_LEFT_OUT = {
    "graph_purge": "graph_archive hides a node, and `memgraph erase` in a terminal removes its text for good.",
    **dict.fromkeys(("doc_watch_start", "doc_watch_stop"), "After doc_generate, each commit keeps the file current."),
}
_registered: dict[str, "Operation"] = {}


class Parameter(NamedTuple):
    name: str  # as callers write it
    keyword: str  # as the function spells it
    annotation: Any
    default: Any
    description: str

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    def is_marked(self, marker: str) -> bool:
        choices = (self.annotation, *get_args(self.annotation))
        return any(get_origin(choice) is Annotated and marker in get_args(choice)[1:] for choice in choices)


class Kind(Enum):
    """How the runner calls an operation. A READ or a WRITE may take the Session as its second parameter."""

    READ = auto()  # gets a View of the call's project
    READ_PROJECTS = auto()  # gets the Session, and opens the projects that it reads
    WRITE = auto()  # gets a Transaction to stage into
    PREPARED_WRITE = auto()  # gets the Session, does slow work outside the lock, and returns a Staging
    OWN_COMMIT = auto()  # gets the Session and commits by itself, so no batch can hold it
    BATCH = auto()  # gets the Session, and reads or writes as its operations do


def _home_of_node(session: Session, arguments: Mapping[str, Any]) -> Scope | None:
    """An operation on one node runs in the scope that holds it."""
    node = arguments.get("node") or arguments.get("old")
    located = locate(session, node) if isinstance(node, str) else None
    return located.scope if located else None


class Operation:
    """A declared function. Its keyword-only parameters are the caller's."""

    def __init__(
        self,
        function: Callable[..., Any],
        kind: Kind,
        example: Mapping[str, Any],
        modes: Iterable[str],
        listed: bool | Iterable[str],
        nested_only: bool,
        aliases: Mapping[str, str],
        home: Home | None = None,
    ) -> None:
        self.function = function
        self.name = function.__name__
        self.kind = kind
        self.example = example
        self.modes = frozenset(modes) - {AGENT}
        self.nested_only = nested_only
        self.aliases = aliases
        self.home = home or _home_of_node
        if nested_only or not listed:
            self.listed_in: frozenset[str] = frozenset()
        else:
            self.listed_in = self.modes if listed is True else self.modes & {*listed}
        if GENERAL in self.modes:
            self.modes |= {AGENT}
        if self.name in AGENT_TOOLS:
            self.listed_in |= {AGENT}

    @property
    def writes(self) -> bool:
        return self.kind not in (Kind.READ, Kind.READ_PROJECTS)

    def __call__(self, session: Session, view: View | None, arguments: Mapping[str, Any]) -> Result:
        given = (view, session) if self.kind in (Kind.READ, Kind.WRITE) else (session,)
        result: Result = self.function(*given[: self.function.__code__.co_argcount], **arguments)
        return result

    def prepare(self, session: Session, arguments: Mapping[str, Any]) -> Staging:
        """All that a write can do before it has the lock."""
        if "files" in arguments and "files" not in self.parameters:
            rest = {name: value for name, value in arguments.items() if name != "files"}
            return with_anchors(self.prepare(session, rest), arguments["files"])
        arguments = session.without_secrets(arguments)
        if self.kind is Kind.PREPARED_WRITE:
            staging: Staging = self.function(session, **arguments)
            return staging
        return lambda tx: self(session, tx, arguments)

    @cached_property
    def _documentation(self) -> tuple[str, str, dict[str, str]]:
        prose, _, arguments = inspect.cleandoc(self.function.__doc__ or "").partition("\nArgs:\n")
        summary, _, details = prose.strip().partition("\n\n")
        entries = re.findall(r"^    (\w+): (.*(?:\n        .*)*)", arguments, re.MULTILINE)
        paragraphs = "\n".join(" ".join(paragraph.split()) for paragraph in details.split("\n\n"))
        return " ".join(summary.split()), paragraphs, {name: " ".join(text.split()) for name, text in entries}

    @property
    def summary(self) -> str:
        """The docstring's first paragraph, which is all that a tool list carries."""
        return self._documentation[0]

    @property
    def details(self) -> str:
        return self._documentation[1]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        described = self._documentation[2]
        return {
            name: Parameter(name, keyword, parameter.annotation, parameter.default, described.get(name, ""))
            for keyword, parameter in inspect.signature(self.function).parameters.items()
            if parameter.kind is parameter.KEYWORD_ONLY
            for name in [keyword.removesuffix("_")]  # from_ is `from`
        }

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(p.name + '*' * p.required for p in self.parameters.values())})"


def operation(
    kind: Kind,
    *,
    example: Mapping[str, Any],
    modes: Iterable[str] = ALL_BUT_LEAN,
    listed: bool | Iterable[str] = True,
    nested_only: bool = False,
    aliases: Mapping[str, str] | None = None,
    home: Home | None = None,
) -> Callable[[Function], Function]:
    """Declare an operation.

    example: arguments for memory_help and the reference page.
    modes: the tool modes that allow it, at top level or nested.
    listed: False, or only some of its modes, keeps it out of tools/list.
        It is then found through memory_help and run through graph_batch.
    nested_only: refuse it outside graph_batch.
    aliases: other accepted names for its parameters.
    home: chooses the scope of a READ or a WRITE. By default, that which holds its `node`.
    """

    def register(function: Function) -> Function:
        declared = Operation(function, kind, example, modes, listed, nested_only, aliases or {}, home)
        _registered[function.__name__] = declared
        return function

    return register


@cache
def all_operations() -> dict[str, Operation]:
    for feature in FEATURES:
        for module in feature.operations:
            importlib.import_module(f"memgraph.features.{feature.name}.operations.{module}")
    return dict(sorted(_registered.items()))


def find_operation(name: str) -> Operation:
    """A caller that has imported the operation's module does not pay for importing the rest."""
    if found := _registered.get(name):
        return found
    bare = name.rpartition("__")[2]  # clients show a tool as mcp__server__tool
    if found := next((op for known, op in all_operations().items() if fold_key(known) == fold_key(bare)), None):
        return found
    advice = _LEFT_OUT.get(bare) or f"{did_you_mean(bare, all_operations())} memory_help lists them all."
    raise InvalidInput(f"Unknown tool {clip(name, 80)!r}. {advice.lstrip()}", code="unknown_tool")

"""An operation is one typed function with a docstring. Everything else about it is derived here."""

import importlib
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin

from memgraph.errors import InvalidInput
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.graph.wording import clip, did_you_mean
from memgraph.operations.modes import ALL_BUT_LEAN
from memgraph.operations.result import Result
from memgraph.operations.session import Session
from memgraph.storage.text import fold_key

# Required text that a PURE shape asks for: when it is missing, the shape is what refuses.
Gated = Annotated[str, "gated"]
# Text that may be as long as a source: Limits.max_source_bytes.
SourceText = Annotated[str, "source"]

# What an operation returns that does slow work first, outside the write lock: the rest of it.
Staging = Callable[[Transaction], Result]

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


class Operation:
    """The function's positional parameters say what it needs: a Transaction (it writes), a View (it reads),
    the Session, or one of the first two and the Session. Its keyword-only parameters are the caller's.
    One that takes the Session and returns a Staging writes too.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        example: Mapping[str, Any],
        modes: Iterable[str],
        listed: bool | Iterable[str],
        nested_only: bool,
        writes: bool,
        aliases: Mapping[str, str],
    ) -> None:
        self.function, self.name, self.example = function, function.__name__, example
        self.modes, self.nested_only, self.aliases = frozenset(modes), nested_only, aliases
        self.listed_in = (
            frozenset() if nested_only or not listed else self.modes if listed is True else self.modes & {*listed}
        )
        positional = function.__code__.co_varnames[: function.__code__.co_argcount]
        self.needs = [function.__annotations__[name] for name in positional]
        self.prepares = function.__annotations__["return"] == Staging
        self.writes = writes or self.prepares or Transaction in self.needs
        self.opens_view = self.needs[0] is not Session

    def __call__(self, session: Session, view: View | None, arguments: Mapping[str, Any]) -> Result:
        result: Result = self.function(*(session if need is Session else view for need in self.needs), **arguments)
        return result

    def prepare(self, session: Session, arguments: Mapping[str, Any]) -> Staging:
        """All that a write can do before it has the lock."""
        arguments = session.without_secrets(arguments)
        return self.function(session, **arguments) if self.prepares else lambda tx: self(session, tx, arguments)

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
    *,
    example: Mapping[str, Any],
    modes: Iterable[str] = ALL_BUT_LEAN,
    listed: bool | Iterable[str] = True,
    nested_only: bool = False,
    writes: bool = False,
    aliases: Mapping[str, str] | None = None,
) -> Callable[[Function], Function]:
    """Declare an operation.

    example: arguments for memory_help and the reference page.
    modes: the tool modes that allow it, at top level or nested.
    listed: False, or only some of its modes, keeps it out of tools/list.
        It is then found through memory_help and run through graph_batch.
    nested_only: refuse it outside graph_batch.
    writes: for one that takes only the Session and writes through `Session.write`.
    aliases: other accepted names for its parameters.
    """

    def register(function: Function) -> Function:
        _registered[function.__name__] = Operation(function, example, modes, listed, nested_only, writes, aliases or {})
        return function

    return register


@cache
def all_operations() -> dict[str, Operation]:
    import pkgutil

    package = importlib.import_module("memgraph.operations.tools")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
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

"""The process that runs the shapes of a project that has its own."""

from collections.abc import Callable
from functools import lru_cache
from typing import IO

from memgraph.gates.footprint import Triple
from memgraph.gates.shapes import Shapes
from memgraph.gates.tracing import trace
from memgraph.workers import Message, serve


@lru_cache(maxsize=1)
def _shapes(triples: tuple[Triple, ...]) -> Shapes:
    return Shapes(triples)


def _answer(request: Message, start_clock: Callable[[], None]) -> Message:
    """Without `data`, the shapes' footprint. With `limit_each_step`, the clock starts anew for every few nodes."""
    if not request.get("limit_each_step"):
        start_clock()
    try:
        shapes = _shapes(tuple(map(tuple, request["shapes"])))
        if "data" not in request:
            return trace(shapes)
        before_each_step = start_clock if request["limit_each_step"] else lambda: None
        return {"violations": shapes.validate(request["data"], request["candidates"], before_each_step)}
    except Exception as error:  # a project's shape can fail in any way: a bad regex, bad SPARQL
        return {"error": (str(error) or type(error).__name__).splitlines()[0]}


def main(replies: IO[bytes]) -> None:
    serve(replies, _answer)

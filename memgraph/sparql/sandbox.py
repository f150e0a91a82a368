"""Keeps a SPARQL worker, and kills it at the deadline or the memory cap. The next query starts another."""

from typing import Any

from memgraph import errors, workers
from memgraph.errors import InvalidInput
from memgraph.limits import Limits
from memgraph.storage.cancellation import stop_if_cancelled
from memgraph.storage.project import Project

_NARROW_IT = "Join the patterns on shared variables, or add a LIMIT."


class QueryStopped(InvalidInput):
    """The query is valid, and takes more time or memory than it may."""


class Sandbox:
    def __init__(self, limits: Limits, progress: workers.Report | None = None) -> None:
        """`progress` hears of the triples being loaded, which takes a while at a large project's first query."""
        self._progress = progress
        self._limits = limits
        self._worker = workers.Worker("memgraph.sparql.worker", check=stop_if_cancelled)

    def run(self, project: Project, sparql: str, **options: Any) -> dict[str, Any]:
        """`options` and the reply are those of `worker.evaluate`. `union` maps labels to projects' folders."""
        self._limits.check("max_query_bytes", len(sparql.encode()), "Bytes in the query", "Split it up.")
        address = project.log.address  # it travels by a pipe, never as an argument
        request = {
            "project": str(project.path),
            "database": (address.secret_url, str(address.cache)) if address else None,
            "reserved": project.reserved,
            "limits": self._limits,
            "sparql": sparql,
            **options,
        }
        reply = self._ask(request)
        if "error" in reply:
            raise getattr(errors, reply["error"])(reply["message"], code=reply["code"])
        return reply

    def close(self) -> None:
        self._worker.close()

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        limits = self._limits
        try:
            return self._worker.ask(
                request,
                seconds=limits.max_query_seconds,
                memory_mib=limits.max_query_memory_mib,
                progress=self._progress,
            )
        except workers.Crashed:
            raise InvalidInput(
                "The query crashed the SPARQL engine, most likely with a very long chain of terms. Split it up.",
                code="sparql_crash",
            ) from None
        except workers.OutOfTime:
            reached = f"{limits.describe('max_query_seconds')} seconds"
        except workers.OutOfMemory:
            reached = f"{limits.describe('max_query_memory_mib')} MiB"
        raise QueryStopped(f"The query was stopped at {reached}. {_NARROW_IT}", code="limit")

"""A project's own shapes. They may run without end, so they run in a process that is killed at a time limit."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from memgraph import workers
from memgraph.errors import StoreError
from memgraph.gates.findings import Finding
from memgraph.gates.footprint import Footprint, Step, Triple
from memgraph.gates.shapes import Violation, project_shape_files, shape_triples
from memgraph.storage import ontology
from memgraph.storage.project import Project


def own_shapes(project: Project) -> "OwnShapes | None":
    """Ready to run, as the files are now. The first call takes a second, so a write makes it before it locks."""
    files = project_shape_files(project.path)
    if not files:
        return None
    if project.log.address:
        raise StoreError(
            f"A project in a database has no shapes of its own, and no other machine would heed {files[0].parent}. "
            "Remove that folder; reading still works.",
            code="shapes",
        )
    stamps = [(path, path.stat().st_mtime_ns, path.stat().st_size) for path in files]
    held = project.attached.get("shapes")
    if isinstance(held, OwnShapes) and held.stamps == stamps and held.worker.running:
        return held
    worker = held.worker if isinstance(held, OwnShapes) else workers.Worker("memgraph.gates.worker")
    try:
        shapes = project.attached["shapes"] = OwnShapes(project, stamps, worker)
    except StoreError:
        worker.close()
        raise
    return shapes


class OwnShapes:
    """With the built-in ones, which they may refer to or switch off."""

    def __init__(self, project: Project, stamps: list[tuple[Path, int, int]], worker: workers.Worker) -> None:
        self.stamps = stamps
        self.worker = worker
        self._limits = project.limits
        self._files = [path for path, _, _ in stamps]
        own = shape_triples(self._files)
        self._triples = shape_triples(ontology.shape_files()) + own
        self.reads_facts = any("fact:" in value for _, _, value in own)  # in an IRI or in SPARQL
        traced = self._ask({})
        self.footprint = Footprint(traced["shapes"], traced["unbounded"], map(Step._make, traced["steps"]))

    def validate(
        self,
        triples: Iterable[Triple],
        candidates: Mapping[str, Collection[str]] | None = None,
        *,
        limit_each_step: bool = False,
        periods: int = 1,
    ) -> list[Violation]:
        """As `Shapes.validate`. The run as a whole gets `periods` times the time limit."""
        request = {
            "data": list(triples),
            "candidates": {shape: list(nodes) for shape, nodes in (candidates or {}).items()},
            "limit_each_step": limit_each_step,
        }
        found = self._ask(request, periods)["violations"]
        return [Violation(Finding(*finding), *rest) for finding, *rest in found]

    def close(self) -> None:
        self.worker.close()

    def _ask(self, request: workers.Message, periods: int = 1) -> workers.Message:
        files = ", ".join(map(str, self._files))
        try:
            reply = self.worker.ask(
                {"shapes": self._triples, **request}, seconds=self._limits.max_shape_seconds * periods
            )
        except workers.OutOfTime:
            raise StoreError(
                f"The shapes in {files} were stopped at {self._limits.describe('max_shape_seconds')} seconds, and "
                "nothing was stored. Look for an sh:pattern that repeats a repetition, or SPARQL that is not tied "
                "to $this. Mend or move that shape; reading still works.",
                code="limit",
            ) from None
        except workers.Crashed:
            reply = {"error": "it crashed the validator."}
        if "error" in reply:
            raise StoreError(
                f"A shape in {files} cannot be run: {reply['error']} Mend or move it; reading still works.",
                code="shapes",
            )
        return reply

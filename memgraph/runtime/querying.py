"""Hands a caller's SPARQL to the session's sandbox."""

from typing import Any

from memgraph.runtime.reach import project_label, select_projects
from memgraph.runtime.session import Session


def ask_sandbox(session: Session, sparql: str, *, projects: list[str] | None = None, **options: Any) -> dict[str, Any]:
    """`options` and the reply are those of sparql.worker.evaluate."""
    from memgraph.sparql.sandbox import Sandbox

    chosen = select_projects(session, projects) or [session.project]
    for project in chosen:
        session.read(lambda view: None, project)  # a rebuild shows its progress here, and damaged files are noted
    if projects:
        options["union"] = {project_label(session, project): str(project.path) for project in chosen}
    sandbox = session.pool.service("sparql", lambda: Sandbox(session.limits, session.settings.progress))
    return sandbox.run(session.project, sparql, **options)

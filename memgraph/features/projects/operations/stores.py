"""The projects of a store."""

from memgraph.graph.queries import node_count
from memgraph.graph.transaction import PROJECT_GRAPH, Transaction
from memgraph.graph.view import View
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.runtime.writing import transact
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, count


@operation(Kind.OWN_COMMIT, aliases={"name": "project"}, example={"project": "harbour", "goal": "Ship the job queue"})
def project_switch(session: Session, *, project: str, goal: str | None = None) -> Result:
    """Make a project the active one for this server, creating it if need be.

    Args:
        project: Its name.
        goal: What it is for.
    """
    previous, target = session.active_project.name, session.named(project)
    created, goal = not target.exists, session.without_secrets(goal)

    def describe(tx: Transaction) -> None:
        tx.project_uuid()
        about = tx.content(PROJECT_GRAPH)
        about.set("goal", goal or about.value("goal"))
        tx.put(about)

    if not session.dry_run:
        session.switch(project)
    try:
        if created or goal:
            transact(session, describe, target)
    except BaseException:
        session.switch(previous)
        raise
    verb = "Would switch to" if session.dry_run else "Created and switched to" if created else "Switched to"
    return Result(f"{verb} project {target.name}.", project=target.name, created=created)


@operation(Kind.READ_PROJECTS, example={})
def project_list(session: Session) -> Result:
    """The projects in this store. * marks the active one."""

    def summarise(view: View) -> dict[str, object]:
        about = view.get(PROJECT_GRAPH)
        nodes = node_count(view)
        return {
            "nodes": nodes,
            "goal": about.text("goal") if about else "",
            "uuid": about.text(Sys.UUID) if about else None,
        }

    active, lines, projects = session.active_project.name, [], []
    for name in session.project_names():
        project = session.open(session.settings.store / name)
        # Listing must not start a rebuild of every project in a fresh clone.
        about = session.read(summarise, project) if project.indexed or name == active else {}
        size = f" ({count(nodes, 'node')})" if isinstance(nodes := about.get("nodes"), int) else ""
        lines.append(
            f"{'*' if name == active else ' '} {name}{size}"
            + (f": {clip(str(about['goal']))}" if about.get("goal") else "")
        )
        projects.append({"name": name, **about})
    return Result(
        "\n".join(lines) or f"No projects yet. The first write creates {active}.",
        projects=projects,
        active=active,
    )

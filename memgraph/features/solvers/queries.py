"""What solvers and locks ask of the catalog. Each gives ids, or a count."""

from memgraph.graph.view import View
from memgraph.storage.vocabulary import Sys

# About a row of `attributes` called `task`: ?1 is Sys.SOLVER, and ?2 a solver's id or NULL for any.
_OF_SOLVER = "(?2 IS NULL OR EXISTS(SELECT 1 FROM attributes WHERE name = ?1 AND value = ?2 AND graph = task.graph))"


def queued_tasks(view: View, solver_id: str | None) -> list[str]:
    """Oldest first."""
    queued = f"SELECT graph FROM attributes AS task WHERE name = ?3 AND {_OF_SOLVER} ORDER BY value, graph"
    return view.catalog.column(queued, Sys.SOLVER, solver_id, Sys.QUEUED)


def count_finished(view: View, solver_id: str | None, outcome: str) -> int:
    finished = f"SELECT count(*) FROM attributes AS task WHERE name = ?3 AND value = ?4 AND {_OF_SOLVER}"
    return int(view.catalog.scalar(finished, Sys.SOLVER, solver_id, Sys.TASK_OUTCOME, outcome))


def last_changed(view: View, solver_id: str | None, most: int) -> list[str]:
    return view.catalog.column(
        "SELECT graph FROM attributes JOIN versions USING(graph) JOIN commits ON commits.id = commit_id"
        " WHERE name = ?1 AND (?2 IS NULL OR value = ?2) GROUP BY graph ORDER BY max(time) DESC, graph LIMIT ?3",
        Sys.SOLVER,
        solver_id,
        most,
    )


def lock_ids(view: View) -> list[str]:
    return view.catalog.column("SELECT graph FROM attributes WHERE name = ?", Sys.LOCKS)


def containing(view: View, node_id: str) -> list[str]:
    """The node, and those that contain it, however indirectly."""
    return view.catalog.column(
        "WITH RECURSIVE above(id) AS (SELECT ? UNION SELECT source FROM above"
        " JOIN holding_links ON target = above.id AND relation = 'contains') SELECT id FROM above",
        node_id,
    )

"""Learning's questions to the catalog."""

from memgraph.graph.learned import LEARNED, LEARNER
from memgraph.graph.view import Node, View
from memgraph.storage.vocabulary import Sys


def learned_groups(view: View) -> list[str]:
    return view.catalog.column("SELECT DISTINCT value FROM attributes WHERE name = ?", Sys.LEARNED_IN)


def learned_nodes(view: View) -> list[Node]:
    """Those that are not forgotten."""
    return view.nodes(f"WHERE {LEARNED} AND NOT forgotten")


def learned_commit_files(view: View) -> list[tuple[str, str]]:
    """Each as its folder and name."""
    files = "SELECT folder, name FROM files WHERE commit_id IN (SELECT id FROM commits WHERE agent = ?)"
    return view.catalog.rows(files, LEARNER)

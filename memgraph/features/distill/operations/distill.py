"""Promoting context files into the graph."""

from memgraph.errors import Refused
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session


@operation(Kind.OWN_COMMIT, example={"dry_run": True})
def memory_distill(session: Session, *, dry_run: bool = False, keep: bool = False) -> Result:
    """Promote the entries of this project's context files, and list the doubtful rest by file and line.

    It uses no language model, and applies each statement once. Files without residue move to archive/.

    Args:
        dry_run: Report, but change nothing.
        keep: Archive no file.
    """
    from memgraph.features.distill.folder import context_folder
    from memgraph.features.distill.run import distill

    if session.settings.shared_server:
        raise Refused(
            "This server is shared, and its context files are its owner's. Store your points with memory_remember.",
            code="shared_server",
        )
    return distill(session, context_folder(session.settings, session.project.name), keep=keep)

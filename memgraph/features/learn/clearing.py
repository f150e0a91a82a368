"""Removes all that was learned."""

from memgraph.features.learn import queries, state
from memgraph.features.learn.running import local_project, one_at_a_time
from memgraph.features.learn.writing import commit, remove
from memgraph.graph.transaction import Transaction
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.storage import durable
from memgraph.storage.log import relative_path
from memgraph.text.wording import count


def clear(session: Session) -> Result:
    """The commit files go, and their text with them. What was forgotten stays forgotten."""
    _, project = local_project(session)
    learned = session.read(queries.learned_nodes, project)
    if session.dry_run:
        return Result(f"Dry run: this would remove {count(len(learned), 'learned item')}.", removed=len(learned))

    def remove_the_rest(tx: Transaction) -> None:
        """Those that someone has edited or linked since are in that person's commits too."""
        for node in learned:
            remove(node.id, tx)

    with one_at_a_time(project):
        state.set_switch(project, state.PAUSED, True)
        durable.remove_folder(state.cache_folder(project))
        files = session.read(queries.learned_commit_files, project)
        with project.log.write_lock():
            project.log.remove([relative_path(folder, name) for folder, name in files])
        if files:
            project.discard_index()
            commit(session, project, remove_the_rest, session.agent, "Remove what was learned")
            project.cache.purge_other_kinds()
    text = f"Removed {count(len(learned), 'learned item')}. Nothing is learned again until you run `memgraph learn`."
    return Result(text, removed=len(learned))

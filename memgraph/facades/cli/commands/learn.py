import click

from memgraph.errors import InvalidInput
from memgraph.facades.shared.environment import as_path
from memgraph.facades.shared.learning import wanted_sources
from memgraph.facades.shared.terminal import json_option, open_session, show
from memgraph.features.learn import running, state
from memgraph.runtime.session import Session
from memgraph.storage.project import Project


@click.command("learn")
@click.option("--transcripts", metavar="DIR", multiple=True, help="Read the transcripts in this folder too.")
@click.option(
    "--read-transcripts/--no-transcripts",
    default=None,
    help="Turn the reading of this repository's transcripts on or off, from now on and for sessions too.",
)
@click.option("--clear", is_flag=True, help="Remove all that was learned, and stop sessions from learning.")
@click.option("--dry-run", is_flag=True, help="Read and report everything, and store nothing.")
@json_option
def command(
    transcripts: tuple[str, ...], read_transcripts: bool | None, clear: bool, dry_run: bool, as_json: bool
) -> None:
    """Learn what this repository and your past sessions already know.

    Reads decision records, commits that give a reason, agents' rules and memories, closed beads issues,
    and your Claude Code and Codex conversations about this repository. All of it is kept word for word in
    your local scope, outside the repository. It can be interrupted, and a later run adds only what is new.
    """
    wanted = wanted_sources(*map(as_path, transcripts))
    for folder in wanted.transcripts:
        if not folder.exists():
            raise InvalidInput(f"--transcripts: there is no {folder}. Name a folder with .jsonl files.")
    with open_session() as opened:
        session = opened.for_call(dry_run=dry_run)
        _, project = running.local_project(session)
        if read_transcripts is not None and not dry_run:
            state.set_switch(project, state.NO_TRANSCRIPTS, not read_transcripts)
        if clear:
            from memgraph.features.learn.clearing import clear as clear_learned

            return show(clear_learned(session), as_json=as_json)
        if not dry_run:
            state.set_switch(project, state.PAUSED, False)
        if read_transcripts is False:
            wanted = wanted._replace(with_transcripts=False)
        result = running.learn(session, wanted)
        show(result, as_json=as_json)
        if not dry_run and (result["added"] or result["updated"]):
            _embed(session, project, result["added"] + result["updated"])
    return None


def _embed(session: Session, project: Project, total: int) -> None:
    from memgraph.runtime.embeddings import embeddings_of

    done = 0

    def show_progress(step: int) -> None:
        nonlocal done
        if session.settings.progress and done < total:
            done = min(done + step, total)
            session.settings.progress("Embedding (all of it is searchable by keyword already)", done, total)

    embeddings_of(session).catch_up_now(project, show_progress)

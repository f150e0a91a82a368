import click

from memgraph.facades.cli.state_options import file_text, repo_option
from memgraph.facades.shared.environment import working_folder
from memgraph.facades.shared.learning import begin_learning
from memgraph.facades.shared.terminal import json_option, open_session, settings_for_command, show
from memgraph.features.state import adoption
from memgraph.features.state.repository import require_repository
from memgraph.runtime.result import Result
from memgraph.runtime.writing import write

_NEXT = (
    "Next: `memgraph record` what works, what is open and what already failed, then `memgraph reconcile` and "
    "`memgraph render -o STATE.md`."
)


@click.command("adopt")
@click.option("--survey", is_flag=True, help="Describe the history, docs and churn. Writes nothing.")
@click.option("--init", is_flag=True, help="Create the roots and begin the adoption epoch.")
@click.option("--record-body", metavar="FILE", help="The adoption record's text. Default: the survey.")
@click.option("--state-body", metavar="FILE", help="The text of the state graph's root.")
@click.option("--marker", metavar="RECORD", help="Begin the epoch at this record; older ones need no impact.")
@click.option("--workflow", is_flag=True, help=f"Write the pull-request check to {adoption.WORKFLOW}.")
@click.option("--force", is_flag=True, help="Adopt again, or replace an edited workflow.")
@repo_option
@json_option
def command(
    survey: bool,
    init: bool,
    record_body: str | None,
    state_body: str | None,
    marker: str | None,
    workflow: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Start recording in a repository that has a past. With no option: --survey and --init."""
    if not (survey or init or marker or workflow):
        survey = init = True
    steps = adoption.store_in_repository(settings_for_command(), working_folder()) if init else []
    with open_session() as session:
        root = require_repository(session)
        found = adoption.survey(root) if survey or init else Result("")
        steps += [found] if survey else []
        if init:
            texts = session.without_secrets([file_text(record_body) or found.text, file_text(state_body) or ""])
            steps.append(write(session, lambda tx: adoption.create_roots(tx, root, texts[0], texts[1], force)))
        if marker:
            steps.append(write(session, lambda tx: adoption.set_marker(tx, marker)))
        if workflow:
            steps.append(adoption.write_workflow(root, force))
    lines = [step.text for step in steps]
    lines += begin_learning(root) if init else []
    text = "\n".join([*lines, _NEXT] if init else lines)
    show(Result(text, **{name: value for step in steps for name, value in step.items()}), as_json=as_json)

import click

from memgraph.facades.cli.state_options import file_text, repo_option, run_state_tool
from memgraph.facades.shared.environment import working_folder
from memgraph.facades.shared.terminal import json_option
from memgraph.features.state.operations.records import state_record
from memgraph.features.state.repository import typed_artifact_paths


@click.command("record")
@click.option("--title", required=True, help="What was done, in a line.")
@click.option("--body", metavar="FILE", help="What, why, method and result; - for standard input.")
@click.option("--summary", help="The result in a sentence.")
@click.option("--parent", multiple=True, metavar="RECORD", help="A record that led to it. Default: the newest.")
@click.option("--root", is_flag=True, help="It has no parent.")
@click.option("--impact", multiple=True, metavar="'TARGET — DELTA'", help="What it changes. ' -- ' works for the dash.")
@click.option("--none", metavar="REASON", help="Why it changes no claim.")
@click.option("--cite", multiple=True, metavar="NODE", help="Another node that is evidence.")
@click.option("--artifact", multiple=True, metavar="PATH", help="A file of the repository that is evidence.")
@click.option("--allow-missing", is_flag=True, help="Accept artifacts that do not exist.")
@click.option("--tag", multiple=True, help="A label.")
@click.option("--created-at", metavar="DATE", help="When it happened, if not now.")
@click.option("--repo-auto", is_flag=True, expose_value=False, help="Note the git branch and commit (always done).")
@repo_option
@json_option
def command(
    title: str,
    body: str | None,
    summary: str | None,
    parent: tuple[str, ...],
    root: bool,
    impact: tuple[str, ...],
    none: str | None,
    cite: tuple[str, ...],
    artifact: tuple[str, ...],
    allow_missing: bool,
    tag: tuple[str, ...],
    created_at: str | None,
    as_json: bool,
) -> None:
    """Record a unit of work and its impact on what is true.

    \b
      memgraph record --title "Found a leak" --impact "NEW parser -- broken: it leaks on long input"
      memgraph record --title "Tried a pool" --impact "parser -- dead end: pooling only hides the leak"
      memgraph record --title "Fixed the leak" --impact "parser -- status broken -> working"
      memgraph record --title "Renamed a folder" --none "no behaviour changed"
    """
    if root and parent:
        raise click.UsageError("Give --parent or --root, not both.")
    paths = typed_artifact_paths(working_folder(), artifact, allow_missing=allow_missing)
    arguments = {
        "title": title,
        "body": file_text(body),
        "summary": summary,
        "parents": [] if root else list(parent) or None,
        "impacts": [{"target": line} for line in impact],
        "none": none,
        "cites": list(cite),
        "artifacts": paths,
        "tags": list(tag),
        "created_at": created_at,
    }
    run_state_tool(state_record.__name__, arguments, as_json=as_json)

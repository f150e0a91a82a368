import click

from memgraph.facades.cli.state_options import file_text, run_state_tool, view_option
from memgraph.facades.shared.terminal import json_option
from memgraph.features.state.operations.records import state_reconcile


@click.command("reconcile")
@click.argument("claim", required=False)
@click.option("--expect", metavar="VERSION", help="From `memgraph hwm`. Needed with CLAIM or --dismiss.")
@click.option("--text", help="CLAIM's new text.")
@click.option("--body", metavar="FILE", help="The same from a file; - for standard input.")
@click.option("--status", help="working, open, broken, blocked or superseded.")
@click.option("--prov", multiple=True, metavar="NODE", help="Evidence for CLAIM. Citing a record folds its impact.")
@click.option("--title", help="CLAIM's new title.")
@click.option("--parent", metavar="CLAIM", help="Move it under this claim, or under `root`.")
@click.option("--tag", multiple=True, help="CLAIM's tags.")
@click.option("--dismiss", type=(str, str), multiple=True, metavar="IMPACT REASON", help="Drop an impact or dead end.")
@click.option("--dry-run", is_flag=True, help="Show what would happen.")
@view_option
@json_option
def command(
    claim: str | None,
    expect: str | None,
    text: str | None,
    body: str | None,
    status: str | None,
    prov: tuple[str, ...],
    title: str | None,
    parent: str | None,
    tag: tuple[str, ...],
    dismiss: tuple[tuple[str, str], ...],
    dry_run: bool,
    view: str,
    as_json: bool,
) -> None:
    """Fold pending impacts into the claims, and list those that need judgement.

    CLAIM, a name, an id or 'NEW name', is rewritten in the same commit.

    \b
      memgraph reconcile
      memgraph reconcile Parser --text "The lexer leaks." --prov 3fa85f64 --expect 9c1e07aa
      memgraph reconcile --dismiss 3fa85f64 "measured on the wrong branch" --expect 9c1e07aa
    """
    if text and body:
        raise click.UsageError("Give --text or --body, not both.")
    fields = {"text": text or file_text(body), "status": status, "title": title, "parent": parent}
    given = {name: value for name, value in {**fields, "cites": list(prov), "tags": list(tag)}.items() if value}
    if bool(claim) != bool(given):
        raise click.UsageError("Give CLAIM together with --text, --body, --status, --prov, --title, --parent or --tag.")
    arguments = {
        "expect": expect,
        "updates": [{"claim": claim, **given}] if claim else None,
        "dismiss": [{"impact": impact, "reason": reason} for impact, reason in dismiss],
        "view": view,
        "dry_run": dry_run,
    }
    run_state_tool(state_reconcile.__name__, arguments, as_json=as_json)

import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.state.operations.why import state_why


@click.command("why")
@click.argument("claim", nargs=-1, required=True)
@click.option("--evidence-only", is_flag=True, help="Only the evidence, in full, to derive the claim again from.")
@json_option
def command(claim: tuple[str, ...], evidence_only: bool, as_json: bool) -> None:
    """Show the evidence for a claim, a dead end or any other node."""
    run_tool(state_why.__name__, {"claim": " ".join(claim), "evidence_only": evidence_only}, as_json=as_json)

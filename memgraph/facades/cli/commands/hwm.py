import click

from memgraph.facades.cli.state_options import run_state_tool, view_option
from memgraph.facades.shared.terminal import json_option, open_session, show
from memgraph.features.state.operations.records import state_pending
from memgraph.features.state.views import record_tips


@click.command("hwm")
@click.option("--tips", is_flag=True, help="List the records that have no child instead.")
@view_option
@json_option
def command(tips: bool, view: str, as_json: bool) -> None:
    """Show a view's high-water mark and version, and the records and impacts beyond it."""
    if not tips:
        run_state_tool(state_pending.__name__, {"view": view}, as_json=as_json, writes=False)
        return
    with open_session() as session:
        show(session.read(record_tips), as_json=as_json)

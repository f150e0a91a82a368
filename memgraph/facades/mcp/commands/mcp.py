import gc

import click

from memgraph.facades.shared.terminal import settings_for_command, warn
from memgraph.operations.session import Session


@click.command("mcp")
def command() -> None:
    """Serve MCP on standard input and output.

    TOOL_MODE chooses the tools: general (default), lean, full and others. PROJECT_DIR, DEFAULT_PROJECT
    and MEMORY_GRAPH_PATH work as they did for the servers that memgraph replaces.
    """
    settings = settings_for_command(server=True)
    warn(list(settings.notices))
    # Importing the SDK makes many objects and no garbage, so collecting meanwhile only costs time.
    gc.disable()
    import anyio

    from memgraph.facades.mcp.server import serve_stdio

    gc.freeze()
    gc.enable()
    with Session(settings) as session:
        anyio.run(serve_stdio, session)

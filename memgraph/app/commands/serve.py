import click

from memgraph.facades.shared.environment import as_path, variable
from memgraph.facades.shared.terminal import settings_for_command, warn
from memgraph.text.wording import first_few


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8848, show_default=True, help="0 takes a free one.")
@click.option("--token", help="A token with every right. MEMGRAPH_TOKEN keeps it out of the process list.")
@click.option("--tokens", "token_file", metavar="FILE", help="A TOML file of tokens, each with its own rights.")
@click.option(
    "--allow-host",
    "allowed_hosts",
    metavar="NAME",
    multiple=True,
    help="A DNS name that clients use, with a proxy's port if unusual. Repeatable.",
)
@click.option("--read-only", is_flag=True, help="Refuse every write, whatever the token.")
@click.option("--personal", is_flag=True, help="Also consult your personal memory, as a local server does.")
def command(
    host: str,
    port: int,
    token: str | None,
    token_file: str | None,
    allowed_hosts: tuple[str, ...],
    read_only: bool,
    personal: bool,
) -> None:
    """Serve the store over HTTP, to many clients at once.

    MCP is at /mcp, read-only SPARQL at /sparql, the web view at / and a health check at /health.
    Local commands and servers may go on using the store. TOOL_MODE chooses the tools.

    \b
    A --tokens file has a table for each holder, and is read again when it changes:
      [ci]
      token = "a-long-random-text"
      read_only = true        # optional
      project = "harbour"     # optional: the only project it reaches
    """
    from memgraph.app.team_server import team_server
    from memgraph.facades.http.running import run_app
    from memgraph.facades.http.sessions import SharedSession
    from memgraph.facades.http.tokens import Tokens
    from memgraph.facades.mcp.progress import note_progress

    settings = settings_for_command(server=True)._replace(read_only=read_only, progress=note_progress)
    warn(list(settings.notices))
    if token is None and token_file is None:
        token = variable("MEMGRAPH_TOKEN") or variable("MEMORY_GRAPH_TOKEN")
    tokens = Tokens(token, None if token_file is None else as_path(token_file))

    def announce(url: str) -> None:
        others = [name for name in session.project_names() if name != session.project.name]
        warn(
            [
                f"Serving project {settings.project} of {settings.store_name} at {url}",
                *([f"  Also its projects {first_few(others, 8)}"] if others else []),
                f"  MCP {url}/mcp   SPARQL {url}/sparql",
                "  Every request needs a token."
                if tokens.required
                else "  No token: open to all users of this machine.",
            ]
        )

    session = SharedSession(settings, personal=personal)
    with session:
        run_app(team_server(session, host, tokens, allowed_hosts), host, port, announce)

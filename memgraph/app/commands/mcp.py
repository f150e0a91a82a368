import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from memgraph.facades.shared.environment import as_path, variable
from memgraph.facades.shared.terminal import remote_for_command, settings_for_command, warn
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings

_HANDSHAKE_SECONDS = 0.3


@click.command("mcp")
def command() -> None:
    """Serve MCP on standard input and output.

    TOOL_MODE chooses the tools: general (default), agent, lean, full and others. PROJECT_DIR, DEFAULT_PROJECT
    and MEMORY_GRAPH_PATH work as they did for the servers that memgraph replaces. Pending context
    files are distilled in the background, unless MEMGRAPH_AUTO_DISTILL is off. With MEMGRAPH_URL, every
    call is passed on to that server.
    """
    sys.stdout = sys.stderr  # only the protocol may reach the client
    # Ctrl-C ends it at once, even in a long call. A store is safe from a kill at any moment.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if (folder := variable("MEMGRAPH_FOLDER")) and os.path.isdir(as_path(folder)):
        os.chdir(as_path(folder))  # an editor may start a server anywhere
    settings = settings_for_command(server=True)
    warn(list(settings.notices))
    remote = remote_for_command()
    session = Session(settings._replace(progress=_note_progress))  # with a remote, for the private scopes
    if not remote and not settings.in_database:
        session.project.build_ahead()  # before the SDK, which takes a second to import
    # Importing it makes many objects and no garbage, so collecting meanwhile only costs time.
    gc.disable()
    import anyio

    from memgraph.facades.mcp.server import serve_stdio

    gc.freeze()
    gc.enable()
    if remote:
        from memgraph.facades.mcp.relay import relay_stdio

        with session:
            anyio.run(relay_stdio, remote, settings, _hooks_of(session))
        return
    with _distilling(settings), session:
        anyio.run(serve_stdio, session, _hooks_of(session))


def _note_progress(label: str, done: int, total: int) -> None:
    from memgraph.facades.mcp.progress import note_progress  # imports the SDK

    note_progress(label, done, total)


def _hooks_of(session: Session) -> Callable[[dict[str, Any]], str]:
    options = click.get_current_context().find_root().params

    def answer_hook(arguments: dict[str, Any]) -> str:
        from memgraph.facades.hooks.hook import Host
        from memgraph.facades.hooks.served import answer_as_tool

        return answer_as_tool(Host(options.get("store"), options.get("project"), session), arguments)

    return answer_hook


@contextmanager
def _distilling(settings: Settings) -> Iterator[None]:
    """On a thread with its own session, once the handshake has had its turn. It ends before the server does."""
    leaving = threading.Event()

    def work() -> None:
        leaving.wait(_HANDSHAKE_SECONDS)
        from memgraph.features.distill.folder import context_folder, distills_by_itself

        try:
            if distills_by_itself(settings) and context_folder(settings).files():
                from memgraph.features.distill.run import distill_changes

                with Session(settings) as session:
                    if result := distill_changes(session):
                        warn([result.text])
        except Exception as error:
            warn([f"Context files were not distilled: {error} `memgraph distill` tries again."])

    thread = threading.Thread(target=work, name="distill", daemon=True)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        thread.join(settings.limits.max_lock_seconds)

import sys
import threading
from urllib.parse import urlencode

import click

from memgraph.facades.shared.environment import user_folder, variable
from memgraph.facades.shared.terminal import ProgressBar, remote_for_command, say, settings_for_command, warn


@click.command("ui")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--read-only", is_flag=True, help="Refuse every change.")
@click.option("--token", help="Keep other users of this machine out. The printed address signs you in.")
def command(port: int, no_browser: bool, read_only: bool, token: str | None) -> None:
    """See and correct the memory in a browser.

    The page is served to this machine only, until Ctrl-C. To share it, use `memgraph serve`.
    """
    if remote := remote_for_command():
        warn(
            [
                (
                    "MEMGRAPH_URL names a server, which has the page. Add ?token=TOKEN if it asks; "
                    "--store shows a local store."
                )
            ]
        )
        return _show(remote.url, no_browser)

    from starlette.applications import Starlette

    from memgraph.facades.http.guard import Guard
    from memgraph.facades.http.running import run_app
    from memgraph.facades.http.sessions import SharedSession, session_for
    from memgraph.facades.http.tokens import Tokens
    from memgraph.facades.shared.hook_files import HookFiles
    from memgraph.facades.web.app import web_routes

    def announce(url: str) -> None:
        _show(f"{url}/?{urlencode({'token': token})}" if token else f"{url}/", no_browser)
        warn([f"Showing project {settings.project} of {settings.store_name}. Ctrl-C stops."])

    settings = settings_for_command()._replace(read_only=read_only, progress=ProgressBar())
    session = SharedSession(settings, personal=True, for_owner=True)
    with session:
        routes = web_routes(session_for, HookFiles(user_folder()))
        app = Guard(Starlette(routes=routes), session, host="127.0.0.1", tokens=Tokens(token))
        return run_app(app, "127.0.0.1", port, announce)


def _show(url: str, no_browser: bool) -> None:
    say(url)
    # Without a screen, Python would start a text browser in this terminal.
    has_screen = sys.platform in ("win32", "darwin") or any(map(variable, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if has_screen and not no_browser:
        import webbrowser

        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

"""What terminal commands share: opening a session, printing, exit codes."""

import errno
import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO, TYPE_CHECKING, Any

import click

from memgraph.errors import InvalidInput, MemgraphError
from memgraph.facades.shared.environment import as_path, read_limits, read_settings, variable
from memgraph.runtime import runner
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings
from memgraph.storage.files import TooLarge, read_limited, read_stream
from memgraph.text.dates import timestamp
from memgraph.text.decode import decode_unicode
from memgraph.text.escaping import for_terminal

if TYPE_CHECKING:
    from memgraph.facades.shared.remote import Remote

FINDINGS, REFUSED = 1, 2

json_option = click.option("--json", "as_json", is_flag=True, help="Print the data as JSON.")


class Subcommands(click.Group):
    """Takes `ls` and `list` for each other, as the inherited commands use both."""

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        return self.commands.get(name) or self.commands.get({"ls": "list", "list": "ls"}.get(name, ""))


def settings_for_command(*, server: bool = False) -> Settings:
    params = click.get_current_context().find_root().params
    return read_settings(params.get("store"), params.get("project"), server=server)


def remote_for_command() -> "Remote | None":
    """The server that stands in for the local store, if MEMGRAPH_URL names one."""
    if not variable("MEMGRAPH_URL"):
        return None
    from memgraph.facades.shared.remote import remote_server

    params = click.get_current_context().find_root().params
    return remote_server(params.get("store"), params.get("project"))


@contextmanager
def open_session(*, mode: str | None = None) -> Iterator[Session]:
    """A session scoped to one call. Notices that the command has not shown go to standard error."""
    settings = settings_for_command()
    with Session(settings._replace(progress=ProgressBar(), mode=mode or settings.mode)) as session:
        if remote_for_command():
            say(f"This command uses the local store {session.settings.store_name}, not MEMGRAPH_URL.", error=True)
        scope = session.for_call()
        yield scope
        warn(scope.notices())


def run_tool(
    name: str, params: dict[str, Any] | str, *, as_json: bool = False, reword: Callable[[str], str] = str
) -> Result:
    """Runs it on the remote server if there is one, and prints the result. `reword` adapts it to a terminal."""
    if remote := remote_for_command():
        result = remote.call(name, params, agent=settings_for_command().agent)
        result.text = reword(result.text)
        show(result, as_json=as_json)
        return result
    with open_session() as session:
        result = runner.call(session, name, params)
        result.text = reword(result.text)
        show(result, as_json=as_json)
    return result


def show(result: Result, *, as_json: bool = False) -> None:
    say(to_json(result) if as_json else result.text)
    warn(result.notices)


def to_json(data: Any, *, indent: int | None = 2) -> str:
    return json.dumps(
        data,
        ensure_ascii=False,
        indent=indent,
        default=lambda value: timestamp(value) if isinstance(value, datetime) else str(value),
    )


def say(text: str, *, error: bool = False) -> None:
    """Stored text must not drive the terminal. Through a pipe it stays exactly as it is."""
    stream = sys.stderr if error else sys.stdout
    if stream.isatty():
        text = for_terminal(text)
    with _until_reader_leaves(stream):
        stream.write(text + "\n")


@contextmanager
def _until_reader_leaves(stream: IO[Any]) -> Iterator[None]:
    """After `| head`, ends the command quietly. As an OSError, that would be taken for a fault of the store."""
    try:
        yield
        stream.flush()
    except OSError as error:
        if error.errno != errno.EPIPE and (sys.platform, error.errno) != ("win32", errno.EINVAL):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # Python flushes once more as it ends
        sys.exit(FINDINGS)


@contextmanager
def byte_output() -> Iterator[IO[bytes]]:
    """Exact through a pipe. In a terminal it is text like any other."""
    if sys.stdout.isatty():
        collected = io.BytesIO()
        yield collected
        say(collected.getvalue().decode(errors="replace").removesuffix("\n").removesuffix("\r"))
        return
    with _until_reader_leaves(sys.stdout):
        yield sys.stdout.buffer


def warn(notices: list[str]) -> None:
    for notice in notices:
        say(notice, error=True)


def write_exactly(text: str) -> None:
    with byte_output() as output:
        output.write(text.encode())


class ProgressBar:
    """On standard error: a bar in a terminal, and otherwise one line per long step."""

    def __init__(self) -> None:
        self._label = ""
        self._bar: Any = None

    def __call__(self, label: str, done: int, total: int) -> None:
        if label != self._label:
            self._label = label
            self._bar = click.progressbar(
                length=total, label=label, file=sys.stderr, show_pos=True, hidden=total < 1_000
            )
        self._bar.update(done - self._bar.pos)
        if done >= total:
            self._bar.render_finish()
            self._label = ""


def completing(
    candidates: Callable[[Session, str], list[str]],
) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """A shell-completion callback that never fails, and never builds an index."""

    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        params = context.find_root().params
        try:
            with Session(read_settings(params.get("store"), params.get("project"))) as session:
                return candidates(session, typed) if session.project.indexed else []
        except MemgraphError:
            return []

    return complete


def read_text(argument: str) -> str:
    """The argument itself, the file after @, or standard input for -."""
    if argument != "-" and not argument.startswith("@"):
        return argument
    source = "standard input" if argument == "-" else argument[1:]
    limit = read_limits().max_import_bytes, "max_import_bytes"
    try:
        data = read_stream(sys.stdin.buffer, *limit) if argument == "-" else read_limited(as_path(source), *limit)
        return decode_unicode(data)
    except TooLarge as error:
        raise InvalidInput(f"Cannot read {source}: {error}. Give it in parts.", code="limit") from error
    except OSError as error:
        raise InvalidInput(f"Cannot read {source}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise InvalidInput(f"{source} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from error

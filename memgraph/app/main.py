"""The `memgraph` program. A command is a module in a `commands` folder, imported only when it is run."""

import gc
import importlib
import io
import os
import sys
from contextlib import redirect_stdout
from typing import Any

import click

from memgraph import __version__
from memgraph.errors import MemgraphError, NotFound

_PACKAGE = os.path.dirname(os.path.dirname(__file__))

# The headings of --help. A command that is not named here is listed under the last.
_TOPICS = {
    "Set up": "init learn doctor upgrade uninstall completion",
    "Remember": "remember forget confirm",
    "Read": "orient search recall why ask reflect query",
    "Review": "stale review diff merge keep gaps",
    "History and repair": "log show revert check settle erase",
    "Serve and exchange": "mcp ui serve import export push",
    "Hooks": "hooks hook distill gate pulse misses",
    "Records and claims": "record reconcile hwm render adopt views artifacts tags dispatch",
    "Other": "",
}
# What people try first, and what does it here.
_GUESSES = {
    "help": "--help",
    "version": "--version",
    "status": "orient",
    "list": "reflect",
    "history": "log",
    "add": "remember",
    "link": "call memory_link",
    "delete": "forget",
}


def _command_modules() -> dict[str, str]:
    owners = [f"facades.{name}" for name in os.listdir(os.path.join(_PACKAGE, "facades"))] + ["app"]
    folders = {owner: os.path.join(_PACKAGE, *owner.split("."), "commands") for owner in owners}
    return {
        file[:-3].removesuffix("_"): f"memgraph.{owner}.commands.{file[:-3]}"  # import_.py is `import`
        for owner, folder in folders.items()
        if os.path.isdir(folder)
        for file in os.listdir(folder)
        if file.endswith(".py") and not file.startswith("_")
    }


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return sorted(_command_modules())

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        module = _command_modules().get(name)
        with redirect_stdout(sys.stderr):  # standard output is for programs, whatever a dependency prints at import
            return importlib.import_module(module).command if module else None

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        unlisted = self.list_commands(context)
        width = max(map(len, unlisted))
        for topic, names in _TOPICS.items():
            rows = []
            for name in names.split() or [*unlisted]:
                unlisted.remove(name)
                if command := self.get_command(context, name):
                    rows.append((name.ljust(width), command.get_short_help_str(200)))
            with formatter.section(topic):
                formatter.write_dl(rows)

    def resolve_command(
        self, context: click.Context, arguments: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if arguments[0] not in _command_modules() and arguments[0][:1].isalpha() and not context.resilient_parsing:
            from memgraph.text.wording import did_you_mean

            meant = _GUESSES.get(arguments[0])
            hint = f" Try `memgraph {meant}`." if meant else did_you_mean(arguments[0], _command_modules())
            context.fail(f"No such command {arguments[0]!r}.{hint}")
        return super().resolve_command(context, arguments)

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        try:
            return super().parse_args(context, arguments)
        except click.NoSuchOption as error:
            if error.option_name != "--json":
                raise
            raise click.UsageError("--json goes after the command: memgraph orient --json", error.ctx) from None

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except click.NoSuchOption as error:
            if error.option_name not in ("--store", "--project"):
                raise
            example = f"memgraph {error.option_name} ... {context.invoked_subcommand}"
            raise click.UsageError(f"{error.option_name} goes before the command: {example}", error.ctx) from None
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            from memgraph.text.redaction import redact

            # It may quote a database's address that was out of place.
            raise click.UsageError(redact(error.format_message(), []), error.ctx) from None
        except MemgraphError as error:
            from memgraph.facades.cli.advice import with_commands
            from memgraph.facades.shared.terminal import FINDINGS, REFUSED, say

            say(with_commands(str(error), context.invoked_subcommand or ""), error=True)
            context.exit(FINDINGS if isinstance(error, NotFound) else REFUSED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--store",
    type=click.Path(),
    metavar="DIR",
    help="A folder or a postgresql:// address. "
    "Default: MEMGRAPH_STORE, else the nearest .memgraph folder, else the per-user store.",
)
@click.option("--project", metavar="NAME", help="Default: MEMGRAPH_PROJECT, else the store's default.")
@click.version_option(__version__, prog_name="memgraph")
def program(store: str | None, project: str | None) -> None:
    """Memory for AI agents: what is true now, why, and what already failed.

    To begin, run `memgraph init` in your repository.

    Exit codes: 0 success, 1 findings or not found, 2 usage error or refusal.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the same bytes on every system, whatever the locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    arguments = sys.argv[1:]
    if sys.getfilesystemencoding() == "ascii":  # then other bytes arrived as escapes
        arguments = [os.fsencode(argument).decode("utf-8", "surrogateescape") for argument in arguments]
    try:
        program(arguments, prog_name="memgraph", windows_expand_args=False)
    finally:
        gc.freeze()  # all is closed by now, and the collections at exit would take a tenth of a short command's time

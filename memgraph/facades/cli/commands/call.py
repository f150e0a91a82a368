import re

import click

from memgraph.errors import InvalidInput
from memgraph.facades.shared.terminal import json_option, read_text, run_tool
from memgraph.runtime.registry import all_operations


@click.command("call")
@click.argument(
    "tool",
    shell_complete=lambda context, parameter, typed: [name for name in all_operations() if name.startswith(typed)],
)
@click.argument("arguments", metavar="[JSON]", default="{}")
@json_option
def command(tool: str, arguments: str, as_json: bool) -> None:
    """Run any tool. Writing is safe beside a running server.

    JSON is the arguments, @FILE, or - for standard input. `memgraph call memory_help` lists the tools.

    \b
      memgraph call memory_store_resource '{"model": "Person", "properties": {"name": "Ada"}}'
    """
    if re.match(r"'?\{\s*\w+\s*:|'\{", arguments):
        raise InvalidInput(
            "The arguments are not valid JSON: keys need double quotes, which cmd and older PowerShell take away. "
            'Put the JSON in a file and pass "@FILE", or pipe it to -.'
        )
    run_tool(tool, read_text(arguments), as_json=as_json)

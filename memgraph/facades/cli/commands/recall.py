import click

from memgraph.errors import InvalidInput
from memgraph.facades.shared.terminal import completing, json_option, run_tool
from memgraph.features.memory.operations.recall import memory_recall
from memgraph.graph.resolve import names_starting


@click.command("recall")
@click.argument(
    "words",
    nargs=-1,
    metavar="[MODEL] NAME",
    shell_complete=completing(lambda session, typed: session.read(lambda view: names_starting(view, typed))),
)
@click.option("--depth", type=click.IntRange(1, 2), default=1, show_default=True, help="How many links to follow.")
@click.option("--as-of", metavar="DATE", help="Show it as of this date, such as 2026-03-01 or '3 days ago'.")
@click.option(
    "--clock",
    type=click.Choice(["valid", "believed"]),
    default="valid",
    help="With --as-of: what was true then (default), or what was believed then.",
)
@click.option("--explain", is_flag=True, help="Print only the SPARQL that finds the nodes, for `memgraph query`.")
@click.option("--file", metavar="PATH", help="Show the notes on a file, folder, glob or PATH#SYMBOL instead.")
@json_option
def command(
    words: tuple[str, ...], depth: int, as_of: str | None, clock: str, explain: bool, file: str | None, as_json: bool
) -> None:
    """Show a node, its origin story and its links.

    NAME is a name, an alias or an id.

    \b
      memgraph recall Person Ada --depth 2
      memgraph recall "Poll the queue" --as-of 2026-03-01 --clock believed
      memgraph recall Ada --explain | memgraph query -
      memgraph recall --file src/jobs.py
    """
    options: dict[str, object] = {"depth": depth, "as_of": as_of, "clock": clock}
    if explain:
        options["explain"] = True
    if file:
        options["file"] = file
    elif not words:
        raise click.UsageError("Missing argument '[MODEL] NAME'. Give a name, or --file.")
    if len(words) > 1:
        try:
            run_tool(
                memory_recall.__name__, {"model": words[0], "name": " ".join(words[1:]), **options}, as_json=as_json
            )
            return
        except InvalidInput as error:
            if error.code != "unknown_model":
                raise
    run_tool(memory_recall.__name__, {"name": " ".join(words), **options}, as_json=as_json)

import sys

import click

from memgraph.facades.shared.terminal import FINDINGS, json_option, run_tool


@click.command("ask")
@click.argument("question", nargs=-1, required=True)
@click.option("--explain", is_flag=True, help="Also show how the question was read, and the SPARQL.")
@json_option
def command(question: tuple[str, ...], explain: bool, as_json: bool) -> None:
    """Answer a question about links, with no language model.

    A question that cannot be planned as SPARQL is searched for instead. Exits 1 if nothing is found, or
    the answer is no.

    \b
      memgraph ask "what decisions affect the projects that use Postgres?"
    """
    from memgraph.features.memory.operations.asking import memory_ask

    result = run_tool(memory_ask.__name__, {"question": " ".join(question), "explain": explain}, as_json=as_json)
    if not (result.get("answer") or result.get("answers")):
        sys.exit(FINDINGS)

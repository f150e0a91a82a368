import sys

import click

from memgraph.facades.shared.terminal import FINDINGS, json_option, open_session, say, show
from memgraph.features.review.branch import branch_entries
from memgraph.features.review.markdown import SECTIONS, as_markdown
from memgraph.runtime.result import Result

_FAILURES = ("stale", "conflicts")


def _failures(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[str]:
    choice = click.Choice(_FAILURES, case_sensitive=False)
    return [choice.convert(word, parameter, context) for word in " ".join(given).replace(",", " ").split()]


@click.command("diff")
@click.argument("ref")
@click.option(
    "--fail-on",
    multiple=True,
    callback=_failures,
    metavar="stale,conflicts",
    help="Exit 1 if the branch leaves any of these.",
)
@click.option("--full", is_flag=True, help="Cut no text short.")
@json_option
def command(ref: str, fail_on: list[str], full: bool, as_json: bool) -> None:
    """Say what this branch taught the memory, as Markdown.

    It covers everything since the branch left the git revision REF, the working tree included, and names the notes
    that the branch's code made stale.

    \b
      memgraph diff main
    """
    with open_session() as session:
        session.existing(session.project.name)
        entries = session.read(lambda view: branch_entries(session, view, ref))
        data = {name: [entry.as_data() for entry in entries if entry.section == name] for name in SECTIONS}
        show(Result(as_markdown(entries, ref, full=full), **data), as_json=as_json)
    if failed := [name for name in _FAILURES if name in fail_on and data[name]]:
        say(f"Failing on: {', '.join(failed)}. `memgraph review` gives the remedies.", error=True)
        sys.exit(FINDINGS)

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memgraph.errors import Refused
from memgraph.facades.shared.environment import variable
from memgraph.facades.shared.terminal import FINDINGS, ProgressBar, json_option, open_session, show, warn, write_exactly
from memgraph.features.transfer.mirror.branch import reason_to_stand_down
from memgraph.runtime.installation import NAME_THE_SOURCE, UNKNOWN_SOURCE, with_install_source
from memgraph.runtime.modes import FULL
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.text.wording import count, first_few

if TYPE_CHECKING:
    from memgraph.features.transfer.mirror.pushing import Differences
    from memgraph.graph.view import View


@click.command("push")
@click.option("--dry-run", is_flag=True, help="Say what would be sent, and send nothing.")
@click.option("--verify", is_flag=True, help="Send nothing; read every triple back, and exit 1 if any differs.")
@click.option("--repair", is_flag=True, help="Read every triple back, and send what differs.")
@click.option("--require-mirror", is_flag=True, help="Exit 2 where the command would stand down.")
@click.option("--allow-any-branch", is_flag=True, help="Do not stand down off the publish branch.")
@click.option("--workflow", is_flag=True, help="Print a GitHub Actions workflow that pushes after each merge.")
@json_option
def command(
    dry_run: bool,
    verify: bool,
    repair: bool,
    require_mirror: bool,
    allow_any_branch: bool,
    workflow: bool,
    as_json: bool,
) -> None:
    """Mirror the project's current graphs to a SPARQL 1.1 store.

    Only what changed is sent, and an interrupted push carries on when run again. With no mirror, or off
    the publish branch, it stands down and exits 0. The mirror is never read from the store's own files:

    \b
      MEMGRAPH_MIRROR_URL        the update endpoint, such as http://localhost:7878/update
      MEMGRAPH_MIRROR_QUERY_URL  the query endpoint, if it cannot be told from that
      MEMGRAPH_MIRROR_TOKEN      a bearer token; or MEMGRAPH_MIRROR_USER and MEMGRAPH_MIRROR_PASSWORD
      MEMGRAPH_MIRROR_BRANCH     the publish branch; by default the repository's default branch
    """
    if workflow:
        text = with_install_source((Path(__file__).parents[1] / "publish-memory.yml").read_text(encoding="utf-8"))
        if UNKNOWN_SOURCE in text:
            warn([NAME_THE_SOURCE])
        return write_exactly(text)
    if verify and repair:
        raise click.UsageError("--verify sends nothing and --repair does. Give one of them.")

    def push(view: "View") -> Result:
        from memgraph.facades.mirror.endpoint import Endpoint
        from memgraph.features.transfer.mirror.pushing import Mirror
        from memgraph.graph.queries import project_uuids

        uuids = project_uuids(view)
        if not uuids:
            return stand_down(f"project {view.project.name} of {session.settings.store_name} holds nothing yet")
        endpoint = Endpoint(
            variable("MEMGRAPH_MIRROR_URL") or "",
            variable("MEMGRAPH_MIRROR_QUERY_URL"),
            token=variable("MEMGRAPH_MIRROR_TOKEN"),
            user=variable("MEMGRAPH_MIRROR_USER"),
            password=variable("MEMGRAPH_MIRROR_PASSWORD"),
        )
        mirror = Mirror(view, uuids, endpoint, ProgressBar())
        differences = mirror.differences(read_back=verify or repair)
        if not verify and not dry_run:
            mirror.mend(differences)
        status = _status(differences, verify=verify, dry_run=dry_run)
        text = _describe(
            view, status, differences, f"{count(mirror.size, 'graph')} of {view.project.name}", endpoint.url
        )
        return Result(text, status=status, mirror=endpoint.url, graphs=mirror.size, **_amounts(differences))

    def stand_down(reason: str) -> Result:
        if require_mirror:
            raise Refused(f"A mirror is required, but {reason}. See `memgraph push --help`.", code="mirror")
        return Result(f"Standing down: {reason}.", status="stood_down", reason=reason)

    # TOOL_MODE must not bring the reserved graphs into a mirror.
    with open_session(mode=FULL) as session:
        reason = _obstacle(session, any_branch=allow_any_branch)
        result = stand_down(reason) if reason else session.read(push)
        show(result, as_json=as_json)
    sys.exit(FINDINGS if result["status"] == "differs" else 0)


def _obstacle(session: Session, *, any_branch: bool) -> str | None:
    if not variable("MEMGRAPH_MIRROR_URL"):
        return "no mirror is set (MEMGRAPH_MIRROR_URL names a SPARQL update endpoint)"
    session.existing(session.project.name)
    if any_branch or session.settings.in_database or session.settings.store == session.settings.personal_store:
        return None
    reason = reason_to_stand_down(session.settings.store, variable("MEMGRAPH_MIRROR_BRANCH"))
    return reason and f"{reason} (see MEMGRAPH_MIRROR_BRANCH and --allow-any-branch)"


def _status(differences: "Differences", *, verify: bool, dry_run: bool) -> str:
    if verify:
        return "differs" if any(differences) else "verified"
    return "current" if not any(differences) else "would_push" if dry_run else "pushed"


def _amounts(differences: "Differences") -> dict[str, int]:
    return {kind: len(graphs) for kind, graphs in differences._asdict().items()}


def _describe(view: "View", status: str, differences: "Differences", whole: str, url: str) -> str:
    missing, changed, surplus = map(len, differences)
    amounts = f"{missing:,} new, {changed:,} changed and {surplus:,} removed"
    if status != "differs":
        return {
            "verified": f"Verified: {url} holds the {whole}, triple for triple.",
            "current": f"Nothing to send: {url} has the {whole}.",
            "would_push": f"Dry run: would push {amounts} graphs to {url}.",
            "pushed": f"Pushed {amounts} graphs. {url} now has the {whole}.",
        }[status]
    lines = [
        f"  {len(graphs):,} {kind}: {first_few([view.short(graph) for graph in graphs[:5]], 5)}"
        + (", ..." if len(graphs) > 5 else "")
        for kind, graphs in differences._asdict().items()
        if graphs
    ]
    return "\n".join([f"{url} differs from the {whole}:", *lines, "`memgraph push --repair` mends it."])

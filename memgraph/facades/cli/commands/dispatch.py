import sys

import click

from memgraph.errors import Refused
from memgraph.facades.cli.state_options import repo_option
from memgraph.facades.shared.terminal import FINDINGS, Subcommands, json_option, open_session, say, show
from memgraph.features.state import lanes
from memgraph.features.state.repository import require_repository
from memgraph.runtime.result import Result
from memgraph.text.wording import count


@click.group("dispatch", cls=Subcommands)
def command() -> None:
    """Run work in parallel lanes: git worktrees on lane/NAME branches."""


@command.command("open")
@click.argument("lane", required=False)
@click.option("--at", "target", metavar="TARGET", help="A claim, or a goal in words. Default: the frontier.")
@click.option("--budget", type=click.IntRange(1), default=1, show_default=True, help="How many units of work.")
@repo_option
@json_option
def open_(lane: str | None, target: str | None, budget: int, as_json: bool) -> None:
    """Make a lane, and start your agent command in it. With none configured, print the steps."""
    with open_session() as session:
        if session.settings.in_database:
            raise Refused(
                "A lane keeps its records on its git branch until it is harvested, and a database has no branches. "
                "Use `git worktree add`: every worktree then shares this store at once."
            )
        root, agent = require_repository(session), lanes.agent_command(session.settings)
        aim = session.read(lambda view: lanes.target_named(view, target or "")) or "the frontier"
        rivals = session.read(lambda view: lanes.claimants(view, root, aim))
        opened = lanes.open_lane(root, session.settings.store, lane, aim)
        missing = lanes.uncommitted_memories(root, session.settings.store)
    steps = lanes.instructions(opened, budget)
    lines = [f"Opened the lane {opened.name}."]
    lines += [f"Note: {aim} is already claimed by {' and '.join(rivals)}."] if rivals else []
    if missing:
        lines.append(
            f"Note: the lane lacks {count(missing, 'uncommitted file')} of the store. Commit the store here, then "
            "merge this branch in the lane."
        )
    lines += [] if agent else ["No agent command is set (MEMGRAPH_DISPATCH_AGENT), so here are the steps.", steps]
    lines.append(f"Afterwards, here: `memgraph dispatch harvest {opened.name}`, then `memgraph reconcile`.")
    data = {"lane": opened.name, "branch": opened.branch, "folder": opened.folder, "target": aim, "steps": steps}
    show(Result("\n".join(lines), **data, claimed_by=rivals), as_json=as_json)
    if agent and (status := lanes.run_agent(agent, opened, steps, sys.stderr if as_json else None)):
        say(f"The agent exited with {status}. The lane stays open.", error=True)
        sys.exit(FINDINGS)


@command.command("ls")
@repo_option
@json_option
def ls(as_json: bool) -> None:
    """List the lanes and the standing claims."""
    with open_session() as session:
        found, claims = lanes.lanes(require_repository(session)), session.read(lanes.recorded_claims)
    lines = [
        f"{lane.name}: {lane.target or 'no target'}; {count(lane.unharvested, 'unharvested commit')}, "
        f"{count(len(lane.uncommitted), 'uncommitted file')}; {lane.folder or 'no worktree'}"
        for lane in found
    ]
    lines += [f"Claimed by the record {record.id[:8]}: {lanes.claimed_target(record)}" for record in claims]
    recorded = [{"id": record.id, "target": lanes.claimed_target(record)} for record in claims]
    result = Result("\n".join(lines) or "No lanes.", lanes=[lane._asdict() for lane in found], claims=recorded)
    show(result, as_json=as_json)


@command.command("harvest")
@click.argument("lane", required=False)
@repo_option
def harvest(lane: str | None) -> None:
    """Merge a lane's commits into the present branch."""
    with open_session() as session:
        root = require_repository(session)
    chosen = lanes.require_lane(root, lane)
    lanes.harvest(root, chosen)
    say(
        f"Merged {count(chosen.unharvested, 'commit')} of {chosen.branch}. Next: `memgraph reconcile` and "
        f"`memgraph dispatch close {chosen.name}`."
    )


@command.command("close")
@click.argument("lane", required=False)
@click.option("--force", is_flag=True, help="Throw away unharvested work.")
@repo_option
def close(lane: str | None, force: bool) -> None:
    """Remove a lane's worktree and branch. It refuses while there is unharvested work."""
    with open_session() as session:
        root, store = require_repository(session), session.settings.store
    chosen = lanes.require_lane(root, lane)
    harvested = not (chosen.unharvested or chosen.uncommitted)
    kept = lanes.keep_context_files(root, store, chosen) if harvested else 0
    lanes.close_lane(root, chosen, force)
    note = f" Kept {count(kept, 'context file')} of it for `memgraph distill`." if kept else ""
    say(f"Closed the lane {chosen.name}.{note}")

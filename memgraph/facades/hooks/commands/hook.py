import gc

import click


# A usage error would exit 2, which blocks the user's prompt; so any arguments pass.
@click.command("hook", context_settings={"ignore_unknown_options": True})
@click.argument("event", nargs=-1, type=click.UNPROCESSED, metavar="EVENT")
@click.pass_context
def command(context: click.Context, event: tuple[str, ...]) -> None:
    """Answer one of Claude Code's hook events, read as JSON from standard input.

    EVENT is SessionStart, SubagentStart, UserPromptSubmit, PostToolUse, Stop, PreCompact or SessionEnd.
    It always exits 0; `memgraph hooks log` shows failures.
    """
    gc.disable()  # the process ends in a moment
    from memgraph.facades.hooks.dispatch import dispatch

    options = context.find_root().params
    dispatch(
        next((word for word in event if not word.startswith("-")), ""), options.get("store"), options.get("project")
    )

import click


# A usage error would exit 2, which blocks the user's prompt; so any arguments pass.
@click.command("hook", context_settings={"ignore_unknown_options": True})
@click.argument("event", nargs=-1, type=click.UNPROCESSED, metavar="EVENT")
@click.option(
    "--client",
    is_flag=False,
    flag_value="",
    default="",
    metavar="NAME",
    help="claude-code (default), codex, gemini, copilot, opencode, cursor or vscode.",
)
@click.pass_context
def command(context: click.Context, event: tuple[str, ...], client: str) -> None:
    """Answer one of a client's hook events, read as JSON from standard input.

    EVENT is SessionStart, SubagentStart, UserPromptSubmit, PostToolUse, PostToolUseFailure, PostToolBatch, Stop,
    PreCompact or SessionEnd, or the client's own name for one.
    It always exits 0; `memgraph hooks log` shows failures.
    """
    from memgraph.facades.hooks.dispatch import run_command
    from memgraph.facades.hooks.hook import Host

    options = context.find_root().params
    run_command([*event, "--client", client], Host(options.get("store"), options.get("project")))

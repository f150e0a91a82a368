import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print a script that completes commands, tools and node names.

    \b
      eval "$(memgraph completion bash)"    # in ~/.bashrc; likewise zsh
      memgraph completion fish > ~/.config/fish/completions/memgraph.fish
    """
    completion = get_completion_class(shell)
    assert completion is not None
    click.echo(completion(context.find_root().command, {}, "memgraph", "_MEMGRAPH_COMPLETE").source())

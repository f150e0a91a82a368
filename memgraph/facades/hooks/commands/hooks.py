import json

import click

from memgraph.facades.hooks import extensions
from memgraph.facades.shared.environment import is_on, user_folder
from memgraph.facades.shared.hook_files import HookFiles
from memgraph.facades.shared.terminal import Subcommands, json_option, say, to_json
from memgraph.storage.durable import cannot_write


@click.group("hooks", cls=Subcommands)
def command() -> None:
    """Choose what runs on hook events, and read their log."""


@command.command("list")
@json_option
def list_extensions(as_json: bool) -> None:
    """The extensions, and which are on."""
    enabled, installed = extensions.enabled(HookFiles(user_folder())), extensions.installed()
    about = dict.fromkeys(enabled, "It is no longer installed.") | installed | extensions.DESCRIPTIONS
    rows = [{"name": name, "enabled": name in enabled, "about": about[name]} for name in installed | enabled]
    lines = [f"{'on ' if row['enabled'] else 'off'} {row['name']}: {row['about']}" for row in rows]
    lines += [] if is_on("MEMGRAPH_HOOKS") else ["None runs, as MEMGRAPH_HOOKS is off."]
    say(to_json(rows) if as_json else "\n".join(lines))


@command.command()
@click.argument("name")
def enable(name: str) -> None:
    """Turn an extension on, for this user."""
    _switch(name, on=True)


@command.command()
@click.argument("name")
def disable(name: str) -> None:
    """Turn an extension off, for this user."""
    _switch(name, on=False)


def _switch(name: str, *, on: bool) -> None:
    files = HookFiles(user_folder())
    try:
        extensions.switch(files, name, on=on)
    except OSError as error:
        raise cannot_write(files.folder, error) from error
    say(f"{name} is {'on' if on else 'off'}.")


@command.command()
@click.option("-n", "--lines", type=click.IntRange(1), default=20, show_default=True, help="How many records.")
@click.option("--failures", is_flag=True, help="Only what failed.")
@json_option
def log(lines: int, failures: bool, as_json: bool) -> None:
    """The latest records of what the hooks did."""
    files = HookFiles(user_folder())
    records = [record for record in files.records() if record.get("failure") or not failures][-lines:]
    if as_json:
        return say(to_json(records))
    for record in records:
        head = f"{record.pop('time')} {record.pop('event', '')} {record.pop('session', '')[:8]}".strip()
        say(" ".join([head, *(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in record.items())]))
    return None if records else say(f"{files.log} has no such record.")

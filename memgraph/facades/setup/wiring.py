"""Whether the clients can reach memgraph, for `memgraph doctor`."""

import shlex
import shutil
from pathlib import Path

from memgraph.errors import MemgraphError
from memgraph.facades.setup import clients, files
from memgraph.facades.setup.installer import Installer, project_root
from memgraph.facades.shared.environment import is_on
from memgraph.facades.shared.hook_files import HookFiles
from memgraph.facades.shared.hook_wiring import claude_code_hooks
from memgraph.features.distill.folder import context_folder
from memgraph.runtime.settings import Settings
from memgraph.text.wording import count, first_few

Report = list[tuple[bool, str]]


def wiring_report(settings: Settings) -> Report:
    """Lines, each with whether it is fine. It runs nothing that the clients' files name."""
    installer = Installer(project_root(settings.working_folder or Path.home()), dry_run=True)
    plugin, wired = installer.has_plugin(), installer.wired_clients()
    report = _unreadable_files(installer)
    if plugin:
        report.append((True, "claude-code: the plugin is enabled."))
    for client in wired:
        if client.name == clients.CLAUDE_CODE and plugin:
            report.append(
                (False, "claude-code: both the plugin and init wire it, so all runs twice. Run `memgraph upgrade`.")
            )
            continue
        report += _server(installer, client)
        if client.name == clients.CLAUDE_CODE:
            report.append(_hooks(installer))
        installer.connect(client)
    if not wired and not plugin:
        report.append((True, f"No client is connected in {installer.root}. `memgraph init` connects one."))
    if stale := [change.split(" ", 2)[2] for change in installer.changes if change.endswith(".md")]:
        report.append((False, f"Out of date: {first_few(stale, 3)}. Run `memgraph upgrade`."))
    if not is_on("MEMGRAPH_HOOKS"):
        report.append((True, "Hooks are off, by MEMGRAPH_HOOKS."))
    return report + _activity(settings)


def _unreadable_files(installer: Installer) -> Report:
    report = []
    configs = [clients.client_for(name, installer.root) for name in clients.CLIENTS]
    for path in (installer.claude_settings, *(client.config for client in configs if not client.per_user)):
        try:
            files.parse_document(path, files.TextFile.read(path).text)
        except files.Unusable as error:
            report.append((False, f"{installer.shown(path)}: {error}. Mend it, then run `memgraph init`."))
    return report


def _server(installer: Installer, client: clients.Client) -> Report:
    config, remedy = installer.shown(client.config), f"Run `memgraph init --client {client.name}`."
    report = []
    for name in installer.servers(client):
        words = clients.server_command(installer.document(client.config)[client.servers_key][name]) or [""]
        store = words[words.index("--store") + 1] if "--store" in words else None
        if not shutil.which(words[0]):
            report.append((False, f"{client.name}: {config} starts {words[0]}, which is not there. {remedy}"))
        elif store and not Path(store).is_dir():
            report.append((False, f"{client.name}: {config} names the store {store}, which is not there. {remedy}"))
        else:
            report.append((True, f"{client.name}: the server is in {config}."))
    return report or [(False, f"{client.name}: {config} has no memgraph server. {remedy}")]


def _hooks(installer: Installer) -> tuple[bool, str]:
    document, where = installer.document(installer.claude_settings), installer.shown(installer.claude_settings)
    hooks = clients.our_hooks(document)
    wanted = claude_code_hooks(["memgraph"], "memgraph" if "" in hooks.values() else None)
    if missing := [event for event in wanted if event not in hooks]:
        return False, f"claude-code: {where} has no hook for {', '.join(missing)}. Run `memgraph init`."
    for command in filter(None, hooks.values()):
        try:
            program = shlex.split(command)[0]
        except ValueError:
            program = command
        if not shutil.which(program):
            return False, f"claude-code: the hooks start {program}, which is not there. Run `memgraph init`."
    if document.get("disableAllHooks") is True:
        return False, f"claude-code: disableAllHooks in {where} keeps the hooks from running."
    return True, f"claude-code: {count(len(hooks), 'hook')} in {where}."


def _activity(settings: Settings) -> Report:
    report = []
    records = HookFiles(settings.user_folder).records(days=1) if settings.user_folder else []
    if failures := [record for record in records if record.get("failure")]:
        recent = any(record.get("failure") for record in records[-5:])
        line = f"Hooks failed {count(len(failures), 'time')} in the last day, last with: {failures[-1]['failure']}"
        report.append((not recent, f"{line} See `memgraph hooks log`."))
    elif records:
        report.append((True, f"Hooks last ran at {records[-1]['time']}, in this project or another."))
    try:
        folder = context_folder(settings)
        if pending := folder.files():
            report.append((True, f"{count(len(pending), 'context file')} in {folder.path}. See `memgraph distill`."))
    except MemgraphError as error:
        report.append((False, str(error)))
    return report

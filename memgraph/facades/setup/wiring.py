"""Whether the clients can reach memgraph, for `memgraph doctor`."""

import shutil
from collections import Counter
from pathlib import Path

from memgraph.errors import MemgraphError
from memgraph.facades.setup import files, hook_entries, program, server_entries
from memgraph.facades.setup.clients import CLAUDE_CODE, LEFT_TO_THE_USER, OPENCODE, Client, ServerFile
from memgraph.facades.setup.installer import Installer, project_root
from memgraph.facades.shared.environment import as_path, is_on
from memgraph.facades.shared.hook_files import HookFiles
from memgraph.features.distill.folder import context_folder
from memgraph.runtime.settings import Settings
from memgraph.storage.stores import STORE_FOLDER
from memgraph.text.wording import count, first_few

Report = list[tuple[bool, str]]


def wiring_report(settings: Settings) -> Report:
    """Lines, each with whether it is fine. It runs nothing that the clients' files name."""
    installer = Installer(project_root(settings.working_folder or Path.home()), dry_run=True)
    plugin, wired = installer.has_plugin(), installer.wired_clients()
    report = _unreadable_files(installer, wired)
    if plugin:
        report.append((True, "claude-code: the plugin is enabled."))
    for name in wired:
        report += [(fine, f"{name}: {line}") for fine, line in _client(installer, installer.clients[name])]
    if not wired and not plugin:
        report.append((True, f"No client is connected in {installer.root}. `memgraph init` connects one."))
    if all(fine for fine, _ in report):
        report += _outdated_files(installer, wired)
    if not is_on("MEMGRAPH_HOOKS"):
        report.append((True, "Hooks are off, by MEMGRAPH_HOOKS."))
    return report + _activity(settings)


def _unreadable_files(installer: Installer, wired: list[str]) -> Report:
    paths = {installer.claude_settings}
    for client in installer.clients.values():
        is_used = client.name in (CLAUDE_CODE, *wired)
        paths.update(path for path in client.project_files if is_used or "memgraph" in installer.text(path))
    report = []
    for path in sorted(path for path in paths if path.suffix != ".js"):
        try:
            files.parse_document(path, files.TextFile.read(path).text)
        except files.Unusable as error:
            report.append((False, f"{installer.shown(path)}: {error}. Mend it, then run `memgraph init`."))
    return report


def _client(installer: Installer, client: Client) -> Report:
    if client.name == CLAUDE_CODE and installer.has_plugin():
        return [(False, "both the plugin and init wire it, so all runs twice. Run `memgraph upgrade`.")]
    remedy = f"Run `memgraph init --client {client.name}`."
    report = [line for file in client.server_files for line in _server(installer, file, remedy)]
    if client.hook_file:
        report.append(_hooks(installer, client.name, client.hook_file, remedy))
    if client.name in LEFT_TO_THE_USER:
        report.append((True, f"left to you, if not done yet: {LEFT_TO_THE_USER[client.name]}"))
    return report


def _server(installer: Installer, file: ServerFile, remedy: str) -> Report:
    where = installer.shown(file.path)
    report = []
    for words in installer.servers(file).values():
        store = server_entries.option(words, "--store")
        if fault := _cannot_start(words, remedy):
            report.append((False, f"{where} starts {fault}"))
        elif store and not as_path(store).is_dir():
            report.append((False, f"{where} names the store {store}, which is not there. {remedy}"))
        else:
            report.append((True, f"the server is in {where}."))
    return report if report or file.per_user else [(False, f"{where} has no memgraph server. {remedy}")]


def _hooks(installer: Installer, client: str, path: Path, remedy: str) -> tuple[bool, str]:
    where = installer.shown(path)
    if client == OPENCODE:
        return (True, f"the plugin is in {where}.") if path.exists() else (False, f"{where} is missing. {remedy}")
    entries = hook_entries.our_hooks(installer.document(path))
    hooks = dict(entries)
    wanted = hook_entries.wanted_hooks(client, program.BY_NAME, None if all(hooks.values()) else "memgraph")
    if missing := [event for event in wanted if event not in hooks]:
        return False, f"{where} has no hook for {', '.join(missing)}. {remedy}"
    if doubled := Counter(event for event, _ in entries) - Counter(hooks.keys()):
        return False, f"{where} has more than one hook for {', '.join(doubled)}. {remedy}"
    for words in filter(None, hooks.values()):
        if fault := _cannot_start(words, remedy):
            return False, f"the hooks start {fault}"
    for settings in reversed(installer.claude_settings_files()) if client == CLAUDE_CODE else [path]:
        disabled = installer.document(settings).get("disableAllHooks")
        if disabled is True:
            return False, f"disableAllHooks in {installer.shown(settings)} keeps the hooks from running."
        if disabled is False:
            break
    return True, f"{count(len(hooks), 'hook')} in {where}."


def _cannot_start(words: list[str], remedy: str) -> str | None:
    if shutil.which(words[0]):
        return None
    if words[:1] == program.BY_NAME:
        return f"memgraph, which is not on the PATH. {program.PUT_ON_PATH}."
    return f"{words[0]}, which is not there. {remedy}"


def _outdated_files(installer: Installer, wired: list[str]) -> Report:
    """Copies of text, and entries that name a checkout. The program's own path may well differ from this one's."""
    pinned = [
        installer.shown(file.path)
        for name in wired
        for file in installer.clients[name].server_files
        for words in installer.servers(file).values()
        if not file.per_user and Path(server_entries.option(words, "--store") or "").name == STORE_FOLDER
    ]
    installer.refresh()
    copies = [change.split(" ", 2)[2] for change in installer.changes if change.endswith((".md", ".js"))]
    outdated = pinned + copies
    return [(False, f"Out of date: {first_few(outdated, 3)}. Run `memgraph upgrade`.")] if outdated else []


def _activity(settings: Settings) -> Report:
    report = []
    records = HookFiles(settings.user_folder).records(days=1) if settings.user_folder else []
    if failures := [record for record in records if record.get("failure")]:
        recent = any(record.get("failure") for record in records[-5:])
        line = f"Hooks failed {count(len(failures), 'time')} in the last day, last with: {failures[-1]['failure']}"
        report.append((not recent, f"{line} See `memgraph hooks log`."))
    elif events := [record for record in records if "session" in record]:  # background jobs are logged here too
        report.append((True, f"Hooks last ran at {events[-1]['time']}, in this project or another."))
    try:
        folder = context_folder(settings)
        if pending := folder.files():
            report.append((True, f"{count(len(pending), 'context file')} in {folder.path}. See `memgraph distill`."))
    except MemgraphError as error:
        report.append((False, str(error)))
    return report

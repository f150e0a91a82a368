"""Brings a project's store and its clients' files to the wanted state."""

import os
import re
from functools import partial
from pathlib import Path

from memgraph.errors import MemgraphError
from memgraph.facades.setup import files, hook_entries, program, server_entries, skills
from memgraph.facades.setup.clients import (
    CLAUDE_CODE,
    CLIENTS,
    COPILOT,
    OPENCODE,
    VSCODE,
    Client,
    ServerFile,
    claude_user_settings,
    client_for,
)
from memgraph.facades.setup.editor import Editor
from memgraph.facades.setup.exclusion import exclude_from_git, is_tracked
from memgraph.facades.setup.files import Document
from memgraph.facades.setup.instructions import Instructions
from memgraph.runtime.scopes import has_written_notes
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings
from memgraph.runtime.writing import transact
from memgraph.storage import durable, stores
from memgraph.storage.git import ask_git
from memgraph.storage.identity import shared_name, shared_seed
from memgraph.storage.registry import register_store, unregister_store


def project_root(folder: Path) -> Path:
    """Where the nearest store of this repository is, else the repository's top, else the folder."""
    repository, store = stores.repository_root(folder), stores.nearest_store(folder)
    if store and (store.parent.is_relative_to(repository) if repository else store.parent != Path.home()):
        return store.parent
    # A repository of dotfiles at the home folder is not this project.
    return repository if repository and repository != Path.home() else folder


class Installer(Editor):
    def __init__(self, root: Path, store: Path | None = None, *, dry_run: bool = False, force: bool = False) -> None:
        super().__init__(root, dry_run=dry_run, force=force)
        self.store = store or root / stores.STORE_FOLDER
        self.clients = {name: client_for(name, root) for name in CLIENTS}
        self.claude_settings = root / ".claude" / "settings.local.json"
        self.requested_skills: tuple[str, ...] = ()
        for client in self.clients.values():
            self.per_user_files.update(file.path for file in client.server_files if file.per_user)

    def claude_settings_files(self) -> list[Path]:
        """A later one overrules an earlier."""
        return [claude_user_settings(), self.claude_settings.with_name("settings.json"), self.claude_settings]

    def has_plugin(self) -> bool:
        enabled: dict[str, object] = {}
        for path in self.claude_settings_files():
            if isinstance(plugins := self.document(path).get("enabledPlugins"), dict):
                enabled |= plugins
        return enabled.get("memgraph@memgraph") is True

    def servers(self, file: ServerFile) -> dict[str, list[str]]:
        return server_entries.our_servers(self.document(file.path), file, self.store)

    def wired_clients(self) -> list[str]:
        """Those that an earlier init set up, wholly or in part."""
        wired = {name for name, client in self.clients.items() if any(map(self.servers, client.server_files))}
        if hook_entries.our_hooks(self.document(self.claude_settings)) or skills.installed_skills(self):
            wired.add(CLAUDE_CODE)
        return [name for name in CLIENTS if name in wired]

    def make_store(self, settings: Settings, project: str | None) -> None:
        durable.refuse_links(self.store)
        known = stores.list_projects(self.store)
        name = project or stores.configured_project(self.store) or self._first_name(known)
        folder = stores.project_folder(self.store, name)
        self.edit_document(self.store / "config.toml", lambda config: config.update(default_project=folder.name))
        # Many repositories ignore every config.toml.
        self.set_block(self.store / ".gitignore", ".cache/\ncontext/\n!/config.toml", comment="# {}")
        self.mark_commits_generated()
        if ask_git(
            self.root, "--no-literal-pathspecs", "check-ignore", "--", str(folder / "commits" / "0000" / "any.nq")
        ):
            self.notes.append(
                f"git ignores the files in {self.shown(self.store)}, so the memory would not be shared. "
                f"To share it, add `!{self.shown(self.store)}/` and `!{self.shown(self.store)}/**/*.nq` to .gitignore."
            )
        if not (folder / "commits").is_dir():
            self.changes.append(
                f"{'Would create' if self.dry_run else 'Created'} project {name} in {self.shown(self.store)}"
            )
            if not self.dry_run:
                seed = shared_seed(folder)  # clones that each run init must give a name the same id
                with Session(settings._replace(store=self.store, project=name)) as session:
                    transact(session.for_call(message="Begin the project"), lambda tx: tx.project_uuid(seed))
            earlier = stores.repository_project(self.root)
            if earlier and settings.personal_store and has_written_notes(settings, earlier):
                self.notes.append(
                    "Your earlier memories of this repository stay yours alone, as its local scope. "
                    "To share them all, run:\n"
                    f'  memgraph import "{settings.personal_store / earlier}"'
                )
        if settings.user_folder and not self.dry_run:
            try:
                register_store(settings.user_folder, self.store)
            except MemgraphError as error:
                self.notes.append(f"Lookups from other projects will not find this store. {error}")

    def mark_commits_generated(self) -> None:
        """GitHub and GitLab then fold them in a review, where `memgraph diff` says what they hold."""
        self.set_block(self.store / ".gitattributes", "*.nq linguist-generated gitlab-generated", comment="# {}")

    def _first_name(self, known: list[str]) -> str:
        if known:
            return known[0] if len(known) == 1 else stores.DEFAULT_PROJECT
        try:
            return stores.project_folder(
                self.store, re.sub(r"[^\w-]+", "-", shared_name(self.root)).strip("-")[:100]
            ).name
        except MemgraphError:
            return stores.DEFAULT_PROJECT

    def refresh(self) -> None:
        """A teammate may have wired a client that this user lacks, so no file of the user's own gets a new entry."""
        self.connect(self.wired_clients(), adds_per_user=False)

    def connect(self, names: list[str], *, adds_per_user: bool = True) -> None:
        instructed = [*names, *self._instructed_clients()]
        for name in names:
            if name == CLAUDE_CODE and self.has_plugin():
                self.note("The memgraph plugin gives Claude Code the server, hooks and skills, so none is added here.")
                self._unwire(self.clients[name], staying=[])
            else:
                self._wire(self.clients[name], adds_per_user)
        Instructions(self).place(instructed)
        self._keep_this_machine_out_of_git(names)

    def disconnect(self, names: tuple[str, ...], settings: Settings) -> None:
        """No `names` means every client."""
        leaving = names or CLIENTS
        staying = [name for name in self._instructed_clients() if name not in leaving]
        for name in leaving:
            self._unwire(self.clients[name], staying)
        Instructions(self).place(staying, uninstalling=True)
        self._keep_this_machine_out_of_git([])
        if not names and settings.user_folder and not self.dry_run:
            unregister_store(settings.user_folder, self.store)

    def _instructed_clients(self) -> list[str]:
        """With the plugin, the instructions are all that the project has of Claude Code."""
        instructions, wired = Instructions(self), self.wired_clients()
        if instructions.are_in_claude_codes_own_file(wired) or (self.has_plugin() and instructions.reach_claude_code()):
            return [*wired, CLAUDE_CODE]
        return wired

    def _command(self, client: Client, path: Path) -> list[str]:
        """How that file starts memgraph. A file that git may share names no path, so that it works in every clone."""
        if path in client.project_files:
            by_name = program.is_on_path() or is_tracked(self.root, path)
        else:  # a desktop program does not get the shell's PATH
            by_name = program.stays_on_path() and path not in self.per_user_files
        words = program.BY_NAME if by_name else program.by_path()
        if path in self.per_user_files or self.store != self.root / stores.STORE_FOLDER:
            return [*words, "--store", str(self.store)]
        return [*words, *self._store_chosen_earlier(client)]

    def _store_chosen_earlier(self, client: Client) -> list[str]:
        """The --store of an existing entry. A checkout's .memgraph is dropped: a worktree would write into another."""
        for words in self.servers(client.server_files[0]).values():
            store = server_entries.option(words, "--store")
            if store and re.split(r"[/\\]", store)[-1] != stores.STORE_FOLDER:
                return ["--store", store]
        return []

    def _wire(self, client: Client, adds_per_user: bool) -> None:
        for file in client.server_files:
            if file.per_user and not adds_per_user and not self.servers(file):
                continue
            command = self._command(client, file.path)
            change = partial(
                server_entries.set_server, client=client.name, file=file, store=self.store, command=command
            )
            self.edit_document(file.path, change)
        if not client.hook_file:
            return
        command = self._command(client, client.hook_file)
        if client.name == OPENCODE:
            self.set_copy(client.hook_file, hook_entries.opencode_plugin(command), files.JAVASCRIPT_COMMENT)
        elif client.name == CLAUDE_CODE:
            self._wire_claude_code(client, command)
        else:
            server = next(iter(self.servers(client.server_files[0])), None)
            # These two share a file. Copilot makes itself known to a hook, and VS Code does not.
            named = VSCODE if client.name == COPILOT and VSCODE in self.wired_clients() else client.name
            wanted = hook_entries.wanted_hooks(named, command, server)
            self.edit_document(client.hook_file, partial(hook_entries.set_hooks, client=client.name, wanted=wanted))

    def _wire_claude_code(self, client: Client, command: list[str]) -> None:
        [file] = client.server_files
        entries, ours = self.document(file.path).get(file.key, {}), self._command(client, file.path)
        # An entry that came with a clone may hold more than our command, and then Claude Code should ask.
        plain = [name for name in self.servers(file) if server_entries.only_runs(entries[name], ours)][:1]
        is_sure_to_start = plain and ours[0] == command[0]

        def change(settings: Document) -> None:
            wanted = hook_entries.wanted_hooks(client.name, command, plain[0] if is_sure_to_start else None)
            hook_entries.set_hooks(settings, client.name, wanted)
            if plain:
                server_entries.approve_servers(settings, plain, approved=True)

        self.edit_document(self.claude_settings, change)
        self.set_block(self.claude_settings.with_name(".gitignore"), self.claude_settings.name, comment="# {}")
        skills.set_skills(self, skills.wanted_skills(self, self.requested_skills))

    def _unwire(self, client: Client, staying: list[str]) -> None:
        def remove_hooks(document: Document) -> None:
            hook_entries.set_hooks(document, client.name, {})
            if client.name == CLAUDE_CODE:
                server_entries.approve_servers(document, list(self.servers(client.server_files[0])), approved=False)

        is_shared = any(self.clients[name].hook_file == client.hook_file for name in staying)
        if client.hook_file and client.name == OPENCODE:
            self.set_copy(client.hook_file, None)
        elif client.hook_file and not is_shared and "memgraph" in self.text(client.hook_file):
            self.edit_document(client.hook_file, remove_hooks)
        for file in client.server_files:
            if "memgraph" in self.text(file.path):
                self.edit_document(file.path, partial(server_entries.remove_servers, file=file, store=self.store))
        if client.name == CLAUDE_CODE:
            self.set_block(self.claude_settings.with_name(".gitignore"), None, comment="# {}")
            skills.set_skills(self, {})

    def _keep_this_machine_out_of_git(self, connected: list[str]) -> None:
        private, by_name = {}, []
        for name in self.wired_clients():
            for path in self.clients[name].project_files:
                command = self._command(self.clients[name], path)
                if any(map(os.path.isabs, command)) and not is_tracked(self.root, path):
                    private[path] = self.shown(path)
                elif name in connected:
                    by_name.append(path)
        ours = [path for client in self.clients.values() for path in client.project_files]
        if exclude_from_git(self, [*private], ours) and connected:
            self.note(
                f"Kept out of git, as they hold paths of this machine: {', '.join(private.values())}. They can be "
                f"shared if memgraph is on the PATH. {program.PUT_ON_PATH}, and run `memgraph upgrade`."
            )
        if by_name and not program.stays_on_path():
            where = "on the PATH only in this environment" if program.is_on_path() else "not on the PATH"
            self.note(f"The clients start `memgraph` by name, and it is {where}. {program.PUT_ON_PATH}.")

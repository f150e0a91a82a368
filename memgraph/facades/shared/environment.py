"""Turns options, environment variables and the working folder into Settings."""

import os
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

from memgraph.errors import InvalidInput
from memgraph.limits import Limits
from memgraph.runtime.modes import FULL, GENERAL, parse_mode
from memgraph.runtime.settings import OFF_VALUES, Settings
from memgraph.storage import stores
from memgraph.storage.identity import git_user
from memgraph.storage.postgres.address import Address, cache_folder, is_url

_OPTION_PREFIXES = ("MEMGRAPH_", "MEMORY_GRAPH_", "UG_", "CLAUDE_CONTEXT_DIR")


def variable(name: str) -> str | None:
    value = os.environ.get(name, "").strip()
    # A client that finds no value for ${VAR} in its configuration may pass those characters on.
    return value if value and not value.startswith("${") else None


def is_on(name: str) -> bool:
    """For a feature that is on unless the variable turns it off."""
    return (variable(name) or "1").lower() not in OFF_VALUES


def user_folder() -> Path:
    """Holds the per-user store and whatever else memgraph keeps for this user."""
    if home := variable("MEMGRAPH_HOME"):
        return as_path(home)
    if sys.platform == "linux":  # what platformdirs would say, without the time it takes to import
        data = variable("XDG_DATA_HOME") or ""
        return as_path(data if os.path.isabs(data) else "~/.local/share") / "memgraph"
    if sys.platform == "darwin":  # not by XDG variables: a client started from the Dock does not get the shell's
        return as_path("~/Library/Application Support/memgraph")
    import platformdirs

    return platformdirs.user_data_path("memgraph", appauthor=False)


def as_path(text: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(text)))


def working_folder() -> Path:
    try:
        return Path.cwd()
    except OSError:  # it has been deleted
        return Path.home()


def read_limits() -> Limits:
    chosen: dict[str, Any] = {}
    for field, default in Limits._field_defaults.items():
        if text := variable(name := f"MEMGRAPH_{field.upper()}"):
            try:
                chosen[field] = type(default)(text.replace(",", "") if isinstance(default, int) else text)
            except ValueError:
                chosen[field] = 0
            if not chosen[field] > 0:
                raise InvalidInput(f"{name} is {text!r}. Set it to a positive number, or unset it for {default:,}.")
    return Limits(**chosen)


def read_settings(
    store: str | None = None, project: str | None = None, *, server: bool = False, folder: Path | None = None
) -> Settings:
    """`server` adds the variables of the servers that memgraph replaces, and makes `general` the default mode."""
    folder, personal = folder or working_folder(), user_folder() / "store"
    former_store, notices = _former_servers_store() if server else (None, [])
    database = named_database(store)
    named_store = _named_store(store, former_store, database)
    store_path, store_reason = named_store or _implied_store(folder, personal)
    if os.path.isfile(store_path):
        raise InvalidInput(f"The store {store_path} ({store_reason}) is a file. Name a folder.")
    choices = (
        (project, "--project"),
        (variable("MEMGRAPH_PROJECT"), "MEMGRAPH_PROJECT"),
        (variable("DEFAULT_PROJECT") if server else None, "DEFAULT_PROJECT"),
        (
            stores.repository_project(folder) if store_path == personal else None,
            "this git repository's own project",
        ),
        (stores.only_project(store_path), "the only one, as the store has no config.toml"),
    )
    name, project_reason = next((choice for choice in choices if choice[0]), None) or (
        stores.configured_project(store_path),
        "the store's config.toml",
    )
    return Settings(
        store=store_path,
        project=name or stores.DEFAULT_PROJECT,
        mode=parse_mode(variable("TOOL_MODE") or (GENERAL if server else FULL)),
        agent=variable("MEMGRAPH_AGENT") or _default_agent(server),
        agent_is_fixed=bool(variable("MEMGRAPH_AGENT") or (server and variable("MEMORY_GRAPH_CLIENT"))),
        limits=read_limits(),
        redact=is_on("MEMGRAPH_REDACT"),
        working_folder=folder,
        personal_store=personal,
        long_lived=server,
        user_folder=personal.parent,
        options=_feature_options(),
        reasons=(store_reason, project_reason if name else "the default"),
        notices=tuple(notices),
        find_person=cache(partial(git_user, folder)),
        store_is_implied=not named_store,
        database=database,
    )


def named_database(option: str | None = None) -> Address | None:
    """The database that --store names, or without that option MEMGRAPH_STORE."""
    named = option or variable("MEMGRAPH_STORE")
    return Address(named, cache_folder(variable("MEMGRAPH_HOME"))) if named and is_url(named) else None


def _feature_options() -> dict[str, str]:
    names = (name for name in os.environ if name.startswith(_OPTION_PREFIXES) and name != "MEMGRAPH_STORE")
    return {name: value for name in names if (value := variable(name))}


def _default_agent(server: bool) -> str:
    if server:
        return variable("MEMORY_GRAPH_CLIENT") or "agent"
    return variable("USER") or variable("USERNAME") or "terminal"


def _named_store(
    option: str | None, former: tuple[Path, str] | None, database: Address | None
) -> tuple[Path, str] | None:
    named = option or variable("MEMGRAPH_STORE")
    if not named:
        return former
    return database.folder if database else as_path(named), "--store" if option else "MEMGRAPH_STORE"


def _implied_store(folder: Path, personal: Path) -> tuple[Path, str]:
    if nearest := stores.nearest_store(folder):
        return nearest, "the nearest .memgraph folder"
    return personal, "the per-user store, as no .memgraph folder is at or above the working folder"


def _former_servers_store() -> tuple[tuple[Path, str] | None, list[str]]:
    """A folder that their variables name is used only if it does not hold their data."""
    chosen, notices = None, []
    for name, system, pattern in (
        ("PROJECT_DIR", "Understanding Graph", "*/store.db"),
        ("MEMORY_GRAPH_PATH", "claude-memory-graph", "graph.nq"),
    ):
        if text := variable(name):
            path = as_path(text)
            if path.is_file() or any(path.glob(pattern)):
                notices.append(
                    f"{name} holds {system} data, which memgraph leaves alone. To bring it in, run: "
                    f'memgraph import "{path}"'
                )
            else:
                chosen = chosen or (path, name)
    return chosen, notices

"""Which projects a call can reach, in its own store and in the user's others, and what they are called.

A project of the session's store goes by its name. One of another store is PLACE/NAME, where PLACE is the
repository's folder, or `user` for the per-user store. The scopes go by their names too, unless a project has that name.
"""

import os
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from memgraph.errors import InvalidInput, NotFound
from memgraph.runtime.scopes import SCOPE_NAMES, find_scope
from memgraph.runtime.session import Session
from memgraph.storage.project import Project
from memgraph.storage.registry import registered_stores
from memgraph.storage.stores import STORE_FOLDER, list_projects
from memgraph.text.tokens import fold
from memgraph.text.wording import clip, did_you_mean, first_few

EVERY_PROJECT = "*"


def select_projects(session: Session, names: Iterable[str] | str | None) -> list[Project]:
    """Each project once, in the order named. "*" is all, this call's first; no name is this call's alone."""
    wanted = [
        name.strip() for given in ([names] if isinstance(names, str) else names or ()) for name in given.split(",")
    ]
    if not any(wanted):
        return [session.project]
    known, folders = reachable(session), list[Path]()
    for name in filter(None, wanted):
        folders += known.values() if name == EVERY_PROJECT else [_find(session, name, known)]
    return [session.open(folder) for folder in dict.fromkeys(folders)]


def project_label(session: Session, project: Project) -> str:
    """The name by which `select_projects` finds it."""
    if project.path.parent == session.settings.store:
        return project.name
    return f"{_other_stores(session).get(project.path.parent, project.path.parent.name)}/{project.name}"


def reachable(session: Session) -> dict[str, Path]:
    """Label and folder of every project that exists and that this caller may open, this call's first."""
    names = sorted(session.project_names(), key=lambda name: name != session.project.name)
    known = {name: session.settings.store / name for name in names}
    for store, place in _other_stores(session).items():
        known |= {f"{place}/{name}": store / name for name in list_projects(store) if session.may_reach(store / name)}
    return known


def _other_stores(session: Session) -> dict[Path, str]:
    settings = session.settings
    places = {
        store: (store.parent if store.name == STORE_FOLDER else store).name.replace(",", "-")
        for store in (registered_stores(settings.user_folder) if settings.user_folder else ())
    }
    if settings.personal_store:
        places.pop(settings.personal_store.resolve(), None)
        places[settings.personal_store] = "user"
    uses, own = Counter(map(fold, places.values())), settings.store.resolve()
    return {
        store: place
        if uses[fold(place)] == 1 or store == settings.personal_store
        else f"{place}-{zlib.crc32(os.fsencode(store)):08x}"
        for store, place in places.items()
        if store.resolve() != own
    }


def _find(session: Session, name: str, known: dict[str, Path]) -> Path:
    wanted = fold(name)
    found = [label for label in known if fold(label) == wanted]
    if not found and wanted == fold(session.project.name):
        return session.project.path  # it need not exist yet
    scope = find_scope(session, wanted) if not found and wanted in SCOPE_NAMES else None
    if scope:
        return scope.project.path
    found = found or [label for label in known if wanted in map(fold, label.split("/"))]
    if len(found) == 1:
        return known[found[0]]
    if found:
        raise InvalidInput(f"{name!r} could be {first_few(found, 10)}. Name one of those.", code="ambiguous")
    if session.rights.only_project:
        raise session.rights.out_of_reach()
    raise NotFound(
        f"There is no project {clip(name, 80)!r}.{did_you_mean(name, known)} "
        f"Projects: {first_few(list(known), 30) or 'none yet'}."
    )

"""A store named by a postgresql:// URL. The URL may hold a password, so it is never shown, stored or quoted."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from memgraph.errors import InvalidInput, StoreError
from memgraph.limits import Limits

if TYPE_CHECKING:
    from memgraph.storage.postgres.store import Database

MALFORMED = (
    "The store's address is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE. It is not "
    "repeated here, as it may hold a password. In a password, write @ as %40, / as %2F, ? as %3F and % as %25."
)
# Also what was meant as one: a folder of that name would show the password.
_LOOKS_LIKE_URL = r"""(?i)^[\s"']*([a-z][\w+:.-]+://|postgres(ql)?:[/\\]|[\w.-]{2,}:\S*@)|(^|\s)password\s*="""
_HOST = r"(?:\[[^]@/]*\]|[^@/?:,]*)(?::\d*)?"
# Stricter than libpq, which takes the rest of a password after a stray @ or / for a host, and quotes it in errors.
_URL = (
    r"(?i)postgres(?:ql)?(?:\+\w+)?://"
    r"(?P<rest>(?:(?P<user>[^:@/?]*)(?::[^@/?]*)?@)?"
    rf"(?P<hosts>{_HOST}(?:,{_HOST})*)(?:/(?P<database>[^@?]*))?(?:\?(?P<options>[^@]*))?)"
)
_TELLING_OPTIONS = ("host=", "hostaddr=", "port=", "dbname=", "service=")


def is_url(store: str) -> bool:
    return (":" in store or "=" in store) and bool(re.search(_LOOKS_LIKE_URL, store))


class Address:
    """`folder` is where this machine keeps its indexes of the database's projects."""

    def __init__(self, url: str, cache: Path) -> None:
        parts = re.fullmatch(_URL, url.strip())
        if not parts or not parts[0].isprintable():
            raise InvalidInput(MALFORMED, code="store_address")
        self.cache = cache
        self.secret_url = f"postgresql://{parts['rest']}"

        user = f"{parts['user']}@" if parts["user"] else ""
        options = [option for option in (parts["options"] or "").split("&") if option.startswith(_TELLING_OPTIONS)]
        query = f"?{'&'.join(options)}" if options else ""
        self._shown = f"postgresql://{user}{parts['hosts']}/{parts['database'] or ''}{query}"
        self.folder = cache / "databases" / _folder_name(self._shown, parts["database"] or "")

    def __repr__(self) -> str:
        return self._shown

    def holds(self, folder: Path) -> bool:
        """Whether this local folder stands for a store or a project of the database."""
        return folder.is_relative_to(self.folder)

    def open(self, limits: Limits) -> "Database":
        """Connects only when it is first asked something."""
        try:
            from memgraph.storage.postgres.store import Database
        except ImportError as error:
            raise StoreError(
                f"{self} is a PostgreSQL database, which needs the `postgres` extra ({error}). Install "
                "memgraph-memory as you did before, with [postgres] after its name.",
                code="no_extra",
            ) from None
        return Database(self, limits)


def cache_folder(home: str | None) -> Path:
    """The per-user cache. `home` is MEMGRAPH_HOME."""
    if home:
        return Path(os.path.abspath(os.path.expanduser(home)), "cache")
    import platformdirs

    return platformdirs.user_cache_path("memgraph", appauthor=False)


def _folder_name(shown: str, database: str) -> str:
    import hashlib

    readable = re.sub(r"[^A-Za-z0-9_]+", "-", database)[:30] or "database"
    return f"{readable}-{hashlib.sha256(shown.encode()).hexdigest()[:12]}"

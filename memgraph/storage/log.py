"""The commit log: where a project's commit files are kept, in a folder or in a database.

A file is named by its path in the log, `FOLDER/NAME`. Everything else about a project is derived from these files.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from memgraph.errors import StoreError
from memgraph.storage.index.catalog import Catalog

if TYPE_CHECKING:
    from memgraph.storage.postgres.address import Address

ERASURES_FOLDER = "erasures"

# folders: trust what the log says has changed. recent: also compare the newest files. all: read every file.
# times: as folders, but trust a folder's time even while it is so fresh that another change could share it.
Depth = Literal["times", "folders", "recent", "all"]


class FileStat(NamedTuple):
    folder: str
    name: str
    size: int
    mtime: int

    @property
    def path(self) -> str:
        return relative_path(self.folder, self.name)


class Changes(NamedTuple):
    arrived: list[FileStat]  # new or rewritten
    vanished: list[tuple[str, str]]
    position: Any  # the scanner's own note of how far it has seen; false if that is as the catalog has it


class NewFile(NamedTuple):
    name: str
    data: bytes
    is_erasure: bool = False


class LockLost(StoreError):
    """The write lock went with its connection. No new commit was stored, so the write can be run again."""

    code = "unreachable"


def relative_path(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


class Scanner(Protocol):
    """Tells one catalog what has changed in the log."""

    def changes(self, catalog: Catalog, depth: Depth = "folders") -> Changes: ...

    def record(self, catalog: Catalog, position: Any) -> None:
        """Note that the catalog has taken in the changes that came with this position."""

    def record_own_file(self, catalog: Catalog, file: FileStat) -> None:
        """Note that it has taken in a file that was just added, which saves the next scan some work."""


class CommitLog(ABC):
    """Safe to share between threads. What a method has written is durable when it returns."""

    # The database that holds it, for another process to open. None for a folder.
    address: "Address | None" = None

    @property
    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def place(self, path: str = "") -> str:
        """Where a file is, or without one the project, for people to read."""

    @abstractmethod
    def scanner(self) -> Scanner: ...

    @abstractmethod
    def paths(self) -> list[str]:
        """Sorted, and with any file that a scanner passes over, such as a hidden copy."""

    @abstractmethod
    def holds_more_than(self, files: int, size: int) -> bool:
        """Either of the two. Quick however large the log is."""

    @abstractmethod
    def read_each(self, paths: Sequence[str]) -> Iterator[bytes | OSError]: ...

    def read(self, path: str) -> bytes:
        """Raises OSError."""
        [content] = self.read_each([path])
        if isinstance(content, OSError):
            raise content
        return content

    @abstractmethod
    def last_erasure(self) -> float:
        """When the latest erasure arrived, in seconds since 1970, or 0."""

    @abstractmethod
    def write_lock(self) -> AbstractContextManager[None]:
        """Keeps out every other writer of the project, wherever it runs."""

    def import_lock(self) -> AbstractContextManager[None]:
        """Keeps out the imports of other machines. A folder has only this one."""
        return nullcontext()

    @abstractmethod
    def add(self, file: NewFile, catalog: Catalog) -> FileStat:
        """Call with the write lock held, and a current catalog."""

    @abstractmethod
    def add_unsealed(self, files: Iterable[NewFile]) -> None:
        """Commits that carry a sys:group. They need no lock: nothing sees them until a commit seals them."""

    @abstractmethod
    def add_together(self, files: Iterable[NewFile]) -> None:
        """They appear all at once or not at all. Takes the write lock for that moment."""

    @abstractmethod
    def replace(self, path: str, data: bytes) -> None:
        """Only for erasing and repairing. Call with the write lock held."""

    @abstractmethod
    def remove(self, paths: Sequence[str]) -> None:
        """Call with the write lock held."""

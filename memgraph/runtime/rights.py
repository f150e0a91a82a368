"""What a caller may do."""

from pathlib import Path
from typing import NamedTuple

from memgraph.errors import Refused
from memgraph.storage.stores import project_folder


class Rights(NamedTuple):
    read_only: bool = False
    only_project: str | None = None

    def require_writable(self) -> None:
        if self.read_only:
            raise Refused("This connection is read-only. Ask for a token that may write.", code="read_only")

    def reach(self, store: Path, folder: Path) -> bool:
        return not self.only_project or folder == project_folder(store, self.only_project)

    def out_of_reach(self) -> Refused:
        return Refused(f"This connection reaches only the project {self.only_project!r}.", code="bound")

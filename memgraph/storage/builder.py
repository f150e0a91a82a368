"""Builds a project's index in a process of its own, so that a server can load its code meanwhile."""

import gc
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, NoReturn

from memgraph import workers
from memgraph.errors import MemgraphError
from memgraph.limits import Limits
from memgraph.storage.project import Project


class Builder:
    """Starts at once, and stops when it is closed. What it leaves undone, for any reason, the next call does."""

    def __init__(self, path: Path, limits: Limits, *, reserved: bool) -> None:
        self._worker = workers.Worker(__name__)
        self._worker.send({"project": str(path), "limits": limits, "reserved": reserved})

    def wait(self, progress: workers.Report | None) -> None:
        with closing(self._worker), suppress(workers.Crashed):  # it ends without a reply
            self._worker.receive(seconds=0, progress=progress)

    def close(self) -> None:
        self._worker.close()


def main(replies: IO[bytes]) -> None:
    def build(request: workers.Message, ready: object) -> NoReturn:
        path, limits = Path(request["project"]), Limits(*request["limits"])
        project = Project(path, limits, reserved=request["reserved"], progress=workers.reporter(replies))
        with closing(project), suppress(MemgraphError):  # the call that needs the index will say what is wrong
            project.read(lambda index: None)
        os._exit(0)  # gives its memory back now, however long the server's first call takes to come

    gc.disable()  # a build makes many objects and no cycles
    workers.serve(replies, build)

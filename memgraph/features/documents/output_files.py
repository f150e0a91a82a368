"""Writes generated documents: only into the output folder, and only over what was written here before."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memgraph.errors import InvalidInput, MemgraphError, StoreError
from memgraph.features.documents import rendering
from memgraph.graph.documents import queries, tree
from memgraph.graph.view import Node, View
from memgraph.runtime.session import Session
from memgraph.storage import durable, locks

OUTPUT_FOLDER = "generated"
_BOOKS = ".written"
_DEVICES = re.compile(r"(con|prn|aux|nul|(com|lpt)\d)(\.|$)", re.IGNORECASE)
_STEM_BYTES = 100  # with its folders, a path must fit the 260 characters of Windows


class Output(NamedTuple):
    document: Node
    name: str
    text: str


class Written(NamedTuple):
    output: Output
    path: Path
    problem: str = ""


def plan(view: View, documents: Sequence[Node]) -> list[Output]:
    """Of documents whose titles give one file name, the oldest root keeps it and the others add their id."""
    owners: dict[str, str] = {}
    for root in queries.roots(view):
        with suppress(InvalidInput):  # its own generation reports the bad fileType
            owners.setdefault(".".join(_file_name(view, root)).casefold(), root.id)
    outputs = []
    for document in documents:
        stem, extension = _file_name(view, document)
        if owners.get(f"{stem}.{extension}".casefold(), document.id) != document.id:
            stem += "-" + re.sub(r"\W", "", document.id)[:8]
        outputs.append(Output(document, f"{stem}.{extension}", rendering.render(view, document)))
    return outputs


def _file_name(view: View, document: Node) -> tuple[str, str]:
    extension, title = rendering.file_type_of(view, document), document.name
    # A title that is a file name keeps its capitals: Main.java, README.md.
    stem = title[: -len(extension) - 1] if title.lower().endswith(f".{extension}") else title.lower().replace(".", " ")
    stem = re.sub(r"[^\w.]+", "-", stem).encode()[:_STEM_BYTES].decode(errors="ignore").strip("-.") or "document"
    return f"_{stem}" if _DEVICES.match(stem) else stem, extension


class OutputFolder:
    """A receipt per file says which project and document it came from, and what it held."""

    def __init__(self, session: Session) -> None:
        self._session, self._project = session, session.project
        self._chosen = session.settings.options.get("MEMGRAPH_OUTPUT_DIR")
        self.path = (
            Path(os.path.abspath(os.path.expanduser(self._chosen)))
            if self._chosen
            else self._project.path / OUTPUT_FOLDER
        )
        self._books = self.path / _BOOKS

    def generated(self) -> set[str]:
        """The ids of the documents whose files are here."""
        return {
            str(receipt.get("document"))
            for name, receipt in self._receipts().items()
            if receipt.get("project") == self._project.name and os.path.lexists(self.path / name)
        }

    def refresh(self, document_ids: Sequence[str]) -> str:
        """Write these documents as they are now, and say what failed. It follows a commit, so it never raises."""

        def outputs(view: View) -> list[Output]:
            found = [node for node in map(view.node, document_ids) if node and node.model == tree.DOCUMENT]
            return plan(view, [node for node in found if not node.forgotten])

        try:
            return "\n".join(explain(file) for file in self.write(self._session.read(outputs)) if file.problem)
        except MemgraphError as error:
            return f"The change is stored, but its files were not generated. {error}"

    def write(self, outputs: Sequence[Output]) -> list[Written]:
        self._session.rights.require_writable()
        if not outputs:
            return []
        ours = [] if self._chosen else [self._project.path, self.path]
        durable.refuse_links(*ours, self._books, self._books / "lock")
        try:
            durable.make_folder(self._books)
            if not (lock := locks.acquire(self._books / "lock", self._session.limits.max_lock_seconds)):
                raise StoreError(f"Another process is generating into {self.path}. Try again.", code="busy")
            try:
                # In a store, generated files stay out of git; in the host's folder, only the receipts do.
                if not os.path.lexists(ignore := (self._books if self._chosen else self.path) / ".gitignore"):
                    durable.write_file(ignore, b"*\n", self._books)
                receipts = self._receipts()
                return [self._write(output, receipts) for output in outputs]
            finally:
                lock.release()
        except OSError as error:
            raise StoreError(
                f"Cannot write to {self.path}: {error.strerror or error}. Make it writable, "
                "or set MEMGRAPH_OUTPUT_DIR.",
                code="unwritable",
            ) from error

    def _write(self, output: Output, receipts: dict[str, dict[str, str]]) -> Written:
        path, data = self.path / output.name, output.text.encode()
        receipt = receipts.get(output.name, {})
        mine = receipt.get("project") == self._project.name
        if path.is_symlink() or (path.exists() and not path.is_file()):
            return Written(output, path, "is a link or a folder")
        present = _fingerprint(path.read_bytes()) if path.exists() else ""
        if present and not (mine and present in (receipt.get("holds"), receipt.get("held"))):
            if present == _fingerprint(data):  # nothing to do, and no reason to claim it
                return Written(output, path)
            problem = "was edited after it was generated" if mine else "was not generated from this project"
            return Written(output, path, problem)
        # The receipt goes first and names both contents, so that a crash in between strands nothing.
        receipts[output.name] = {
            "project": self._project.name,
            "document": output.document.id,
            "holds": _fingerprint(data),
            "held": present,
        }
        durable.write_file(self._books / "receipts.json", json.dumps(receipts, indent=1).encode(), self._books)
        if not present or path.read_bytes() != data:
            durable.write_file(path, data, self._books)
            if data.startswith(b"#!"):
                path.chmod((mode := path.stat().st_mode) | (mode & 0o444) >> 2)
        return Written(output, path)

    def _receipts(self) -> dict[str, dict[str, str]]:
        """Without readable receipts, every file counts as someone else's."""
        path = self._books / "receipts.json"
        try:
            found = json.loads(path.read_bytes()) if path.is_file() and not path.is_symlink() else {}
        except (OSError, ValueError, RecursionError):
            return {}
        return {name: r for name, r in found.items() if isinstance(r, dict)} if isinstance(found, dict) else {}


def _fingerprint(data: bytes) -> str:
    """git may change a file's line ends, which is no edit."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def explain(written: Written) -> str:
    return (
        f"{written.path} {written.problem}, so it was left alone. Move it away, or graph_rename the document, "
        "then call doc_generate."
    )

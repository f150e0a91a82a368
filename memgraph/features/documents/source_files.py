"""Reads a text file from inside the source root, in whatever encoding it was saved."""

import os
import re
from pathlib import Path

from memgraph.errors import InvalidInput, NotFound, Refused
from memgraph.features.documents.output_files import OUTPUT_FOLDER
from memgraph.runtime.session import Session
from memgraph.storage.stores import STORE_FOLDER
from memgraph.storage.users import USERS_FOLDER
from memgraph.text.decode import decode, encoding_of, is_guess
from memgraph.text.wording import clip

_BINARY_FORMATS = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x1f\x8b", b"\x7fELF")
_CONTROL = re.compile(r"[\x00-\x07\x0e-\x19\x1c-\x1f]")
_SAMPLE_BYTES = 200_000


def read_source_file(session: Session, given: str, encoding: str | None) -> tuple[str, str | None]:
    """The text, and the encoding if it had to be guessed."""
    name = repr(clip(given, 200))
    try:
        path = _confined(session, given, name)
        if not path.is_file():
            what = "is not an ordinary file" if path.exists() else "does not exist"
            raise NotFound(f"{name} {what}. Relative paths start at {_source_root(session)}.")
        with path.open("rb") as file:
            data = file.read(4 * session.limits.max_source_bytes + 5)  # UTF-32 is four times the size
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InvalidInput(f"Cannot read {name}: {reason}. Mend the path, or pass the text as content.") from error
    if len(data) > 4 * session.limits.max_source_bytes + 4:
        session.limits.check("max_source_bytes", path.stat().st_size, f"Bytes in {name}", "Load it in parts.")
    text, guess = _plain_text(data, name, encoding)
    session.limits.check("max_source_bytes", len(text.encode()), f"Bytes in {name}", "Load it in parts.")
    return text, guess


def _source_root(session: Session) -> Path:
    settings = session.settings
    if stated := settings.options.get("MEMGRAPH_SOURCE_ROOT") or settings.options.get("UG_SOURCE_ROOT"):
        return Path(os.path.realpath(os.path.expanduser(stated)))
    folder = Path(os.path.realpath(settings.working_folder)) if settings.working_folder else None
    # Clients often start a server in /, which confines nothing; and a shared server's callers do not own its folder.
    if not folder or folder == folder.parent or settings.shared_server:
        raise Refused(
            "This connection has no source root. Pass the text as content, or have the host set MEMGRAPH_SOURCE_ROOT.",
            code="source_root",
        )
    return folder


def _confined(session: Session, given: str, name: str) -> Path:
    root = _source_root(session)
    path = root / os.path.expanduser(given)
    # On Windows, merely resolving \\host\share would sign in to that host.
    if not path.drive.startswith("\\\\") or path.is_relative_to(root):
        path = Path(os.path.realpath(path))
    if not path.is_relative_to(root):
        raise Refused(
            f"{name} leads outside the source root, {root}. Pass the text as content, or have the host set "
            "MEMGRAPH_SOURCE_ROOT.",
            code="source_root",
        )
    if _is_memory(session, path):
        raise Refused(f"{name} is inside a memory store. Use the graph's tools to read that.", code="source_root")
    return path


def _is_memory(session: Session, path: Path) -> bool:
    """A store's files hold other projects and reserved thoughts, and the user's folder holds the owner's logs."""
    settings = session.settings
    if path.is_relative_to(session.project.path.resolve() / OUTPUT_FOLDER):
        return False
    if any(part.casefold() == USERS_FOLDER for part in path.parts):
        return True
    if settings.shared_server and any(_same(folder, settings.user_folder) for folder in path.parents):
        return True
    return any(
        store.name.casefold() == STORE_FOLDER or _same(store, settings.store) or _same(store, settings.personal_store)
        for store in (folder.parent for folder in path.parents if (folder / "commits").is_dir())
    )


def _same(folder: Path, other: Path | None) -> bool:
    """Asks the disk, since on macOS many spellings open one folder."""
    try:
        return other is not None and folder.samefile(other)
    except OSError:
        return False


def _plain_text(data: bytes, name: str, stated: str | None) -> tuple[str, str | None]:
    binary = InvalidInput(f"{name} is a binary file. Convert it to plain text first.", code="binary")
    if data.startswith(_BINARY_FORMATS):
        raise binary
    encoding = stated or encoding_of(data)
    try:
        if _is_binary(decode(data[:_SAMPLE_BYTES], encoding, "replace")):
            raise binary
        text = decode(data, encoding)
        text.encode()
    except LookupError:
        raise InvalidInput(f"Unknown encoding {clip(encoding, 40)!r}. Use a name such as cp1252.") from None
    except ValueError as error:
        where = f" at byte {error.start:,}" if isinstance(error, UnicodeDecodeError) else ""
        raise InvalidInput(
            f"{name} is not valid {encoding}{where}. Mend it there, or pass the right `encoding`.", code="encoding"
        ) from None
    if "\0" in text:
        raise binary
    return text, encoding if is_guess(encoding) and not stated else None


def _is_binary(sample: str) -> bool:
    return "\0" in sample or len(_CONTROL.findall(sample)) > max(1, len(sample) // 50)

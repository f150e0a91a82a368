"""Reads a text file from inside the source root, in whatever encoding it was saved."""

import codecs
import os
import re
from pathlib import Path

from memgraph.errors import InvalidInput, NotFound, Refused
from memgraph.features.documents.output_files import OUTPUT_FOLDER
from memgraph.runtime.session import Session
from memgraph.storage.stores import STORE_FOLDER
from memgraph.text.wording import clip

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_BINARY_FORMATS = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x1f\x8b", b"\x7fELF")
_CONTROL = re.compile(r"[\x00-\x07\x0e-\x19\x1c-\x1f]")
# Windows-1252 decodes nearly anything. Text that really is in it has short runs of these, among ASCII.
_NOT_WESTERN = re.compile(r"[^\x00-\x7fÀ-ÿŒœŠšŽžŸ\xa0\xad¡¿«»‘’“”„–—…•€£¥¢§©®™°±µ·ªº²½¼¾]|[À-ÿ]{4}")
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
    text, guess = _decode(data, name, encoding)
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


def _decode(data: bytes, name: str, stated: str | None) -> tuple[str, str | None]:
    binary = InvalidInput(f"{name} is a binary file. Convert it to plain text first.", code="binary")
    if data.startswith(_BINARY_FORMATS):
        raise binary
    encoding = stated or next((marked for mark, marked in _MARKS if data.startswith(mark)), None)
    guess = None if encoding else _guess(data)
    if not encoding and not guess:
        raise binary
    encoding = str(encoding or guess)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
        text.encode()
    except LookupError:
        raise InvalidInput(f"Unknown encoding {clip(encoding, 40)!r}. Use a name such as cp1252.") from None
    except ValueError as error:
        if guess and guess != "utf-8":
            raise binary from None
        where = f" at byte {error.start:,}" if isinstance(error, UnicodeDecodeError) else ""
        raise InvalidInput(
            f"{name} is not valid {encoding}{where}. Mend it there, or pass the right `encoding`.", code="encoding"
        ) from None
    if "\0" in text or len(_CONTROL.findall(text[:_SAMPLE_BYTES])) > max(1, min(len(text), _SAMPLE_BYTES) // 50):
        raise binary
    return text, guess if guess != "utf-8" else None


def _guess(data: bytes) -> str | None:
    if b"\0" in data:  # in UTF-16 without a mark, spaces and line ends put zeros on one side
        even, odd = data[::2].count(0), data[1::2].count(0)
        return "utf-16-le" if odd > 8 * even + 1 else "utf-16-be" if even > 8 * odd + 1 else None
    lenient = data.decode(errors="replace")
    broken = lenient.count("\ufffd") - data.count("\ufffd".encode())
    if 4 * broken <= len(lenient) - len(lenient.encode("ascii", "ignore")) - broken:
        return "utf-8"  # if slightly damaged, it is better refused than read as something else
    if not _NOT_WESTERN.search(data.decode("cp1252", "replace")):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(data).best()
    return best.encoding if best else None

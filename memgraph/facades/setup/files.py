"""Edits to files that belong to the user: their encoding, line ends, layout and other content stay as they are."""

import json
import os
import re
import shutil
import tomllib
from collections import Counter
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memgraph.facades.setup.json_text import rewritten, without_comments
from memgraph.storage import durable
from memgraph.storage.files import read_limited
from memgraph.storage.ids import derived_id, random_id
from memgraph.text.decode import decode, encode_like, unicode_encoding_of
from memgraph.text.nesting import DEEPEST, json_depth, toml_depth

Document = MutableMapping[str, Any]
_MOST_BYTES = 100_000_000  # some clients keep their history in their settings
MARKDOWN_COMMENT, JAVASCRIPT_COMMENT = "<!-- {} -->", "/* {} */"
# A hook file of Copilot or Cursor that has no hooks.
VERSION_ONLY = {"version": 1}
_COPY_MARK = re.compile(r"\n*(?:<!--|/\*) Copied by memgraph \((\w+)\)[^\n]*(?:-->|\*/)\s*")


class Unusable(Exception):
    """Why a file is left alone, and what to do about it."""


class Edited(Exception):
    """Someone changed text that memgraph wrote."""


class TextFile(NamedTuple):
    """`text` has \\n line ends, and is None for a file that does not exist."""

    path: Path
    text: str | None
    original: bytes = b""
    encoding: str = "utf-8"
    newline: str = "\n"

    @classmethod
    def read(cls, path: Path) -> "TextFile":
        try:
            data = read_limited(path, _MOST_BYTES)
        except FileNotFoundError:
            return cls(path, None)
        except OSError as error:
            raise Unusable(f"cannot read it: {error.strerror}") from error
        encoding = unicode_encoding_of(data)
        try:
            # Bytes of an older code page pass through unchanged, so no wrong guess can alter them.
            text = decode(data, encoding, "surrogateescape")
        except UnicodeError:
            text = "\0"
        if "\0" in text:
            raise Unusable("it is not UTF-8 or UTF-16 text; save it as UTF-8")
        # With mixed line ends, each line keeps its own.
        ends = {*re.findall(r"\r\n|\r|\n", text)}
        newline = ends.pop() if len(ends) == 1 else "\n"
        return cls(path, text.replace(newline, "\n"), data, encoding, newline)

    def save(self, text: str | None) -> None:
        """None removes the file."""
        target = self.path.resolve()  # CLAUDE.md is often a link to AGENTS.md
        if text is None and not self.path.is_symlink():
            return target.unlink()
        if self.text is not None and not os.access(target, os.W_OK):
            raise Unusable("it is read-only")
        target.parent.mkdir(parents=True, exist_ok=True)
        text = (text or "").replace("\n", self.newline)
        temporary = target.with_name(f".{random_id()}.tmp")
        try:
            with open(temporary, "xb") as file:
                if self.text is not None:
                    shutil.copymode(target, temporary)  # settings may hold keys
                file.write(encode_like(text, self.original, self.encoding, "surrogateescape"))
                file.flush()
                os.fsync(file.fileno())
            return durable.replace(temporary, target)
        finally:
            with suppress(OSError):
                temporary.unlink()


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise ValueError(f"the key {key!r} occurs twice")
    return dict(pairs)


def _allows_comments(path: Path) -> bool:
    return path.stem == "opencode" or path.parent.name in (".vscode", ".gemini")


def parse_document(path: Path, text: str | None) -> Document:
    """JSON or TOML, by the file's name."""
    text = (text or "").rstrip("\x1a")
    if _allows_comments(path):
        text = without_comments(text)
    if (toml_depth if path.suffix == ".toml" else json_depth)(text) > DEEPEST:
        raise Unusable(f"it nests deeper than the limit of {DEEPEST}")
    try:
        if path.suffix == ".toml":
            return tomllib.loads(text)
        document = json.loads(text, object_pairs_hook=_unique) if text.strip() else {}
    except Exception as error:
        kind = "TOML" if path.suffix == ".toml" else "JSON, which has no comments or trailing commas"
        raise Unusable(f"it is not valid {'JSON' if _allows_comments(path) else kind} ({error})") from error
    if not isinstance(document, dict):
        raise Unusable("it does not hold a JSON object")
    return document


def edit_document(path: Path, text: str | None, change: Callable[[Document], None]) -> str | None:
    """The new text, or None if nothing is left."""
    document = parse_document(path, text)
    change(document)
    if document == parse_document(path, text):
        return text
    if path.suffix == ".toml":
        from memgraph.facades.setup import toml_text

        edited = toml_text.rewritten((text or "").rstrip("\x1a"), document)
        if edited is None:
            raise Unusable("its layout cannot be kept; give each server a [table] of its own")
    else:
        edited = rewritten((text or "").rstrip("\x1a"), document)
    return None if is_blank(edited) else edited


def is_blank(text: str) -> bool:
    return "".join(text.split()) in ("", "{}", json.dumps(VERSION_ONLY, separators=(",", ":")))


def section(document: Document, key: str, kind: type = dict) -> Any:
    """The object or list under the key, which is made if need be."""
    if document.get(key) is None:
        document[key] = kind()
    if not isinstance(document[key], kind):
        raise Unusable(f"its {key!r} is not {'a list' if kind is list else 'an object'}")
    return document[key]


def digest(text: str) -> str:
    """Deaf to spacing, which editors and formatters change."""
    return derived_id(*text.encode(errors="replace").split())[:8]


def with_block(text: str | None, body: str | None, *, force: bool, comment: str = MARKDOWN_COMMENT) -> str | None:
    """The text with our marked block added, refreshed or (for no `body`) removed. Raises Edited."""
    opening, closing = (re.escape(part.strip()) for part in comment.split("{}"))
    marks = [*re.finditer(rf"(?m)^[ \t]*{opening} memgraph:(begin|end) ?(\w*) ?{closing}[ \t]*\r?$\n?", text or "")]
    block = (
        "\n".join([comment.format(f"memgraph:begin {digest(body)}"), body, comment.format("memgraph:end"), ""])
        if body
        else ""
    )
    if not marks or not text:
        if not block:
            return text
        return f"{text}\n{block}" if text else block
    if [mark[1] for mark in marks] != ["begin", "end"]:
        raise Unusable("it must have one memgraph:begin line and then one memgraph:end line")
    begin, end = marks
    present = digest(text[begin.end() : end.start()])
    if body and present == digest(body):
        return text
    if present != begin[2] and not force:
        raise Edited
    before, after = text[: begin.start()], text[end.end() :]
    if not block and (not after or before.endswith("\n\n")):
        before = before.removesuffix("\n")
    return before + block + after or None


def is_copy(text: str | None) -> bool:
    return bool(text and _COPY_MARK.search(text))


def as_copy(text: str | None, original: str | None, *, force: bool, comment: str = MARKDOWN_COMMENT) -> str | None:
    """The text of a copy of `original`, which knows whether it has been edited. Raises Edited."""
    if text is not None:
        mark, present = _COPY_MARK.search(text), digest(_COPY_MARK.sub("\n", text))
        if original and mark and present == digest(original):
            return text
        if (not mark or present != mark[1]) and not force:
            raise Edited
    if original is None:
        return None
    mark_text = f"Copied by memgraph ({digest(original)}). `memgraph upgrade` refreshes it, unless edited."
    return f"{original}\n{comment.format(mark_text)}\n"

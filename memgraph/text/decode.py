"""Bytes as text. Which encoding they are in is a library's answer, and nothing here second-guesses it."""

import codecs
import json
import re

# What people's editors save. Leaving out obsolete encodings, and codes that look like ASCII, makes the guess better.
_IN_USE = """
    ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp866 cp874 koi8-r koi8-u
    iso-8859-2 iso-8859-5 iso-8859-7 iso-8859-8 cp932 euc-jp gb18030 big5 cp949
""".split()
_LINE_END = re.compile(r"\r+\n?")


def decode(data: bytes, encoding: str | None = None, errors: str = "strict") -> str:
    """The text of a file that a person saved, without its byte-order mark. Raises UnicodeError."""
    return data.decode(encoding or encoding_of(data), errors).removeprefix("\ufeff")


def decode_unicode(data: bytes, errors: str = "strict") -> str:
    """For formats that are Unicode by definition (N-Quads, Turtle, TOML, JSON), with line feeds as line ends."""
    return with_line_feeds(decode(data, unicode_encoding_of(data), errors))


def encoding_of(data: bytes) -> str:
    """The likeliest encoding. A code page is a guess, so tell the user of one (see `is_guess`)."""
    # Takes a tenth of a second to load. charset-normalizer is lighter, but misreads most short Western texts.
    import chardet

    found = chardet.detect(data, include_encodings=_IN_USE, no_match_encoding="utf-8", max_bytes=len(data) + 1)
    name = codecs.lookup(found["encoding"] or "utf-8").name
    return "utf-8" if name == "ascii" else name  # what is added to the file later may be more than ASCII


def unicode_encoding_of(data: bytes) -> str:
    """Which of UTF-8, UTF-16 and UTF-32, by the first bytes. It costs nothing, and never guesses a code page."""
    return json.detect_encoding(data)


def is_guess(encoding: str) -> bool:
    return not encoding.startswith("utf")


def encode_like(text: str, original: bytes, encoding: str, errors: str = "strict") -> bytes:
    """The inverse of `decode`: with the byte-order mark and the byte order that `original` has."""
    if encoding in ("utf-16", "utf-32"):  # these codecs would write this machine's byte order
        order = "le" if original.startswith(codecs.BOM_LE) else "be"
        return f"\ufeff{text}".encode(f"{encoding}-{order}", errors)
    return text.encode(encoding, errors)


def with_line_feeds(text: str) -> str:
    """Line ends of Windows, of old Macs, and of Windows twice over (CR CR LF)."""
    if "\r" not in text:
        return text
    return _LINE_END.sub(lambda end: "\n" if end[0].endswith("\n") else "\n" * len(end[0]), text)

"""The short digest by which a fingerprint knows a file or a line."""

import hashlib


def digest(text: str, length: int = 12) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]

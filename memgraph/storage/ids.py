"""Ids hold 80 bits, written as 20 hexadecimal digits."""

import os

ID_LENGTH = 20


def random_id() -> str:
    return os.urandom(ID_LENGTH // 2).hex()


def derived_id(*parts: object) -> str:
    """The same parts give the same id on every branch and machine."""
    import hashlib  # loads OpenSSL, which reads do not need

    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:ID_LENGTH]

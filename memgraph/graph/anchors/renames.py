"""Where a file went. It is known by its words, so this needs no history and sees an uncommitted move."""

import posixpath
import re
import zlib
from functools import lru_cache

import msgspec

from memgraph.graph.anchors.checkout import Checkout

_SAMPLE, _LANDMARKS = 24, 3
_MOST_CANDIDATES = 200
_ALIKE = 0.5  # as for git


class Signature(msgspec.Struct, frozen=True):
    """What a file is recognised by after it has moved."""

    landmarks: tuple[str, ...]  # long words, to search for
    sample: str  # the lowest hashes of all its words (a MinHash), to compare what is found


@lru_cache(maxsize=64)
def signature_of(text: str) -> Signature:
    words = set(re.findall(r"\w+", text))
    # Words with digits may be keys, and the landmarks are stored.
    plain = [word for word in words if re.fullmatch(r"[^\W\d]{2,40}", word)]
    landmarks = sorted(plain, key=lambda word: (-len(word), word))[:_LANDMARKS]
    hashes = sorted({zlib.crc32(word.encode(errors="replace")) >> 8 for word in words})[:_SAMPLE]
    return Signature(tuple(landmarks), " ".join(f"{value:06x}" for value in hashes))


def new_place(checkout: Checkout, path: str, signature: Signature | None) -> str | None:
    """The file that is most like the one that was at `path`. Without a signature, git is asked how it last looked."""
    if (path, signature) not in checkout.new_places:
        checkout.new_places[path, signature] = _search(checkout, path, signature or _last_signature(checkout, path))
    return checkout.new_places[path, signature]


def _search(checkout: Checkout, path: str, signature: Signature | None) -> str | None:
    if not signature:
        return None
    name = posixpath.basename(path)
    candidates = checkout.files_with([word for word in signature.landmarks[:_LANDMARKS] if word.isidentifier()])
    candidates.sort(key=lambda other: (posixpath.basename(other) != name, not other.endswith(name[-3:])))
    similarity = {
        other: _similarity(signature, signature_of(text))
        for other in candidates[:_MOST_CANDIDATES]
        if (text := checkout.text(other))
    }
    for other in sorted(similarity, key=lambda other: -similarity[other]):
        if similarity[other] >= _ALIKE and not _stood_beside(checkout, path, other):
            return other
    return None


def _last_commit_with(checkout: Checkout, path: str) -> str | None:
    if checkout.text_at("HEAD", path) is not None:
        return "HEAD"
    removal = checkout.ask_git("log", "-1", "--format=%H", "--", path)
    return f"{removal}^" if removal else None


def _last_signature(checkout: Checkout, path: str) -> Signature | None:
    commit = _last_commit_with(checkout, path)
    text = checkout.text_at(commit, path) if commit else None
    return signature_of(text) if text else None


def _stood_beside(checkout: Checkout, path: str, other: str) -> bool:
    """A file that was there already is a sibling, however alike. Where history is lacking, similarity decides."""
    commit = _last_commit_with(checkout, path)
    return bool(commit and checkout.text_at(commit, other) is not None)


def _similarity(first: Signature, second: Signature) -> float:
    """An estimate of the share of their words that both have."""
    ours, theirs = set(first.sample.split()), set(second.sample.split())
    lowest = set(sorted(ours | theirs)[:_SAMPLE])
    return len(lowest & ours & theirs) / max(len(lowest), 1)

"""Globs as agents' rule files write them: *, ?, ** and {a,b}."""

import re
from fnmatch import fnmatchcase

_MOST_ALTERNATIVES = 64


def glob_matches(glob: str, path: str) -> bool:
    """A glob without a slash matches at any depth. One that matches a folder matches what is in it."""
    parts = path.split("/")
    return any(_matches(one.split("/") if "/" in one else ["**", one], parts) for one in _alternatives(glob))


def _alternatives(glob: str) -> list[str]:
    done: list[str] = []
    pending = [glob]
    while pending and len(done) < _MOST_ALTERNATIVES:
        one = pending.pop()
        if braces := re.search(r"\{([^{}]*,[^{}]*)\}", one):
            pending += [one[: braces.start()] + choice.strip() + one[braces.end() :] for choice in braces[1].split(",")]
        else:
            done.append(one)
    return done


def _matches(segments: list[str], parts: list[str]) -> bool:
    matched = {0}  # how many parts the segments so far can stand for
    for segment in segments:
        if segment == "**":
            matched = set(range(min(matched), len(parts) + 1))
        else:
            pattern = segment.replace("[", "[[]")
            matched = {done + 1 for done in matched if done < len(parts) and fnmatchcase(parts[done], pattern)}
        if not matched:
            return False
    return True

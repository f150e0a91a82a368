"""Which versions of one graph are present, and which of them each one's writer saw."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple


class Lineage(NamedTuple):
    """One version's place. `missed` names the earlier versions that its writer lacked; None if it does not say."""

    counter: int
    replaces: tuple[str, ...]
    missed: tuple[str, ...] | None = None
    erased: bool = False


class Tip(NamedTuple):
    """What the next version of a graph builds on.

    `gaps` are the versions that are named but absent. It is None while every writer had all versions before its own.
    """

    heads: tuple[str, ...] = ()
    counter: int = 0
    gaps: tuple[str, ...] | None = None


Versions = Mapping[str, Lineage]  # by commit id


def heads_of(versions: Versions) -> list[str]:
    replaced = {earlier for version in versions.values() for earlier in version.replaces}
    # Only a forged cycle leaves no head.
    return sorted(versions.keys() - replaced) or sorted(versions)[-1:]


def gaps_of(versions: Versions) -> set[str]:
    return {earlier for version in versions.values() for earlier in version.replaces} - versions.keys()


def surviving(versions: Versions) -> Versions:
    return {commit: version for commit, version in versions.items() if not version.erased}


def ranked(versions: Versions) -> list[str]:
    """Lowest first. A version ranks above all that it saw."""
    return sorted(versions, key=lambda commit: (versions[commit].counter, commit))


def only(versions: Versions, commits: Iterable[str]) -> Versions:
    return {commit: versions[commit] for commit in commits}


def ancestors(versions: Versions, start: Iterable[str], *, stop: Collection[str] = ()) -> set[str]:
    """The present versions in `start` and below."""
    found, pending = set(), list(start)
    while pending:
        commit = pending.pop()
        if commit in versions and commit not in found and commit not in stop:
            found.add(commit)
            pending += versions[commit].replaces
    return found


def seen_by(versions: Versions, commit: str) -> set[str]:
    """The present versions that its writer is known to have had."""
    version = versions[commit]
    missed = skipped_by(versions, commit) if version.missed is None else version.missed
    below = ancestors(versions, version.replaces, stop=missed)
    return {earlier for earlier in below if versions[earlier].counter < version.counter}


def skipped_by(versions: Versions, commit: str) -> set[str]:
    """A writer who replaces both a version and its descendant lacked some version between them."""
    parents = [parent for parent in versions[commit].replaces if parent in versions]
    if len(parents) < 2:
        return set()
    below = ancestors(versions, (earlier for parent in parents for earlier in versions[parent].replaces))
    reached = below.intersection(parents)
    between: set[str] = set()
    for earlier in ranked(only(versions, below - reached)) if reached else ():
        if any(parent in reached or parent in between for parent in versions[earlier].replaces):
            between.add(earlier)
    return between


def _is_tangled(versions: Versions) -> bool:
    """Whether some writer lacked a version that is here."""
    return any(
        skipped_by(versions, commit) if version.missed is None else not versions.keys().isdisjoint(version.missed)
        for commit, version in versions.items()
    )


def tip_of(versions: Versions) -> Tip:
    alive = surviving(versions)
    heads = tuple(heads_of(alive or versions))
    counter = max((versions[head].counter for head in heads), default=0)
    if not alive:
        return Tip(heads, counter, heads or None)
    gaps = tuple(sorted(gaps_of(alive)))
    return Tip(heads, counter, gaps if gaps or _is_tangled(alive) else None)


def split_at_checkpoint(versions: Versions) -> tuple[list[str], list[str]]:
    """The most versions that need no replay, and the later ones, which all saw them. Both come lowest first.

    The former have one head that sums them up, or are an unbroken history in format 1.0.
    """
    order = ranked(versions)
    below = dict(versions)
    needed, missed = set(heads_of(versions)), set[str]()
    lowest_later: list[Lineage] = []
    for position in reversed(range(len(order))):
        commit = order[position]
        if below.keys().isdisjoint(missed):
            if needed == {commit}:
                is_checkpoint = _sums_up(commit, below)
            else:
                all_saw_it = all(set(version.replaces) == needed for version in lowest_later)
                is_checkpoint = all_saw_it and needed <= below.keys() and _is_plain_1_0(below)
            if is_checkpoint:
                return order[: position + 1], order[position + 1 :]
        version = below.pop(commit)
        if not version.replaces:
            break
        lowest_later = [version, *(later for later in lowest_later if commit not in later.replaces)]
        needed.discard(commit)
        needed.update(version.replaces)
        missed.update(version.missed or ())
    return [], order


def _is_plain_1_0(versions: Versions) -> bool:
    is_1_0 = all(version.missed is None for version in versions.values())
    return is_1_0 and not gaps_of(versions) and not _is_tangled(versions)


def _sums_up(head: str, versions: Versions) -> bool:
    missed = versions[head].missed
    return not _is_tangled(versions) if missed is None else gaps_of(versions) == set(missed)

"""Folds the versions of one graph into its current content. docs/format.md gives the rules.

Each version writes some properties. A write stands until a version that saw it writes the property again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from memgraph.storage import changes, lineage
from memgraph.storage.changes import (
    CLOSURE,
    CONFLICT,
    CREATION,
    ENDED,
    EXISTENCE,
    FORGETTING,
    FORGOTTEN,
    KEPT,
    MADE_ANEW,
    NEVER_MADE,
    NOTHING,
    OTHERS,
    REMOVED,
    RIVAL_LINK,
    UNITS,
    Change,
    Content,
    Edit,
    Values,
    conflict,
    fingerprint,
    fingerprints,
    in_date_order,
    origins_of,
)
from memgraph.storage.lineage import Lineage, Versions, heads_of
from memgraph.storage.resource import Resource
from memgraph.storage.terms import decode, encode, name_of, quote, term
from memgraph.storage.vocabulary import Sys
from memgraph.storage.whole_versions import ThreeWayMerge

__all__ = [
    "CLOSURE",
    "CONFLICT",
    "ENDED",
    "EXISTENCE",
    "FORGOTTEN",
    "NEVER_MADE",
    "RIVAL_LINK",
    "Lineage",
    "conflict",
    "heads_of",
]

_UNITS: dict[str, tuple[str, ...]] = {name: unit for unit in UNITS for name in unit}

Unit = tuple[str, ...]


class Loaded(NamedTuple):
    triples: list[str] | None
    set_valued: Iterable[str]
    change: Change | None  # None if the version does not state it


class _Step(NamedTuple):
    commit: str
    content: Content | None
    change: Change
    stated: bool = True
    guessed: bool = False  # its parent is missing and it does not say what it changed
    skipped: bool = False  # its writer lacked some version that is here, and it does not say what it changed

    @property
    def makes_anew(self) -> bool:
        return self.change.get(EXISTENCE) == MADE_ANEW

    def values(self, unit: Unit) -> Values:
        return tuple((self.content or {}).get(name, NOTHING) for name in unit)


def fold(graph: str, versions: Versions, load: Callable[[str], Loaded]) -> Resource | None:
    """The content of `graph`, given its versions by commit id. None if it is removed."""
    content = _History(graph, lineage.surviving(versions), load).fold()
    if content is None:
        return None
    resource = changes.resource_of(graph, content)
    if resource.has("linkInvalidatedAt"):
        resource.others = []  # a closed link never keeps its direct triple
    return resource


def conflicts_of(resource: Resource) -> list[dict[str, Any]]:
    """Each has the property's name and the kept and lost values as RDF terms."""
    return changes.conflicts_in(resource.terms(CONFLICT))


class _History:
    """Loads each version of a graph once, and works out what it changed."""

    def __init__(self, graph: str, versions: Versions, load: Callable[[str], Loaded]) -> None:
        self._graph, self._versions, self._load = graph, versions, load
        self.sets = {CONFLICT, OTHERS, Sys.TWIN_ORIGIN}
        self._loaded: dict[str, tuple[Content | None, Change | None]] = {}
        self._steps: dict[str, _Step] = {}
        self._declared_sets = set(self.sets)
        self._three_way = ThreeWayMerge(versions, lambda commit: self._read(commit)[0], self._declared_sets)

    def fold(self, commits: Iterable[str] | None = None) -> Content | None:
        versions = self._versions if commits is None else lineage.only(self._versions, commits)
        below, later = lineage.split_at_checkpoint(versions)
        if not below:
            return _Replay(versions, [self._step(commit) for commit in later], self.sets).content()
        checkpoint = below[-1]
        stated = versions[checkpoint].missed is not None
        base = self._read(checkpoint)[0] if stated else self._three_way.of(below)
        if not later:
            return base
        steps = [_Step(checkpoint, base, changes.change_between(None, base), stated), *map(self._step, later)]
        return _Replay(versions, steps, self.sets).content()

    def _read(self, commit: str) -> tuple[Content | None, Change | None]:
        if commit not in self._loaded:
            triples, set_valued, change = self._load(commit)
            content = None if triples is None else changes.content_of(Resource.from_triples(self._graph, triples))
            self._declared_sets.update(map(name_of, set_valued))
            self.sets.update(self._declared_sets)
            self.sets.update(name for name, values in (content or {}).items() if len(values) > 1)
            self._loaded[commit] = content, change
        return self._loaded[commit]

    def _step(self, commit: str) -> _Step:
        if commit not in self._steps:
            self._steps[commit] = self._work_out(commit)
        return self._steps[commit]

    def _work_out(self, commit: str) -> _Step:
        versions, version = self._versions, self._versions[commit]
        content, stated = self._read(commit)
        if not version.replaces:
            return _Step(commit, content, changes.change_between(None, content), version.missed is not None)
        if stated is not None:
            return _Step(commit, content, stated)
        lower = {other for other in versions if versions[other].counter < version.counter}
        if not lower.issuperset(version.replaces):
            change = changes.change_between(self.fold(lower), content)
            return _Step(commit, content, change, stated=False, guessed=True)
        if len(version.replaces) == 1:
            before = self._read(version.replaces[0])[0]
        else:
            before = self.fold(lower & lineage.ancestors(versions, version.replaces))
        change = changes.change_between(before, content)
        return _Step(commit, content, change, stated=False, skipped=bool(lineage.skipped_by(versions, commit)))


class _Replay:
    """Decides which writes stand. `steps` come lowest first."""

    def __init__(self, versions: Versions, steps: list[_Step], sets: set[str]) -> None:
        self._versions, self._steps, self._sets = versions, steps, sets - _UNITS.keys()
        self._written = [step for step in steps if step.content is not None]
        self._beginnings = [step for step in self._written if step.makes_anew]
        self._seen: dict[str, tuple[set[str], bool]] = {}
        self._standing: dict[Unit, list[_Step]] = {}
        self._conflicts: set[str] = set()

    def content(self) -> Content | None:
        if not self._written:
            return None
        orphans = self._orphans()
        # A change to something that nothing here made brings that thing along.
        content = dict(orphans[0].content or {}) if orphans else {}
        content.pop(CONFLICT, None)
        for unit, writers in self._writers().items():
            self._standing[unit] = self._still_standing(writers, unit)
            content.update(zip(unit, self._resolve(unit, writers), strict=True))
        for name in self._sets:
            content[name] = self._members(name, content.get(name, NOTHING))
        content = {name: values for name, values in content.items() if values}
        if not self._exists(content, orphans):
            return None
        self._note_forgetting(content)
        self._note_twins(content, orphans)
        _mend_direct_triple(content)
        if self._conflicts:
            content[CONFLICT] = content.get(CONFLICT, NOTHING) | self._conflicts
        return content

    def _orphans(self) -> list[_Step]:
        made = {origin for step in self._beginnings for origin in origins_of(step.content or {})}
        return [step for step in self._written if step.stated and made.isdisjoint(origins_of(step.content or {}))]

    def _knowledge(self, step: _Step) -> tuple[set[str], bool]:
        """The versions that its writer saw, and whether it also saw some that are now missing."""
        if step.commit not in self._seen:
            versions, version = self._versions, self._versions[step.commit]
            seen = lineage.seen_by(versions, step.commit)
            named = {earlier for commit in (step.commit, *seen) for earlier in versions[commit].replaces}
            has_gap = step.stated and bool(named - versions.keys() - {*(version.missed or ())})
            if has_gap and step.content:
                origins = origins_of(step.content)
                seen |= {
                    first.commit
                    for first in self._beginnings
                    if not versions[first.commit].replaces and origins & origins_of(first.content or {})
                }
            self._seen[step.commit] = seen - {step.commit}, has_gap
        return self._seen[step.commit]

    def _saw(self, later: _Step, earlier: _Step) -> bool:
        return earlier.commit in self._knowledge(later)[0]

    def _may_have_seen(self, later: _Step, earlier: _Step) -> bool:
        """A missing version may connect the two."""
        version = self._versions[later.commit]
        is_lower = self._versions[earlier.commit].counter < version.counter
        return is_lower and self._knowledge(later)[1] and earlier.commit not in (version.missed or ())

    def _overrides(self, later: _Step, earlier: _Step, unit: Unit) -> bool:
        """Across a missing version, a write overrides the very value that it says it replaced."""
        if self._saw(later, earlier):
            return True
        if not any(earlier.values(unit)):  # one absence cannot be told from another
            return False
        return self._may_have_seen(later, earlier) and all(
            later.change[name].lost == fingerprints(old - new) if name in later.change else old == new
            for name, old, new in zip(unit, earlier.values(unit), later.values(unit), strict=True)
        )

    def _writers(self) -> dict[Unit, list[_Step]]:
        writers: dict[Unit, list[_Step]] = defaultdict(list)
        for step in self._written:
            names = step.change.keys() - self._sets - {EXISTENCE, RIVAL_LINK}
            if step.makes_anew and "linkSource" in names:
                names.add(ENDED)  # to make a link is to say that it has not ended
            for unit in {_UNITS.get(name, (name,)) for name in names}:
                writers[unit].append(step)
        return writers

    def _still_standing(self, writers: list[_Step], unit: Unit) -> list[_Step]:
        return [
            step
            for position, step in enumerate(writers)
            if not any(self._overrides(later, step, unit) for later in reversed(writers[position + 1 :]))
            and not self._was_wiped(step)
        ]

    def _was_wiped(self, step: _Step) -> bool:
        """The graph was removed and made anew since."""
        return any(later is not step and self._saw(later, step) for later in self._beginnings[1:])

    def _resolve(self, unit: Unit, writers: list[_Step]) -> Values:
        if not (standing := self._standing[unit]):
            return (NOTHING,) * len(unit)
        if len(standing) > 1:
            standing = sorted(standing, key=lambda step: self._reach(step, unit))
        winner, disputed = standing[0], []
        for rival in standing[1:]:
            common = [step for step in writers if self._saw(rival, step) and self._saw(winner, step)]
            base = common[-1].values(unit) if common else (NOTHING,) * len(unit)
            winner, loser = _decide(unit, base, winner, rival)
            disputed += [loser] if loser else []
        kept = winner.values(unit)
        for loser in disputed:
            self._note_dispute(unit, kept, loser.values(unit))
        if winner.guessed and len(writers) == 1 and not winner.makes_anew:  # its own write, or its missing parent's?
            self._note_dispute(unit, kept, (NOTHING,) * len(unit))
        return kept

    def _reach(self, write: _Step, unit: Unit) -> int:
        """The rank of the highest version that carries the write. A reader of 1.0 picks its winner by that too."""
        return next(
            rank
            for rank, step in reversed(list(enumerate(self._written)))
            if step is write or (step.values(unit) == write.values(unit) and self._saw(step, write))
        )

    def _note_dispute(self, unit: Unit, kept: Values, lost: Values) -> None:
        differing = [
            (name, ours, theirs) for name, ours, theirs in zip(unit, kept, lost, strict=True) if ours != theirs
        ]
        if unit in (CLOSURE, FORGETTING) and not (any(kept) and any(lost)):
            differing = [entry for entry in differing if entry[0] in (ENDED, FORGOTTEN)]
        self._conflicts.update(conflict(*entry) for entry in differing)

    def _members(self, name: str, brought: frozenset[str]) -> frozenset[str]:
        """A value is in the set while some version that added it was seen by none that took it out."""
        removers = defaultdict(list)
        for step in self._written:
            for lost in () if step.guessed else step.change.get(name, Edit()).lost:
                removers[lost].append(step)
        members = {value for value in brought if fingerprint(value) not in removers}
        for step in self._written:
            if name not in step.change or self._was_wiped(step):
                continue
            for value in step.values((name,))[0]:
                mark = fingerprint(value)
                if mark in step.change[name].gained and not any(
                    self._saw(later, step) or self._may_have_seen(later, step) for later in removers.get(mark, ())
                ):
                    members.add(value)
        return frozenset(members)

    def _exists(self, content: Content, orphans: list[_Step]) -> bool:
        """Removed on one side and changed on the other: the change is kept, so no write is lost."""
        keepers = [step for step in self._written if EXISTENCE in step.change]
        removals = [
            step
            for step in self._steps
            if step.content is None
            and not any(self._saw(keeper, step) or self._may_have_seen(keeper, step) for keeper in keepers)
        ]
        if removals:
            if all(any(self._removes(removal, step, content) for removal in removals) for step in self._written):
                return False
            self._conflicts.add(conflict(EXISTENCE, [KEPT], [REMOVED]))
        elif orphans and not any(EXISTENCE in step.change for step in orphans):
            is_shown = "name" in content or "linkSource" in content
            if is_shown and FORGOTTEN not in content and ENDED not in content:
                self._conflicts.add(conflict(EXISTENCE, [KEPT], [NEVER_MADE]))
        return True

    def _removes(self, removal: _Step, step: _Step, content: Content) -> bool:
        if self._saw(removal, step):
            return True
        return self._may_have_seen(removal, step) and all(
            fingerprints(content[name]) <= removal.change.get(name, Edit()).lost
            for name in step.change.keys() & content.keys()
        )

    def _note_forgetting(self, content: Content) -> None:
        """One side forgot the node, unaware that the other changed it."""
        forgetters = [step for step in self._standing.get(FORGETTING, ()) if FORGOTTEN in (step.content or {})]
        if FORGOTTEN not in content or not forgetters:
            return
        writes = [(unit, step) for unit, steps in self._standing.items() if unit != FORGETTING for step in steps]
        writes += [((name,), step) for step in self._written for name in (step.change.keys() & self._sets) - {CONFLICT}]
        for unit, step in writes:
            if FORGOTTEN in (step.content or {}) or any(self._saw(forgetter, step) for forgetter in forgetters):
                continue
            if unit == CREATION and not step.stated:
                continue
            if all(step.values(unit) != forgetter.values(unit) for forgetter in forgetters):
                self._conflicts.add(conflict(FORGOTTEN, [encode(True)], []))

    def _note_twins(self, content: Content, orphans: list[_Step]) -> None:
        """So that erasing either twin reaches the versions that hold what both said."""
        twins = [step for step in (*self._beginnings, *orphans) if not self._was_wiped(step)]
        if len(twins) > 1 and any(step.stated for step in twins):
            others = {origin for step in twins for origin in origins_of(step.content or {})} - origins_of(content)
            if others := others - {""}:
                content[Sys.TWIN_ORIGIN] = content.get(Sys.TWIN_ORIGIN, NOTHING) | {*map(quote, others)}


def _decide(unit: Unit, base: Values, lower: _Step, higher: _Step) -> tuple[_Step, _Step | None]:
    """Of two writes that did not see each other: the one that stands, and the other if that is a conflict."""
    low, high = lower.values(unit), higher.values(unit)
    if low == high:
        return higher, None
    if higher.guessed or lower.guessed:
        return (higher, lower) if any(high) else (lower, higher)
    # In format 1.0, a side that came back to where it began has changed nothing.
    if low == base and not lower.stated:
        return higher, None
    if high == base and not higher.stated:
        return lower, higher if higher.skipped else None
    if len(unit) > 1 and not any(base):
        if not any(low) or not any(high):
            return (higher, lower) if any(high) else (lower, higher)
        if unit != CLOSURE or low[2] == high[2]:  # both sides did the same
            return min(higher, lower, key=lambda step: in_date_order(step.values(unit))), None
    return higher, lower


def _mend_direct_triple(content: Content) -> None:
    """It follows from the link's closure, whichever side's that is."""
    source, relation, target = (min(content.get(name, [""])) for name in ("linkSource", "linkRelation", "linkTarget"))
    if source and target and relation and ENDED not in content and (name := str(decode(relation))).isalnum():
        content.setdefault(OTHERS, frozenset({f"{source} {term(name)} {target}"}))

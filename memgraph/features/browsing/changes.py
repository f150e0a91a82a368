"""What a commit did to one node or link, as a person reads it: names for ids, and sentences for JSON."""

from typing import Any

from memgraph.features.browsing import queries
from memgraph.features.browsing.cards import Data, mention_of, sides
from memgraph.features.state.model import Impact, WorkRecord
from memgraph.graph.history import Difference, differences, show_term
from memgraph.graph.properties import property_key
from memgraph.graph.view import View
from memgraph.storage import merge
from memgraph.storage.resource import Resource
from memgraph.storage.terms import decode, name_of
from memgraph.storage.vocabulary import Sys

# Pieces of text, and nodes.
Line = list[str | Data]

_LONGEST_VALUE = 30_000
_MOST_LINES = 100
# The other sys: properties are bookkeeping.
_TELLING = (
    Sys.ANCHOR,
    Sys.ARTIFACT,
    Sys.CITATION_NOTE,
    Sys.CITES,
    Sys.CONFLICT,
    Sys.DECISION,
    Sys.FOLLOWS,
    Sys.IMPACTS,
    Sys.LEARNED_FROM,
    Sys.NO_IMPACT,
    Sys.OF_CLAIM,
    Sys.REFERENCE,
    Sys.REPOSITORY,
    Sys.UNDER,
)


def change(view: View, graph: str, commit_id: str) -> Data:
    versions = view.versions
    before, after = versions.before(graph, commit_id), versions.after(graph, commit_id)
    keys = {
        property_key(name_of(key).removeprefix("sys:")): key
        for resource in filter(None, (before, after))
        for key in resource.properties
    }
    notes = versions.commit(commit_id).notes(graph)
    return {
        "created": queries.was_created_by(view, graph, commit_id),
        "removed": after is None,
        "notes": {name: _bounded(str(note)) for name, note in notes.items()},
        "changes": [
            _plain(difference) | _readable(view, keys.get(difference.property), before, after)
            for difference in differences(before, after)
        ],
    }


def _plain(difference: Difference) -> Data:
    name, before, after = difference
    return {"property": name, "before": _bounded(before), "after": _bounded(after)}


def _bounded(text: str | None) -> str | None:
    if text and len(text) > _LONGEST_VALUE:
        return f"{text[:_LONGEST_VALUE]}… ({len(text) - _LONGEST_VALUE:,} more characters)"
    return text


def _readable(view: View, key: str | None, before: Resource | None, after: Resource | None) -> Data:
    """Empty where the plain values read well."""
    if key is None:
        return {}
    name = name_of(key)
    marks = {"bookkeeping": True} if name.startswith("sys:") and name not in _TELLING else {}
    terms = [value for resource in filter(None, (before, after)) for value in resource.properties.get(key, ())]
    if not any(value[0] == "<" or isinstance(decode(value), dict | list) for value in terms):
        return marks
    old, new = (_lines(view, resource, key) if resource else [] for resource in (before, after))
    gone = [line for line in old if line not in new]
    come = [line for line in new if line not in old]
    return marks | {"gone": _first_lines(gone), "come": _first_lines(come)}


def _first_lines(lines: list[Line]) -> list[Line]:
    if len(lines) <= _MOST_LINES:
        return lines
    return [*lines[:_MOST_LINES], [f"and {len(lines) - _MOST_LINES:,} more"]]


def _lines(view: View, resource: Resource, key: str) -> list[Line]:
    name = name_of(key)
    if name == Sys.IMPACTS:
        return [impact_line(view, impact) for impact in WorkRecord.of(resource).impacts]
    if name == Sys.CONFLICT:
        return [_conflict_line(view, entry) for entry in merge.conflicts_of(resource)]
    return [_term_line(view, value) for value in resource.properties.get(key, ())]


def impact_line(view: View, impact: Impact) -> Line:
    line: Line = [mention_of(view, impact.target) or impact.new or "A claim that is not here"]
    if impact.new:
        line.append(f" is a new claim, and {impact.status}" if impact.status else " is a new claim")
    elif impact.status:
        line.append(f" goes from {impact.was} to {impact.status}" if impact.was else f" becomes {impact.status}")
    if impact.note:
        line.append(f": {impact.note}")
    if impact.dead_end:
        line.append(f" (dead end: {impact.dead_end})")
    return line


def _conflict_line(view: View, entry: Data) -> Line:
    dispute = sides(view, entry)
    current, other = (f"“{dispute[side]}”" if dispute[side] else "nothing" for side in ("current", "other"))
    return [f"Two branches disagreed about {dispute['about']}: {current} or {other}"]


def _term_line(view: View, term: str) -> Line:
    value = decode(term)
    if isinstance(value, dict | list):
        return _in_words(view, value)
    if term[0] != "<":
        return [_bounded(show_term(term)) or ""]
    if link := view.link(value):
        return [view.in_words(link)]
    return [mention_of(view, value) or show_term(term)]


def _in_words(view: View, value: Any) -> Line:
    if isinstance(value, dict):
        parts = [[f"{name}: ", *_in_words(view, entry)] for name, entry in value.items()]
    elif isinstance(value, list):
        parts = [_in_words(view, entry) for entry in value]
    else:
        return [mention_of(view, str(value)) or _bounded(str(value)) or ""]
    return [piece for part in parts[:_MOST_LINES] for piece in (" · ", *part)][1:]

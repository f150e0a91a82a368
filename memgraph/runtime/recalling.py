"""A node, its story and its surroundings as a reply: what recall and a lookup in another project both give."""

import json
import re
from collections import Counter
from typing import Any

from memgraph.errors import NotFound
from memgraph.graph import conflicts, learned, render
from memgraph.graph.properties import GATES, own_properties, show_value
from memgraph.graph.recall.traversal import MOST_FOLLOWED, AsOf, Neighbour, Traversal
from memgraph.graph.references import references_of, show_reference
from memgraph.graph.rivalry import explain_rivalry, rivalries_of
from memgraph.graph.view import Node, View
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.storage.anchors import anchors_of
from memgraph.storage.index.projection import main_text
from memgraph.storage.intervals import stated_start
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold_key
from memgraph.text.wording import age, clip, count, day, minute

_LEADING = ("understanding", "description", "rationale", "why")
# What recall itself says. A property of such a name is shown in quotes.
_HEADINGS = frozenset(map(fold_key, ("origin", "trigger", "reference", "conflict", "files")))
_PLAIN_KEY = re.compile(r"[^\W\d][\w .-]*")
_CONTINUED = "\n  | "
_SECOND_HOP_PER_RELATION = 40
_SUMMARY_ABOVE = 25


class Recall:
    def __init__(self, view: View, session: Session, as_of: AsOf | None = None) -> None:
        self._view, self._session, self._as_of = view, session, as_of
        self._traversal = Traversal(view, as_of)
        self._lines: list[str] = []
        self._chars = 0
        self._described: set[str] = set()
        self._shown_links: set[str] = set()

    def of(self, node: Node, depth: int = 1) -> Result:
        resource = self._traversal.content(node)
        if resource is None:
            assert self._as_of is not None
            raise NotFound(
                f"{self._view.mention(node)} was not in memory on {minute(self._as_of.moment)}; "
                f"it was recorded {node.created[:10]}. Try a later date, or clock=valid."
            )
        self._described.add(node.id)
        status = self._view.status(node)
        self._say(self._label(node, resource, status))
        if self._as_of:
            clock = "believed" if self._as_of.clock == "believed" else "it was"
            self._say(f"as {clock} on {minute(self._as_of.moment)}")
        doubts = render.doubts(self._view, node)
        facts = self._own_facts(node, resource, doubts)
        links, is_whole = self._links(node, depth)
        result = Result(
            "\n".join(self._lines),
            id=node.id,
            name=resource.text("name"),
            model=resource.type,
            trigger=node.trigger or None,
            status=status or "current",
            doubts=[str(doubt) for doubt in doubts],
            **facts,
            links=links,
        )
        result.is_whole = is_whole
        return result

    def _say(self, line: str) -> None:
        """The further lines of stored text are set off, so that none can pass for one of recall's own."""
        self._lines.append(_CONTINUED.join(line.splitlines()))
        self._chars += len(self._lines[-1])

    def _label(self, node: Node, content: Resource, status: str) -> str:
        shown = node._replace(name=content.text("name"))
        return render.label(self._view, shown, status=status, from_the_past=bool(self._as_of))

    def _own_facts(self, node: Node, resource: Resource, doubts: list[render.Doubt]) -> dict[str, Any]:
        properties, references = own_properties(resource), references_of(resource)
        if node.trigger and node.trigger != node.kind.lower():
            self._say(f"trigger: {node.trigger}")
        leading = [key for key in _LEADING if key in properties]
        for key in leading + sorted(properties.keys() - leading):
            self._say(f"{_show_key(key)}: {show_value(properties[key])}")
        if files := resource.texts(Sys.ANCHOR):
            self._say(f"files: {', '.join(files)}")
        for reference in references:
            self._say(f"reference: {show_reference(reference)}")
        if ratings := [f"{gate} {rating}" for gate in GATES if (rating := resource.text(f"pure{gate}"))]:
            self._say(f"author's ratings: {', '.join(ratings)}")
        if learned.is_passage(resource):
            self._exchange(resource)
        origin = self._origin(node, resource)
        disputes = [] if self._as_of else self._disputes(node)
        for dispute in disputes:
            self._say(f"CONFLICT: {dispute}")
        drift = next((doubt.text for doubt in doubts if doubt.code == "stale"), "")
        return {
            "properties": properties,
            "references": references,
            "origin": origin,
            "conflicts": disputes,
            "files": [str(anchor) for anchor in anchors_of(resource)],
            "drift": drift or None,
        }

    def _exchange(self, passage: Resource) -> None:
        for other in learned.exchange_around(self._view, passage):
            if other.id != passage.id:
                side = "before" if other.value(Sys.POSITION) < passage.value(Sys.POSITION) else "after"
                self._say(f"said {side} it [{self._view.short(other.id)}]: {main_text(other)}")

    def _disputes(self, node: Node) -> list[str]:
        view = self._view
        merges = [line for found in conflicts.conflicted(view, node.id) for line in conflicts.explain(view, found)]
        return merges + [explain_rivalry(view, rivalry) for rivalry in rivalries_of(view, node)]

    def _origin(self, node: Node, resource: Resource) -> dict[str, Any]:
        view = self._view
        commit, created = view.get(resource.text("prov:wasGeneratedBy")), resource.time("createdAt")
        message = commit.text("message") if commit else ""
        if learned.is_learned(node):
            message = resource.text(Sys.LEARNED_FROM)
        credit = f"{_credited(node.agent, commit)}, {age(created, view.now) if created else 'undated'}"
        heads, counter = view.catalog.heads(node.id)
        latest = view.get(heads[-1]) if counter > 1 and not self._as_of else None
        if latest and (revised := latest.time("time")):
            credit += f"; last changed {age(revised, view.now)} by {_credited(latest.text('agent'), latest)}"
        self._say(f"origin: {clip(message, 400)} ({credit})" if message else f"origin: ({credit})")
        return {"commit": commit.id if commit else None, "message": message, "agent": node.agent, "time": node.created}

    def _links(self, node: Node, depth: int) -> tuple[list[Record], bool]:
        """Also whether these are all: a hub stops once the page that was asked for is full."""
        tally, neighbours = self._traversal.neighbours(node.id, depth)
        if tally.total() > _SUMMARY_ABOVE:
            commonest = sorted(tally, key=lambda relation: (-tally[relation], relation))[:10]
            amounts = ", ".join(f"{relation} {tally[relation]:,}" for relation in commonest)
            self._say(f"{count(tally.total(), 'link')}: {amounts}")
        links, followed = [], 0
        for neighbour in neighbours:
            links.append(self._link(neighbour, ""))
            if neighbour.onward is not None:
                followed += 1
                links[-1]["links"] = self._second_hop(neighbour.node, neighbour.onward)
            if self._session.output.is_past_its_page(self._chars, len(self._lines), self._session.limits):
                return links, False
        if followed == MOST_FOLLOWED:
            self._say(f"Only the first {MOST_FOLLOWED} neighbours were followed further; recall any other by its id.")
        return links, True

    def _second_hop(self, node: Node, onward: list[Neighbour]) -> list[Record]:
        links: list[Record] = []
        taken: Counter[str] = Counter()
        for neighbour in onward:
            if neighbour.link.id not in self._shown_links:
                taken[neighbour.relation] += 1
                if taken[neighbour.relation] <= _SECOND_HOP_PER_RELATION:
                    links.append(self._link(neighbour, "  "))
        left_out = [
            f"{amount - _SECOND_HOP_PER_RELATION:,} more {relation}"
            for relation, amount in taken.items()
            if amount > _SECOND_HOP_PER_RELATION
        ]
        if left_out:
            self._say(f"  and {', '.join(left_out)}; recall {self._view.short(node.id)} for all")
        return links

    def _link(self, neighbour: Neighbour, indent: str) -> Record:
        link, node = neighbour.link, neighbour.node
        self._shown_links.add(link.id)
        status = "" if neighbour.current else self._view.status(node)
        arrow = "->" if neighbour.outgoing else "<-"
        line = f"{indent}{arrow} {neighbour.relation} {self._label(node, neighbour.content, status)}"
        if node.id not in self._described:
            self._described.add(node.id)
            line += _description(neighbour)
        properties, remarks = own_properties(link), []
        if start := stated_start(link):
            remarks.append(f"{'since' if neighbour.holds else 'from'} {day(start)}")
        if until := link.time("linkValidUntil"):
            remarks.append(f"until {day(until)}")
        remarks += [f"{key}: {clip(show_value(value))}" for key, value in properties.items()]
        self._say(f"{line} ({'; '.join(remarks)})" if remarks else line)
        if status and self._as_of:
            status = f"now {status}"
        return Record(
            id=node.id,
            name=neighbour.content.text("name"),
            model=node.model,
            status=status or "current",
            link=link.id,
            relation=neighbour.relation,
            direction="out" if neighbour.outgoing else "in",
            holds=neighbour.holds,
            properties=properties,
        )


def _show_key(key: str) -> str:
    is_plain = _PLAIN_KEY.fullmatch(key) and fold_key(key) not in _HEADINGS
    return key if is_plain else json.dumps(key, ensure_ascii=False)


def _description(neighbour: Neighbour) -> str:
    content = neighbour.content
    text, reason = main_text(content), content.text("why") or content.text("rationale")
    description = f": {clip(text)}" if text and text != neighbour.node.name else ""
    if neighbour.node.model == "Decision" and reason not in ("", text, neighbour.link.text("why")):
        description += f" Because: {clip(reason)}"
    return description


def _credited(agent: str, commit: Resource | None) -> str:
    """The agent, and the person whom it worked for."""
    person = clip(commit.text(Sys.PERSON), 80) if commit else ""
    return f"{agent or 'unknown'} for {person}" if person and person != agent else agent or "unknown"

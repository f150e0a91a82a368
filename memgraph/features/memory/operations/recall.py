"""memory_recall: a node, its story and its surroundings."""

from collections import Counter
from typing import Any, Literal

from memgraph.errors import NotFound
from memgraph.features.memory.drift import code_drift
from memgraph.features.memory.traversal import AsOf, Neighbour, Traversal
from memgraph.graph import conflicts
from memgraph.graph.properties import GATES, own_properties, show_value
from memgraph.graph.references import references_of, show_reference
from memgraph.graph.resolve import find_node, resolve
from memgraph.graph.view import Node, View
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.storage.index.projection import main_text
from memgraph.storage.intervals import stated_start
from memgraph.storage.resource import Resource
from memgraph.text.dates import parse_period
from memgraph.text.tokens import fold
from memgraph.text.wording import age, clip, count, day, minute

_LEADING = ("understanding", "description", "rationale", "why")
_SECOND_HOP_PER_RELATION = 40
_SECOND_HOPS = 200
_SUMMARY_ABOVE = 25


@operation(
    Kind.READ_PROJECTS,
    modes=EVERY_MODE,
    aliases={"node": "name", "id": "name"},
    example={"model": "Person", "name": "Ada", "depth": 2},
)
def memory_recall(
    session: Session,
    *,
    name: str,
    model: str | None = None,
    depth: Literal[1, 2] = 1,
    as_of: str | None = None,
    clock: Literal["valid", "believed"] = "valid",
) -> Result:
    """A node by name, alias or id: its properties, origin story and links both ways. depth 2 adds their
    links. as_of a date shows what was true then, or with clock=believed what was believed then.

    `->` is a link from the node above, `<-` a link to it. A node that this project lacks is looked for in
    the user's personal memory.

    Args:
        name: The node.
        model: Its model or trigger, if the name alone is ambiguous.
        depth: How many links to follow.
        as_of: A date or time. A day means its end, in UTC.
        clock: valid: what held then, by all that is known today. believed: what the memory said then.
    """

    def look(view: View) -> Result:
        moment = AsOf(parse_period(as_of, view.now, "as_of").end, clock) if as_of else None
        node = resolve(view, name, model, forgotten=bool(moment and clock == "believed"))
        if moment and clock == "believed":  # an earlier namesake may be the one that was known then
            namesakes = view.nodes(
                "WHERE id IN (SELECT node FROM names WHERE folded = ?) AND model = ?", fold(name), node.model
            )
            node = next(filter(Traversal(view, moment).content, [node, *namesakes]), node)
        return _Recall(view, session, moment).run(node, depth)

    try:
        return session.read(look)
    except NotFound:
        personal = session.personal
        if not personal or not session.read(
            lambda view: (not model or view.schema.model(model)) and find_node(view, name, model), personal
        ):
            raise
    result = session.read(look, personal)
    result.text = f"From your personal memory:\n{result.text}"
    return result


class _Recall:
    def __init__(self, view: View, session: Session, as_of: AsOf | None) -> None:
        self.view, self.session, self.as_of = view, session, as_of
        self.traversal = Traversal(view, as_of)
        self.lines: list[str] = []
        self.described: set[str] = set()
        self.shown_links: set[str] = set()

    def run(self, node: Node, depth: int) -> Result:
        view, resource = self.view, self.traversal.content(node)
        if resource is None:
            assert self.as_of is not None
            raise NotFound(
                f"{view.mention(node)} was not in memory on {minute(self.as_of.moment)}; "
                f"it was recorded {node.created[:10]}. Try a later date, or clock=valid."
            )
        self.described.add(node.id)
        self.lines.append(self._label(node, resource))
        if self.as_of:
            self.lines.append(
                f"as {'believed' if self.as_of.clock == 'believed' else 'it was'} on {minute(self.as_of.moment)}"
            )
        data = self._own_facts(node, resource)
        near = self._ordered(node)
        self.shown_links.update(neighbour.link.id for neighbour, _, _ in near)
        if len(near) > _SUMMARY_ABOVE:
            tally = Counter(neighbour.relation for neighbour, _, _ in near).most_common(10)
            self.lines.append(
                f"{count(len(near), 'link')}: {', '.join(f'{relation} {amount:,}' for relation, amount in tally)}"
            )
        links, expanded = [], {node.id}
        for neighbour, content, status in near:
            links.append(self._link(neighbour, content, status, ""))
            if depth == 2 and neighbour.node.id not in expanded and len(expanded) <= _SECOND_HOPS:
                expanded.add(neighbour.node.id)
                links[-1]["links"] = self._second_hop(neighbour.node)
        if len(expanded) > _SECOND_HOPS:
            self.lines.append(
                f"Only the first {_SECOND_HOPS} neighbours were followed further; recall any other by its id."
            )
        return Result(
            "\n".join(self.lines),
            id=node.id,
            name=resource.text("name"),
            model=resource.type,
            **data,
            links=links,
        )

    def _label(self, node: Node, content: Resource, status: str | None = None) -> str:
        status = self._status(node) if status is None else status
        mention = self.view.mention(node._replace(name=content.text("name")))
        return f"{mention} ({status})" if status else mention

    def _status(self, node: Node) -> str:
        status = self.view.status(node)
        return f"now {status}" if status and self.as_of else status

    def _own_facts(self, node: Node, resource: Resource) -> dict[str, Any]:
        view, properties = self.view, own_properties(resource)
        if node.trigger and node.trigger != node.kind.lower():
            self.lines.append(f"trigger: {node.trigger}")
        for key in sorted(properties, key=lambda key: (_LEADING.index(key) if key in _LEADING else len(_LEADING), key)):
            self.lines.append(f"{key}: {show_value(properties[key])}")
        self.lines += [f"reference: {show_reference(reference)}" for reference in references_of(resource)]
        if ratings := [f"{gate} {rating}" for gate in GATES if (rating := resource.text(f"pure{gate}"))]:
            self.lines.append(f"author's ratings: {', '.join(ratings)}")
        origin = self._origin(node, resource)
        disputes = (
            []
            if self.as_of
            else [line for found in conflicts.conflicted(view, node.id) for line in conflicts.explain(view, found)]
        )
        self.lines += [f"CONFLICT: {dispute}" for dispute in disputes]
        drift = self._drift(resource)
        self.lines += [f"code drift: {drift}"] if drift else []
        return {
            "trigger": node.trigger or None,
            "status": view.status(node) or "current",
            "properties": properties,
            "references": references_of(resource),
            "origin": origin,
            "conflicts": disputes,
            "drift": drift or None,
        }

    def _drift(self, resource: Resource) -> str:
        folders = (self.view.project.path, self.session.settings.working_folder)
        return code_drift(resource, *filter(None, folders))

    def _origin(self, node: Node, resource: Resource) -> dict[str, Any]:
        view = self.view
        commit, created = view.get(resource.text("prov:wasGeneratedBy")), resource.time("createdAt")
        message = commit.text("message") if commit else ""
        line = (
            f"origin: {clip(message, 400) + ' ' if message else ''}({node.agent or 'unknown'}, "
            f"{age(created, view.now) if created else 'undated'}"
        )
        heads, counter = view.catalog.heads(node.id)
        if counter > 1 and not self.as_of and (latest := view.get(heads[-1])) and (revised := latest.time("time")):
            line += f"; last changed {age(revised, view.now)} by {latest.text('agent')}"
        self.lines.append(line + ")")
        return {
            "commit": commit.id if commit else None,
            "message": message,
            "agent": node.agent,
            "time": node.created,
        }

    def _ordered(self, node: Node) -> list[tuple[Neighbour, Resource, str]]:
        """Current beliefs first."""
        found = [
            (n, content, self._status(n.node))
            for n in self.traversal.neighbours(node.id)
            if (content := self.traversal.content(n.node))
        ]
        return sorted(
            found,
            key=lambda entry: (
                bool(entry[2]),
                not entry[0].outgoing,
                entry[0].relation,
                entry[0].node.name,
                entry[0].link.id,
            ),
        )

    def _second_hop(self, node: Node) -> list[Record]:
        links: list[Record] = []
        taken: Counter[str] = Counter()
        for neighbour, content, status in self._ordered(node):
            if neighbour.link.id not in self.shown_links:
                taken[neighbour.relation] += 1
                if taken[neighbour.relation] <= _SECOND_HOP_PER_RELATION:
                    self.shown_links.add(neighbour.link.id)
                    links.append(self._link(neighbour, content, status, "  "))
        if cut := [
            f"{amount - _SECOND_HOP_PER_RELATION:,} more {relation}"
            for relation, amount in taken.items()
            if amount > _SECOND_HOP_PER_RELATION
        ]:
            self.lines.append(f"  and {', '.join(cut)}; recall {self.view.short(node.id)} for all")
        return links

    def _link(self, neighbour: Neighbour, content: Resource, status: str, indent: str) -> Record:
        link, node = neighbour.link, neighbour.node
        line = (
            f"{indent}{'->' if neighbour.outgoing else '<-'} {neighbour.relation} {self._label(node, content, status)}"
        )
        if node.id not in self.described:
            self.described.add(node.id)
            if (text := main_text(content)) and text != node.name:
                line += f": {clip(text)}"
            if (
                node.model == "Decision"
                and (reason := content.text("why") or content.text("rationale"))
                and reason not in (text, link.text("why"))
            ):
                line += f" Because: {clip(reason)}"
        start, until, properties = stated_start(link), link.time("linkValidUntil"), own_properties(link)
        remarks = [f"{'from' if start > self.view.now else 'since'} {day(start)}"] if start else []
        remarks += [f"until {day(until)}"] if until else []
        remarks += [f"{key}: {clip(show_value(value))}" for key, value in properties.items()]
        self.lines.append(f"{line} ({'; '.join(remarks)})" if remarks else line)
        return Record(
            id=node.id,
            name=content.text("name"),
            model=node.model,
            status=status or "current",
            link=link.id,
            relation=neighbour.relation,
            direction="out" if neighbour.outgoing else "in",
            properties=properties,
        )

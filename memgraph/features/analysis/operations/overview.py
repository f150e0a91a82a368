"""The graph at a glance, a region of it, or one node's surroundings."""

from collections.abc import Iterator, Sequence
from typing import Literal

from memgraph.errors import NotFound
from memgraph.features.analysis import queries
from memgraph.graph import render
from memgraph.graph.census import census, newest_current
from memgraph.graph.regions import regions
from memgraph.graph.resolve import resolve
from memgraph.graph.view import Link, Node, View
from memgraph.runtime.arguments import Positive
from memgraph.runtime.guidance import pointer
from memgraph.runtime.modes import FULL
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.runtime.similarity import EMPTY, brief, node_at, record, text_of_lines
from memgraph.storage.index.projection import main_text
from memgraph.text.budget import cut_to_tokens, line_tokens
from memgraph.text.wording import clip, count

Detail = Literal["titles", "brief", "full"]
Field = Literal["title", "understanding", "why", "content", "summary", "edges", "trigger"]

_SKELETON_BYTES = 600
_NAME_CHARS = 30
_COMPACT_FROM = 50
_MOST_NODES = 5_000
_LINKS_PER_NODE = 12
_DEFAULT_TOKENS = 8_000
_FIELDS: dict[str, tuple[Field, ...]] = {
    "titles": (),
    "brief": ("understanding", "summary", "edges"),
    "full": ("understanding", "why", "summary", "content", "edges"),
}


@operation(Kind.READ, example={})
def graph_skeleton(view: View, session: Session) -> Result:
    """The graph in about 150 tokens: counts, regions, hubs and recent nodes.

    Over 1,500 nodes, regions are found in a sample, and their sizes count the sampled nodes.
    """
    counted = census(view)
    found = regions(view)
    questions, tensions = counted.open_counts
    recent = newest_current(view, 3)
    shown = [(region, _first_current(view, region.members)) for region in found.all[:4]]
    hubs = counted.hubs[:3]
    sampled = f", from a sample of {len(found.sample.ids):,} nodes" if found.sample.partial else ""
    sections = {
        f"Regions ({len(found.all):,}{sampled})": [
            f"R{region.number} "
            f"{brief(view, head.id, _NAME_CHARS) if render.marks(view, head) else clip(head.name, _NAME_CHARS)}"
            f" ({len(region.members):,})"
            for region, head in shown
        ],
        "Hubs": [f"{brief(view, node, _NAME_CHARS)} {count(degree, 'link')}" for node, degree in hubs],
        "Recent": [brief(view, node, _NAME_CHARS) for node in recent],
    }

    def text() -> str:
        return text_of_lines(
            f"{view.project.name}: {count(counted.nodes, 'node')}, {count(counted.links, 'link')}; "
            f"open: {count(questions, 'question')}, {count(tensions, 'tension')}.",
            *(f"{title}: {'; '.join(entries)}" for title, entries in sections.items() if entries),
            pointer(session) if counted.nodes else EMPTY,
        )

    while len(text().encode()) > _SKELETON_BYTES and (longer := [found for found in sections.values() if found[1:]]):
        max(longer, key=lambda entries: sum(map(len, entries))).pop()
    return Result(
        text(),
        nodes=counted.nodes,
        links=counted.links,
        openQuestions=questions,
        openTensions=tensions,
        regionCount=len(found.all),
        regions=[{"id": region.number, "size": len(region.members), "name": head.name} for region, head in shown],
        hubs=[record(view, node, degree=degree) for node, degree in hubs],
        recent=[record(view, node) for node in recent],
        sampled=found.sample.partial,
    )


def _first_current(view: View, members: list[str]) -> Node:
    nodes = (node_at(view, member) for member in members[:20])
    return next((node for node in nodes if view.is_current(node)), node_at(view, members[0]))


@operation(Kind.READ, aliases={"node": "nodeId", "name": "nodeId"}, example={"nodeId": "Poll the queue"})
def graph_context(
    view: View,
    *,
    nodeId: str | None = None,
    show_evolution: bool = False,
    compact: bool | None = None,
    max_tokens: Positive = _DEFAULT_TOKENS,
    detail_level: Detail = "full",
    include_fields: list[Field] | None = None,
    hide_document_content: bool = False,
) -> Result:
    """Text and links around a node, or of the whole graph.

    Args:
        nodeId: The node in the middle.
        show_evolution: Also list superseded nodes, after the current ones.
        compact: Names only. Default: from 50 nodes, except for the node in the middle.
        max_tokens: Roughly how long the text may be, over all its pages.
        detail_level: titles; brief, with text cut to a line; or full.
        include_fields: Only these parts of each node. Its name and kind are always shown.
        hide_document_content: Leave out the text of document passages.
    """
    writer = _Writer(view, detail_level, include_fields, hide_document_content, max_tokens)
    if nodeId and nodeId.strip():
        return _around(view, writer, resolve(view, nodeId), show_evolution, compact)
    counted = census(view)
    found = regions(view)
    if not counted.nodes:
        return Result(EMPTY, nodes=[], more=0)
    nodes, hidden = _in_order(view, queries.newest(view, _MOST_NODES), show_evolution)
    writer.compact = len(nodes) >= _COMPACT_FROM if compact is None else compact
    # The newest are chosen first, and only then sorted into regions.
    groups: dict[int | None, list[str]] = {}
    for node in nodes:
        if writer.add(node):
            groups.setdefault(found.number_of(view, node.id), []).append(writer.lines.pop())
    sampled = f" Regions are from a sample of {len(found.sample.ids):,} nodes." if found.sample.partial else ""
    writer.lines.append(f"{count(counted.nodes, 'node')}, {count(counted.links, 'link')}.{sampled}")
    for number in sorted(groups, key=lambda number: (number is None, number)):
        writer.lines += ["In no region:" if number is None else f"R{number}:", *groups[number]]
    return writer.result(counted.nodes - hidden, hidden)


def _around(view: View, writer: "_Writer", middle: Node, show_evolution: bool, compact: bool | None) -> Result:
    ways: dict[str, list[Link]] = {}
    for link in view.links_of(middle.id):
        ways.setdefault(link.other_end(middle.id), []).append(link)
    writer.add(middle, with_links=False)
    writer.lines += [f"  -> {link.relation} itself" for link in ways.pop(middle.id, ())]
    nodes, hidden = _in_order(view, list(ways), show_evolution)
    writer.compact = len(nodes) >= _COMPACT_FROM if compact is None else compact
    writer.lines.append(f"{count(len(nodes), 'neighbour')}{':' if nodes else '.'}")
    for node in nodes:
        writer.add(node, reached_by=ways[node.id])
    return writer.result(len(nodes) + 1, hidden)


@operation(Kind.READ, listed={FULL}, aliases={"region": "region_id"}, example={"region_id": 0})
def graph_context_region(
    view: View,
    *,
    region_id: int,
    show_evolution: bool = False,
    detail_level: Detail = "full",
    include_fields: list[Field] | None = None,
    hide_document_content: bool = False,
    max_tokens: Positive = _DEFAULT_TOKENS,
) -> Result:
    """Text and links of the nodes in one region of graph_skeleton, the most linked first.

    Args:
        region_id: The region's number: 0 for R0.
        show_evolution: Also list superseded nodes, after the current ones.
        detail_level: titles; brief, with text cut to a line; or full.
        include_fields: Only these parts of each node. Its name and kind are always shown.
        hide_document_content: Leave out the text of document passages.
        max_tokens: Roughly how long the text may be, over all its pages.
    """
    found = regions(view)
    if not found.all:
        return Result("There are no regions yet: a region is a group of linked nodes.", nodes=[], more=0)
    if not 0 <= region_id < len(found.all):
        raise NotFound(f"There is no region {region_id}. The regions are 0 to {len(found.all) - 1}, largest first.")
    members = found.all[region_id].members
    nodes, hidden = _in_order(view, members, show_evolution)
    place = {member: number for number, member in enumerate(members)}
    writer = _Writer(view, detail_level, include_fields, hide_document_content, max_tokens)
    writer.lines.append(f"R{region_id}: {count(len(members), 'node')}. {found.sample.caveat}".strip())
    for node in sorted(nodes, key=lambda node: (not view.is_current(node), place[node.id])):
        writer.add(node)
    return writer.result(len(nodes), hidden)


def _in_order(view: View, ids: list[str], with_outdated: bool) -> tuple[list[Node], int]:
    """Current nodes, newest first; then the outdated ones, or else how many those are."""
    current = queries.current_among(view, ids)
    outdated = queries.outdated_among(view, ids)
    return (current + outdated, 0) if with_outdated else (current, len(outdated))


class _Writer:
    """Adds nodes, each as one entry of `lines`, until the budget is spent."""

    def __init__(self, view: View, detail: Detail, fields: list[Field] | None, hide_content: bool, tokens: int) -> None:
        self.view = view
        self.detail = detail
        self.room = tokens
        self.fields = set(fields or _FIELDS[detail]) - ({"content"} if hide_content else set())
        self.compact = False
        self.lines: list[str] = []
        self.shown: list[str] = []

    def add(self, node: Node, *, reached_by: Sequence[Link] = (), with_links: bool = True) -> bool:
        if self.room <= 0:
            return False
        arrows = ", ".join(f"{'->' if link.target == node.id else '<-'} {link.relation}" for link in reached_by)
        lines = [f"{arrows} {self.view.label(node)}".lstrip()]
        if not self.compact:
            lines += self._texts(node)
            lines += self._links(node, reached_by) if with_links and "edges" in self.fields else ()
        text = "\n  ".join(lines)
        self.lines.append(cut_to_tokens(text, max(self.room, line_tokens(lines[0]))))  # a label is never cut
        self.shown.append(node.id)
        self.room -= line_tokens(text)
        return True

    def _texts(self, node: Node) -> Iterator[str]:
        resource = self.view.content(node.id)
        texts = {"understanding": main_text(resource)} | {
            key: resource.text(key) for key in ("why", "summary", "content")
        }
        for name, text in texts.items():
            if name in self.fields and text.strip() and text != node.name:
                text = text.strip().replace("\n", "\n    ") if self.detail == "full" else clip(text)
                yield text if name == "understanding" else f"{name}: {text}"

    def _links(self, node: Node, reached_by: Sequence[Link]) -> Iterator[str]:
        """Links from the node. One to it is shown under its source."""
        yield from (f"link: {why}" for link in reached_by if (why := self._why(link)))
        links = [link for link in self.view.links(source=node.id) if link not in reached_by]
        for link in links[:_LINKS_PER_NODE]:
            if (target := self.view.node(link.target)) and not target.forgotten:
                why = self._why(link)
                yield f"-> {link.relation} {self.view.label(target)}{f': {why}' if why else ''}"
        if len(links) > _LINKS_PER_NODE:
            yield f"and {count(len(links) - _LINKS_PER_NODE, 'more link')}"

    def _why(self, link: Link) -> str:
        return clip(self.view.content(link.id).text("why")) if self.detail == "full" else ""

    def result(self, total: int, hidden: int) -> Result:
        more = total - len(self.shown)
        return Result(
            text_of_lines(
                *self.lines,
                f"{count(more, 'more node')} did not fit. Raise max_tokens, or ask for less detail." if more else "",
                f"{count(hidden, 'outdated node')} left out; show_evolution=true lists all." if hidden else "",
                "Names only; compact=false adds text and links." if self.compact else "",
            ),
            nodes=[record(self.view, node) for node in self.shown],
            more=more,
        )

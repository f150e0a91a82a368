"""Nodes and the links that hold, for programs that draw graphs: JSON and Mermaid. Forgotten nodes are left out."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from memgraph.features.transfer import queries
from memgraph.graph import render
from memgraph.graph.properties import own_properties
from memgraph.graph.references import references_of
from memgraph.graph.view import Link, Node, View
from memgraph.storage.intervals import stated_start
from memgraph.text.dates import timestamp
from memgraph.text.wording import clip


def remembered(view: View) -> tuple[dict[str, Node], list[Link]]:
    nodes = {node.id: node for node in queries.remembered_nodes(view)}
    return nodes, [link for link in view.links() if link.source in nodes and link.target in nodes]


def short_marks(view: View, node: Node) -> list[str]:
    """A word for its standing unless it is current, and one for each kind of doubt."""
    state = render.standing(view, node).state
    headings = dict.fromkeys(doubt.heading for doubt in render.doubts(view, node))
    return [*headings] if state == render.CURRENT else [state, *headings]


def _plain(value: Any) -> str:
    return timestamp(value) if isinstance(value, datetime) else str(value)


def nodes_and_edges(view: View) -> Iterator[str]:
    """One entry a line. `label`, `source` and `target` are the keys that renderers expect."""
    nodes, links = remembered(view)

    def node_entry(node: Node) -> dict[str, Any]:
        content = view.content(node.id)
        facts = {"id": node.id, "label": node.name, "name": node.name, "model": node.model}
        origin = {"trigger": node.trigger or None, "agent": node.agent or None, "created": node.created or None}
        rest = {"properties": own_properties(content), "references": references_of(content)}
        doubts = [str(doubt) for doubt in render.doubts(view, node)]
        return facts | {"status": render.standing(view, node).state, "doubts": doubts} | origin | rest

    def edge_entry(link: Link) -> dict[str, Any]:
        content = view.content(link.id)
        ends = {"id": link.id, "source": link.source, "target": link.target}
        times = {"created": content.time("linkCreatedAt"), "since": stated_start(content)}
        times["until"] = content.time("linkValidUntil")
        return (
            ends | {"label": link.relation, "relation": link.relation} | times | {"properties": own_properties(content)}
        )

    yield f'{{"project": {json.dumps(view.project.name, ensure_ascii=False)}, "directed": true, "multigraph": true'
    for key, entries in (("nodes", map(node_entry, nodes.values())), ("edges", map(edge_entry, links))):
        yield f',\n"{key}": ['
        for number, entry in enumerate(entries):
            yield ("," if number else "") + "\n" + json.dumps(entry, ensure_ascii=False, default=_plain)
        yield "\n]"
    yield "}\n"


def _mermaid_text(text: str) -> str:
    """Entity codes keep a name from ending its label or being read as HTML, Markdown or a directive."""
    return re.sub(
        r"[^\w .,'?!/+=-]", lambda mark: f"#{ord(mark[0])};" if mark[0].isascii() else mark[0], clip(text, 80)
    )


def mermaid(view: View) -> Iterator[str]:
    nodes, links = remembered(view)
    names = {node: f"n{view.short(node)}" if node.isalnum() else f"x{number}" for number, node in enumerate(nodes)}
    yield "flowchart LR\n  classDef outdated stroke-dasharray: 4 4\n"
    for node in nodes.values():
        kind = ", ".join([node.kind, *short_marks(view, node)])
        style = "" if view.is_current(node) else ":::outdated"
        yield f'  {names[node.id]}["{_mermaid_text(node.name)}<br/>({_mermaid_text(kind)})"]{style}\n'
    for link in links:
        yield f'  {names[link.source]} -->|"{_mermaid_text(link.relation)}"| {names[link.target]}\n'

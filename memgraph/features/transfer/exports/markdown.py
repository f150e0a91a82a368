"""A page per node, linked to one another, with an index."""

import re
from collections.abc import Iterator
from itertools import groupby
from urllib.parse import quote

import yaml

from memgraph.features.transfer import queries
from memgraph.features.transfer.exports.drawing import short_marks
from memgraph.graph import render
from memgraph.graph.properties import own_properties, show_value
from memgraph.graph.references import references_of, show_reference
from memgraph.graph.view import Link, Node, View
from memgraph.storage.intervals import stated_start
from memgraph.storage.vocabulary import Sys
from memgraph.text.escaping import for_markdown, for_terminal
from memgraph.text.tokens import fold
from memgraph.text.wording import clip, day

_LEADING = ("understanding", "description", "content", "rationale", "why")
_LINK_HEADINGS = {"open": "Links", "scheduled": "Future links", "outranked": "Disputed links", "closed": "Ended links"}


def _file_word(text: str) -> str:
    """Safe on every file system, and short enough in bytes."""
    return re.sub(r"[\W_]+", "-", fold(text)).strip("-")[:40].strip("-")


def _inline(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#|]", r"\\\g<0>", for_terminal(clip(text, 300)))


def markdown_pages(view: View) -> Iterator[tuple[str, str]]:
    """Each file's name and text. The id in a name keeps namesakes apart."""
    nodes = {node.id: node for node in queries.remembered_nodes(view)}
    files = {
        node.id: f"{_file_word(node.name) or 'node'}-{_file_word(view.short(node.id))}.md" for node in nodes.values()
    }
    mentions = {node.id: _mention(view, node, files[node.id]) for node in nodes.values()}
    index = [f"# {_inline(view.project.name)}"]
    ordered = sorted(nodes.values(), key=lambda node: (fold(node.kind), fold(node.name), node.id))
    for kind, group in groupby(ordered, lambda node: node.kind):
        index += ["", f"## {_inline(kind)}", ""]
        for node in group:
            index.append(f"- {mentions[node.id]}")
            yield files[node.id], _page(view, node, _link_sections(view, node, mentions))
    yield "index.md", "\n".join(index) + "\n"


def _mention(view: View, node: Node, file: str) -> str:
    link = f"[{_inline(node.name)}]({quote(file)})"
    marks = short_marks(view, node)
    return f"{link} ({', '.join(marks)})" if marks else link


def _link_sections(view: View, node: Node, mentions: dict[str, str]) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {heading: [] for heading in _LINK_HEADINGS.values()}
    for link in view.links_of(node.id, state=None):
        other = mentions.get(link.other_end(node.id))
        if other and link.state in _LINK_HEADINGS:
            sections[_LINK_HEADINGS[link.state]].append(_link_line(view, link, node, other))
    return {heading: sorted(lines) for heading, lines in sections.items()}


def _link_line(view: View, link: Link, node: Node, other: str) -> str:
    content = view.content(link.id)
    start, until = stated_start(content), content.time("linkValidUntil")
    remarks = [f"{'from' if link.state == 'scheduled' else 'since'} {day(start)}"] if start else []
    if link.state == "outranked":
        remarks.append("outranked in a conflict that is not settled")
    elif until:
        remarks.append(f"until {day(until)}")
    elif link.state == "closed":
        remarks.append("withdrawn")
    remarks += [_inline(f"{key}: {show_value(value)}") for key, value in own_properties(content).items()]
    words = f"{link.relation} {other}" if link.source == node.id else f"{other} {link.relation} this"
    return f"- {words}" + (f" ({'; '.join(remarks)})" if remarks else "")


def _page(view: View, node: Node, links: dict[str, list[str]]) -> str:
    content = view.content(node.id)
    properties = own_properties(content)
    about = {"id": node.id, "name": node.name, "model": node.model, "trigger": node.trigger}
    about |= {"status": render.standing(view, node).state, "created": node.created, "agent": node.agent}
    lists = {name: properties.pop(name) for name in ("aliases", "tags") if name in properties}
    about |= {"files": ", ".join(content.texts(Sys.ANCHOR))}
    front = yaml.safe_dump({k: v for k, v in (about | lists).items() if v}, allow_unicode=True, sort_keys=False)
    blocks = [f"---\n{front}---", f"# {_inline(node.name)}"]
    if marks := render.marks(view, node):
        blocks.append(f"**{_inline(marks[0].upper() + marks[1:])}.**")
    for key in sorted(properties, key=lambda key: (_LEADING.index(key) if key in _LEADING else len(_LEADING), key)):
        blocks += [f"## {_inline(key)}", for_markdown(show_value(properties[key]).strip("\n"))]
    origin = view.get(content.text("prov:wasGeneratedBy"))
    closing = {
        "References": [f"- {_inline(show_reference(reference))}" for reference in references_of(content)],
        **links,
        "Origin": [for_markdown(origin.text("message"))] if origin else [],
    }
    blocks += [f"## {heading}\n\n" + "\n".join(lines) for heading, lines in closing.items() if lines]
    return "\n\n".join(blocks) + "\n"

"""A page per node, linked to one another, with an index."""

import re
from collections.abc import Iterator
from urllib.parse import quote

import yaml

from memgraph.features.transfer.exports.drawing import holds, remembered, status_word
from memgraph.graph.properties import own_properties, show_value
from memgraph.graph.references import references_of, show_reference
from memgraph.graph.view import Link, Node, View
from memgraph.storage.intervals import stated_start
from memgraph.text.tokens import fold
from memgraph.text.wording import clip, day

_LEADING = ("understanding", "description", "content", "rationale", "why")


def _file_word(text: str) -> str:
    """Safe on every file system, and short enough in bytes."""
    return re.sub(r"[\W_]+", "-", fold(text)).strip("-")[:40].strip("-")


def _inline(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#|]", r"\\\g<0>", clip(text, 300))


def markdown_pages(view: View) -> Iterator[tuple[str, str]]:
    """Each file's name and text. The id in a name keeps namesakes apart."""
    nodes, _ = remembered(view)
    files = {
        node.id: f"{_file_word(node.name) or 'node'}-{_file_word(view.short(node.id))}.md" for node in nodes.values()
    }

    def mention(node: Node) -> str:
        status = status_word(view, node)
        return f"[{_inline(node.name)}]({quote(files[node.id])})" + (f" ({status})" if status != "current" else "")

    index, kind = [f"# {_inline(view.project.name)}"], None
    for node in sorted(nodes.values(), key=lambda node: (fold(node.kind), fold(node.name), node.id)):
        if kind != (kind := node.kind):
            index += ["", f"## {_inline(kind)}", ""]
        index.append(f"- {mention(node)}")
        links = [
            (not holds(view, link), _link_line(view, link, node, mention(other)))
            for link in view.links_of(node.id, state=None)
            if link.state != "removed" and (other := nodes.get(link.other_end(node.id)))
        ]
        yield files[node.id], _page(view, node, links)
    yield "index.md", "\n".join(index) + "\n"


def _link_line(view: View, link: Link, node: Node, other: str) -> str:
    content = view.content(link.id)
    start, until = stated_start(content), content.time("linkValidUntil")
    remarks = [f"since {day(start)}"] if start else []
    if link.state == "outranked":
        remarks.append("outranked in a conflict that is not settled")
    elif link.state != "open":
        remarks.append(f"until {day(until)}" if until else "withdrawn")
    remarks += [_inline(f"{key}: {show_value(value)}") for key, value in own_properties(content).items()]
    words = f"{link.relation} {other}" if link.source == node.id else f"{other} {link.relation} this"
    return f"- {words}" + (f" ({'; '.join(remarks)})" if remarks else "")


def _page(view: View, node: Node, links: list[tuple[bool, str]]) -> str:
    content = view.content(node.id)
    properties = own_properties(content)
    about = {"id": node.id, "name": node.name, "model": node.model, "trigger": node.trigger}
    about |= {"status": status_word(view, node), "created": node.created, "agent": node.agent}
    lists = {name: properties.pop(name) for name in ("aliases", "tags") if name in properties}
    front = yaml.safe_dump({k: v for k, v in (about | lists).items() if v}, allow_unicode=True, sort_keys=False)
    blocks = [f"---\n{front}---", f"# {_inline(node.name)}"]
    if status := view.status(node):
        blocks.append(f"**{_inline(status[0].upper() + status[1:])}.**")
    for key in sorted(properties, key=lambda key: (_LEADING.index(key) if key in _LEADING else len(_LEADING), key)):
        blocks += [f"## {_inline(key)}", show_value(properties[key]).strip("\n")]
    origin = view.get(content.text("prov:wasGeneratedBy"))
    closing = {
        "References": [f"- {_inline(show_reference(reference))}" for reference in references_of(content)],
        "Links": sorted(line for ended, line in links if not ended),
        "Ended links": sorted(line for ended, line in links if ended),
        "Origin": [origin.text("message")] if origin else [],
    }
    blocks += [f"## {heading}\n\n" + "\n".join(lines) for heading, lines in closing.items() if lines]
    return "\n\n".join(blocks) + "\n"

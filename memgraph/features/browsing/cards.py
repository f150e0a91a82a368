"""The short forms in which nodes, commits and conflicts appear in lists."""

import re
from typing import Any

from memgraph.features.browsing import queries
from memgraph.graph import learned, render
from memgraph.graph.history import describe, show_term
from memgraph.graph.properties import property_key
from memgraph.graph.view import Link, Node, View
from memgraph.storage import merge
from memgraph.storage.index.projection import main_text
from memgraph.storage.resource import Resource
from memgraph.storage.terms import id_of
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, spaced

Data = dict[str, Any]

_MARKUP = re.compile(r"(?<!\S)#{1,6} |\*\*|`+|\|[-:| ]{3,}\|| ?\[rec: [^\]]+\]")
_HEADING = re.compile(r"^ {0,3}(#{1,6} .*?)\s*$", re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*\)")
# An imported record holds these for programs to read.
_RECORD_SECTIONS = re.compile(r"^## (?:State Impact|Repo)\s*$.*?(?=^## |\Z)", re.MULTILINE | re.DOTALL | re.IGNORECASE)
_MOST_READ = 20_000
_PHRASES = {"next": "is followed by", "madeBy": "was made by", "learnedFrom": "was learned from"}
_PREPOSITIONS = ("by", "of", "to", "from", "in", "on", "with", "for", "at")


def phrase(relation: str) -> str:
    """`worksOn` reads "works on", and `partOf` "is part of"."""
    words = spaced(relation).lower().split()
    needs_verb = len(words) > 1 and words[-1] in _PREPOSITIONS and not words[0].endswith("s")
    return _PHRASES.get(relation) or " ".join(["is", *words] if needs_verb else words)


def _text_of(resource: Resource) -> str:
    return main_text(resource) or resource.text("summary") or resource.text("content") or resource.text("why")


def is_markdown(resource: Resource) -> bool:
    """In other nodes a * or _ is more likely literal than emphasis."""
    if resource.type == "Document":
        return resource.text("fileType") in ("", "md")
    return resource.type in ("Record", "State") or resource.text(Sys.LEARNED_FROM).endswith((".md", ".mdc"))


def summary(resource: Resource, length: int = 220, *, excerpt: str = "") -> str:
    """One line to stand under the node's name: the beginning of its text, or an `excerpt` of that."""
    whole = _text_of(resource)[:_MOST_READ]
    prose = _RECORD_SECTIONS.sub("", whole) if resource.type == "Record" else whole
    text = excerpt or prose[: length * 8]
    if is_markdown(resource):
        for heading in sorted(set(_HEADING.findall(whole)), key=len, reverse=True):
            text = text.replace(heading, "")
        text = _MARKUP.sub("", _LINK.sub(r"\1", text))
    elif resource.has(Sys.LEARNED_FROM):
        text = text.replace("`", "")
    return clip(_after_name(" ".join(text.split()), resource.text("name")), length)


def _after_name(text: str, name: str) -> str:
    """A name is often the text's first sentence, whole or cut short."""
    said = name.removesuffix("…")
    if not text.startswith(said):
        return text
    rest = text.removeprefix(said)
    if not rest.strip(".!?…"):
        return ""
    if said != name:
        return "…" + rest.lstrip()
    if rest.startswith((". ", ": ", "; ")) or (said.endswith((".", "!", "?")) and rest.startswith(" ")):
        return rest.lstrip(".:; ")
    return text


def mention(view: View, node: Node) -> Data:
    """`status` is current, superseded, invalidated or forgotten; `by` is the node that made it so."""
    status, by = render.standing(view, node)
    return {
        "id": node.id,
        "name": clip(node.name, 200),
        "model": node.model,
        "kind": render.kind_shown(view, node),
        "trigger": node.trigger or None,
        "status": status,
        "by": {"id": by[0].id, "name": clip(by[0].name, 200)} if by else None,
        "doubts": doubts(view, node),
    }


def doubts(view: View, node: Node) -> list[Data]:
    return [
        {"code": doubt.code, "heading": doubt.heading, "text": doubt.without_ids or doubt.text}
        for doubt in render.doubts(view, node)
    ]


def card(view: View, node: Node) -> Data:
    resource = view.content(node.id)
    return mention(view, node) | {
        "text": summary(resource),
        "agent": node.agent,
        "created": node.created,
        "source": source_of(resource),
        "sourceStatus": resource.text("status") or None if learned.is_learned(node) else None,
    }


def source_of(resource: Resource) -> str | None:
    """Where a learned node was read."""
    return "a conversation" if learned.is_passage(resource) else resource.text(Sys.LEARNED_FROM) or None


def mention_of(view: View, node_id: str) -> Data | None:
    return mention(view, node) if (node := view.node(node_id)) else None


def sentence(view: View, link: Link) -> Data:
    return {
        "id": link.id,
        "source": mention_of(view, link.source),
        "relation": link.relation,
        "phrase": phrase(link.relation),
        "target": mention_of(view, link.target),
        "state": link.state,
    }


def subject(view: View, graph: str) -> Data:
    """Any graph: a `node`, a `link`, or `other` in words."""
    if node := view.node(graph):
        return {"node": mention(view, node)}
    if link := view.link(graph):
        return {"link": sentence(view, link)}
    return {"other": describe(view, graph).strip("[]")}


def heading(view: View, commit_id: str, most: int = 600) -> Data | None:
    """None for a commit that is missing, or that this mode may not see."""
    commit = view.get(commit_id)
    time = queries.commit_time(view, commit_id)
    if not commit or not time:
        return None
    message = commit.text("message")
    return {
        "id": commit_id,
        "short": view.short(commit_id),
        "time": time,
        "agent": clip(commit.text("agent"), 200),
        "person": clip(commit.text(Sys.PERSON), 200),
        "message": message if len(message) <= most else clip(message, most),
    }


def disputes(view: View, resource: Resource) -> list[Data]:
    """`id` and `property` are what settling takes."""
    return [
        {"id": resource.id, "property": property_key(entry["property"])}
        | subject(view, resource.id)
        | sides(view, entry)
        for entry in merge.conflicts_of(resource)
    ]


def sides(view: View, entry: Data) -> Data:
    if entry["property"] == merge.EXISTENCE:
        return {"about": "whether it exists", "current": "It is kept.", "other": "It is removed."}
    if entry["property"] == merge.RIVAL_LINK:
        links = (view.link(id_of(entry[side][0])) for side in ("kept", "lost"))
        current, other = (
            f"{view.name_of(link.source)} {phrase(link.relation)} {view.name_of(link.target)}" if link else None
            for link in links
        )
        return {"about": "which link holds", "current": current, "other": other}
    current, other = (
        ", ".join(_value_in_words(view, value) for value in entry[side])[:2_000] or None for side in ("kept", "lost")
    )
    return {"about": property_key(entry["property"].removeprefix("sys:")), "current": current, "other": other}


def _value_in_words(view: View, term: str) -> str:
    node = view.node(id_of(term)) if term[0] == "<" else None
    return node.name if node else show_term(term)

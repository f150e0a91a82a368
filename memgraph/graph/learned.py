"""Nodes that `memgraph learn` read from somewhere, as against those that someone chose to write."""

import os
from typing import TYPE_CHECKING

from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import day

if TYPE_CHECKING:
    from memgraph.graph.view import Node, View

# The agent of every learned node.
LEARNER = "memgraph learn"
DECISION, DEAD_END, FACT, PREFERENCE, PASSAGE = "decision", "dead_end", "fact", "preference", "passage"
EVERY_CLIENT = "*"
# Conditions on a row of `nodes`.
LEARNED, WRITTEN = f"nodes.agent = '{LEARNER}'", f"nodes.agent != '{LEARNER}'"

_HAVING = "WHERE id IN (SELECT graph FROM attributes WHERE name = ? AND value = ?) AND NOT forgotten ORDER BY number"


def is_learned(node: "Node") -> bool:
    return node.agent == LEARNER


def has_learned(view: "View") -> bool:
    return bool(view.catalog.scalar("SELECT 1 FROM attributes WHERE name = ? LIMIT 1", Sys.LEARNED_IN))


def origin(view: "View", node: "Node") -> str:
    """Its source and date, and a record's status unless `render.status` gives that."""
    content = view.content(node.id)
    source = "a conversation" if is_passage(content) else content.text(Sys.LEARNED_FROM)
    said_at = content.time(Sys.SOURCE_DATE)
    status = content.text("status") if view.is_current(node) else ""
    return ", ".join(filter(None, [status, f"from {source}", day(said_at) if said_at else ""]))


def is_passage(content: Resource) -> bool:
    return content.text(Sys.LEARNED_KIND) == PASSAGE


def is_past_work(content: Resource) -> bool:
    """A commit or a closed issue. A revert is more: a dead end."""
    return content.text(Sys.LEARNED_KIND) == FACT and content.text(Sys.LEARNED_IN) in ("history", "issues")


def heading_of(content: Resource) -> str:
    """Its name, without what only repeats the start of its text."""
    name = content.text("name")
    if is_passage(content):
        return ""
    is_rule = content.text(Sys.LEARNED_IN) == "notes" and not os.path.isabs(content.text(Sys.LEARNED_FROM))
    return name.partition(": ")[0] if is_rule else name


def learned_from(view: "View", source: str) -> list["Node"]:
    """`source` is a path from the repository's root, or the absolute path of a file outside it."""
    return view.nodes(_HAVING, Sys.LEARNED_FROM, source)


def exchange_around(view: "View", passage: Resource, reach: int = 2) -> list[Resource]:
    """The passage among its neighbours in the conversation, in order."""
    position = passage.value(Sys.POSITION)
    whole = view.get_all(node.id for node in learned_from(view, passage.text(Sys.LEARNED_FROM)))
    near = [other for other in whole if abs(other.value(Sys.POSITION) - position) <= reach]
    return sorted(near, key=lambda other: other.value(Sys.POSITION))

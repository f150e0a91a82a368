"""`{{kind:id-or-title}}` in a passage, which reads as the node's current name."""

import re

from memgraph.errors import InvalidInput
from memgraph.graph.documents import tree
from memgraph.graph.resolve import find_node
from memgraph.graph.view import Node, View
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys

_PINS, _NAMES = Sys.SOFT_REFERENCE, Sys.REFERS_TO
_REFERENCE = re.compile(r"\{\{ ?(?:char|character|story|place|concept|node):([^{}\n]{1,250})\}\}", re.IGNORECASE)


def pin_references(view: View, passage: Resource) -> list[str]:
    """Note which node each reference means today, so that a later namesake cannot take it over.

    Returns the references that name no node. They are looked up again whenever the passage is read.
    """
    written = dict.fromkeys(match.strip() for match in _REFERENCE.findall(tree.text_of(passage)))
    pins = _pins(passage)
    targets = {text: _target(view, pins, text) for text in written}
    passage.set_all(_PINS, [{"text": text, "node": node.id} for text, node in targets.items() if node])
    passage.set_all(_NAMES, [ref(node.id) for node in targets.values() if node])
    return [text for text, node in targets.items() if not node]


def documents_naming(view: View, node_id: str) -> list[str]:
    return view.having(_NAMES, node_id)


def share_pins(source: Resource, heir: Resource) -> None:
    """For text that moves between passages. `pin_references` then drops the pins that the heir has no use for."""
    heir.set_all(_PINS, [{"text": text, "node": node} for text, node in (_pins(heir) | _pins(source)).items()])


def resolved_text(view: View, passage: Resource) -> str:
    text = tree.text_of(passage)
    if passage.has(tree.OFFSET) or "{{" not in text:  # a source's braces are its own
        return text
    pins = _pins(passage)
    return _REFERENCE.sub(lambda m: node.name if (node := _target(view, pins, m[1].strip())) else m[0], text)


def _pins(passage: Resource) -> dict[str, str]:
    return {str(pin.get("text")): str(pin.get("node")) for pin in passage.values(_PINS) if isinstance(pin, dict)}


def _target(view: View, pins: dict[str, str], text: str) -> Node | None:
    try:
        node = (view.node(pins[text]) if text in pins else None) or find_node(view, text)
    except InvalidInput:  # several fit
        return None
    # A reserved name must not reach a file that every mode can read.
    return node if node and node.trigger != "thinking" else None

"""A memory as the one line that an agent is given unasked: whole, with its doubts, its source and its age."""

import re

from memgraph.features.state.model import DEAD_END, SEALED, WorkRecord, gist
from memgraph.graph import render
from memgraph.graph.learned import heading_of, is_learned
from memgraph.graph.view import Node, View
from memgraph.search import queries
from memgraph.storage.anchors import anchors_of
from memgraph.storage.index.projection import main_text, searchable_texts
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.sentences import sentence_ends
from memgraph.text.wording import age, clip, first_few

# So that any one memory fits an event, with its frame.
_LONGEST_TEXT, _LONGEST_REASON = 900, 300
_LONGEST_GIST = 400
_OVERRUN = 120  # a first sentence may go on for this long, sooner than be cut
_LINKS = 4
# Their names are statements, so they say something even with no text.
_STATEMENTS = ("Preference", "Constraint", "Task", "Decision", "Insight", "Pattern", DEAD_END)


def whole_sentences(text: str, length: int) -> str:
    """On one line. A longer text stops after a sentence, if one ends in time."""
    line = " ".join(text[: length * 4].split())
    if len(line) <= length:
        return line
    ends = sentence_ends(line)
    if in_time := [end for end in ends if end < length]:
        return f"{line[: in_time[-1]]} …"
    return line[: ends[0]] if ends and ends[0] < length + _OVERRUN else clip(line, length)


def first_sentences(text: str, length: int = _LONGEST_GIST) -> str:
    """Of a text with headings and paragraphs."""
    opening = gist(text, length * 4)
    if opening.endswith(":") and opening in text:  # it only announces what follows
        opening = re.sub(r"```\w*", "", text[text.index(opening) :])
    return whole_sentences(opening, length)


def has_failed(view: View, node: Node) -> bool:
    return node.model == DEAD_END or bool(view.pointing_at(node.id, "invalidates"))


def memory_line(view: View, node: Node, *, under_heading: bool = False) -> str:
    """Empty for a bare name, which tells nothing. Under a heading, a dead end need not say that it is one."""
    content = view.content(node.id)
    failed = has_failed(view, node)
    if failed and node.model != DEAD_END:
        from memgraph.features.state.dead_ends import describe_dead_end

        said = describe_dead_end(view, node).line
    elif is_learned(node):
        said = _as_learned(view, node, content)
    elif content.flag(SEALED):
        said = view.label(node) + _as_record(content)
    elif content.has(Sys.IN_VIEW):
        said = view.label(node) + _as_claim(view, content)
    else:
        said = _as_note(view, node, content)
    if not said:
        return ""
    warning = "Dead end: " if failed and not under_heading else ""
    return f"{warning}{said}{_source(view, node, content)}"


def _as_note(view: View, node: Node, content: Resource) -> str:
    text = main_text(content) or "; ".join(_other_texts(node, content))
    parts = [whole_sentences(text, _LONGEST_TEXT)] if text else []
    for key in ("rationale", "why", "scope"):
        if content.text(key) not in text:
            name = "why" if key == "rationale" else key
            parts.append(f"{name}: {whole_sentences(content.text(key), _LONGEST_REASON)}")
    if node.model == DEAD_END:
        evidence = [view.label(other) for other in map(view.node, content.texts(Sys.CITES)[:1]) if other]
        parts += [f"evidence: {label}" for label in evidence]
    elif not main_text(content) and node.model not in ("Preference", "Constraint"):
        parts += _links_in_words(view, node)
    if not parts:
        return view.label(node) if node.model in _STATEMENTS else ""
    if text and parts[0].startswith(node.name.rstrip("….")):  # the title was made from the text
        parts[0] += render.label(view, node._replace(name=""))
        return " | ".join(parts)
    return f"{view.label(node)}: {' | '.join(parts)}"


def _as_learned(view: View, node: Node, content: Resource) -> str:
    """A commit's reasons come whole."""
    why = content.text("rationale") or content.text("why")
    text = whole_sentences(main_text(content), _LONGEST_TEXT if why else _LONGEST_TEXT + _LONGEST_REASON + 200)
    heading = heading_of(content)
    marks = view.label(node._replace(name="")).strip()
    if heading and text.startswith(heading.rstrip("…")):
        line = f"{text} {marks}"
    elif heading.endswith((",", ":")):  # the text goes on with its sentence
        line = f"{heading} {text} {marks}"
    else:
        line = f"{heading} {marks}: {text}".lstrip()
    return f"{line} | why: {whole_sentences(why, _LONGEST_REASON)}" if why else line


def _other_texts(node: Node, content: Resource) -> list[str]:
    shown_elsewhere = (node.name, *map(content.text, ("sourceContext", "anchorPath", "anchorCommit", "why")))
    return [text for text in searchable_texts(content) if text not in shown_elsewhere]


def _source(view: View, node: Node, content: Resource) -> str:
    if is_learned(node):
        return ""  # its label names the source and the date
    files = [clip(str(anchor), 100) for anchor in anchors_of(content)]
    written = content.time(Sys.UPDATED_AT) or content.time("createdAt")
    author = f"by {clip(node.agent, 40)}" if node.agent else ""
    who_and_when = ", ".join(filter(None, [author, age(written, view.now) if written else ""]))
    facts = "; ".join(filter(None, [f"on {first_few(files, 2)}" if files else "", who_and_when]))
    return f" ({facts})" if facts else ""


def _as_claim(view: View, claim: Resource) -> str:
    from memgraph.features.state.queries import count_awaiting

    is_pending = count_awaiting(view, claim.text(Sys.IN_VIEW), claim.id, 1)
    doubt = " (may be out of date: state_why)" if is_pending else ""
    said = first_sentences(claim.text("summary") or main_text(claim))
    return f" is {claim.text('status')}{doubt}" + (f": {said}" if said else "")


def _as_record(content: Resource) -> str:
    record = WorkRecord.of(content)
    told = [record.summary or first_sentences(record.body), *(impact.note for impact in record.impacts[:_LINKS])]
    said = " | ".join(filter(None, told)) or record.no_impact
    return f": {whole_sentences(said, _LONGEST_GIST)}" if said else ""


def _links_in_words(view: View, node: Node) -> list[str]:
    lines = []
    for outgoing in (True, False):
        for relation, other in queries.neighbours(view, node.id, _LINKS, outgoing=outgoing):
            name = clip(other.name, 80)
            lines.append(f"{relation} {name}" if outgoing else f"{name} {relation} it")
    return lines[:_LINKS]

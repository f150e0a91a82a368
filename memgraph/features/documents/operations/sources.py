"""Operations that read a long text in order, a passage at a time."""

from functools import partial
from html import escape
from typing import Literal

from memgraph.errors import InvalidInput
from memgraph.features.documents import editing
from memgraph.features.documents.modes import READERS, SOURCES
from memgraph.features.documents.source_files import read_source_file
from memgraph.features.documents.sources import (
    OF_SOURCE,
    Chunks,
    Source,
    all_sources,
    read_once,
    resolve_source,
    source_resources,
    whole_number,
)
from memgraph.graph import nodes, render
from memgraph.graph.documents import tree
from memgraph.graph.links import link_end, open_link
from memgraph.graph.queries import nodes_named
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node, View
from memgraph.runtime.arguments import Positive
from memgraph.runtime.modes import FULL, GENERAL
from memgraph.runtime.registry import Gated, Kind, SourceText, Staging, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.runtime.staging import stage_node
from memgraph.storage.index.projection import main_text
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.escaping import xml_characters
from memgraph.text.wording import clip, count

_SOURCE = {"source": "sourceId"}
_USUAL_PASSAGE = 2_000
# Room for what precedes a passage in its reply.
_HEADER_CHARS, _HEADER_LINES = 800, 8


@operation(
    Kind.PREPARED_WRITE,
    modes=SOURCES,
    listed=READERS | {GENERAL},
    example={"title": "Outage report", "content": "At noon the queue stalled.\nBy one it had drained.\n"},
)
def source_load(
    session: Session,
    *,
    title: Gated,
    content: SourceText | None = None,
    filePath: str | None = None,
    sourceType: str | None = None,
    encoding: str | None = None,
) -> Staging:
    """Stage a long text, from content or filePath, for source_read.

    Loading the same title and text again, while it is still unread, changes nothing.

    Args:
        title: What the text is called.
        content: The text itself.
        filePath: A text file inside the source root: MEMGRAPH_SOURCE_ROOT, or the working folder.
        sourceType: Such as book, paper or transcript.
        encoding: The file's encoding, such as cp1250. Default: detected.
    """
    if bool(content) == bool(filePath):
        raise InvalidInput("Give either content, with some text in it, or filePath.")
    text, guess = content or "", None
    if filePath:
        text, guess = read_source_file(session, filePath, encoding)
        text = session.without_secrets(text)
    if not text:
        raise InvalidInput(f"{clip(filePath or '')!r} is empty. Load a file with text in it.")
    return partial(_stage_source, title=title, chunks=Chunks(text), source_type=sourceType, guess=guess)


def _stage_source(tx: Transaction, *, title: str, chunks: Chunks, source_type: str | None, guess: str | None) -> Result:
    namesakes = {node: Source.of(tx, node) for node in nodes_named(tx, title, tree.DOCUMENT)}
    sources = list(filter(None, namesakes.values()))
    if same := next((source for source in sources if not source.position and source.holds(chunks)), None):
        result = stage_node(tx, tx.content(same.root.id), "Already loaded:")
    else:
        # Prompts written for Understanding Graph create a root with the source's title first.
        empty = (
            tx.content(node.id) for node, source in namesakes.items() if not source and not tree.slots(tx, node.id)
        )
        root = next((root for root in empty if root.flag(tree.ROOT)), None)
        root = root or editing.make_document(nodes.new_node(tx, tree.DOCUMENT, title), "", is_root=True)
        result = stage_node(tx, root, "Loaded")
        for resource in source_resources(root.id, chunks, source_type=source_type):
            tx.put(resource)
        tx.message = f"Load the source {result['name']}"
    result.text += f" It has {count(chunks.length, 'character')}; source_read starts it."
    if any(source is not same for source in sources):
        result.text += " Another source has this title, so name this one by its id."
    if guess:
        result.text += f" Read as {guess}; if its letters look wrong, load it again with `encoding`."
    result.update(sourceId=result["id"], totalLength=chunks.length)
    return result


@operation(
    Kind.WRITE,
    modes=SOURCES,
    listed=READERS | {GENERAL},
    aliases=_SOURCE,
    example={"sourceId": "Outage report", "lines": 1},
)
def source_read(
    tx: Transaction,
    session: Session,
    *,
    sourceId: str,
    chars: Positive | None = None,
    lines: Positive | None = None,
    until: str | None = None,
) -> Result:
    """Read and store a source's next passage: chars (default 2000), lines, or through the text `until`.
    source_commit records a thought on it.

    Args:
        sourceId: The source.
        chars: How many characters. It outranks lines, which outranks until.
        lines: How many lines.
        until: Read through the next occurrence of this text, or to the end if there is none.
    """
    source = resolve_source(tx, sourceId)
    if source.done:
        return Result(
            f"{tx.mention(source.root)} is read to its end. source_export gives it back with your thoughts.",
            **_progress(source),
            content="",
            contentNodeId=None,
        )
    text, remark = _next_text(source, session.limits.max_field_bytes, chars, lines, until)
    number = whole_number(source.reading, Sys.PASSAGES) + 1
    passage = nodes.new_node(tx, tree.DOCUMENT, editing.numbered(source.root.name, f"(passage {number})"))
    editing.make_document(passage, text).set(tree.OFFSET, source.position)
    last = source.last_passage()
    tx.put(passage)
    editing.place(tx, [passage.id], source.root.id, last.id if last else None)
    source.reading.set(Sys.POSITION, source.position + len(text))
    source.reading.set(Sys.PASSAGES, number)
    source.reading.set(Sys.LAST_PASSAGE, ref(passage.id))
    tx.put(source.reading)
    tx.message = f"Read {passage.text('name')}"
    limits, short = session.limits, tx.short(passage.id)
    if len(text) > limits.max_reply_chars - _HEADER_CHARS or text.count("\n") > limits.max_reply_lines - _HEADER_LINES:
        remark += f" If this reply is cut short, doc_read {short} has the whole passage."
    return Result(
        f"{passage.text('name')} [Document {short}], {_in_words(source)}.{remark}\n{text}",
        **_progress(source),
        id=passage.id,
        content=text,
        contentNodeId=passage.id,
    )


def _next_text(
    source: Source, most_bytes: int, chars: int | None, lines: int | None, until: str | None
) -> tuple[str, str]:
    """The passage, and a remark if it is not what was asked for."""
    remark = ""
    if chars or not (lines or until):
        wanted = chars or _USUAL_PASSAGE
        text = source.peek(min(wanted, most_bytes))[0]
        complete = len(text) == wanted
    else:
        text, complete = source.peek(most_bytes, "\n" if lines else until, lines or 1)
        if not complete and not lines:
            remark = f" {clip(repr(until), 60)} did not occur."
    fitting = text.encode()[: max(most_bytes, 4)].decode(errors="ignore")
    if len(fitting) < len(text) or (not complete and source.position + len(text) < source.length):
        remark += " The passage stops at MEMGRAPH_MAX_FIELD_BYTES."
    return fitting, remark


def _progress(source: Source) -> Record:
    return Record(
        sourceId=source.root.id,
        title=source.root.name,
        position=source.position,
        totalLength=source.length,
        progress=source.percent,
        status=source.status,
        done=source.done,
    )


def _in_words(source: Source) -> str:
    return f"{source.status}: {source.position:,} of {source.length:,} characters ({source.percent}%)"


@operation(Kind.READ, modes=SOURCES, listed=READERS, aliases=_SOURCE, example={"sourceId": "Outage report"})
def source_position(view: View, *, sourceId: str) -> Result:
    """How far a source has been read, and how its last passage ended.

    Args:
        sourceId: The source.
    """
    source = resolve_source(view, sourceId)
    lines, last = [f"{view.label(source.root)}, {_in_words(source)}"], source.last_passage()
    if last:
        lines.append(f"{view.label(last)} ends: {clip(tree.text_of(view.content(last.id))[-160:])}")
    return Result("\n".join(lines), **_progress(source), contentNodeId=last.id if last else None)


@operation(Kind.READ, modes=SOURCES, listed=READERS, example={})
def source_list(view: View) -> Result:
    """Every source, with its progress."""
    found = all_sources(view)
    lines = [
        ", ".join(filter(None, [view.label(source.root), source.reading.text(Sys.SOURCE_TYPE), _in_words(source)]))
        for source in found
    ]
    return Result("\n".join(lines) or "No sources yet. source_load adds one.", sources=list(map(_progress, found)))


def passage_reached(source: Source) -> Node:
    """Where a thought about the source belongs: at its last passage, or before the first."""
    last = source.last_passage()
    if last and last.forgotten:
        last = next(reversed(tree.children(source.view, source.root)), None)
    return last or source.root


@operation(
    Kind.WRITE,
    modes=SOURCES,
    listed=READERS,
    aliases=_SOURCE | {"understanding": "thought", "agentId": "agent_name"},
    example={
        "sourceId": "Outage report",
        "title": "The stall began with the noon batch",
        "thought": "Noon is when the export runs, so polling may have starved.",
        "trigger": "hypothesis",
        "synthesizes_nodes": ["Poll the queue"],
    },
)
def source_commit(
    tx: Transaction,
    *,
    sourceId: str,
    thought: Gated,
    title: str | None = None,
    trigger: str = "analysis",
    why: str | None = None,
    synthesizes_nodes: list[str] | None = None,
    skipDuplicateCheck: bool = False,
) -> Result:
    """Record a thought, learned from the passage last read.

    Args:
        sourceId: The source.
        thought: What you now think.
        title: The thought in a few words. Default: its beginning.
        trigger: The cognitive act behind it, such as surprise, question or prediction.
        why: What prompted it.
        synthesizes_nodes: Other nodes that it builds on.
        skipDuplicateCheck: Create it although it has a twin.
    """
    passage = passage_reached(resolve_source(tx, sourceId))
    bases = [passage.id, *(link_end(tx, given) for given in synthesizes_nodes or ())]
    node = nodes.new_reasoning_node(tx, title or clip(thought, 120), trigger, thought, why or f"Reading {passage.name}")
    result = stage_node(tx, node, f"At {tx.mention(passage)}, recorded", override_twins=skipDuplicateCheck)
    for base in bases:
        open_link(tx, node.id, "learnedFrom", base)
    result.update(contentNodeId=passage.id)
    return result


@operation(Kind.READ, modes=SOURCES, listed=READERS, aliases=_SOURCE, example={"sourceId": "Outage report"})
def source_export(
    view: View,
    *,
    sourceId: str,
    format: Literal["markdown", "xml"] = "markdown",
    thinkingMode: Literal["graph", "fluid"] = "graph",
) -> Result:
    """The passages read so far, each followed by the thoughts on it.

    Args:
        sourceId: The source.
        format: XML cannot hold control characters, and shows them as U+FFFD.
        thinkingMode: graph: each thought with its title and id. fluid: its prose alone, translated if it has been.
    """
    source, fluid = resolve_source(view, sourceId), thinkingMode == "fluid"
    pieces, passages = [], []
    for part in read_once(tree.walk(view, source.root)):
        thoughts = [(node, _prose(view, node, fluid)) for node in tree.thoughts_on(view, part.node.id)]
        if part.resource.has(tree.OFFSET) or (part.depth and part.text):
            passages.append(Record(id=part.node.id, content=part.text, thoughts=[node.id for node, _ in thoughts]))
        if format == "xml":
            if part.text:
                pieces.append(f'<passage id="{_xml(view.short(part.node.id))}">{_xml(part.text)}</passage>\n')
            pieces += [_xml_thought(view, node, prose, fluid) for node, prose in thoughts]
        else:
            pieces.append(part.text + "\n\n" if part.text and not part.depth else part.text)
            quotes = [prose if fluid else f"**{view.label(node)}**\n{prose}" for node, prose in thoughts]
            pieces += ["\n\n", *("> " + quote.replace("\n", "\n> ") + "\n\n" for quote in quotes)] if quotes else []
    body, title = "".join(pieces), source.root.name
    text = f'<source title="{_xml(title)}">\n{body}</source>' if format == "xml" else f"# {title}\n\n{body}"
    return Result(text, **_progress(source), content=text, passages=passages)


def _prose(view: View, node: Node, fluid: bool) -> str:
    thought = view.content(node.id)
    return (fluid and thought.text(Sys.FLUID)) or main_text(thought) or node.name


def _xml(text: str) -> str:
    markup, _ = xml_characters(escape(text))
    return markup


def _xml_thought(view: View, node: Node, prose: str, fluid: bool) -> str:
    about = {} if fluid else {"id": view.short(node.id), "trigger": node.trigger, "title": node.name}
    attributes = about | {"status": render.marks(view, node)}
    shown = "".join(f' {name}="{_xml(value)}"' for name, value in attributes.items() if value)
    return f"<thought{shown}>{_xml(prose)}</thought>\n"


@operation(Kind.WRITE, modes=READERS, listed={FULL}, aliases=_SOURCE, example={"sourceId": "Outage report"})
def source_delete(tx: Transaction, *, sourceId: str) -> Result:
    """Drop a source's staged text and position. The passages read stay, as a document, and so do the thoughts.

    Args:
        sourceId: The source.
    """
    root = resolve_source(tx, sourceId).root
    for graph in tx.having(OF_SOURCE, root.id):
        tx.remove(graph)
    kept = len(tree.children(tx, root))
    if not tx.links_of(root.id) and not tree.text_of(tx.content(root.id)):
        nodes.forget(tx, root, "The source was deleted unread")
    tx.message = f"Delete the source {root.name}"
    remark = f" It stays as a document of {count(kept, 'passage')}." if kept else ""
    return Result(f"Deleted the source {tx.mention(root)}.{remark}", sourceId=root.id, passages=kept)

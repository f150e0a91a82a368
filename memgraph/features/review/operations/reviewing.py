"""The list of what needs attention, and the two remedies that no other tool gives."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from memgraph.errors import InvalidInput
from memgraph.features.review import attention, keeping, queries
from memgraph.features.review.items import Item, ItemKind
from memgraph.features.review.merging import merge_nodes
from memgraph.features.review.pairs import FIXED_MODELS, MOST_COMPARED, Pairs, find_pairs
from memgraph.features.review.same_fact import begins_with_name
from memgraph.graph import validity
from memgraph.graph.links import open_link
from memgraph.graph.resolve import find_node, resolve
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node, View
from memgraph.runtime.arguments import Positive
from memgraph.runtime.embeddings import embeddings_of, is_writing
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.scopes import Scope, locate, read_scopes, scopes_to_read
from memgraph.runtime.session import Session
from memgraph.runtime.similarity import body_of, record
from memgraph.text.wording import clip, count

# Contradictions and duplicates rank together, by how likely each is.
_RANK = {"conflict": 0, "stale": 1, "contradiction": 2, "duplicate": 2, "question": 3}
_NOUNS = {
    "conflict": "conflict",
    "stale": "stale note",
    "contradiction": "likely contradiction",
    "duplicate": "likely duplicate",
    "question": "old question",
}
_PAIR_ADVICE = "A pair: `memgraph keep A --over B` if A is right, `keep A --beside B` if both are, `merge A --into B`."
_ADVICE = {
    "conflict": "A conflict: `memgraph settle ID --keep other` takes the other side.",
    "stale": "A stale note that no longer holds: `memgraph remember TEXT --replaces ID`, or `forget ID`.",
    "contradiction": _PAIR_ADVICE,
    "duplicate": _PAIR_ADVICE,
    "question": "A question: `memgraph remember TEXT --replaces ID` answers it, and `forget ID` drops it.",
}


class _Found(NamedTuple):
    entries: list[tuple[Record, str]]  # the first items, as data and as a line
    counts: Counter[str]
    pairs: Pairs


@operation(Kind.READ_PROJECTS, modes=EVERY_MODE, listed=False, example={})
def memory_review(session: Session, *, kind: ItemKind | None = None, limit: Positive = 50) -> Result:
    """What needs attention, ranked: conflicts, stale notes, likely contradictions and duplicates, old questions.

    Each item comes with the calls that settle it. Contradictions and duplicates are guesses, so read both nodes.

    Args:
        kind: Only items of this kind.
        limit: How many items at most.
    """
    if kind in (None, "contradiction", "duplicate"):
        for scope in scopes_to_read(session)[:1]:
            _embed_what_waits(session, scope)
    found = read_scopes(session, partial(_look, session, kind, limit))
    entries = [
        (Record(item, scope=scope.name), scope.mark + line) for scope, one in found for item, line in one.entries
    ]
    entries.sort(key=lambda entry: _RANK[entry[0].kind])
    del entries[limit:]
    counts = sum((one.counts for _, one in found), Counter[str]())
    lines = [line for _, line in entries]
    lines.append(_summary(counts, len(entries)))
    lines += filter(None, dict.fromkeys(_advice(item) for item, _ in entries))
    is_partial = any(one.pairs.is_partial for _, one in found)
    if is_partial:
        lines.append(f"Only the newest {MOST_COMPARED:,} nodes were compared with each other.")
    return Result(
        "\n".join(lines),
        items=[item for item, _ in entries],
        total=counts.total(),
        counts={name: counts[name] for name in _NOUNS},
        method=found[0][1].pairs.method,
        partial=is_partial,
    )


def _advice(item: Record) -> str:
    """Not every conflict is one that `settle` can end."""
    first_tool = item.remedies[0].tool
    if item.kind == "conflict" and first_tool != "memory_settle_conflict":
        return _PAIR_ADVICE if first_tool == "memory_keep" else ""
    return _ADVICE[item.kind]


def _embed_what_waits(session: Session, scope: Scope) -> None:
    """What a merge brought in has no vectors yet. A large project is left to the server's background work."""
    if not is_writing(session, scope.project) and session.read(queries.count_nodes, scope.project) <= MOST_COMPARED:
        embeddings_of(session).catch_up_now(scope.project)


def _look(session: Session, kind: ItemKind | None, limit: int, view: View) -> _Found:
    items: list[Item] = []
    pairs = Pairs([], "keywords", is_partial=False)
    if kind in (None, "conflict"):
        items += attention.all_conflicts(view)
    if kind in (None, "stale"):
        items += attention.stale_notes(view)
    if kind in (None, "contradiction", "duplicate"):
        pairs = find_pairs(session, view)
        items += [attention.pair_item(view, pair) for pair in pairs.found]
    if kind in (None, "question"):
        items += attention.old_questions(view)
    items = [item for item in items if kind in (None, item.kind)]
    entries = [(_as_data(view, item), _as_line(view, item)) for item in items[:limit]]
    return _Found(entries, Counter(item.kind for item in items), pairs)


def _as_data(view: View, item: Item) -> Record:
    return Record(
        kind=item.kind,
        nodes=[
            record(view, node.id, text=clip(body_of(view, node.id), 600), created=node.created, agent=node.agent)
            for node in item.nodes
        ],
        why=item.why,
        remedies=[Record(remedy._asdict(), needs=list(remedy.needs)) for remedy in item.remedies],
    )


def _as_line(view: View, item: Item) -> str:
    """Marks would only repeat the line that they stand in."""
    heading = "CONFLICT" if item.kind == "conflict" else item.kind
    nodes = " and ".join(_with_text(view, node) if len(item.nodes) > 1 else view.mention(node) for node in item.nodes)
    command = f" `{item.remedies[0].command}`" if item.remedies else ""
    return " ".join(f"{heading}: {nodes}: {item.why}.{command}".split())


def _with_text(view: View, node: Node) -> str:
    """A short title alone does not show how two nodes differ."""
    text = body_of(view, node.id)
    if begins_with_name(text, node.name):
        return view.mention(node._replace(name=clip(text, 200)))
    return f'{view.mention(node)} "{clip(text, 140)}"' if text else view.mention(node)


def _summary(counts: Counter[str], shown: int) -> str:
    if not counts:
        return "Nothing needs attention."
    kinds = ", ".join(count(counts[name], noun) for name, noun in _NOUNS.items() if counts[name])
    rest = f" The first {shown:,} are shown; raise the limit for more." if shown < counts.total() else ""
    return f"To review: {kinds}.{rest}"


def _home_of_pair(session: Session, arguments: Mapping[str, Any]) -> Scope | None:
    """The scope of `node`. No link crosses scopes, so the other node must be there too."""
    home = locate(session, arguments["node"]) if isinstance(arguments.get("node"), str) else None
    name = arguments.get("into") or arguments.get("over") or arguments.get("beside")
    other = locate(session, name) if isinstance(name, str) else None
    if home and other and not session.read(lambda view: find_node(view, str(name)), home.scope.project):
        raise InvalidInput(
            f"The first node is in the {home.scope.name} memory and the second in the {other.scope.name} one, "
            "and no link crosses scopes. Forget the one that is not needed.",
            code="scope",
        )
    return home.scope if home else None


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    aliases={"duplicate": "node", "keep": "into"},
    home=_home_of_pair,
    example={"node": "Northwind", "into": "Harbour"},
)
def memory_merge(tx: Transaction, *, node: str, into: str, why: str | None = None) -> Result:
    """Merge a duplicate into the node that is kept, which takes over its links, aliases and anchors.

    Both histories stay, and the old name leads to the kept node. graph_revert undoes it.

    Args:
        node: The duplicate.
        into: The node to keep. Its text stays as it is.
        why: Why they are one.
    """
    duplicate, kept = _two_nodes(tx, node, into)
    carried = merge_nodes(tx, duplicate, kept, why or "They say the same")
    tx.message = tx.message or f"Merge {clip(duplicate.name, 80)} into {clip(kept.name, 80)}"
    links = f", with {count(carried, 'link')}" if carried else ""
    text = f"Merged {tx.mention(duplicate)} into {tx.label(kept)}{links}."
    return Result(text, id=kept.id, name=kept.name, merged=duplicate.id, links=carried)


@operation(Kind.WRITE, modes=EVERY_MODE, listed=False, home=_home_of_pair, example={"node": "Is the queue ordered?"})
def memory_keep(
    tx: Transaction, *, node: str, over: str | None = None, beside: str | None = None, why: str | None = None
) -> Result:
    """Settle an item of memory_review by saying what is right. With `node` alone, an old question stays open.

    Args:
        node: The node that is right, or the question.
        over: The node that is wrong. It is superseded.
        beside: A node that is right too. The pair is not listed again unless one is rewritten.
        why: How you know.
    """
    if over and beside:
        raise InvalidInput("Give over if the other node is wrong, or beside if it is right too; not both.")
    if over:
        kept, wrong = resolve(tx, node, forgotten=True), resolve(tx, over, forgotten=True)
        reason = why or "Chosen in review"
        if not keeping.end_standoff(tx, kept, wrong, reason):
            kept, wrong = _two_nodes(tx, node, over)
            open_link(tx, kept.id, "supersedes", wrong.id, why=reason)
        text = f"{tx.label(resolve(tx, kept.id))} now supersedes {tx.mention(wrong)}."
        message = f"Keep {clip(kept.name, 80)} over {clip(wrong.name, 80)}"
    elif beside:
        kept, other = _two_nodes(tx, node, beside)
        keeping.keep_both(tx, kept, other)
        text = f"Kept both {tx.label(kept)} and {tx.label(other)}."
        message = f"Keep both {clip(kept.name, 80)} and {clip(other.name, 80)}"
    else:
        kept = resolve(tx, node)
        if not validity.is_open(tx.catalog, kept.id):
            raise InvalidInput(
                f"{tx.label(kept)} is no open question. For a pair, name the other node with over or beside; "
                "for a stale note, use confirm.",
                code="missing_argument",
            )
        text = f"{tx.label(kept)} stays open, and off the review list until {keeping.keep_open(tx, kept)}."
        message = f"Keep {clip(kept.name, 80)} open"
    tx.message = tx.message or (f"{message}: {why}" if why else message)
    return Result(text, id=kept.id, name=kept.name)


def _two_nodes(tx: Transaction, first: str, second: str) -> tuple[Node, Node]:
    one, other = resolve(tx, first), resolve(tx, second)
    if one.id == other.id:
        raise InvalidInput(f"Both are {tx.mention(one)}. Name two nodes, by id if they share a name.")
    for node in (one, other):
        if remedy := FIXED_MODELS.get(node.model):
            raise InvalidInput(f"{tx.mention(node)} is changed only by its own tools: {remedy}.", code="sealed")
        if not tx.is_current(node):
            raise InvalidInput(f"{tx.label(node)} is not current. Name a node that is.", code="outdated")
    return one, other

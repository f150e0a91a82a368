"""Nodes that are alike, and links that seem to be missing."""

from collections import Counter
from itertools import islice

from memgraph.features.analysis import queries
from memgraph.graph.census import census, newest_current
from memgraph.graph.queries import links_between
from memgraph.graph.resolve import resolve
from memgraph.graph.sample import neighbours
from memgraph.graph.view import View
from memgraph.runtime.arguments import Positive
from memgraph.runtime.modes import FULL
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.runtime.similarity import brief, nearest_to, node_at, record, similarities_of, text_of_lines
from memgraph.text.wording import count

_CANDIDATES, _FOLLOWED = 200, 200
_BY_LINKS, _BY_TEXT = 0.7, 0.3
_GAP_SAMPLE = 2_000
# Words and vectors are on different scales.
_GAP_FLOOR = {"keywords": 0.25, "embeddings": 0.5}
_SIMILAR_FLOOR = {"keywords": 0.05, "embeddings": 0.3}


@operation(Kind.READ, listed={FULL}, aliases={"nodeId": "node"}, example={"node": "Ada"})
def graph_similar(view: View, session: Session, *, node: str, limit: Positive = 10) -> Result:
    """Nodes like this one: 0.7 × overlap of their neighbours (Jaccard) + 0.3 × similarity of their text.

    Args:
        node: The node.
        limit: How many at most.
    """
    given = resolve(view, node)
    own = neighbours(view, given.id)
    met = Counter(other for near in own[:_FOLLOWED] for other in neighbours(view, near, _FOLLOWED))
    by_links = sorted(met, key=lambda other: (-met[other], other))[:_CANDIDATES]
    candidates = sorted({*by_links, *nearest_to(session, view, given.id, _CANDIDATES)} - {given.id})
    similarities, found = similarities_of(session, view, [given.id, *candidates]), []
    for other in candidates:
        theirs = set(neighbours(view, other))
        shared, alike = len(theirs.intersection(own)), round(similarities.between(given.id, other), 4)
        overlap = round(shared / (len(theirs) + len(own) - shared), 4) if shared else 0.0
        if shared or alike >= _SIMILAR_FLOOR[similarities.method]:
            score = round(_BY_LINKS * overlap + _BY_TEXT * alike, 4)
            found.append(record(view, other, score=score, jaccard=overlap, shared=shared, likeness=alike))
    found = sorted(found, key=lambda hit: (hit.status != "current", -hit.score, hit.id))[:limit]
    lines = [
        (
            f"{hit.score:.2f} {view.label(node_at(view, hit.id))}: {count(hit.shared, 'shared neighbour')}, "
            f"text {hit.likeness:.2f}"
        )
        for hit in found
    ]
    header = f"Like {view.label(given)}:" if found else f"Nothing shares neighbours or words with {view.label(given)}."
    return Result(text_of_lines(header, *lines), id=given.id, similar=found, method=similarities.method)


@operation(Kind.READ, listed={FULL}, example={})
def graph_semantic_gaps(view: View, session: Session, *, limit: Positive = 20, use_embeddings: bool = True) -> Result:
    """Pairs of current nodes that say similar things and have no link between them.

    Over 2,000 nodes, the newest 1,000 and a sample of the rest are compared.

    Args:
        limit: How many pairs at most.
        use_embeddings: False compares words even if vectors are there.
    """
    ids = newest_current(view, _GAP_SAMPLE + 1)
    if partial := len(ids) > _GAP_SAMPLE:
        lowest = queries.current_from(view, "", _GAP_SAMPLE)
        ids = list(dict.fromkeys([*ids[: _GAP_SAMPLE // 2], *lowest]))[:_GAP_SAMPLE]
    similarities = similarities_of(session, view, ids, embeddings=use_embeddings)
    alike = similarities.alike_pairs(_GAP_FLOOR[similarities.method])
    gaps = [
        Record(
            similarity=score, nodes=[record(view, one), record(view, other)], words=similarities.shared(one, other)[:5]
        )
        for score, one, other in islice((entry for entry in alike if not links_between(view, *entry[1:])), limit)
    ]
    lines = [
        f"{gap.similarity:.2f} {' and '.join(brief(view, node.id) for node in gap.nodes)}"
        + (f": {', '.join(gap.words)}" if gap.words else "")
        for gap in gaps
    ]
    return Result(
        text_of_lines(
            f"Alike but not linked (by {similarities.method}){':' if gaps else ': none.'}",
            f"Sampled: {len(ids):,} of {census(view).nodes:,} nodes." if partial else "",
            *lines,
        ),
        gaps=gaps,
        method=similarities.method,
        sampled=partial,
    )


@operation(Kind.READ, listed={FULL}, example={"limit": 5})
def memory_gaps(view: View, session: Session, *, limit: Positive = 10) -> Result:
    """Where links are missing: unlinked nodes, resources with no concept, and alike but unlinked pairs.

    Args:
        limit: How many of each at most.
    """
    lines = []
    data = {}
    for key, title, ids in (
        ("unlinked", "Unlinked nodes", queries.unlinked(view)),
        ("withoutConcepts", "Linked, but to no concept", queries.without_concepts(view)),
    ):
        shown = f", the newest {limit:,} shown" if len(ids) > limit else ""
        lines += [f"{title} ({len(ids):,}{shown}):" if ids else f"{title}: none."]
        lines += [f"- {brief(view, node)}" for node in ids[:limit]]
        data[key] = [record(view, node) for node in ids[:limit]]
    pairs = graph_semantic_gaps(view, session, limit=limit)
    return Result(text_of_lines(*lines, pairs.text), **data, pairs=pairs["gaps"], sampled=pairs["sampled"])

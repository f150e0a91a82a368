"""Random samples and random words, to shake a line of thought loose. None of these tools writes."""

import random
from itertools import combinations
from typing import Annotated, Literal

import msgspec

from memgraph.errors import InvalidInput
from memgraph.features.analysis.paths import shortest_route
from memgraph.features.analysis.random_draws import draw_links, draw_nodes, roll
from memgraph.graph.sample import neighbours
from memgraph.graph.view import View
from memgraph.runtime.modes import FULL
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.runtime.similarity import EMPTY, body_of, brief, node_at, record, similarities_of, text_of_lines
from memgraph.search.similarity import Similarities, telling_words, text_of
from memgraph.text.wording import clip, count

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Few = Annotated[int, msgspec.Meta(ge=0, le=100)]
Source = Literal["dictionary", "graph"]

_VOCABULARY_NODES, _TEXT_CHARS = 300, 400
_BACKGROUND, _WIDEST_CHOICE, _SEARCHED, _MOST_COMPARED = 200, 40, 2_000, 8
_SIMILAR_COSINE = 0.4
_RECORD_IT = "Keep only what survives scrutiny, with graph_serendipity in a graph_batch."


def _shown(view: View, node: str) -> str:
    text = clip(body_of(view, node), _TEXT_CHARS)
    return f"- {view.label(node_at(view, node))}{f': {text}' if text else ''}"


def _drawn_links(view: View, dice: random.Random, amount: int) -> tuple[list[str], list[Record]]:
    links = draw_links(view, dice, amount)
    lines = [f"- link: {brief(view, link.source)} {link.relation} {brief(view, link.target)}" for link in links]
    return lines, [Record(link._asdict()) for link in links]


def _vocabulary(session: Session, view: View, source: Source, dice: random.Random) -> list[str]:
    from memgraph.features.synthesis.wordlist import VARIABLE, read_word_list

    if source == "dictionary":
        return read_word_list(session.settings.options.get(VARIABLE))
    texts = (text_of(view.content(node)) for node in draw_nodes(view, dice, _VOCABULARY_NODES))
    if found := sorted({word for text in texts for word in telling_words(text).values()}):
        return found
    raise InvalidInput("This graph has no words to draw from yet. Add nodes, or use source=dictionary.")


@operation(Kind.READ, listed={FULL}, aliases={"count": "nodes"}, example={"nodes": 2, "force": True, "seed": 7})
def graph_random(
    view: View,
    *,
    nodes: Few | None = None,
    edges: Few = 0,
    force: bool = False,
    cold: bool = False,
    seed: int | None = None,
) -> Result:
    """Current nodes and links drawn at random. `force` adds a what-if that assumes they are connected.

    Args:
        nodes: How many nodes. Default: 3, or 2 with force.
        edges: How many links.
        force: Ask what would follow if one mechanism explained them all.
        cold: Draw the nodes with the fewest links.
        seed: Repeats an earlier draw.
    """
    seed, dice = roll(seed)
    drawn = draw_nodes(view, dice, (2 if force else 3) if nodes is None else nodes, cold=cold)
    link_lines, links = _drawn_links(view, dice, edges)
    what_if = (
        "What if, for the moment, these had to be connected, as by a law of physics? Name the mechanism and something "
        f"it predicts. Then drop the assumption and test the prediction. {_RECORD_IT}"
    )
    prompt = (what_if if len(drawn) > 1 else "A what-if needs two nodes.") if force else ""
    header = f"{count(len(drawn), 'node')} and {count(len(links), 'link')} at random (seed {seed})."
    text = text_of_lines(header, *(_shown(view, node) for node in drawn), *link_lines, prompt)
    return Result(text, seed=seed, nodes=[record(view, node) for node in drawn], links=links, prompt=prompt)


@operation(Kind.READ, listed={FULL}, example={"text": "Workers poll the queue", "source": "graph", "seed": 7})
def graph_chaos(
    view: View,
    session: Session,
    *,
    text: str | None = None,
    intensity: Share = 0.25,
    source: Source = "dictionary",
    blind: bool = False,
    seed: int | None = None,
) -> Result:
    """Swap some words of a text for [RANDOM] ones, and ask what would make the result true.

    Args:
        text: The text. Default: that of a random node.
        intensity: The share of words to swap, from 0 to 1.
        source: The host's word list (UG_ANI_DICTIONARY_PATH, else /usr/share/dict/words), or this graph's words.
        blind: Leave out the original, for a reader who has not seen it.
        seed: Repeats an earlier draw.
    """
    from memgraph.features.synthesis.wordlist import perturb

    seed, dice = roll(seed)
    vocabulary, origin = _vocabulary(session, view, source, dice), ""
    if not text or not text.strip():
        if not (drawn := draw_nodes(view, dice, 1)):
            raise InvalidInput("There is no node to take a text from. Pass text.")
        text, origin = clip(text_of(view.content(drawn[0])), _TEXT_CHARS), f" (from {brief(view, drawn[0])})"
    changed, put_in = perturb(text, intensity, vocabulary, dice)
    return Result(
        text_of_lines(
            f"{count(len(put_in), 'word')} swapped (seed {seed}):",
            changed,
            "" if blind else f"Original{origin}: {text}",
            f"Take each [WORD] as meant. What would have to be so for this to make sense? {_RECORD_IT}",
        ),
        seed=seed,
        perturbed=changed,
        words=put_in,
        original=None if blind else text,
    )


@operation(Kind.READ, listed={FULL}, example={"nodes": 2, "source": "graph", "seed": 7})
def graph_discover(
    view: View,
    session: Session,
    *,
    nodes: Few = 3,
    intensity: Share = 0.25,
    cold: bool = False,
    blind: bool = False,
    source: Source = "dictionary",
    seed: int | None = None,
) -> Result:
    """Draw nodes, swap some of their words for [RANDOM] ones, and ask for an idea that makes sense of them.

    Args:
        nodes: How many nodes.
        intensity: The share of words to swap, from 0 to 1.
        cold: Draw the nodes with the fewest links.
        blind: Leave out the originals and their names. The same seed without it reveals them.
        source: The host's word list (UG_ANI_DICTIONARY_PATH, else /usr/share/dict/words), or this graph's words.
        seed: Repeats an earlier draw.
    """
    from memgraph.features.synthesis.wordlist import perturb

    seed, dice = roll(seed)
    drawn = draw_nodes(view, dice, max(nodes, 1), cold=cold)
    vocabulary = _vocabulary(session, view, source, dice) if drawn or source == "dictionary" else []
    if not drawn:
        return Result(EMPTY, seed=seed, nodes=[], perturbed=[])
    texts = [perturb(clip(text_of(view.content(node)), _TEXT_CHARS), intensity, vocabulary, dice)[0] for node in drawn]
    return Result(
        text_of_lines(
            f"Take these as true, [WORDS] included (seed {seed}). What one idea would make sense of them all?",
            *(f"{number}. {text}" for number, text in enumerate(texts, 1)),
            f"Afterwards, repeat the call with seed={seed} and blind=false to see the originals."
            if blind
            else "Originals:",
            *(() if blind else (_shown(view, node) for node in drawn)),
            _RECORD_IT,
        ),
        seed=seed,
        nodes=[] if blind else [record(view, node) for node in drawn],
        perturbed=texts,
    )


@operation(Kind.READ, listed={FULL}, example={"nodes": 2, "seed": 7})
def graph_discover_grounded(
    view: View,
    session: Session,
    *,
    nodes: Few = 3,
    edges: Few = 0,
    intensity: Share = 0.2,
    cold: bool = False,
    seed: int | None = None,
) -> Result:
    """Compare distant nodes as they are, with what the graph knows of each pair. No connection is a valid answer.

    Args:
        nodes: How many nodes, from 2 to 8.
        edges: How many random links to show as well.
        intensity: How hard to look for distance, from 0 (any node) to 1.
        cold: Draw among the nodes with the fewest links.
        seed: Repeats an earlier draw.
    """
    seed, dice = roll(seed)
    wanted, choice = min(max(nodes, 2), _MOST_COMPARED), 1 + round(intensity * _WIDEST_CHOICE)
    pool = draw_nodes(view, dice, wanted + (choice if cold else wanted * choice), cold=cold)
    if len(pool) < 2:
        return Result("There is nothing to compare: it takes two nodes.", seed=seed, nodes=[], pairs=[], links=[])
    similarities = similarities_of(session, view, sorted({*pool, *draw_nodes(view, dice, _BACKGROUND)}))
    near = {node: {node, *neighbours(view, node)} for node in pool}

    def closeness(node: str) -> float:
        return max(
            similarities.between(node, other) + (other in near[node]) + 0.5 * bool(near[node] & near[other])
            for other in chosen
        )

    chosen = [pool.pop(0)]
    while pool and len(chosen) < wanted:
        chosen.append(min(pool[:choice], key=closeness))
        pool.remove(chosen[-1])
    pairs = [_grounds(view, similarities, near, *pair) for pair in combinations(chosen, 2)]
    link_lines, links = _drawn_links(view, dice, edges)
    number = {node: place for place, node in enumerate(chosen, 1)}
    return Result(
        text_of_lines(
            f"Distant nodes (seed {seed}):",
            *(f"{number[node]}.{_shown(view, node)[1:]}" for node in chosen),
            *link_lines,
            *(f"{' and '.join(str(number[node]) for node in pair.nodes)}: {pair.summary}" for pair in pairs),
            "Does one mechanism, constraint or failure run through them, as they are written? "
            f'"No connection" is a valid answer, and then nothing is recorded. {_RECORD_IT}',
        ),
        seed=seed,
        nodes=[record(view, node) for node in chosen],
        pairs=pairs,
        links=links,
    )


def _grounds(view: View, similarities: Similarities, near: dict[str, set[str]], one: str, other: str) -> Record:
    words = similarities.shared(one, other, max(2, len(similarities.words) // 10))[:5]
    common = sorted(near[one] & near[other] - {one, other})[:2]
    steps = len(shortest_route(view, one, other, _SEARCHED).nodes) - 1
    cosine = similarities.between(one, other) if similarities.vectors else 0.0
    grounds = [
        "linked already" if steps == 1 else "",
        f"both say {', '.join(words)}" if words else "",
        f"both link to {' and '.join(brief(view, node) for node in common)}" if common else "",
        f"alike in meaning ({cosine:.2f})" if cosine >= _SIMILAR_COSINE else "",
    ]
    apart = f"; {steps} links apart" if steps > 2 else ""
    summary = ("; ".join(filter(None, grounds)) or "no connection found in the graph") + apart
    return Record(
        nodes=[one, other], grounded=any(grounds), words=words, steps=steps if steps > 0 else None, summary=summary
    )

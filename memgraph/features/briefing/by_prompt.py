"""What arrives with a prompt: at most two memories that it is clearly about."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memgraph.features.briefing.lines import has_failed
from memgraph.features.briefing.offers import Offer, Recipient, ScopeReader, in_scope, make_offer, note_key
from memgraph.features.state.dead_ends import repeated_dead_ends
from memgraph.graph.learned import has_learned
from memgraph.graph.view import Node, View
from memgraph.search.filters import EVERYTHING, ONLY_WRITTEN, Filter
from memgraph.search.relevance import Match, likeliest_first, relevant

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

MOST_INJECTED = 2
_CANDIDATES_SHOWN, _SUCCESSIONS, _NEAR_IF_ANSWERED = 8, 20, 20
# A prompt is less often a proposal than a write is, so it must be this likely to repeat a dead end.
_UNASKED = 0.9

FindVectors = Callable[[View, str], "VectorIndex | None"]


class Weighed(NamedTuple):
    """Each likeliest first. A score is a probability."""

    clear: list[Offer]
    candidates: list[Offer]
    near: Sequence[str] = ()  # for `Recipient.near`, so that a file event need not weigh anything


def offers_for_prompt(read: ScopeReader, prompt: str, find_vectors: FindVectors, recipient: Recipient) -> Weighed:
    answers = read(lambda view: _weigh(view, prompt, find_vectors(view, prompt), recipient))
    return combined(
        [Weighed(in_scope(scope, clear), in_scope(scope, rest), near) for scope, (clear, rest, near) in answers]
    )


def _weigh(view: View, prompt: str, vectors: "VectorIndex | None", recipient: Recipient) -> Weighed:
    """Learned nodes are weighed apart, since they are so many that they would crowd the others out."""
    if not has_learned(view):
        return relevant_memories(view, prompt, vectors)
    from memgraph.features.briefing.from_learning import with_later_word
    from memgraph.search import learned

    matches, near = learned.weigh(view, prompt, vectors, learned.for_client(recipient.client, recipient.transcript))
    found = _as_offers(view, matches)
    clear = [one for offer in found.clear for one in with_later_word(view, offer, recipient, vectors)]
    written = relevant_memories(view, prompt, vectors, ONLY_WRITTEN)
    return combined([written, Weighed(clear, found.candidates, [note_key(node.id) for node in near])])


def combined(answers: list[Weighed]) -> Weighed:
    clear = [offer for answer in answers for offer in answer.clear]
    clear.sort(key=lambda offer: (offer.learned, -offer.score))
    # A written note answers the prompt, even if it was given earlier. What was learned must then be surer.
    answered = max((offer.score for offer in clear if not offer.learned), default=None)
    if answered is not None:
        clear = [offer for offer in clear if not offer.learned or offer.score > max(answered, _UNASKED)]
    clear = list({offer.id: offer for offer in clear}.values())[:MOST_INJECTED]
    others = [offer for answer in answers for offer in answer.candidates if offer not in clear]
    near = [key for answer in answers for key in answer.near]
    if answered is not None:
        near = near[:_NEAR_IF_ANSWERED]
    return Weighed(clear, clear + sorted(others, key=lambda offer: -offer.score), near)


def relevant_memories(
    view: View, prompt: str, vectors: "VectorIndex | None" = None, only: Filter = EVERYTHING
) -> Weighed:
    """Get `vectors` from `vectors_for`. `only` narrows the memories, but not the dead ends that the prompt repeats."""
    retried = [match._replace(clear=match.score >= _UNASKED) for match in repeated_dead_ends(view, prompt, vectors)]
    return _as_offers(view, relevant(view, prompt, vectors, only) + retried)


def _as_offers(view: View, matches: list[Match]) -> Weighed:
    candidates: dict[str, Offer] = {}
    clear: list[Offer] = []
    warnings: list[Offer] = []
    for match in likeliest_first(matches)[:_CANDIDATES_SHOWN]:
        node = _current(view, match.node)
        is_warning = has_failed(view, node)
        if match.clear or (clear and is_warning):
            offer = offer_for_match(view, match, "prompt")
        else:  # it will not be given, so its code is not checked
            offer = Offer(node.id, node.name, view.mention(node), "prompt", score=match.score, terms=match.terms)
        if not offer or offer.id in candidates:
            continue
        candidates[offer.id] = offer
        if match.clear:
            clear.append(offer)
        if is_warning:
            warnings.append(offer)
    return Weighed(_with_warning(clear[:MOST_INJECTED], warnings), list(candidates.values()))


def offer_for_match(view: View, match: Match, reason: str) -> Offer | None:
    """Of its successor, if it has one."""
    node = _current(view, match.node)
    offer = make_offer(view, node, reason)
    if not offer:
        return None
    remark = "" if node == match.node else f" (It superseded {view.mention(match.node)}.)"
    return offer._replace(line=offer.line + remark, score=match.score, terms=match.terms)


def _with_warning(memories: list[Offer], warnings: list[Offer]) -> list[Offer]:
    """An attempt must not be recalled without the dead end that the same words lead to."""
    if not memories or not memories[0].terms or any(offer in warnings for offer in memories):
        return memories
    for warning in warnings:
        if set(warning.terms) >= set(memories[0].terms):
            return [*memories[: MOST_INJECTED - 1], warning]
    return memories


def _current(view: View, node: Node) -> Node:
    for _ in range(_SUCCESSIONS):
        later = view.successors(node.id)
        if not later:
            break
        node = later[0]
    return node

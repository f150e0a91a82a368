"""Which learned nodes to tell unasked, and in what order."""

from memgraph.graph import learned
from memgraph.graph.view import Node, View
from memgraph.search import decision
from memgraph.storage.index.projection import main_text
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.terms import query_words

_SAME_SUBJECT, _LEAST_SHARED = 0.2, 1.5


def may_change(view: View, later: Node, earlier: Node) -> bool:
    """Whether a later passage speaks of what an earlier one settled. If it overrules it is for the reader to see."""
    contents = [view.content(node.id) for node in (later, earlier)]
    if later.created <= earlier.created or not all(map(_settles, contents)):
        return False
    one, other = map(_weighted_terms, contents)
    shared = sum(weight for term, weight in one.items() if term in other)
    return shared >= max(_LEAST_SHARED, _SAME_SUBJECT * min(sum(one.values()), sum(other.values())))


def _settles(content: Resource) -> bool:
    return learned.is_passage(content) and not content.has(Sys.WITHHELD_FROM)


def _weighted_terms(content: Resource) -> dict[str, float]:
    said = main_text(content).replace("User: ", "").replace("Agent: ", "")
    return {word.term: decision.rarity(word.term) for word in query_words(said)}

"""What `memgraph learn` found, as far as an agent is told it unasked."""

from datetime import timedelta
from typing import TYPE_CHECKING

from memgraph.features.briefing import queries
from memgraph.features.briefing.lines import first_sentences
from memgraph.features.briefing.offers import Offer, Recipient, make_offer
from memgraph.features.state.model import DEAD_END
from memgraph.graph.learned import LEARNED
from memgraph.graph.view import View
from memgraph.storage.index.projection import main_text
from memgraph.storage.vocabulary import Sys
from memgraph.text.budget import line_tokens
from memgraph.text.dates import timestamp

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

_MOST_TOKENS = 500
_RECENT = timedelta(days=90)
_DEAD_ENDS, _DECISIONS, _LOOKED_AT, _GIST = 3, 8, 100, 140


def for_brief(view: View) -> list[str]:
    """Recent dead ends and accepted decisions, each with a line that only points at it."""
    since = timestamp(view.now - _RECENT)
    failed = [node for node in queries.newest_current(view, DEAD_END, _DEAD_ENDS, LEARNED) if node.created >= since]
    decided = queries.newest_current(view, "Decision", _LOOKED_AT, LEARNED)
    # A record that gives no status is in force.
    accepted = [node for node in decided if view.content(node.id).text("status") in ("accepted", "")]
    return [
        f"{view.label(node)}: {first_sentences(main_text(view.content(node.id)), _GIST)}"
        for node in [*failed, *accepted[:_DECISIONS]]
    ]


def section(lines: list[str], room: int) -> list[str]:
    """As many as fit into the tokens that all else has left."""
    shown = ["Learned from the repository:", *(f"- {line}" for line in lines)]
    while shown and sum(map(line_tokens, shown)) > min(room, _MOST_TOKENS):
        shown.pop()
    return shown if len(shown) > 1 else []


def with_later_word(view: View, offer: Offer, recipient: Recipient, vectors: "VectorIndex | None") -> list[Offer]:
    """A later passage that may overrule this one is offered first."""
    node = view.node(offer.id)
    if not node or not view.content(node.id).has(Sys.POSITION):
        return [offer]
    from memgraph.search import learned

    later = learned.later_word(view, node, vectors, learned.for_client(recipient.client, recipient.transcript))
    first = make_offer(view, later, offer.reason, offer.about) if later else None
    return [first._replace(score=offer.score, terms=offer.terms), offer] if first else [offer]

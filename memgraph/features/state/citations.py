"""A claim keeps its latest citations. Earlier ones move to resources that are written once."""

from memgraph.features.state.model import RECORD, Claim, inline_citations
from memgraph.graph.view import View
from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term
from memgraph.storage.vocabulary import Sys

_MOST_HELD, _LATEST_KEPT, _LEADING_KEPT = 10, 4, 2


def all_citations(view: View, claim: Claim) -> dict[str, str]:
    """Why each node is cited."""
    found: dict[str, str] = {}
    for earlier in view.get_all(view.having(Sys.EXTENDS, claim.id)):
        notes = (note for note in earlier.values(Sys.CITATION_NOTE) if isinstance(note, list) and len(note) == 2)
        found.update((str(cited), str(why)) for cited, why in notes)
    return found | {cited: why or found.get(cited, "") for cited, why in claim.citations.items()}


def set_aside_earlier(view: View, claim: Claim) -> tuple[Claim, Resource | None]:
    """Only records move: they never become outdated, so no rule needs to look at them again."""
    records = [node for node in map(view.node, claim.citations) if node and node.model == RECORD]
    if len(records) <= _MOST_HELD:
        return claim, None
    leading = tuple(inline_citations(claim.text)[:_LEADING_KEPT])
    records.sort(key=lambda node: (node.created, node.id))
    moved = [node.id for node in records[:-_LATEST_KEPT] if not node.id.startswith(leading)]
    earlier = Resource(derived_id("citations", claim.id, *moved), Sys.CITATIONS_CLASS)
    earlier.set(Sys.EXTENDS, ref(claim.id))
    earlier.set_all(Sys.CITATION_NOTE, [[cited, claim.citations[cited]] for cited in moved])
    earlier.others = [f"{ref(claim.id)} {term(Sys.CITES)} {ref(cited)}" for cited in moved]  # for SPARQL
    kept = {cited: why for cited, why in claim.citations.items() if cited not in moved}
    return claim._replace(citations=kept), earlier

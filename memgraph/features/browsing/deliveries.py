"""What the hooks lately gave to agents here, and why."""

from collections import Counter
from typing import Any

from memgraph.features.browsing.cards import Data, card
from memgraph.features.browsing.scopes import with_scope
from memgraph.graph.queries import nodes_among
from memgraph.graph.view import View
from memgraph.runtime.scopes import read_scopes
from memgraph.runtime.session import Session
from memgraph.text.wording import clip

DAYS = 14
_PER_PAGE = 30
_MOST_OFTEN = 6


def deliveries(session: Session, records: list[Data], offset: int = 0) -> Data:
    """`records` are those of the hooks' log, oldest first. It is the user's, and so tells of other projects too."""
    given = [record for record in records if record.get("store") == str(session.project.path) and _reasons(record)]
    sessions = {str(record.get("session")) for record in given}
    prompts = [record for record in records if "prompt" in record and str(record.get("session")) in sessions]
    times = Counter(reason["id"] for record in given for reason in _reasons(record))
    often = [(node_id, amount) for node_id, amount in times.most_common(_MOST_OFTEN) if amount > 1]
    shown = given[::-1][offset : offset + _PER_PAGE]
    wanted = {reason["id"] for record in shown for reason in _reasons(record)} | dict(often).keys()

    def look(view: View) -> dict[str, Data]:
        return {node.id: card(view, node) for node in nodes_among(view, wanted)}

    cards = {key: with_scope(one, scope) for scope, found in read_scopes(session, look) for key, one in found.items()}
    return {
        "days": DAYS,
        "sessions": len(sessions),
        "memories": times.total(),
        "prompts": len(prompts),
        "silent": sum(not record.get("injected") for record in prompts),
        "often": [cards[node_id] | {"times": amount} for node_id, amount in often if node_id in cards],
        "events": [_event(record, cards) for record in shown],
        "more": offset + len(shown) < len(given),
    }


def _reasons(record: Data) -> list[Data]:
    reasons: Any = record.get("why")
    if not isinstance(reasons, list):
        return []
    return [reason for reason in reasons if isinstance(reason, dict) and isinstance(reason.get("id"), str)]


def _event(record: Data, cards: dict[str, Data]) -> Data:
    """A memory's `node` is null if it is no longer stored."""
    return {
        "time": record["time"],
        "client": str(record.get("client") or ""),
        "prompt": str(record.get("prompt") or ""),
        "memories": [
            {
                "node": cards.get(reason["id"]),
                "reason": str(reason.get("reason")),
                "about": clip(str(reason.get("about") or ""), 300),
            }
            for reason in _reasons(record)
        ],
    }

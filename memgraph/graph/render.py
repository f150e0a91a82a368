"""How every reply names a node, so that an outdated or doubtful one is never shown unmarked."""

from typing import TYPE_CHECKING, NamedTuple

from memgraph.graph import learned, validity
from memgraph.storage.anchors import ANCHORED
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, count, first_few

if TYPE_CHECKING:
    from memgraph.graph.view import Node, View

CURRENT, FORGOTTEN, SUPERSEDED, INVALIDATED = "current", "forgotten", "superseded", "invalidated"
_LONGEST_NAME = 200
# Most nodes have no doubts, and this tells so in one statement.
_MAY_BE_IN_DOUBT = f"""
SELECT EXISTS(SELECT 1 FROM graphs WHERE conflicted),
    EXISTS(SELECT 1 FROM link_rows WHERE source = ?1 AND relation = 'supersedes')
    OR EXISTS(SELECT 1 FROM link_rows WHERE target = ?1 AND relation = 'supersedes'),
    EXISTS(SELECT 1 FROM attributes WHERE name = '{ANCHORED}' AND value = ?1)"""
# Also through the passages that it took over from.
_IN_MERGE_CONFLICT = f"""
WITH RECURSIVE own(id) AS (
    SELECT ?1 UNION SELECT graph FROM own CROSS JOIN attributes ON name = '{Sys.HEIR}' AND value = own.id)
SELECT 1 FROM graphs LEFT JOIN link_rows USING(id) WHERE conflicted AND (graphs.id IN own OR source = ?1) LIMIT 1"""


class Standing(NamedTuple):
    state: str  # CURRENT, FORGOTTEN, SUPERSEDED or INVALIDATED
    by: tuple["Node", ...] = ()


class Doubt(NamedTuple):
    code: str  # merge_conflict, rival_successors, lost_evidence or stale
    text: str
    heading: str = "CONFLICT"
    without_ids: str = ""  # the text for a person, if that differs

    def __str__(self) -> str:
        return f"{self.heading}: {self.text}"


def mention(view: "View", node: "Node", *, kind: bool = True) -> str:
    """`Name [Kind id]`. Use `label`, unless `marks` are shown some other way."""
    name = node.name if len(node.name) <= _LONGEST_NAME else clip(node.name, _LONGEST_NAME)
    short = view.short(node.id)
    return f"{name} [{kind_shown(view, node)} {short}]" if kind else f"{name} [{short}]"


def kind_shown(view: "View", node: "Node") -> str:
    """A note goes by the kind that it was remembered as, which says more than its model."""
    if node.kind == "Insight":
        return "Fact"
    content = view.get(node.id) if node.model == "Pattern" else None
    return "Gotcha" if content and content.text("kind") == "gotcha" else node.kind


def standing(view: "View", node: "Node") -> Standing:
    if node.forgotten:
        return Standing(FORGOTTEN)
    if view.is_current(node):
        return Standing(CURRENT)
    if successors := view.successors(node.id):
        return Standing(SUPERSEDED, tuple(successors))
    if evidence := view.pointing_at(node.id, "invalidates"):
        return Standing(INVALIDATED, tuple(evidence))
    return Standing(SUPERSEDED)  # a claim that says so itself


def status(view: "View", node: "Node") -> str:
    """Its standing in words. Empty for a current node."""
    state, by = standing(view, node)
    if state == CURRENT:
        return ""
    if not by and learned.is_learned(node):
        return view.content(node.id).text("status") or state
    names = " and by ".join(mention(view, other) for other in by[:2])
    return f"{state} by {names}" if by else state


def doubts(view: "View", node: "Node") -> list[Doubt]:
    """Why what the node says cannot be taken as settled."""
    if node.forgotten:
        return []
    found = []
    project_has_conflicts, is_in_a_chain, is_anchored = view.catalog.rows(_MAY_BE_IN_DOUBT, node.id)[0]
    if project_has_conflicts and view.catalog.scalar(_IN_MERGE_CONFLICT, node.id):
        found.append(Doubt("merge_conflict", "two branches disagree about it"))
    if is_in_a_chain:
        found += _rivalries(view, node)
    if node.model == "State" and (lost := lost_evidence(view, node)):
        found.append(Doubt("lost_evidence", f"this checkout lacks {count(len(lost), 'node')} that it cites"))
    if is_anchored and view.is_current(node):
        found += _staleness(view, node)
    return found


def _staleness(view: "View", node: "Node") -> list[Doubt]:
    from memgraph.graph.anchors.quick_checks import is_untouched  # only anchored nodes pay for these imports

    if is_untouched(view, node.id):
        return []
    from memgraph.graph.anchors.staleness import what_changed

    changed = what_changed(view, node.id)
    return [Doubt("stale", changed, "stale")] if changed else []


def lost_evidence(view: "View", claim: "Node") -> list[str]:
    return [cited for cited in view.content(claim.id).texts(Sys.CITES) if not view.node(cited)]


def _rivalries(view: "View", node: "Node") -> list[Doubt]:
    found = []
    for fork, heads in validity.rivals(view.catalog, node.id).items():
        if fork == node.id:
            found.append(Doubt("rival_successors", "its successors compete"))
        elif node.id in heads:
            others = [other for other in map(view.node, heads) if other and other.id != node.id]
            mentions = first_few([mention(view, other) for other in others], 2, " and ")
            names = first_few([f"“{clip(other.name, 80)}”" for other in others], 2, " and ")
            replaced = clip(view.name_of(fork), 80)
            plain = f"{names} also supersedes “{replaced}”"
            found.append(Doubt("rival_successors", f"{mentions} also supersedes {replaced}", without_ids=plain))
    return found


def marks(view: "View", node: "Node") -> str:
    """Its status, its source if it was learned, and its doubts. Empty for a node that is current and undisputed."""
    return _marks(view, node, status(view, node))


def _marks(view: "View", node: "Node", status: str) -> str:
    origin = learned.origin(view, node) if learned.is_learned(node) else ""
    return "; ".join(filter(None, [status, origin, *map(str, doubts(view, node))]))


def named_by(node: "Node", text: str) -> "Node":
    """The node with this text as its name, if its name is only the text's opening. Short names are kept."""
    opening = node.name.removesuffix("…")
    return node._replace(name=text) if len(opening) >= 20 and text.startswith(opening) else node


def label(
    view: "View", node: "Node", *, status: str | None = None, from_the_past: bool = False, kind: bool = True
) -> str:
    """A caller that has the node's `status` passes it. Seen from the past, its marks are said to be today's.

    `kind=False` is for a list whose heading says the kind.
    """
    named = mention(view, node, kind=kind)
    marked = marks(view, node) if status is None else _marks(view, node, status)
    if not marked:
        return named
    return f"{named} ({'now ' if from_the_past else ''}{marked})"

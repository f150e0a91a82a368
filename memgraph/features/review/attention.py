"""Finds what needs a person's attention in one project, most pressing first."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import permutations

from memgraph.features.review import items, queries
from memgraph.features.review.items import Item
from memgraph.features.review.keeping import questions_kept_open
from memgraph.features.review.merging import was_merged
from memgraph.features.review.pairs import Pair
from memgraph.graph import conflicts, render, validity
from memgraph.graph.anchors.lookup import anchored_notes
from memgraph.graph.anchors.staleness import what_changed
from memgraph.graph.learned import is_learned
from memgraph.graph.properties import property_key
from memgraph.graph.view import View
from memgraph.storage.merge import conflicts_of
from memgraph.storage.resource import Resource
from memgraph.text.dates import timestamp
from memgraph.text.wording import age, clip, count, first_few

OLD_AFTER_DAYS = 30


def all_conflicts(view: View) -> list[Item]:
    opposed = list(standoffs(view))
    # Settled one by one, two nodes that were merged into each other would both stay forgotten.
    in_standoff = {node.id for item in opposed for node in item.nodes}
    resources = [resource for resource in conflicts.conflicted(view) if resource.id not in in_standoff]
    disputed = [item for resource in resources for item in merge_conflicts(view, resource)]
    return [*disputed, *rival_successors(view), *opposed, *lost_evidence(view)]


def merge_conflicts(view: View, resource: Resource) -> Iterator[Item]:
    """One item for each disputed property."""
    link = view.link(resource.id)
    nodes = [node for node in map(view.node, (link.source, link.target) if link else (resource.id,)) if node]
    reasons: dict[str, list[str]] = {}
    for entry in conflicts_of(resource):
        reasons.setdefault(property_key(entry["property"]), []).append(conflicts.in_words(view, entry))
    for name, sides in reasons.items():
        which = name if len(reasons) > 1 else ""
        remedies = [items.settle(view, resource.id, "current", "Keep it as it is", which)]
        if len(sides) == 1:
            remedies.append(items.settle(view, resource.id, "other", "Take the other branch's", which))
        about = f"their link {link.relation}: " if link else ""
        yield Item("conflict", nodes, about + "; ".join(sides), remedies)


def rival_successors(view: View) -> Iterator[Item]:
    for ids, replaced_ids in validity.replaced_by_rivals(view.catalog).items():
        rivals = sorted(filter(None, map(view.node, ids)), key=lambda node: node.created, reverse=True)
        names = first_few([f"“{clip(view.name_of(node_id), 80)}”" for node_id in replaced_ids], 2, " and ")
        remedies = [
            items.settle(view, rival.id, "current", f"Keep {clip(rival.name, 60)}", "supersedes") for rival in rivals
        ]
        yield Item("conflict", rivals, f"each replaces {names}", remedies)


def standoffs(view: View) -> Iterator[Item]:
    """Two branches made opposite choices, in keeping one node over the other or in merging them."""
    for ids in queries.superseding_each_other(view):
        pair = [node for node in map(view.node, ids) if node and (not node.forgotten or was_merged(view, node))]
        if len(pair) == 2:
            remedies = [
                items.keep_over(view, right, wrong, f"Keep {clip(right.name, 60)}")
                for right, wrong in permutations(pair)
            ]
            yield Item("conflict", pair, "each replaces the other", remedies)


def lost_evidence(view: View) -> Iterator[Item]:
    for claim in queries.current_claims(view):
        if lost := render.lost_evidence(view, claim):
            why = f"this checkout lacks {count(len(lost), 'node')} that it cites; restore it, or say what is true now"
            yield Item("conflict", [claim], why, [items.restate(view, claim)])


def stale_notes(view: View) -> Iterator[Item]:
    for note in anchored_notes(view):
        if not is_learned(note) and (changed := what_changed(view, note.id)):
            remedies = [
                items.confirm(view, note),
                items.replace(view, note),
                items.forget(view, note, "The code that it was about has changed"),
            ]
            yield Item("stale", [note], changed, remedies)


def pair_item(view: View, pair: Pair) -> Item:
    """Which of the two kinds it is may be guessed wrongly, so each has the other's remedy too."""
    newer, older = pair.newer, pair.older
    choices = [
        items.keep_over(view, newer, older, "The newer is right"),
        items.keep_over(view, older, newer, "The older is right"),
    ]
    merges = [
        items.merge(view, older, newer, "Merge into the newer"),
        items.merge(view, newer, older, "Merge into the older"),
    ]
    both = items.keep_both(view, newer, older)
    if pair.disagreement:
        return Item("contradiction", [newer, older], pair.disagreement, [*choices, both, merges[0]])
    return Item("duplicate", [newer, older], "they seem to be about one fact", [*merges, both, *choices])


def old_questions(view: View) -> Iterator[Item]:
    kept_open = questions_kept_open(view)
    for question in queries.questions_open_since(view, timestamp(view.now - timedelta(days=OLD_AFTER_DAYS))):
        if question.id in kept_open or is_learned(question):
            continue
        asked = age(datetime.fromisoformat(question.created), view.now) if question.created else "at an unknown time"
        remedies = [
            items.keep_open(view, question),
            items.answer(view, question),
            items.forget(view, question, "It no longer needs an answer"),
        ]
        yield Item("question", [question], f"asked {asked}, and still open", remedies)

"""What arrives with a file. Most files have no note, so that case only asks the index."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from memgraph.features.briefing.offers import Offer, Recipient, ScopeReader, in_scope, make_offer, note_key, stale_key
from memgraph.graph.anchors import lookup
from memgraph.graph.anchors.checkout import Checkout
from memgraph.graph.learned import is_learned
from memgraph.graph.view import Node, View
from memgraph.storage.stores import repository_project

_MOST_OFFERS, _MOST_LEARNED = 12, 3
_MOST_CHECKED, _MOST_OF_ONE_TYPE = 50, 500


class Touched(NamedTuple):
    """Paths are spelled as anchors spell them."""

    opened: Sequence[str]
    changed: Sequence[str] = ()  # those that may differ from when their notes were last checked
    root: Path | None = None  # the working tree, which may be another than the session's


def offers_for_files(read: ScopeReader, touched: Touched, recipient: Recipient) -> list[Offer]:
    """Stale notes, then those on the file itself, then those on its folders, then what was learned."""
    answers = read(lambda view: _offers(view, touched, recipient))
    offers = [offer for scope, found in answers for offer in in_scope(scope, found)]
    written = [offer for offer in offers if not offer.learned]
    written.sort(key=lambda offer: (not offer.stale_key, offer.about not in offer.files))
    return written + [offer for offer in offers if offer.learned]


def _offers(view: View, touched: Touched, recipient: Recipient) -> list[Offer]:
    if touched.root and view.checkout:
        own = view.checkout.root
        if own != touched.root and repository_project(own) != repository_project(touched.root):
            return []  # the store lies in another repository than the agent works in
        view.checkout = Checkout(touched.root)
    due: dict[Node, tuple[str, str]] = {}
    candidates = chain(_newly_stale(view, touched.changed, recipient), _not_given(view, touched.opened, recipient))
    for node, reason, path in candidates:
        due.setdefault(node, (reason, path))
    offers = (make_offer(view, node, reason, path) for node, (reason, path) in due.items())
    return [*islice(filter(None, offers), _MOST_OFFERS), *_learned(view, touched.opened, recipient)]


def _learned(view: View, paths: Sequence[str], recipient: Recipient) -> list[Offer]:
    """Of the many that a file may have, the few that are nearest to the prompt."""
    places = {key: place for place, key in enumerate(recipient.near)}
    near = {
        node: path for path in paths if places for node in lookup.notes_about(view, path) if note_key(node.id) in places
    }
    best = sorted(near, key=lambda node: places[note_key(node.id)])[:_MOST_LEARNED]
    due = [make_offer(view, node, "file", near[node]) for node in best if note_key(node.id) not in recipient.given]
    if not due:
        return []
    from memgraph.features.briefing.from_learning import with_later_word

    offers = [one for offer in due if offer for one in with_later_word(view, offer, recipient, None)]
    return list({offer.id: offer for offer in offers}.values())


def _newly_stale(view: View, paths: Sequence[str], recipient: Recipient) -> Iterator[tuple[Node, str, str]]:
    for path in paths:
        for node in _own_notes(view, path)[:_MOST_CHECKED]:
            if stale_key(view, node) not in recipient.given and _is_stale_in(view, node, path):
                yield node, "stale", path


def _is_stale_in(view: View, node: Node, path: str) -> bool:
    from memgraph.graph.anchors.quick_checks import is_untouched

    if is_untouched(view, node.id):
        return False
    from memgraph.graph.anchors.staleness import stale_anchors

    return any(path in (check.path, check.anchor.path) for check in stale_anchors(view, node.id))


def _not_given(view: View, paths: Sequence[str], recipient: Recipient) -> Iterator[tuple[Node, str, str]]:
    for path in paths:
        own = sorted(_own_notes(view, path), key=lambda node: node.model != "DeadEnd")
        for node in _written([*own, *lookup.notes_about(view, path)]):
            if note_key(node.id) not in recipient.given:
                yield node, "file", path


def _written(nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if not is_learned(node)]


def _own_notes(view: View, path: str) -> list[Node]:
    return _written(lookup.notes_at(view, path)) or _notes_under_earlier_name(view, path)


def _notes_under_earlier_name(view: View, path: str) -> list[Node]:
    """Looks at the anchored files with the same name or folder, and at those of the same type unless they are many."""
    if not view.checkout:
        return []
    (folder, name), suffix = posixpath.split(path), posixpath.splitext(path)[1]
    anchored = lookup.anchored_paths(view)
    same_type = [earlier for earlier in anchored if suffix and earlier.endswith(suffix)]
    near = [earlier for earlier in anchored if _is_near(earlier, folder, name)]
    found = []
    for earlier in dict.fromkeys(near + same_type if len(same_type) <= _MOST_OF_ONE_TYPE else near):
        if not (view.checkout.root / earlier).exists():
            found += _notes_if_moved(view, earlier, path)
    return found


def _is_near(earlier: str, folder: str, name: str) -> bool:
    earlier_folder, _, earlier_name = earlier.rpartition("/")
    return earlier_folder == folder or earlier_name == name


def _notes_if_moved(view: View, earlier: str, path: str) -> list[Node]:
    notes = _written(lookup.notes_at(view, earlier))
    if not notes:
        return []
    from memgraph.graph.anchors.quick_checks import may_have_moved_to

    if not may_have_moved_to(view, notes[0].id, path):
        return []
    from memgraph.graph.anchors.staleness import check_anchors

    is_moved = any(check.anchor.path == earlier and check.path == path for check in check_anchors(view, notes[0].id))
    return notes if is_moved else []

"""What a session starts with: everything while it fits, and else what bears on the present work. Items are whole."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, zip_longest
from typing import NamedTuple

from memgraph.features.briefing import from_learning, queries
from memgraph.features.briefing.doubts import disputed_nodes, pending_claims
from memgraph.features.briefing.lines import whole_sentences
from memgraph.features.briefing.offers import Offer, ScopeReader, in_scope, make_offer
from memgraph.features.state.dead_ends import newest_dead_ends
from memgraph.features.state.model import FRONTIER, MAIN_VIEW
from memgraph.graph.anchors import lookup
from memgraph.graph.learned import has_learned, is_learned
from memgraph.graph.view import Node, View
from memgraph.storage.stores import STORE_FOLDER
from memgraph.text.budget import Item, Section, estimate_tokens, fit, line_tokens
from memgraph.text.wording import age, clip

BUDGET = 1_800
PREFERENCES = "Preferences"
_OPEN, _DOUBTS, _BRANCH = "Open work", "In doubt", "On the files changed on this branch"
_PENDING = "Recorded, but not reconciled"
_LEADING = (_OPEN, _DOUBTS, _BRANCH, PREFERENCES)
_NOTHING = "Nothing is remembered yet."
_MORE = "There is more: memory_search finds it, and a file's notes come when it is read."
_SHORTEST_LINE_TOKENS = 16
_MOST_CHECKED, _MOST_CHANGED_FILES, _RECORDS = 50, 200, 5
_BASES = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "refs/remotes/origin/main")


class Gathered(NamedTuple):
    """All that a brief could hold, by heading."""

    opening: list[str]
    sections: dict[str, list[Offer]]
    is_all: bool
    learned: list[str]

    def without(self, given: Collection[str]) -> "Gathered":
        sections = {name: [one for one in offers if one.key not in given] for name, offers in self.sections.items()}
        return self._replace(sections=sections)


class Brief(NamedTuple):
    opening: list[str]
    sections: dict[str, list[Offer]]
    closing: list[str]
    learned: Sequence[str] = ()  # these only point at their nodes, which may still be offered whole

    @property
    def offers(self) -> list[Offer]:
        return [offer for offers in self.sections.values() for offer in offers]

    def section(self, heading: str) -> list[str]:
        offers = self.sections.get(heading)
        return [f"{heading}:", *(f"- {offer.line}" for offer in offers)] if offers else []

    def text(self, *, without: str = "") -> str:
        lines = [line for heading in self.sections if heading != without for line in self.section(heading)]
        return "\n".join([*self.opening, *lines, *self.learned, *self.closing]) or _NOTHING


def gather(read: ScopeReader, budget: int, left_off: str = "") -> Gathered:
    """`left_off` is what the caller knows of the last session. Without it, the brief says who wrote last."""
    answers = read(lambda view: _gather(view, budget, with_last_write=not left_off))
    sections = {}
    for heading in answers[0][1].sections if answers else ():
        columns = [in_scope(scope, found.sections[heading]) for scope, found in answers]
        sections[heading] = [offer for row in zip_longest(*columns) for offer in row if offer]
    opening = next((found.opening for _, found in answers if found.opening), [])
    is_all = all(found.is_all for _, found in answers)
    learned = [line for _, found in answers for line in found.learned]
    return Gathered([*opening, left_off] if left_off else opening, sections, is_all, learned)


def fitted(gathered: Gathered, budget: int) -> Brief:
    whole = Brief(gathered.opening, gathered.sections, [] if gathered.is_all else [_MORE])
    if estimate_tokens(whole.text()) <= budget:
        return whole._replace(learned=from_learning.section(gathered.learned, budget - estimate_tokens(whole.text())))
    opening = gathered.opening if sum(map(line_tokens, gathered.opening)) <= budget // 3 else []
    sections = {heading: _as_section(heading, offers) for heading, offers in gathered.sections.items()}
    lines = fit(sections, budget - sum(map(line_tokens, [*opening, _MORE])))
    kept = {heading: offers[: len(lines[heading])] for heading, offers in gathered.sections.items()}
    return Brief(opening, kept, [_MORE])


def _as_section(heading: str, offers: list[Offer]) -> Section:
    items = [Item({}, f"- {offer.line}", f"- {offer.line}", informative=False) for offer in offers]
    return Section(heading, items, leads=heading in _LEADING)


def _gather(view: View, budget: int, *, with_last_write: bool) -> Gathered:
    most = budget // _SHORTEST_LINE_TOKENS + 1
    seen: set[str] = set()
    sections = {}
    is_all = True
    used = 0
    for heading, nodes in _candidates(view, most).items():
        # Once there is enough to fill the brief, the later headings only get their turns.
        room = budget // 4 if used > budget and heading not in _LEADING else budget
        sections[heading], is_whole = _offers_within(view, nodes, heading, room, seen)
        used += sum(line_tokens(offer.line) for offer in sections[heading])
        is_all = is_all and is_whole
    sections[_PENDING] = [
        Offer(item.data["id"], item.data["name"], item.full.removeprefix("- "), "start", _PENDING)
        for item in pending_claims(view, MAIN_VIEW)[:most]
    ]
    opening = _goal(view)
    if with_last_write and seen:
        opening += _last_write(view)
    is_all = is_all and not queries.has_more_nodes_than(view, queries.SCANNED) and not has_learned(view)
    return Gathered(opening, sections, is_all, from_learning.for_brief(view) if has_learned(view) else [])


def _candidates(view: View, most: int) -> dict[str, Iterable[Node]]:
    """A node stands under the first heading that takes it."""
    frontier = [claim for status in FRONTIER for claim in queries.claims(view, MAIN_VIEW, status, most)]
    working = queries.claims(view, MAIN_VIEW, "working", most)
    on_branch = _on_changed_files(view)
    tasks = queries.open_tasks(view, most)
    return {
        _OPEN: [node for pair in zip_longest(tasks, frontier) for node in pair if node],
        _DOUBTS: chain(disputed_nodes(view, MAIN_VIEW, working), _stale(view, on_branch)),
        _BRANCH: on_branch,
        PREFERENCES: queries.newest_current(view, "Preference", most),
        "Constraints": queries.newest_current(view, "Constraint", most),
        "Open questions": queries.newest_open(view, "question", most) + queries.newest_open(view, "tension", most),
        "Dead ends": newest_dead_ends(view, most, learned=False),
        "Decisions": queries.newest_current(view, "Decision", most),
        "Notes": queries.latest_notes(view, most, records=False),
        "Working": sorted(working, key=lambda claim: claim.created, reverse=True),
        "Recent work": queries.latest_records(view, _RECORDS),
    }


def _offers_within(
    view: View, nodes: Iterable[Node], heading: str, budget: int, seen: set[str]
) -> tuple[list[Offer], bool]:
    """As many as could fit, and whether that is all of them."""
    offers: list[Offer] = []
    used = 0
    for node in nodes:
        if used > budget:
            return offers, False
        offer = None if node.id in seen or is_learned(node) else make_offer(view, node, "start", heading)
        if offer:
            seen.add(node.id)
            offers.append(offer)
            used += line_tokens(offer.line)
    return offers, True


def _stale(view: View, on_branch: list[Node]) -> Iterator[Node]:
    """Among the notes on changed files and the newest others. `memgraph stale` checks them all."""
    anchored = dict.fromkeys([*on_branch[:_MOST_CHECKED], *queries.newest_anchored(view, _MOST_CHECKED)])
    if not anchored:
        return
    from memgraph.graph.anchors.quick_checks import is_untouched

    if touched := [node for node in anchored if not is_untouched(view, node.id)]:
        from memgraph.graph.anchors.staleness import stale_anchors

        yield from (node for node in touched if stale_anchors(view, node.id))


def _on_changed_files(view: View) -> list[Node]:
    """Those on the files themselves come before those on their folders."""
    if not view.checkout or not queries.has_anchors(view):
        return []
    ask_git = view.checkout.ask_git
    known = (ask_git("for-each-ref", "--format=%(refname)", *_BASES) or "").split()
    base = next((name for name in _BASES if name in known), "HEAD")
    listing = ("diff", "--name-only", "-z", "--no-renames", "--relative", "--merge-base")
    changed = ask_git(*listing, base, "--")
    if changed is None:  # a shallow clone may lack the commit that they share
        changed = ask_git(*listing, "HEAD", "--") or ""
    paths = [path for path in changed.split("\0") if path and not path.startswith(f"{STORE_FOLDER}/")][
        :_MOST_CHANGED_FILES
    ]
    own = [node for path in paths for node in lookup.notes_at(view, path)]
    near = [node for path in paths for node in lookup.notes_about(view, path)]
    return [node for node in dict.fromkeys(own + near) if not is_learned(node)]


def _goal(view: View) -> list[str]:
    about = view.get("project")
    return [f"Goal: {whole_sentences(about.text('goal'), 300)}"] if about and about.has("goal") else []


def _last_write(view: View) -> list[str]:
    return [
        f"Last written {age(datetime.fromisoformat(time), view.now)}, by {clip(agent, 40)}. The newest notes are first."
        for _, time, agent in queries.newest_commits(view, 1)
    ]

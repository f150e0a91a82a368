"""Which nodes take a share of a good match's score, because they are linked to it."""

import json
from typing import NamedTuple

from memgraph.graph.view import View
from memgraph.search.keyword import Filter

# A node with more links than this, in one direction, says little about any one neighbour.
_HUB_LINKS = 12
# An ordinary link passes on so little that only the very best matches are worth following.
_ORDINARY_LENDERS = 4
_ENDS = {True: ("source", "target"), False: ("target", "source")}


class Share(NamedTuple):
    """How much of a match a neighbour takes: of each word that it lacks, and of the whole score."""

    words: float
    score: float


_LINKED = Share(0.3, 0.15)
# By distance along `next`. A step is read in the light of the ones before it, more than of those after.
_LATER = (Share(0.5, 0.3), Share(0.3, 0.1))
_EARLIER = (Share(0.3, 0.2), Share(0.3, 0.1))


class Loan(NamedTuple):
    lender: int
    share: Share
    in_sequence: bool


class Surroundings:
    """The neighbours of the best matches, all by row number. Only those that pass the filter take part.

    `parents` holds the whole that each step of a sequence belongs to.
    """

    def __init__(self, view: View, lenders: list[int], only: Filter) -> None:
        self._catalog, self._only = view.catalog, only
        self.loans: dict[int, list[Loan]] = {}
        for outgoing, shares in ((True, _LATER), (False, _EARLIER)):
            self._lend_along_sequences(lenders, outgoing, shares)
        self.parents = self._parents() if self.loans else {}
        for lender in lenders[:_ORDINARY_LENDERS]:
            for outgoing in (True, False):
                self._lend(lender, outgoing)

    def _number_of(self, end: str) -> str:
        return f"(SELECT number FROM nodes WHERE id = {end} AND NOT forgotten {self._only.sql})"

    def _lend(self, lender: int, outgoing: bool) -> None:
        near, far = _ENDS[outgoing]
        # Ranking puts a successor in its place, and what it replaced gains nothing by it.
        others = self._catalog.column(
            f"SELECT {self._number_of(far)} FROM links WHERE {near} = (SELECT id FROM nodes WHERE number = ?)"
            " AND state = 'open' AND relation NOT IN ('next', 'supersedes') LIMIT ?",
            *self._only.arguments,
            lender,
            _HUB_LINKS + 1,
        )
        for other in others if len(others) <= _HUB_LINKS else ():
            if other and other != lender:
                self.loans.setdefault(other, []).append(Loan(lender, _LINKED, False))

    def _lend_along_sequences(self, lenders: list[int], outgoing: bool, shares: tuple[Share, ...]) -> None:
        near, far = _ENDS[outgoing]
        step = (
            f"SELECT number, (SELECT {self._number_of(far)} FROM links WHERE {near} = start.id AND relation = 'next'"
            " AND state = 'open' AND source != target) FROM nodes start WHERE number IN (SELECT value FROM "
            "json_each(?))"
        )
        reached = {lender: lender for lender in lenders}
        for share in shares:
            following = dict(self._catalog.rows(step, *self._only.arguments, json.dumps([*reached.values()])))
            reached = {
                lender: other for lender, last in reached.items() if (other := following.get(last)) and other != lender
            }
            if not reached:
                return
            for lender, other in reached.items():
                self.loans.setdefault(other, []).append(Loan(lender, share, True))

    def _parents(self) -> dict[int, str]:
        lenders = {loan.lender for loans in self.loans.values() for loan in loans}
        rows = self._catalog.rows(
            "SELECT number, coalesce("
            "(SELECT source FROM holding_links WHERE target = nodes.id AND relation = 'contains'),"
            "(SELECT target FROM holding_links WHERE source = nodes.id AND relation = 'partOf'))"
            " FROM nodes WHERE number IN (SELECT value FROM json_each(?))",
            json.dumps([*lenders.union(self.loans)]),
        )
        return {number: parent for number, parent in rows if parent}

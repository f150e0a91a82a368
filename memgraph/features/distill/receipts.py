"""The graph's record of which statements of a context file it has applied."""

from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys


def _first_id(file: str) -> str:
    return derived_id("context file", file)


def receipt_ids(view: View, file: str) -> list[str]:
    first = _first_id(file)
    later = view.having(Sys.EXTENDS, first)
    return [first, *later] if view.get(first) else later


class Applied:
    """The statements of one file that earlier runs applied, or that this one has."""

    def __init__(self, tx: Transaction, file: str) -> None:
        self._tx, self._file = tx, file
        self._receipts = set(receipt_ids(tx, file))
        self.added: set[str] = set()

    def __contains__(self, statement: str) -> bool:
        if statement in self.added:
            return True
        return not self._receipts.isdisjoint(self._tx.having(Sys.APPLIED_STATEMENT, statement))

    def add(self, *statements: str) -> None:
        self.added.update(statement for statement in statements if statement not in self)

    def stage_receipt(self) -> None:
        """Each run has a receipt of its own, so that none is written again."""
        if not self.added:
            return
        first = _first_id(self._file)
        receipt = Resource(first, Sys.CONTEXT_FILE_CLASS)
        if first in self._receipts:
            receipt = Resource(derived_id(first, *sorted(self.added)), Sys.CONTEXT_FILE_CLASS)
            receipt.set(Sys.EXTENDS, ref(first))
        receipt.set_all(Sys.APPLIED_STATEMENT, self.added)
        self._tx.put(receipt)

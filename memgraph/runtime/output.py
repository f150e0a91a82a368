"""The form in which a facade wants a result. It is no argument of an operation, so no agent can choose it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from memgraph.limits import Limits


class Output(NamedTuple):
    page: int | None = None  # only this page of the text will be read, and none of the data
    all_rows: bool = False  # of a SPARQL query
    document: Mapping[str, Any] | None = None  # a SPARQL answer in a W3C format; see sparql.worker.evaluate

    def is_past_its_page(self, chars: int, lines: int, limits: Limits) -> bool:
        """Whether text of this size goes on beyond the page that is wanted, so that the rest need not be made."""
        if self.page is None:
            return False
        return chars > self.page * limits.max_reply_chars or lines > self.page * limits.max_reply_lines

"""Which nodes a search may return."""

import json
from typing import NamedTuple

from memgraph.graph.learned import WRITTEN
from memgraph.graph.view import View
from memgraph.text.tokens import fold


class Filter(NamedTuple):
    """An SQL condition on the `nodes` table, applied before ranking."""

    sql: str = ""
    arguments: tuple[object, ...] = ()
    # Whether the nodes that pass are measured as if the project had no others.
    apart: bool = False

    def also(self, sql: str, *arguments: object) -> "Filter":
        return Filter(f"{self.sql} AND {sql}", (*self.arguments, *arguments), self.apart)

    def of_model(self, model: str) -> "Filter":
        return self.also("model = ?", model)

    def with_trigger(self, trigger: str) -> "Filter":
        return self.also("trigger = ?", trigger)

    def by_agent(self, view: View, agent: str) -> "Filter":
        agents = view.catalog.column("SELECT DISTINCT agent FROM nodes")
        spellings = [name for name in agents if fold(name) == fold(agent)]
        return self.also("agent IN (SELECT value FROM json_each(?))", json.dumps(spellings))

    def created_since(self, timestamp: str) -> "Filter":
        return self.also("created >= ?", timestamp)

    def created_until(self, timestamp: str) -> "Filter":
        return self.also("created <= ? AND created != ''", timestamp)


EVERYTHING = Filter()
ONLY_WRITTEN = Filter(apart=True).also(WRITTEN)

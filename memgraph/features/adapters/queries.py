"""The catalog lookups of the adapters."""

import json
from collections.abc import Iterable

from memgraph.search.filters import Filter


def among(ids: Iterable[str]) -> Filter:
    return Filter().also("nodes.id IN (SELECT value FROM json_each(?))", json.dumps([*ids]))

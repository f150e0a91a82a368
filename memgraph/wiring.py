"""The features, by the names of their modules, so that each is imported only when it is needed."""

from typing import NamedTuple


class Feature(NamedTuple):
    name: str  # its folder in features/
    operations: tuple[str, ...] = ()  # the modules in its operations/ folder
    reviews: tuple[str, ...] = ()  # its modules with a `review` function; see runtime/writing.py


# Reviews run in this order, and their remarks reach the reply in it.
FEATURES = (
    Feature("anchors", operations=("anchoring",), reviews=("reviews",)),
    Feature("state", operations=("records", "why"), reviews=("dead_end_guard", "sealed_records")),
    Feature(
        "documents",
        operations=("generating", "navigating", "restructuring", "sources", "themes", "thinking", "writing"),
        reviews=("forgetting", "reviews"),
    ),
    Feature("solvers", operations=("locking", "queue", "reviewing"), reviews=("reviews",)),
    Feature(
        "memory",
        operations=(
            "asking",
            "batch",
            "embeddings",
            "help",
            "history",
            "links",
            "mending",
            "nodes",
            "query",
            "reasoning",
            "recall",
            "replacing",
            "resources",
            "schema",
            "search",
        ),
        reviews=("cancelled_links", "revivals", "reviews"),
    ),
    Feature("remembering", operations=("remember",)),
    Feature("projects", operations=("lookup", "stores")),
    Feature("briefing", operations=("orient", "priming", "understand")),
    Feature("analysis", operations=("health", "metadata", "overview", "similar", "structure")),
    Feature("synthesis", operations=("bridges", "chance", "judging", "suggesting")),
    Feature("distill", operations=("distill",)),
    Feature("review", operations=("reviewing",)),
    # These have no tools. The facades and the library call them directly.
    Feature("adapters"),
    Feature("browsing"),
    Feature("learn"),
    Feature("maintenance"),
    Feature("transfer"),
)

"""Whether a question, tension or prediction is still open."""

# By trigger, the incoming links that close an open matter.
CLOSED_BY = {
    "question": ("answers", "resolves"),
    "tension": ("resolves",),
    "prediction": ("validates", "invalidates"),
    "hypothesis": ("validates", "invalidates"),
}


def pointed_at(relations: tuple[str, ...]) -> str:
    """An SQL condition on `nodes`: another remembered node has an open link of one of these relations to it."""
    return (
        "EXISTS(SELECT 1 FROM links JOIN nodes other ON other.id = source WHERE target = nodes.id AND source != target"
        f" AND relation IN ({', '.join(map(repr, relations))}) AND state = 'open' AND NOT other.forgotten)"
    )

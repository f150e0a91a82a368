"""Whether a question, tension or prediction is still open."""

# By trigger, the incoming links that close an open matter.
CLOSED_BY = {
    "question": ("answers", "resolves"),
    "tension": ("resolves",),
    "prediction": ("validates", "invalidates"),
    "hypothesis": ("validates", "invalidates"),
}

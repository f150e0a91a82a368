"""The kind of work that an agent is doing, for the tools that adapt to it."""

from typing import Literal

from memgraph.text.tokens import stem, words

Workflow = Literal["auto", "general", "reading", "research", "coding", "collaborative_coding", "writing"]

# Words of a task that suggest each workflow. The first workflow wins a tie.
_CUES = {
    "collaborative_coding": "handoff handover teammate coordinate takeover delegate",
    "coding": "implement fix bug refactor debug code function test deploy compile migrate build api",
    "research": "research investigate hypothesis experiment evidence compare survey why",
    "reading": "read chapter book paper article passage source",
    "writing": "write draft essay story scene manuscript outline prose",
}


def chosen_workflow(given: Workflow, task: str, mode: str) -> str:
    """`auto` goes by the tool mode, and then by the task's words."""
    if given != "auto":
        return given
    if mode in _CUES:
        return mode
    said = set(map(stem, words(task[:4_000])))
    matches = {name: len(said.intersection(map(stem, cues.split()))) for name, cues in _CUES.items()}
    return max(matches, key=matches.__getitem__) if any(matches.values()) else "general"

"""The conflicts that `check` counts: one line for each, with its remedy."""

from collections.abc import Iterator

from memgraph.features.maintenance import queries
from memgraph.features.state.model import STATE
from memgraph.features.state.queries import restating_command
from memgraph.graph import conflicts, render, validity
from memgraph.graph.view import View
from memgraph.text.wording import first_few


def all_disputes(view: View) -> list[str]:
    return [*_merge_conflicts(view), *_rival_successors(view), *_lost_evidence(view)]


def _mentions(view: View, node_ids: list[str]) -> str:
    """Without marks, which would only repeat the line that they stand in."""
    return first_few([view.mention(node) for node in map(view.node, node_ids) if node], 5, " and ")


def _merge_conflicts(view: View) -> Iterator[str]:
    for resource in conflicts.conflicted(view):
        node = view.node(resource.id)
        for line in conflicts.explain(view, resource):
            yield f"{view.mention(node)}: {line}" if node else line


def _rival_successors(view: View) -> Iterator[str]:
    for rival_ids, replaced_ids in validity.replaced_by_rivals(view.catalog).items():
        yield (
            f"{_mentions(view, replaced_ids)}: superseded by {_mentions(view, list(rival_ids))}, which compete "
            "(forget the wrong one, or link the right one to it with `supersedes`)"
        )


def _lost_evidence(view: View) -> Iterator[str]:
    for claim in queries.remembered_of_model(view, STATE):
        if lost := render.lost_evidence(view, claim):
            yield (
                f"{view.mention(claim)}: it cites {first_few([cited[:8] for cited in lost], 5)}, which this checkout "
                f"lacks (restore that from git, or record what is true now and run `{restating_command(view, claim)}`)"
            )

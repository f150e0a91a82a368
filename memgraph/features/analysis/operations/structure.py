"""Paths, central nodes and the structural report."""

import heapq
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal

from memgraph.features.analysis import queries, structure
from memgraph.features.analysis.health import Health
from memgraph.features.analysis.paths import MOST_VISITED, shortest_route
from memgraph.graph.census import MOST_HUBS, census
from memgraph.graph.queries import links_between
from memgraph.graph.resolve import resolve
from memgraph.graph.sample import Sample, draw_sample
from memgraph.graph.view import View
from memgraph.runtime.arguments import Positive
from memgraph.runtime.guidance import pointer
from memgraph.runtime.modes import FULL, GENERAL
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.runtime.similarity import EMPTY, brief, node_at, record, text_of_lines
from memgraph.text.wording import clip, count, first_few

Section = Literal["gaps", "cycles", "bridges", "questions", "serendipity", "all"]
_SHOWN, _CYCLE_SHOWN = 8, 6


@operation(
    Kind.READ,
    listed={GENERAL, FULL},
    aliases={"fromId": "from", "toId": "to"},
    example={"from": "Ada", "to": "Is the queue ordered?"},
)
def graph_path(view: View, *, from_: str, to: str) -> Result:
    """The shortest chain of links between two nodes.

    Links count in either direction. `->` is a link from the node above, `<-` a link to it.

    Args:
        from: One node.
        to: The other.
    """
    start, goal = resolve(view, from_), resolve(view, to)
    route = shortest_route(view, start.id, goal.id)
    if not route.nodes:
        reason = f" among the {MOST_VISITED:,} nodes nearest to them" if route.gave_up else ""
        text = f"No path joins {view.label(start)} and {view.label(goal)}{reason}."
        return Result(text, found=False, nodes=[], links=[], complete=not route.gave_up)
    lines, links = [f"{count(len(route.nodes) - 1, 'step')}:", view.label(start)], []
    for before, after in pairwise(route.nodes):
        link = links_between(view, before, after)[0]
        why = clip(view.content(link.id).text("why"))
        arrow = "->" if link.source == before else "<-"
        lines.append(f"{arrow} {link.relation} {view.label(node_at(view, after))}{f' ({why})' if why else ''}")
        links.append(Record(link._asdict()))
    nodes = [record(view, node) for node in route.nodes]
    return Result("\n".join(lines), found=True, nodes=nodes, links=links, complete=True)


def _sample(view: View) -> Sample:
    return draw_sample(view, structure.SAMPLE_SIZE, around=[hub for hub, _ in census(view).hubs])


@operation(Kind.READ, listed={FULL}, example={})
def graph_centrality(view: View, *, limit: Positive = 10) -> Result:
    """The most central nodes by PageRank, betweenness and number of links.

    Over 5,000 nodes, PageRank and betweenness are those of a sample that includes the hubs.

    Args:
        limit: How many nodes in each list; 20 at most.
    """
    sample, limit = _sample(view), min(limit, MOST_HUBS)
    if not sample.links:
        text = "No node is central: no two are linked." if sample.ids else EMPTY
        return Result(text, pagerank=[], betweenness=[], degree=[], sampled=sample.partial)

    def best(scores: Mapping[int, float]) -> list[tuple[str, float]]:
        ranked = heapq.nsmallest(limit, ((-round(score, 6), node) for node, score in scores.items() if score > 0))
        return [(sample.ids[node], -score) for score, node in ranked]

    between, pivots = structure.betweenness(sample)
    estimate = f"; estimated from a sample of {pivots:,} starting nodes" if pivots else ""
    lists: list[tuple[str, str, str, list[tuple[str, float]]]] = [
        ("pagerank", "PageRank (what the rest builds on)", ".3g", best(dict(enumerate(structure.pagerank(sample))))),
        ("betweenness", f"Betweenness (what paths go through{estimate})", ".3g", best(between)),
        ("degree", "Degree (links)", ",", list(census(view).hubs[:limit])),
    ]
    lines = [sample.caveat]
    for _, title, form, entries in lists:
        lines.append(f"{title}:{'' if entries else ' none'}")
        lines += [f"{score:{form}} {brief(view, node)}" for node, score in entries]
    data = {key: [record(view, node, score=score) for node, score in entries] for key, _, _, entries in lists}
    return Result(text_of_lines(*lines), **data, sampled=sample.partial or bool(pivots))


@operation(Kind.READ, listed={FULL}, example={"include": ["gaps", "questions"]})
def graph_analyze(
    view: View, session: Session, *, include: list[Section] | None = None, show_evolution: bool = False
) -> Result:
    """A structural report: unlinked nodes and islands, cycles, bridges, open questions, unchecked serendipity.

    Over 5,000 nodes, cycles and bridges are those of a sample.

    Args:
        include: The sections wanted. Default: all.
        show_evolution: Also list what was superseded, and by what.
    """
    counted = census(view)
    report = _Report(view)
    for section in (report.gaps, report.cycles, report.bridges, report.questions, report.serendipity):
        if not include or section.__name__ in include or "all" in include:
            section()
    if show_evolution:
        report.add_nodes("superseded", "Superseded", queries.superseded(view))
    header = f"{count(counted.nodes, 'node')}, {count(counted.links, 'link')}. {report.sample.caveat}".strip()
    text = text_of_lines(header, *report.lines, pointer(session)) if counted.nodes else EMPTY
    return Result(text, **report.data, counts=report.counts, sampled=report.sample.partial)


class _Report:
    def __init__(self, view: View) -> None:
        self.view, self.sample = view, _sample(view)
        self.lines: list[str] = []
        self.data: dict[str, Any] = {}
        self.counts: dict[str, int] = {}

    def _add(self, key: str, title: str, total: int, entries: list[tuple[str, Any]]) -> None:
        shown = f", {len(entries)} shown" if total > len(entries) else ""
        self.lines += [f"{title} ({total:,}{shown}):" if total else f"{title}: none."]
        self.lines += [f"- {line}" for line, _ in entries]
        self.data[key], self.counts[key] = [data for _, data in entries], total

    def add_nodes(self, key: str, title: str, ids: list[str]) -> None:
        self._add(key, title, len(ids), [(brief(self.view, node), record(self.view, node)) for node in ids[:_SHOWN]])

    def gaps(self) -> None:
        health = Health(self.view)
        title = "Unlinked nodes in a sample" if health.partial else "Unlinked nodes"
        self.add_nodes("unlinked", title, health.unlinked)
        if not self.sample.partial:  # a sample's pieces may be joined outside it
            islands = [[self.sample.ids[node] for node in group] for group in structure.islands(self.sample)]
            entries = [(f"{count(len(ids), 'node')} with {brief(self.view, ids[0])}", ids) for ids in islands[:_SHOWN]]
            self._add("islands", "Islands cut off from the main graph", len(islands), entries)

    def cycles(self) -> None:
        loops = queries.linked_to_themselves(self.view)
        found = [[self.sample.ids[node] for node in cycle] for cycle in structure.cycles(self.sample)]
        found = found[: _SHOWN // 2] + [[node] for node in loops] + found[_SHOWN // 2 :]
        entries = []
        for cycle in found[:_SHOWN]:
            labels = [brief(self.view, node, 30) for node in cycle[:_CYCLE_SHOWN]] + cycle[_CYCLE_SHOWN:]
            entries.append((f"{first_few(labels, _CYCLE_SHOWN, ' -> ')} -> {'back' if cycle[1:] else 'itself'}", cycle))
        self._add("cycles", "Cycles", len(found), entries)

    def bridges(self) -> None:
        found = [(self.sample.ids[node], touched) for node, touched in structure.bridges(self.sample)]
        entries = [
            (f"{brief(self.view, node)} joins {touched} groups", record(self.view, node, groups=touched))
            for node, touched in found[:_SHOWN]
        ]
        self._add("bridges", "Bridges", len(found), entries)

    def questions(self) -> None:
        self.add_nodes("openQuestions", "Open questions", queries.open_matters(self.view, "question"))
        self.add_nodes("openTensions", "Open tensions", queries.open_matters(self.view, "tension"))

    def serendipity(self) -> None:
        self.add_nodes("unvalidated", "Serendipity not yet validated", queries.unchecked_serendipity(self.view))

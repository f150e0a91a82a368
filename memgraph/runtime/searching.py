"""What the search tools share: filters, several projects, and saying once that there is no model."""

from typing import NamedTuple

from memgraph.errors import InvalidInput, MemgraphError
from memgraph.graph import render
from memgraph.graph.resolve import kind_filter
from memgraph.graph.view import Node, View
from memgraph.runtime.embeddings import (
    BACKFILL,
    NO_EXTRA,
    OFF,
    embeddings_of,
    has_vectors,
    prepare_vectors,
    vectors_for,
)
from memgraph.runtime.reach import project_label, select_projects
from memgraph.runtime.result import Record, Result
from memgraph.runtime.scopes import scopes_to_read
from memgraph.runtime.session import Session
from memgraph.search.filters import Filter
from memgraph.search.ranking import Hit, rank
from memgraph.search.snippets import snippet
from memgraph.storage.index.projection import main_text
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import parse_period, timestamp
from memgraph.text.tokens import fold, fold_key
from memgraph.text.wording import clip

_UNDERSTANDING_LENGTH = 2_000


class Wanted(NamedTuple):
    """A caller's filters, as given."""

    model: str | None = None
    trigger: str | None = None
    agent: str | None = None
    since: str | None = None
    until: str | None = None

    def as_filter(self, view: View) -> Filter:
        only = Filter()
        if self.model:
            kind_filter(view, self.model)
            known = view.schema.model(self.model)
            only = only.of_model(known.name) if known else only.with_trigger(fold_key(self.model))
        if self.trigger:
            only = only.with_trigger(known_trigger(view, self.trigger))
        if self.agent:
            only = only.by_agent(view, self.agent)
        start = parse_period(self.since, view.now, "since").start if self.since else None
        end = parse_period(self.until, view.now, "until").end if self.until else None
        if start and end and start > end:
            raise InvalidInput(f"since ({self.since}) is later than until ({self.until}). Swap them.")
        only = only.created_since(timestamp(start)) if start else only
        return only.created_until(timestamp(end)) if end else only


def known_trigger(view: View, trigger: str) -> str:
    if (trigger := fold(trigger)) not in view.schema.triggers:
        raise InvalidInput(f"Unknown trigger {clip(trigger, 80)!r}. {view.schema.trigger_advice(trigger)}")
    return trigger


def hybrid_rank(session: Session, view: View, text: str, limit: int, only: Filter) -> tuple[list[Hit], bool]:
    """The hits, and whether a model was at hand."""
    vectors = vectors_for(session, view, text)
    return rank(view, text, limit, only, vectors), vectors is not None


def search(
    session: Session, text: str, limit: int, wanted: Wanted, projects: list[str] | None, *, with_regions: bool = False
) -> Result:
    """Without `projects`, the three scopes."""
    chosen = select_projects(session, projects)
    scopes = {} if projects else {scope.project: scope for scope in scopes_to_read(session)}
    entries: list[tuple[str, Record]] = []
    refusals: list[MemgraphError] = []
    hybrid: list[bool] = []
    # A project with vectors loads the model. A new one beside it then gets its first, so that their scores compare.
    for project in sorted(scopes or chosen, key=has_vectors, reverse=True):
        scope = scopes.get(project)
        label = project_label(session, project) if projects else project.name
        prefix = scope.mark if scope else f"({label}) "

        def look(view: View, label: str = label) -> tuple[list[tuple[str, Record]], bool]:
            hits, used = hybrid_rank(session, view, text, limit, wanted.as_filter(view))
            found = [_entry(view, hit, text, label) for hit in hits if not _is_filler(session, view, hit)]
            return _with_regions(view, found, view.project is session.project) if with_regions else found, used

        try:
            prepare_vectors(session, project)
            found, used = session.read(look, project)
        except MemgraphError as error:  # a model may be one project's own, and another's store may be unusable
            if project in chosen:
                refusals.append(error)
            continue
        for line, hit in found:
            hit["scope"] = scope.name if scope else None
            entries.append((prefix + line, hit))
        if project in chosen:
            hybrid.append(used)
    if refusals and len(refusals) == len(chosen):
        raise refusals[0]
    entries = sorted(entries, key=lambda entry: -entry[1]["score"])[:limit]
    remedy = "other words or fewer filters" if any(wanted) else "other words"
    nothing = f"Nothing matches {clip(text, 80)!r}. Try {remedy}; memory_reflect shows what is stored."
    result = Result(
        "\n".join(line for line, _ in entries) or nothing,
        hits=[hit for _, hit in entries],
        ranking="hybrid" if all(hybrid) else "keyword",
    )
    result.notices += [f"Skipped a project: {error}" for error in refusals if not isinstance(error, InvalidInput)]
    return result


def _is_filler(session: Session, view: View, hit: Hit) -> bool:
    """Whether the hit is, or came in through, a node without text that was made only to be linked to."""

    def is_implied(node: Node) -> bool:
        content = view.content(node.id)
        return content.flag(Sys.IMPLIED) and not main_text(content)

    if hit.via:
        return is_implied(hit.node) or is_implied(hit.via)
    return view.project is not session.project and is_implied(hit.node)


def _entry(view: View, hit: Hit, text: str, project: str) -> tuple[str, Record]:
    line, record = describe_hit(view, hit.node, snippet(view, hit.node, text))
    similarity = None if hit.similarity is None else round(hit.similarity, 3)
    record.update(project=project, score=round(hit.score, 4), similarity=similarity, via=hit.via and hit.via.id)
    return line + (f" (via {view.short(hit.via.id)})" if hit.via else ""), record


def _with_regions(view: View, entries: list[tuple[str, Record]], is_home: bool) -> list[tuple[str, Record]]:
    from memgraph.graph.regions import regions_at_hand

    known = regions_at_hand(view) if entries and is_home else None
    for _, hit in entries:
        hit["region_id"] = known.number_of(view, hit["id"]) if known else None
        hit["understanding"] = clip(main_text(view.content(hit["id"])), _UNDERSTANDING_LENGTH)
    return [(line if hit["region_id"] is None else f"{line} (R{hit['region_id']})", hit) for line, hit in entries]


def describe_hit(view: View, node: Node, excerpt: str) -> tuple[str, Record]:
    status = view.status(node)
    shown = render.named_by(node, excerpt)
    line = view.label(shown)
    content = view.content(node.id)
    claim = {"claim_status": content.text("status")} if content.has(Sys.IN_VIEW) and content.has("status") else {}
    line += f" is {claim['claim_status']}" if claim else ""
    return line + (f": {excerpt}" if excerpt and excerpt != shown.name else ""), Record(
        id=node.id,
        name=node.name,
        model=node.model,
        trigger=node.trigger or None,
        status=status or "current",
        doubts=[str(doubt) for doubt in render.doubts(view, node)],
        snippet=excerpt,
        project=view.project.name,
        **claim,
    )


def keyword_only_notice(session: Session, *, asked_for_embeddings: bool = False) -> list[str]:
    """Each reason is given once. Someone who turned embeddings off, or a program, is told only if they ask."""
    embeddings, project = embeddings_of(session), session.project
    waiting = (
        "Vectors are catching up in the background; graph_embedding_stats shows how far."
        if embeddings.is_server or (embeddings.in_background and embeddings.model)
        else f"For meaning too, run {BACKFILL}."
    )
    reason = embeddings.unavailable or waiting
    expected = reason == OFF or (embeddings.is_library and reason in (NO_EXTRA, waiting))
    if reason in embeddings.said or (expected and not asked_for_embeddings) or not project.exists:
        return []
    embeddings.said.add(reason)
    if not embeddings.in_background and not asked_for_embeddings and not embeddings.failure:
        try:  # each command is a new process, so the cache remembers
            (project.cache.path / f"said-{'no-extra' if reason == NO_EXTRA else 'no-vectors'}").touch(exist_ok=False)
        except FileExistsError:
            return []
        except OSError:
            pass
    return [f"Searched by keyword only. {reason}"]

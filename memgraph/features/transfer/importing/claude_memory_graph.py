"""claude-memory-graph's graph.nq: typed resources, concepts, links with two clocks, and added relations."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

from memgraph.features.transfer.importing import rdf
from memgraph.features.transfer.importing.files import as_time, unreadable
from memgraph.features.transfer.importing.leftovers import keep_unread_time
from memgraph.features.transfer.importing.plan import (
    UNKNOWN_AGENT,
    Plan,
    State,
    Step,
    closed,
    forgotten,
    make_node,
)
from memgraph.features.transfer.importing.vocabulary import GENERIC_RELATION, Vocabulary
from memgraph.graph.links import CORRECTION, WORLD_CHANGE, make_link
from memgraph.graph.properties import set_properties
from memgraph.storage.resource import Resource
from memgraph.storage.terms import PREFIXES, term
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold
from memgraph.text.wording import clip, count

SITE = "https://memory.claude.local/"
_NAMESPACE = SITE + "ontology#"
_ITEMS = tuple(f"{_NAMESPACE}{kind}/" for kind in ("resource", "concept", "link"))
_ORIGIN = "claude-memory-graph"
_TYPE = "rdf:type"  # agents also give resources and links a property called `type`
_LINK_PARTS = (_TYPE, "linkSource", "linkRelation", "linkTarget")


class _Subject(dict[str, list[str]]):
    """Values by the local name of their property."""

    def take(self, name: str) -> str:
        return min(self.pop(name, [""]))

    def take_time(self, name: str) -> datetime | None:
        """Text that is no time stays."""
        return as_time(self.take(name)) if as_time(self.peek(name)) else None

    def peek(self, name: str) -> str:
        return min(self.get(name, [""]))


def _local(iri: str) -> str:
    return _TYPE if iri == PREFIXES["rdf"] + "type" else iri.removeprefix(_NAMESPACE).removeprefix(PREFIXES["rdfs"])


def read(path: Path, plan: Plan) -> None:
    subjects: dict[str, _Subject] = {}
    foreign = []
    for quad in rdf.parse(path, plan):
        subject = str(getattr(quad.subject, "value", ""))
        in_schema = str(quad.graph_name) == f"<{SITE}graph/schema>"
        if subject.startswith(_NAMESPACE if in_schema else _ITEMS) and hasattr(quad.object, "value"):
            key, value = _local(quad.predicate.value), quad.object.value
            value = plan.clean({key: value})[key] if hasattr(quad.object, "datatype") else _local(value)
            subjects.setdefault(_local(subject), _Subject()).setdefault(key, []).append(value)
        elif not in_schema:
            foreign.append(quad)
    _Reader(path, plan, subjects).read()
    rdf.add_quads(plan, foreign)
    if not plan.found:
        raise unreadable(path, "it holds no resource, concept or link", "Check that it is the whole file")
    if logs := [file for folder in (path.parent, *path.parents[2:3]) for file in folder.glob("context/*.md")]:
        plan.remarks.append(
            f"{count(len(logs), 'context file')} in {logs[0].parent} did not come in; `memgraph distill` reads those."
        )


class _Reader:
    def __init__(self, path: Path, plan: Plan, subjects: dict[str, _Subject]) -> None:
        self._path, self._plan, self._subjects = path, plan, subjects
        times = (as_time(subject.peek("createdAt")) for subject in subjects.values())
        self._undated = plan.beginning(f"Imported from {_ORIGIN}", times)
        self._vocabulary = Vocabulary(plan, self._undated)
        self._nodes: dict[str, Resource] = {}

    def read(self) -> None:
        self._refuse_fragments()
        self._plan.release(self._subjects)
        for name, subject in sorted(self._subjects.items()):
            if "RelationType" in subject.get(_TYPE, ()):
                self._relation(name, subject)
        for key in self._plan.with_progress("nodes", self._oldest_first("createdAt", "resource/", "concept/")):
            self._node(key, self._subjects[key])
        links = self._oldest_first("linkCreatedAt", "link/")
        open_links = Counter(
            (subject.peek("linkSource"), subject.peek("linkRelation"))
            for subject in map(self._subjects.__getitem__, links)
            if not subject.keys() & {"linkInvalidatedAt", "linkValidUntil"}
        )
        for key in self._plan.with_progress("links", links):
            self._link(key, self._subjects[key], open_links)

    def _refuse_fragments(self) -> None:
        """The quads are in no order, so a file cut at a line's end leaves halves of things."""
        for key, subject in sorted(self._subjects.items()):
            needed = {"link": _LINK_PARTS, "resource": (_TYPE, "name"), "concept": (_TYPE, "label")}.get(
                key.partition("/")[0], (_TYPE,) if subject.keys() & {"comment", "label"} else ()
            )
            if missing := [part for part in needed if part not in subject]:
                raise unreadable(self._path, f"{key} has no {missing[0]}, so the file was probably cut short")
        links = [subject for key, subject in self._subjects.items() if key.startswith("link/")]
        loose = sum(any(link.peek(end) not in self._subjects for end in ("linkSource", "linkTarget")) for link in links)
        if loose > max(len(links) // 2, 4):
            raise unreadable(
                self._path, f"{loose:,} of its {len(links):,} links lack an end, so it was probably cut short"
            )

    def _oldest_first(self, time: str, *prefixes: str) -> list[str]:
        keys = [key for key in self._subjects if key.startswith(prefixes)]
        return sorted(keys, key=lambda key: (self._subjects[key].peek(time), key))

    def _step(self, time: datetime | None, agent: str, verb: str) -> Step:
        return Step(time, agent or UNKNOWN_AGENT, f"{verb} in {_ORIGIN}") if time else self._undated

    def _relation(self, name: str, subject: _Subject) -> None:
        described, defined = Resource(""), as_time(subject.peek("definedAt"))
        described.set("rdfs:comment", subject.peek("comment") or None)
        described.set_all("verbForms", map(fold, subject.get("verbForms", ())))
        described.set("singleValued", subject.peek("singleValued") == "true" or None)
        for annotation in ("domainIncludes", "rangeIncludes"):
            models = filter(None, map(self._plan.view.schema.model, subject.get(annotation, ())))
            described.set_all(annotation, [term(model.name) for model in models])
        self._vocabulary.define_relation(name, described, self._step(defined, "", "Defined"))

    def _node(self, key: str, subject: _Subject) -> None:
        plan, is_concept = self._plan, key.startswith("concept/")
        model = self._vocabulary.model(subject.take(_TYPE), concept_type=is_concept)
        name = subject.take("label" if is_concept else "name")
        created, updated = subject.take_time("createdAt"), subject.take_time("updatedAt")
        gone, gone_at = subject.take("invalidated") in ("true", "1"), subject.take_time("invalidatedAt")
        agent, reason = subject.take("capturedBy"), subject.take("invalidationReason")
        node = self._nodes[key] = make_node(plan.node_id(key, model, name, forgotten=gone), model, name, created)
        node.set("label", node.text("name") if is_concept else None)
        node.set("trigger", "decision" if model == "Decision" else None)
        node.set("capturedBy", agent or None)
        node.set(Sys.UPDATED_AT, updated if updated != created else None)
        keep_unread_time(plan, node, subject.take("createdAt"))
        _keep_the_rest(node, key, subject)
        states = [State(node, self._step(created, agent, "Stored"))]
        if gone:
            step = self._step(gone_at or updated, "", "Forgotten")
            states.append(State(forgotten(node, gone_at or updated or created or step.time, reason), step))
            plan.details["forgotten nodes"] += 1
        plan.add("concepts" if is_concept else "resources", key, states)

    def _link(self, key: str, subject: _Subject, open_links: Counter[tuple[str, str]]) -> None:
        plan = self._plan
        _, source_key, given, target_key = map(subject.take, _LINK_PARTS)
        source, target = self._nodes.get(source_key), self._nodes.get(target_key)
        if not source or not target:
            names = [end.text("name") if end else "?" for end in (source, target)]
            plan.leave_out("A link with an end that the file lacks", f"{names[0]} {given} {names[1]}")
            return
        relation, created = self._vocabulary.relation(given), subject.take_time("linkCreatedAt")
        ended, kind = as_time(subject.peek("linkInvalidatedAt")), subject.take("invalidationKind")
        is_closed = bool(subject.take("linkInvalidatedAt") or subject.peek("linkValidUntil"))
        ends = source.id, relation, target.id
        link = make_link(plan.link_id(key, *ends, closed=is_closed), *ends, created)
        if relation == GENERIC_RELATION and not plan.view.schema.relation(given):
            link.set("explanation", given)
        in_words = f"{clip(source.text('name'), 30)} {given} {clip(target.text('name'), 30)}"
        start, until = (self._date(link, subject, end, created, in_words) for end in ("From", "Until"))
        link.set("linkValidFrom", start or created)
        if relation in self._vocabulary.single_valued and (is_closed or open_links[source_key, given] == 1):
            link.set(Sys.SINGLE_VALUED, True)
        keep_unread_time(plan, link, subject.take("linkCreatedAt"))
        _keep_the_rest(link, key, subject)
        states = [State(link, self._step(created, "", "Linked"))]
        if is_closed:
            step = self._step(ended or created, "", "Unlinked")
            kind = CORRECTION if kind == CORRECTION else WORLD_CHANGE
            until = None if kind == CORRECTION else until or step.time
            states.append(State(closed(link, kind, step.time, until), step))
            plan.details["closed links"] += 1
        plan.add("links", key, states if ended or not is_closed else states[1:])

    def _date(
        self, link: Resource, subject: _Subject, end: str, created: datetime | None, name: str
    ) -> datetime | None:
        """The server stored whatever text it was given as a date."""
        written = subject.take(f"linkValid{end}")
        moment = as_time(written, created)
        if written and not moment:
            link.set(f"valid{end}AsWritten", written)
            self._plan.adjust("A date that names no certain day is kept as text on its link", f"{written!r} ({name})")
        return moment


def _keep_the_rest(resource: Resource, key: str, subject: _Subject) -> None:
    properties: dict[str, Any] = {name: "\n".join(sorted(values)) for name, values in subject.items() if name.strip()}
    set_properties(resource, properties)
    resource.set_all(Sys.FORMER_ID, [key.partition("/")[2], _NAMESPACE + key])

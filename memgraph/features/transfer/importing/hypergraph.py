"""A Hypergraph repository: records, the state graph and other views, high-water marks and tags."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from memgraph.features.state import model
from memgraph.features.state.companions import companions
from memgraph.features.state.model import MAIN_VIEW, Claim, Impact, NegativeKnowledge, Tag, ViewRoot, WorkRecord
from memgraph.features.state.notation import read_delta, split_line
from memgraph.features.transfer.importing.files import as_text, as_time, unreadable
from memgraph.features.transfer.importing.hypergraph_files import RECORDS, Page, Repository, load
from memgraph.features.transfer.importing.leftovers import keep_unread_time
from memgraph.features.transfer.importing.plan import UNKNOWN_AGENT, Plan, State, Step, closed, forgotten
from memgraph.graph.links import WORLD_CHANGE
from memgraph.storage.index.projection import LINK
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold
from memgraph.text.wording import clip

_FENCE_OR_HEADING = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|^## +([^\n]+)$", re.MULTILINE | re.DOTALL)
_STATUS = re.compile(r"\s*\**Status\**:\**[ \t]*(\w*)(.*)", re.IGNORECASE | re.DOTALL)
_WHOLE_TIME = re.compile(r"none|null|never|\d{4}-\d\d-\d\d[T ][\d:.]{8,}(?:Z|[+-]\d\d:?\d\d)", re.IGNORECASE)
_WHOLE_ENTRY = re.compile(r"none(?::| yet)|target:.*\s[—–-]+\s|`?[a-z]+-[a-z]+-\d{4}", re.IGNORECASE)
_DANGLING = re.compile(r"(?:[—–→,:(\[-]|->|\[rec:[^\]]{0,80})$")
_NEGATIVE = re.compile(r"\[((?:scope|confidence|evidence)\s*:.*?)\]\s+(.+)", re.DOTALL | re.IGNORECASE)


def sections(body: str) -> dict[str, str]:
    """Text by folded second-level heading; "" is what comes before the first. A repeated heading adds to its text."""
    found, heading, start = dict[str, str](), "", 0
    for match in _FENCE_OR_HEADING.finditer(body):
        if match[2]:
            found[heading] = found.get(heading, "") + body[start : match.start()]
            heading, start = match[2].strip(), match.end()
    found[heading] = found.get(heading, "") + body[start:]
    known = ("state impact", "repo", "current", "negative knowledge", "provenance", "reconciliation")
    return {fold(name) if fold(name) in known else name: text.strip() for name, text in found.items()}


def _bullets(text: str) -> list[str]:
    """With their wrapped lines. Any other paragraph counts as one too."""
    entries = re.split(r"\n(?=[-*] )|\n\s*\n", text)
    return [re.sub(r"^[-*] +", "", " ".join(entry.split())) for entry in entries if entry.strip()]


def _fields(text: str) -> dict[str, str]:
    return {fold(name): value.strip() for name, _, value in (line.partition(":") for line in _bullets(text))}


def _ends_early(heading: str, text: str) -> bool:
    """Whether a closing section's last entry lacks a part. A cut between two words of prose cannot be seen."""
    entries = _bullets(text)
    if not entries:
        return False
    if heading == "reconciliation":
        return not _WHOLE_TIME.fullmatch(_fields(text).get("reconciled_at", ""))
    return not _WHOLE_ENTRY.match(entries[-1]) or bool(_DANGLING.search(entries[-1]))


def read(path: Path, plan: Plan) -> None:
    _Reader(load(path, plan), plan).read()


class _Reader:
    def __init__(self, repository: Repository, plan: Plan) -> None:
        self._repository, self._plan = repository, plan
        self._undated = plan.now("Imported from Hypergraph")
        self._ids: dict[str, str] = {}
        self._nodes: list[tuple[str, str, Resource]] = []
        self._steps: dict[str, Step] = {}
        self._times: dict[str, datetime] = {}
        self._roots = {kind: self._root(kind, pages) for kind, pages in repository.graphs.items() if pages}

    def _root(self, kind: str, pages: list[Page]) -> Page | None:
        named = self._repository.config.get(f"{kind}_root")
        slug = named.get("slug") if isinstance(named, dict) else named
        tops = [page for page in pages if page.slug == slug] or [page for page in pages if not page.parents]
        marked = [page for page in tops if "reconciliation" in sections(page.body)]
        return next(iter(marked or tops), None)

    def read(self) -> None:
        plan, pages = self._plan, []
        for kind, page in ((kind, page) for kind, graph in self._repository.graphs.items() for page in graph):
            self._refuse_fragment(kind, page)
            if page.slug in self._ids:
                plan.leave_out("A second node with the same slug", f"{page.slug} in {page.file.name}")
                continue
            key = f"node {page.slug}"
            if kind == RECORDS:
                node_id = plan.own_id(key)
            elif page is self._roots[kind]:
                node_id = model.view_id(kind)
            else:
                node_id = plan.preferred_id(key, model.new_claim_id(kind, page.title))
            self._ids.update(dict.fromkeys(filter(None, (page.slug, page.node_id)), node_id))
            if page.created:
                self._times[node_id] = page.created
            pages.append((kind, page))
        for kind, page in plan.with_progress("nodes", pages):
            self._page(kind, page)
        self._add_all()
        self._vocabulary()

    def _refuse_fragment(self, kind: str, page: Page) -> None:
        """Without its closing section and its last line end a file was cut short. With one, it may have been edited."""
        if page.file.suffix != ".md":
            return
        is_root = page is self._roots[kind]
        last = ("" if is_root else "state impact") if kind == RECORDS else "reconciliation" if is_root else "provenance"
        predates_rules = kind == RECORDS and self._repository.config.get("epoch")
        unclosed = bool(last and not predates_rules and not sections(page.body).get(last))
        if unclosed and not (page.body.strip() and page.body.endswith("\n")):
            raise unreadable(page.file, f"it ends before its {last.title()} section, so it was probably cut short")
        if unclosed:
            self._plan.adjust("A file lacks its closing section; check that it is whole", page.file.name)
        elif last and not page.body.endswith("\n") and _ends_early(last, sections(page.body).get(last, "")):
            self._plan.adjust("A file ends in the middle of an entry; check that it is whole", page.file.name)

    def _id(self, reference: str, page: Page, role: str) -> str:
        """Empty for a slug that neither the source nor the project has."""
        reference = reference.strip(" `")
        found = self._ids.get(reference) or next(iter(self._plan.view.having(Sys.FORMER_ID, reference)), "")
        if not found:
            self._plan.leave_out(f"A link to {role} that the source lacks", f"{reference} in {page.slug}")
        return found

    def _all_ids(self, references: list[str], page: Page, role: str) -> list[str]:
        given = [reference for reference in references if fold(reference) not in ("", "none")]
        return [found for reference in given if (found := self._id(reference, page, role))]

    def _page(self, kind: str, page: Page) -> None:
        if kind == RECORDS:
            what, node = "records", self._record(page)
        elif page is self._roots[kind]:
            what, node = "views", self._view_root(kind, page)
        else:
            what, node = "claims", self._claim(kind, page)
        node.set_all(Sys.FORMER_ID, filter(None, [page.slug, page.node_id]))
        node.set(Sys.FRONT_MATTER, page.extras or None)
        if not page.created:
            keep_unread_time(self._plan, node, page.created_as_written)
        self._steps[node.id] = self._step(page.created, "Record" if kind == RECORDS else "Claim", page.title)
        self._nodes.append((what, f"node {page.slug}", node))

    def _step(self, time: datetime | None, what: str, title: str) -> Step:
        return Step(time, UNKNOWN_AGENT, f"{what}: {clip(title, 120)}") if time else self._undated

    def _record(self, page: Page) -> Resource:
        """The body stays verbatim; its impacts and repository are read from it as well."""
        parts, impacts, no_impact = sections(page.body), [], ""
        for line in _bullets(parts.get("state impact", "")):
            if line.lower().startswith("none:"):
                no_impact = line[5:].strip()
            elif line.lower().startswith("target:") and (impact := self._impact(line, page)):
                impacts.append(impact)
        self._plan.details["impacts"] += len(impacts)
        place = {name: value for name, value in _fields(parts.get("repo", "")).items() if value not in ("", "none")}
        return WorkRecord(
            self._ids[page.slug],
            page.title,
            page.created,
            page.body.strip("\n"),
            page.summary,
            self._all_ids(page.parents, page, "a parent"),
            impacts,
            no_impact,
            {name: place[name] for name in ("repo", "branch", "commit") if name in place},
            page.artifacts,
            page.tags,
        ).resource()

    def _impact(self, line: str, page: Page) -> Impact | None:
        target, delta = split_line(line)
        view, _, target = target.strip(" `").rpartition("/")
        view = view.strip() or MAIN_VIEW
        if view.startswith("NEW "):
            view, target = view[4:].strip(), f"NEW {target}"
        if target.startswith("NEW "):
            name = target[4:].strip()
            return read_delta(Impact(model.new_claim_id(view, name), delta, view, name))
        found = self._id(target, page, "an impact's target")
        impact = read_delta(Impact(found, delta, view))
        return impact._replace(decision=self._ids.get(impact.decision, "")) if found else None

    def _view_root(self, kind: str, page: Page) -> Resource:
        parts = sections(page.body)
        fields = _fields(parts.pop("reconciliation", ""))
        mark = self._all_ids(fields.get("high_water_mark", "").split(","), page, "a high-water mark")
        root = ViewRoot(kind, page.title, page.created, _joined(parts), mark, as_time(fields.get("reconciled_at")))
        node = root.resource()
        node.set("summary", page.summary or None)
        node.set_all("tags", page.tags)
        return node

    def _claim(self, kind: str, page: Page) -> Resource:
        parts, claim_id, status = sections(page.body), self._ids[page.slug], ""
        if stated := _STATUS.fullmatch(parts[""]):
            status, parts[""] = stated[1].lower(), stated[2].strip()
        parts[""] = "\n\n".join(filter(None, [parts[""], parts.pop("current", "")]))
        citations: dict[str, str] = {}
        unread: dict[str, list[str]] = {"Negative knowledge notes": [], "Provenance notes": []}
        for line in _bullets(parts.pop("provenance", "")):
            slug, why = split_line(line)
            if re.fullmatch(r"`?[\w-]+`?", slug) and (cited := self._id(slug, page, "a cited record")):
                citations[cited] = "; ".join(filter(None, [citations.get(cited), why]))
            elif fold(line) != "none yet.":
                unread["Provenance notes"].append(line)
        self._plan.details["provenance lines"] += len(citations)
        for line in _bullets(parts.pop("negative knowledge", "")):
            if not self._dead_end(line, page) and fold(line) != "none yet.":
                unread["Negative knowledge notes"].append(line)
        inline = self._all_ids(list(model.inline_citations(parts[""])), page, "a cited record")
        citations = dict.fromkeys(inline, "") | citations
        for heading, lines in unread.items():
            parts[heading] = "\n".join(f"- {line}" for line in lines)
            if lines:
                self._plan.adjust("Lines that are not in Hypergraph's form stay as text of their claim", page.slug)
        parent, *other_parents = self._all_ids(page.parents, page, "a parent") or [""]
        if other_parents:
            self._plan.adjust("A claim has one parent here, so only the first is kept", page.slug)
        text = _joined(parts)
        return Claim(
            claim_id, page.title, page.created, status, text, citations, kind, parent, page.summary, page.tags
        ).resource()

    def _dead_end(self, line: str, page: Page) -> bool:
        if not (match := _NEGATIVE.fullmatch(line)):
            return False
        fields = {fold(name): value.strip() for name, _, value in (part.partition(":") for part in match[1].split("|"))}
        key = f"dead end {page.slug} {fields.get('scope')} {match[2]}"
        evidence = self._all_ids(fields.get("evidence", "").split(","), page, "evidence")
        decision = "".join(self._all_ids([fields.get("decision", "")], page, "a decision"))
        scope, confidence = fields.get("scope", ""), fields.get("confidence", "").lower()
        # The source does not date a dead end. It is no older than its claim, its evidence or its decision.
        times = [self._times[known] for known in (*evidence, decision) if known in self._times]
        created = max(page.created, *times) if page.created and times else page.created
        entry = NegativeKnowledge(self._plan.own_id(key), match[2], created, scope, confidence, evidence)
        if entry.id not in self._steps:  # a line may be repeated
            self._steps[entry.id] = self._step(created, "Dead end", entry.statement)
            self._nodes.append(
                ("dead ends", key, entry._replace(claim=self._ids[page.slug], decision=decision).resource())
            )
        return True

    def _add_all(self) -> None:
        plan, nodes = self._plan, [node for _, _, node in self._nodes]
        elsewhere = {cited for node in nodes for cited in node.texts(Sys.CITES) if plan.view.node(cited)}
        for made in companions(nodes, elsewhere):
            what = {LINK: "links", model.DEAD_END: "declared dead ends"}.get(made.type, "pending impacts")
            self._nodes.append((what, f"companion {made.id}", made))
        # Of steps with one time, the first added is the first commit.
        self._nodes.sort(key=lambda entry: (entry[2].type == LINK, entry[2].type == model.DEAD_END))
        for what, key, resource in self._nodes:
            owners = [resource.id, *_owners(resource)]
            step = self._steps[resource.id] = next(filter(None, map(self._steps.get, owners)), self._undated)
            if resource.type == LINK:  # a claim may cite what was recorded after it was first made
                step = max(step, self._steps.get(resource.text("linkTarget"), step), key=lambda one: one.time)
            plan.add(what, key, [State(resource, step)])
        self._retire({resource.id for _, _, resource in self._nodes})

    def _retire(self, present: set[str]) -> None:
        """What an earlier import derived from these nodes, and a reconcile in the source has since ended."""
        plan, now = self._plan, self._undated.time
        stale = [
            (key, old) for key, old in plan.earlier_items() if old.id not in present and not old.has(Sys.FORMER_ID)
        ]
        present |= {old.id for _, old in stale if old.type == model.DEAD_END and present.intersection(_owners(old)[:1])}
        for key, old in stale:
            if not present.intersection(_owners(old)[:1]):
                continue
            if old.type == LINK and not old.has("linkInvalidatedAt"):
                plan.revise("links", key, closed(old, WORLD_CHANGE, now, now))
            elif old.type == model.DEAD_END and not old.flag("invalidated"):
                plan.revise("dead ends", key, forgotten(old, now, "Reconciled away in Hypergraph"))
            elif old.has(Sys.AWAITING):
                old.set(Sys.AWAITING, None)
                plan.revise("pending impacts", key, old)

    def _vocabulary(self) -> None:
        plan, epoch = self._plan, self._repository.config.get("epoch")
        marker = epoch.get("marker") if isinstance(epoch, dict) else None
        if marker := as_text(marker.get("slug") if isinstance(marker, dict) else marker):
            if marker in self._ids:
                plan.add("epoch markers", "epoch", [State(model.epoch_resource(self._ids[marker]), self._undated)])
            else:
                plan.leave_out("An epoch marker that names no record", marker)
        for tag in {tag.id: tag for tag in _tags(self._repository.tags, RECORDS)}.values():
            plan.add("tags", f"tag {tag.id}", [State(tag.resource(), self._undated)])


def _owners(resource: Resource) -> list[str]:
    return [
        owner for name in ("linkSource", Sys.DECLARED_BY, Sys.OF_CLAIM, Sys.CITES) for owner in resource.texts(name)
    ]


def _joined(parts: dict[str, str]) -> str:
    return "\n\n".join(f"### {heading}\n\n{text}" if heading else text for heading, text in parts.items() if text)


def _tags(data: Any, graph: str) -> Iterator[Tag]:
    """Lists of tags, each a name or a mapping with one, under the name of their graph."""
    if isinstance(data, dict):
        for key, inner in data.items():
            yield from _tags(inner, graph if key in ("tags", "graphs") else key)
    for entry in data if isinstance(data, list) else ():
        options = dict(entry) if isinstance(entry, dict) else {"name": entry}
        if name := as_text(options.pop("name", "")):
            flags = {key: {"true": True, "false": False}.get(as_text(value), value) for key, value in options.items()}
            yield Tag(name, as_text(flags.pop("graph", "")) or graph, flags)

"""Records and views as the JSON files that Hypergraph's own commands read."""

import itertools
import json
import re
import uuid
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from memgraph.features.state import queries
from memgraph.features.state.citations import all_citations
from memgraph.features.state.model import (
    INLINE_CITATION,
    MAIN_VIEW,
    Claim,
    Impact,
    NegativeKnowledge,
    ViewRoot,
    WorkRecord,
    inline_citations,
)
from memgraph.features.state.notation import write_line
from memgraph.graph.view import View
from memgraph.storage.ids import derived_id
from memgraph.storage.vocabulary import Sys

_NAMESPACE = uuid.UUID("830284cc-4acf-58ee-a7cc-67d88855cb41")
_SLUG = re.compile(r"[a-z]+-[a-z]+-\d{4}")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def hypergraph_files(view: View) -> Iterator[tuple[str, str]]:
    exporter = _Exporter(view)
    graphs = {"record": exporter.records()} | {name: exporter.claims(name) for name in queries.view_names(view)}
    for name, nodes in graphs.items():
        export = {"version": 1, "exported_at": _time(view.now), "nodes": nodes}
        yield re.sub(r"[^\w-]", "-", name) + ".json", json.dumps(export, ensure_ascii=False, indent=2) + "\n"


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


class _Exporter:
    def __init__(self, view: View) -> None:
        self._view = view
        self._records = sorted(queries.records(view), key=lambda record: (record.created or view.now, record.id))
        self._record_ids = {record.id for record in self._records}
        self._began = min((record.created for record in self._records if record.created), default=view.now)

    def _former(self, node_id: str, shape: re.Pattern[str]) -> str | None:
        node = self._view.get(node_id)
        return next(filter(shape.fullmatch, node.texts(Sys.FORMER_ID)), None) if node else None

    def _slug(self, node_id: str) -> str:
        """An imported node keeps its own. Others get one of that shape, from 50 bits of their id."""
        number, digits = divmod(int(derived_id(node_id), 16), 10_000)
        parts = [_SYLLABLES[number // len(_SYLLABLES) ** place % len(_SYLLABLES)] for place in range(6)]
        return self._former(node_id, _SLUG) or f"{''.join(parts[:3])}-{''.join(parts[3:])}-{digits:04}"

    def _uuid(self, node_id: str) -> str:
        return self._former(node_id, _UUID) or str(uuid.uuid5(_NAMESPACE, self._slug(node_id)))

    def _slugs(self, ids: Sequence[str]) -> str:
        return ", ".join(self._slug(record) for record in ids if record in self._record_ids)

    def _node(self, item: WorkRecord | Claim | ViewRoot, parents: Sequence[str], *blocks: str) -> dict[str, Any]:
        stored = self._view.get(item.id)
        return {
            "node_id": self._uuid(item.id),
            "slug_name": self._slug(item.id),
            "title": item.title,
            "content": "\n\n".join(filter(None, blocks)) + "\n",
            "summary": stored.text("summary") if stored else "",
            "tags": stored.texts("tags") if stored else [],
            "artifacts": stored.texts(Sys.ARTIFACT) if stored else [],
            "parent_ids": [self._uuid(parent) for parent in parents],
            "created_at": _time(item.created or self._began),
        }

    def records(self) -> list[dict[str, Any]]:
        """Hypergraph wants one root, which declares no impact."""
        roots = (r for r in self._records if not (r.parents or r.impacts or r.no_impact))
        made = WorkRecord(derived_id("record root"), f"{self._view.project.name} — record", None, "The first record.")
        root = next(roots, made)
        return [self._node(root, [], root.body)] + [
            self._node(record, [p for p in record.parents if p in self._record_ids] or [root.id], *self._body(record))
            for record in self._records
            if record is not root
        ]

    def _body(self, record: WorkRecord) -> list[str]:
        if re.search(r"(?m)^## State Impact", record.body):
            return [record.body]
        place = "\n".join(f"- {name}: {value}" for name, value in (record.repository or {}).items())
        lines = [" ".join(f"- target: {self._impact(i)}".split()) for i in record.impacts]
        impact = "\n".join(line if " — " in line else f"{line} — touched" for line in lines)
        impact = impact or (record.no_impact and f"none: {' '.join(record.no_impact.split())}")
        return [record.body.strip(), place and f"## Repo\n\n{place}", impact and f"## State Impact\n\n{impact}"]

    def _impact(self, impact: Impact) -> str:
        """A new claim's name must be in kebab case there."""
        slug = self._slug(impact.target)
        name = impact.new and ("-".join(re.findall(r"[a-z0-9]+", impact.new.lower())) or slug.rpartition("-")[0])
        return write_line(impact._replace(new=name), slug)

    def claims(self, name: str) -> list[dict[str, Any]]:
        root = queries.root_of(self._view, name) or ViewRoot(MAIN_VIEW, f"{self._view.project.name} — state", None)
        mark = f"- high_water_mark: {self._slugs(root.mark) or 'none'}"
        reconciled = f"- reconciled_at: {_time(root.reconciled or self._began)}"
        claims = queries.claims(self._view, name)
        known = {claim.id for claim in claims}
        return [self._node(root, [], root.text, f"## Reconciliation\n\n{mark}\n{reconciled}")] + [
            self._node(claim, [claim.parent if claim.parent in known else root.id], *self._claim(claim))
            for claim in claims
        ]

    def _claim(self, claim: Claim) -> list[str]:
        claim = claim._replace(citations=all_citations(self._view, claim))

        def cite(match: re.Match[str]) -> str:
            pairs = itertools.product(inline_citations(match[0]), claim.citations)
            cited = [found for given, found in pairs if found.startswith(given) or given == self._slug(found)]
            return "".join(f" [rec: {self._slug(found)}]" for found in cited if found in self._record_ids)

        failures = "\n".join(map(self._dead_end, queries.dead_ends_of(self._view, claim.id)))
        provenance = "\n".join(
            f"- {self._slug(record.id)} — {' '.join(claim.citations[record.id].split()) or record.title}"
            for record in sorted(
                (WorkRecord.of(self._view.content(cited)) for cited in claim.citations if cited in self._record_ids),
                key=lambda record: (record.created or self._began, record.id),
            )
        )
        return [
            f"Status: {claim.status}",
            f"## Current\n\n{INLINE_CITATION.sub(cite, claim.text) or 'None yet.'}",
            f"## Negative knowledge\n\n{failures or 'None yet.'}",
            f"## Provenance\n\n{provenance or 'None yet.'}",
        ]

    def _dead_end(self, entry: NegativeKnowledge) -> str:
        fields = {
            "scope": re.sub(r"[|\]\s]+", " ", entry.scope).strip(),
            "confidence": entry.confidence,
            "evidence": self._slugs(entry.evidence),
            "decision": self._slugs([entry.decision]),
        }
        head = " | ".join(f"{name}: {value}" for name, value in fields.items() if value)
        return f"- [{head}] {' '.join(entry.statement.split())}"

"""Reconcile: folds impacts into a view's claims and moves its high-water mark."""

import re
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple, NotRequired, TypedDict

from memgraph.errors import InvalidInput, NotFound, Refused
from memgraph.features.state import queries
from memgraph.features.state.ancestry import tips_of
from memgraph.features.state.citations import set_aside_earlier
from memgraph.features.state.companions import declared_dead_end, receipt
from memgraph.features.state.model import (
    DEAD_END,
    INLINE_CITATION,
    STATE,
    Claim,
    NegativeKnowledge,
    ViewRoot,
    WorkRecord,
    inline_citations,
    new_claim_id,
    view_id,
)
from memgraph.features.state.notation import split_line, title_of, write_delta
from memgraph.features.state.pending import NEED_A_STATUS, Waiting, backlog_of, with_obstacles, without_number
from memgraph.features.state.recording import evidence_ids, new_name
from memgraph.features.state.rules import cited_node
from memgraph.features.state.writing import RECONCILES, approve, stage
from memgraph.graph.resolve import find_node, resolve
from memgraph.graph.transaction import Transaction
from memgraph.storage.merge import CONFLICT
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold, fold_key
from memgraph.text.wording import clip

_EARLIER = re.compile(r"\n\nBefore \(\w+\): [^\n]*")
# A claim stays small. Beyond this, what a record adds is kept only beside its citation.
_FULL_PARAGRAPH = 1_000


class Update(TypedDict):
    claim: str
    text: NotRequired[str]
    status: NotRequired[str]
    cites: NotRequired[list[str]]
    title: NotRequired[str]
    parent: NotRequired[str]
    tags: NotRequired[list[str]]


class Dismissal(TypedDict):
    impact: str
    reason: str


class Reconciled(NamedTuple):
    changed: list[Claim]
    folded: int
    dismissed: int
    left: list[Waiting]
    mark: list[str]


def stage_root(tx: Transaction, root: ViewRoot) -> None:
    stored = queries.root_of(tx, root.name)
    stage(tx, root._replace(reconciled=tx.now).resource(), stored.resource() if stored else None)
    tx.about[RECONCILES] = [*tx.about.get(RECONCILES, ()), root.name]


def empty_root(tx: Transaction, name: str) -> ViewRoot:
    return ViewRoot(name, f"{tx.project.name} — {name}", tx.now)


def reconcile(
    tx: Transaction, view_name: str, updates: Sequence[Update] = (), dismissals: Sequence[Dismissal] = ()
) -> Reconciled:
    """Dismissals come first, then what folds mechanically, and the author's updates have the last word."""
    return _Pass(tx, view_name).run(updates, dismissals)


class _Pass:
    def __init__(self, tx: Transaction, view_name: str) -> None:
        self.tx, self.view_name = tx, view_name
        self.backlog = backlog_of(tx, view_name)
        self.waiting = {entry.receipt_id: entry for entry in self.backlog.waiting}
        self.root = queries.root_of(tx, view_name) or empty_root(tx, view_name)
        self.claims: dict[str, Claim] = {}
        self.dead_ends: list[NegativeKnowledge] = []
        self.folded = self.dismissed = 0

    def run(self, updates: Sequence[Update], dismissals: Sequence[Dismissal]) -> Reconciled:
        tx = self.tx
        for dismissal in dismissals:
            self._dismiss(dismissal)
        if dismissals:
            self.waiting = {e.receipt_id: e for e in with_obstacles(tx, self.view_name, [*self.waiting.values()])}
        for entry in [entry for entry in self.waiting.values() if not entry.obstacle]:
            self._fold(entry)
        for update in updates:
            self._update(update)
        orphans = self._drop_orphans()
        mark, stored = self._mark(), tx.get(self.root.id)
        faulty = stored and (stored.has(CONFLICT) or not self.root.reconciled)
        if self.claims or updates or dismissals or faulty or orphans or {*mark} != {*self.root.mark}:
            stage_root(tx, self.root._replace(mark=mark))
            self._stage_claims()
        return Reconciled([*self.claims.values()], self.folded, self.dismissed, [*self.waiting.values()], mark)

    def _claim(self, claim_id: str) -> Claim | None:
        return self.claims.get(claim_id) or queries.claim_of(self.tx, claim_id)

    def _close(self, entry: Waiting, outcome: str, reason: str | None = None) -> None:
        self._settle(self.tx.get(entry.receipt_id) or receipt(entry.record, entry.number), outcome, reason)
        del self.waiting[entry.receipt_id]

    def _settle(self, closed: Resource, outcome: str, reason: str | None) -> None:
        for name in (Sys.AWAITING, Sys.DECLARED_STATUS, Sys.DECLARES, Sys.NEW_CLAIM, CONFLICT):
            closed.set(name, None)
        closed.set(Sys.OUTCOME, outcome)
        closed.set(Sys.REASON, reason)
        approve(self.tx, closed)

    def _drop_orphans(self) -> bool:
        """The impacts of a record that was erased would be pending for ever."""
        gone = queries.records_awaiting(self.tx, self.view_name) - self.backlog.parents.keys()
        for claim in queries.claims_awaiting(self.tx, self.view_name, 100_000) if gone else ():
            for waiting in map(
                self.tx.content, self.tx.having(Sys.AWAITING, queries.awaiting_key(self.view_name, claim))
            ):
                if waiting.text(Sys.DECLARED_BY) in gone:
                    self._settle(waiting, "dismissed", "its record is gone")
        return bool(gone)

    def _dismiss(self, dismissal: Dismissal) -> None:
        tx, reason = self.tx, dismissal["reason"].strip()
        if not reason:
            raise Refused(
                f"RED I5: {clip(dismissal['impact'], 80)!r} is dismissed without a reason. Give one.", code="gate"
            )
        numbered = re.fullmatch(r"(.*\S)#(\d{1,6})", dismissal["impact"].strip())
        node = resolve(tx, numbered[1] if numbered else dismissal["impact"])
        chosen = [
            entry
            for entry in self.waiting.values()
            if (entry.record.id == node.id and (not numbered or entry.number == int(numbered[2])))
            or (node.model == DEAD_END and entry.record.dead_end_id(entry.number) == node.id)
        ]
        if node.model == DEAD_END:
            self._lift(node.id, reason)
            chosen = [entry for entry in chosen if not (entry.impact.status or entry.impact.new)]
        elif not chosen:
            raise NotFound(f"{tx.label(node)} has no such impact pending in {self.view_name}. See state_pending.")
        for entry in chosen:
            self._close(entry, "dismissed", reason)
            self._lift(entry.record.dead_end_id(entry.number), reason)
        self.dismissed += len(chosen) or 1

    def _lift(self, dead_end: str, reason: str) -> None:
        if (node := self.tx.get(dead_end)) and node.has(Sys.NEGATIVE) and not node.flag("invalidated"):
            node.set("invalidated", True)
            node.set("invalidatedAt", self.tx.now)
            node.set("invalidationReason", reason)
            approve(self.tx, node)

    def _fold(self, entry: Waiting) -> None:
        impact, lead = entry.impact, self._sentence(entry)
        claim = self._claim(impact.target)
        if not claim:
            parent = impact.parent if self._claim(impact.parent) else ""
            title, status = title_of(impact.new), impact.status or self._unstated_status(impact.target)
            claim = Claim(impact.target, title, self.tx.now, status, lead, {}, self.view_name, parent)
        elif impact.status not in ("", claim.status):
            claim = _with_status(claim, impact.status, lead)
        elif impact.note:
            claim = _with_sentence(claim, lead)
        self.claims[claim.id] = self._absorb(claim, entry)

    def _unstated_status(self, claim_id: str) -> str:
        """A name that only says where something failed is no open item."""
        impacts = [entry.impact for entry in self.waiting.values() if entry.impact.target == claim_id]
        return "superseded" if all(impact.is_only_a_dead_end for impact in impacts) else "open"

    def _sentence(self, entry: Waiting) -> str:
        said = INLINE_CITATION.sub("", entry.impact.note or entry.record.summary or entry.record.title)
        return _cited(" ".join(said.split()), [self.tx.short(entry.record.id)])

    def _absorb(self, claim: Claim, entry: Waiting) -> Claim:
        """Cite the impact's record, take over its dead end, and close its receipt."""
        record, impact = entry.record, entry.impact
        if impact.dead_end:
            self.dead_ends.append(declared_dead_end(record, entry.number, claim.title)._replace(claim=claim.id))
        self._close(entry, "folded")
        self.folded += 1
        evidence = {cited: "" for cited in record.cites if self.tx.node(cited)}
        why = clip(write_delta(impact), 200) or "opened it"
        return claim._replace(citations={**evidence, **claim.citations, record.id: why})

    def _find(self, reference: str) -> str | None:
        named = [claim.id for claim in self.claims.values() if fold_key(claim.title) == fold_key(reference)]
        found = named[0] if named else queries.find_claim(self.tx, self.view_name, reference)
        return found if found and self._claim(found) else None

    def _is_root(self, reference: str) -> bool:
        node = find_node(self.tx, reference, STATE)
        return fold(reference) in ("root", self.view_name) or bool(node and node.id == self.root.id)

    def _require(self, reference: str) -> str:
        if found := self._find(reference) or (self.root.id if self._is_root(reference) else None):
            return found
        missing = queries.explain_missing_claim(self.tx, self.view_name, reference)
        raise NotFound(f"{missing} To add one, write `NEW name`.")

    def _update(self, update: Update) -> None:
        tx, name = self.tx, new_name(update["claim"])
        claim_id = (self._find(name) or new_claim_id(self.view_name, name)) if name else self._require(update["claim"])
        if claim_id == self.root.id:
            if update.keys() - {"claim", "text", "title"}:
                raise InvalidInput("A view's root has only a text and a title. Put the rest on a claim.")
            self.root = self.root._replace(
                text=update.get("text", self.root.text), title=update.get("title", self.root.title)
            )
            return
        claim = self._claim(claim_id) or Claim(claim_id, title_of(name or ""), tx.now, "open", view=self.view_name)
        text, cites = update.get("text", "").strip(), self._citations(update.get("cites", ()))
        inline = [node.id for found in inline_citations(text) if (node := cited_node(tx, found))]
        status, cited = fold(update.get("status", "")), {*cites, *inline}
        taken = [e for e in self.waiting.values() if e.impact.target == claim.id and e.record.id in cited]
        if status and not text:
            claim = self._retold(claim, status, [e for e in taken if e.impact.status in ("", status)], [*cites])
        for entry in taken:
            if not (status if entry.obstacle in NEED_A_STATUS else text or status):
                raise Refused(
                    f"RED I5: citing {entry.handle(tx)} does not fold it, as {entry.obstacle}. Give {claim.title!r} a "
                    f"{'status' if entry.obstacle in NEED_A_STATUS else 'text'}, or dismiss the impact with a reason.",
                    code="gate",
                )
            claim = self._absorb(claim._replace(status=entry.impact.status or claim.status), entry)
        if text and cites and not inline_citations(text):
            text = _cited(text, [tx.short(node) for node in cites])
        if (title := update.get("title")) and self._find(title) not in (None, claim.id):
            raise InvalidInput(f"Another claim is already called {clip(title, 80)!r}. Choose another title.")
        self.claims[claim.id] = claim._replace(
            title=update.get("title", claim.title),
            text=text or claim.text,
            summary="" if text else claim.summary,
            status=status or claim.status,
            citations=dict.fromkeys(cited, "")
            | {**claim.citations}
            | {node: why for node, why in cites.items() if why},
            parent=self._parent_for(claim, update["parent"]) if "parent" in update else claim.parent,
            tags=update.get("tags", claim.tags),
        )

    def _retold(self, claim: Claim, status: str, agreeing: list[Waiting], cites: list[str]) -> Claim:
        """For an update that gives a status and no text, the evidence supplies the words."""
        sentences = [self._sentence(entry) for entry in agreeing]
        if status != claim.status:
            bare = _cited(f"Now {status}.", [self.tx.short(node) for node in cites])
            lead = sentences.pop(0) if sentences else self._outvoted(claim, status) or bare
            claim = _with_status(claim, status, lead)
        return reduce(_with_sentence, sentences, claim)

    def _outvoted(self, claim: Claim, status: str) -> str:
        """The words of the branch that lost a merge, if it gave the claim this status."""
        merged = self.tx.get(claim.id)
        cited = map(self.tx.get, claim.citations) if merged and merged.has(CONFLICT) else ()
        entries = [
            Waiting(record, number, impact)
            for record in map(WorkRecord.of, filter(None, cited))
            for number, impact in enumerate(record.impacts, 1)
            if (impact.target, impact.status) == (claim.id, status)
        ]
        return self._sentence(max(entries, key=lambda e: e.record.created or self.tx.now)) if entries else ""

    def _citations(self, references: Sequence[str]) -> dict[str, str]:
        """Each is a node, or `NODE — why it is cited`."""
        parts = [(given, "") if find_node(self.tx, given) else split_line(given) for given in references]
        return {evidence_ids(self.tx, [without_number(node)], "I4")[0]: why for node, why in parts}

    def _parent_for(self, claim: Claim, reference: str) -> str:
        parent = above = self._require(reference) if reference.strip() else self.root.id
        seen = {claim.id}
        while above not in seen and (higher := self._claim(above)):
            seen.add(above)
            above = higher.parent
        if above == claim.id:
            raise InvalidInput(f"{claim.title!r} cannot go under itself or under one of its own parts.")
        return parent

    def _mark(self) -> list[str]:
        """The tips of the records that neither have a waiting impact nor follow from one that has."""
        held = {entry.record.id for entry in self.waiting.values()}
        parents = self.backlog.parents
        children: dict[str, list[str]] = {}
        for record in parents if held else ():
            for parent in parents[record]:
                children.setdefault(parent, []).append(record)
        spreading = list(held)
        while spreading:
            fresh = {*children.get(spreading.pop(), ())} - held
            held |= fresh
            spreading += fresh
        return tips_of(parents.keys() - held, parents)

    def _stage_claims(self) -> None:
        tx, staged = self.tx, []
        for claim in self.claims.values():
            stored = queries.claim_of(tx, claim.id)
            # Evidence that was erased, or reverted in git, can never be cited again.
            present = {cited: why for cited, why in claim.citations.items() if tx.node(cited)}
            held, earlier = set_aside_earlier(tx, claim._replace(citations=present))
            if earlier:
                approve(tx, earlier)
            node = held.resource()
            if stored and fold(stored.title) != fold(claim.title):
                node.set_all(Sys.FORMER_NAME, [*tx.content(claim.id).texts(Sys.FORMER_NAME), stored.title])
            stage(tx, node, stored.resource() if stored else None, still_cited=present)
            staged.append((claim.id, claim.parent or view_id(self.view_name)))
        for claim_id, parent in staged:  # a parent may have been made after its child
            if tx.node(parent) and not tx.links(source=claim_id, relation="partOf", target=parent):
                stage(tx, tx.content(claim_id))
        for known in self.dead_ends:
            declared = tx.get(known.id)
            stage(tx, known.resource(), NegativeKnowledge.of(declared).resource() if declared else None)


def _with_status(claim: Claim, status: str, lead: str) -> Claim:
    """The old first paragraph spoke of the old status, so it must not go on leading."""
    first, gap, rest = _EARLIER.sub("", claim.text).partition("\n\n")
    earlier = f"\n\nBefore ({claim.status}): {' '.join(first.split())}" if first else ""
    return claim._replace(status=status, text=f"{lead}{earlier}{gap}{rest}", summary="")


def _with_sentence(claim: Claim, sentence: str) -> Claim:
    """It joins the first paragraph, and so gives way with it when the status changes."""
    first, gap, rest = claim.text.partition("\n\n")
    said = fold(INLINE_CITATION.sub("", sentence)).rstrip(".")
    if f" {said}" in f" {fold(INLINE_CITATION.sub('', first))}" or len(first) > _FULL_PARAGRAPH:
        return claim
    return claim._replace(text=f"{first.rstrip('.')}. {sentence}{gap}{rest}" if first else sentence)


def _cited(text: str, ids: Sequence[str]) -> str:
    citations = "".join(f" [rec: {short}]" for short in ids)
    return f"{text[:-1]}{citations}." if text.endswith(".") else f"{text}{citations}"

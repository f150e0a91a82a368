"""Looks up records, views, claims and dead ends."""

from memgraph.errors import InvalidInput, NotFound
from memgraph.features.state.model import (
    EPOCH_ID,
    MAIN_VIEW,
    RECORD,
    SEALED,
    STATE,
    TAG,
    Claim,
    Impact,
    NegativeKnowledge,
    Tag,
    ViewRoot,
    WorkRecord,
    new_claim_id,
    view_id,
)
from memgraph.graph.resolve import find_node
from memgraph.graph.validity import is_current
from memgraph.graph.view import Node, View
from memgraph.storage.ids import derived_id
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold, fold_key, words
from memgraph.text.wording import clip, did_you_mean, first_few


def records(view: View) -> list[WorkRecord]:
    return [WorkRecord.of(node) for node in view.of_type(RECORD) if node.flag(SEALED)]


def newest_record(view: View) -> list[str]:
    """Its id, or nothing if there is none."""
    newest = "SELECT id FROM nodes WHERE model = ? AND forgotten = 0 ORDER BY created DESC, number DESC LIMIT 1"
    return [record for record in view.catalog.column(newest, RECORD) if view.content(record).flag(SEALED)]


def parents_by_record(view: View) -> dict[str, list[str]]:
    """Every record, oldest first."""
    ordered = "SELECT id FROM nodes WHERE model = ? AND forgotten = 0 ORDER BY created, number"
    parents: dict[str, list[str]] = {record: [] for record in view.catalog.column(ordered, RECORD)}
    for child, parent in view.catalog.rows("SELECT graph, value FROM attributes WHERE name = ?", Sys.FOLLOWS):
        if child in parents:
            parents[child].append(parent)
    return parents


def view_names(view: View) -> list[str]:
    """The state graph first, whether or not it has been reconciled yet."""
    named = view.catalog.column("SELECT DISTINCT value FROM attributes WHERE name = ?", Sys.VIEW_NAME)
    return [MAIN_VIEW, *sorted({*named} - {MAIN_VIEW})]


def require_view(view: View, name: str) -> str:
    name = fold(name) or MAIN_VIEW
    if name == MAIN_VIEW or view.having(Sys.VIEW_NAME, name):
        return name
    raise NotFound(
        f"There is no view {clip(name, 80)!r}. Views: {', '.join(view_names(view))}. `memgraph views add` makes one."
    )


def root_of(view: View, name: str = MAIN_VIEW) -> ViewRoot | None:
    root = view.get(view_id(name))
    return ViewRoot.of(root) if root else None


def version_of(view: View, name: str) -> str:
    """Changes with every reconcile of the view, here or on a branch that is merged."""
    return derived_id(name, *view.catalog.heads(view_id(name))[0])[:8]


def restating_command(view: View, claim: Node) -> str:
    """The command that rewrites a claim on other evidence. The reader fills in the words in capitals."""
    name = view.content(claim.id).text(Sys.IN_VIEW) or MAIN_VIEW
    command = f"memgraph reconcile {view.short(claim.id)} --status STATUS --text TEXT --prov RECORD"
    if name != MAIN_VIEW:
        command += " --view VIEW"
    return f"{command} --expect {version_of(view, name)}"


def claims(view: View, name: str = MAIN_VIEW) -> list[Claim]:
    found = [Claim.of(view.content(claim)) for claim in view.having(Sys.IN_VIEW, name)]
    return sorted(found, key=lambda claim: (fold(claim.title), claim.id))


def claim_of(view: View, claim_id: str) -> Claim | None:
    node = view.get(claim_id)
    return Claim.of(node) if node and node.has(Sys.IN_VIEW) else None


def conflicted_claims(view: View, name: str) -> list[Node]:
    """Those that two branches reconciled differently."""
    merged = view.nodes("WHERE id IN (SELECT id FROM graphs WHERE conflicted) AND +model = ? ORDER BY name", STATE)
    return [node for node in merged if view.content(node.id).text(Sys.IN_VIEW) == name]


def dead_ends_of(view: View, claim_id: str) -> list[NegativeKnowledge]:
    """Those that still stand."""
    standing = [entry for entry in view.having(Sys.OF_CLAIM, claim_id) if is_current(view.catalog, entry)]
    found = [NegativeKnowledge.of(view.content(entry)) for entry in standing]
    return sorted(found, key=lambda entry: (entry.statement, entry.id))


def tags(view: View) -> list[Tag]:
    return sorted(map(Tag.of, view.of_type(TAG)), key=lambda tag: (tag.graph, tag.name))


def epoch_marker(view: View) -> str:
    epoch = view.get(EPOCH_ID)
    return epoch.text(Sys.MARKER) if epoch else ""


def awaiting_key(view_name: str, claim_id: str) -> str:
    """The value of sys:awaiting on the receipt of an impact that is neither folded nor dismissed."""
    return f"{view_name}/{claim_id}"


def count_awaiting(view: View, view_name: str, claim_id: str, most: int) -> int:
    capped = "SELECT count(*) FROM (SELECT 1 FROM attributes WHERE name = ? AND value = ? LIMIT ?)"
    return int(view.catalog.scalar(capped, Sys.AWAITING, awaiting_key(view_name, claim_id), most))


def claims_awaiting(view: View, view_name: str, most: int) -> list[str]:
    """The claims, made or only declared, with pending impacts. One index probe each, however many impacts wait."""
    following = "SELECT min(value) FROM attributes WHERE name = ? AND value > ? AND value < ?"
    found: list[str] = []
    key = awaiting_key(view_name, "")
    while len(found) < most:
        key = view.catalog.scalar(following, Sys.AWAITING, key, awaiting_key(view_name, "~"))
        if not key:
            break
        found.append(key.rpartition("/")[2])
    return found


def records_awaiting(view: View, view_name: str) -> set[str]:
    within = "SELECT graph FROM attributes WHERE name = ? AND value > ? AND value < ?"
    receipts = view.catalog.column(within, Sys.AWAITING, awaiting_key(view_name, ""), awaiting_key(view_name, "~"))
    return {view.content(receipt).text(Sys.DECLARED_BY) for receipt in receipts}


def last_declared_status(view: View, view_name: str, claim_id: str) -> str:
    """Of the pending impacts on a claim, in the order in which this checkout got them. Empty if none sets one."""
    newest_first = (
        "SELECT graph FROM attributes JOIN graphs ON id = graph WHERE name = ? AND value = ? ORDER BY sequence DESC"
    )
    for receipt in view.catalog.column(newest_first, Sys.AWAITING, awaiting_key(view_name, claim_id)):
        if status := view.content(receipt).text(Sys.DECLARED_STATUS):
            return status
    return ""


def impacts_awaiting(view: View, view_name: str, claim_id: str) -> list[tuple[WorkRecord, Impact]]:
    """The impacts that await a claim, newest first."""
    found = []
    for receipt in map(view.content, view.having(Sys.AWAITING, awaiting_key(view_name, claim_id))):
        if record := view.get(receipt.text(Sys.DECLARED_BY)):
            found.append((WorkRecord.of(record), int(receipt.text(Sys.IMPACT_NUMBER))))
    found.sort(key=lambda entry: (entry[0].created or view.now, entry[0].id, entry[1]), reverse=True)
    return [(record, impact) for record, number in found for impact in record.impacts[number - 1 : number]]


def claim_title(view: View, view_name: str, claim_id: str) -> str:
    """Also of a claim that is only declared so far. Empty if there is no such claim."""
    if node := view.node(claim_id):
        return node.name
    receipts = map(view.content, view.having(Sys.DECLARES, claim_id))
    return next((r.text(Sys.NEW_CLAIM) for r in receipts if r.text(Sys.AWAITING).startswith(f"{view_name}/")), "")


def _members(view: View, view_name: str) -> list[Node]:
    within = "WHERE id IN (SELECT graph FROM attributes WHERE name = ? AND value = ?) ORDER BY id"
    return view.nodes(within, Sys.IN_VIEW, view_name)


def claim_named_like(view: View, view_name: str, name: str) -> Node | None:
    """Another claim whose name differs only by plurals, articles or word order."""

    def essence(title: str) -> set[str]:
        return {word.removesuffix("s") for word in words(title)} - {"the", "an"}

    alike = (node for node in _members(view, view_name) if essence(node.name) == essence(name))
    return next((node for node in alike if fold_key(node.name) != fold_key(name)), None)


def find_claim(view: View, view_name: str, reference: str) -> str | None:
    """By id, or by name however it is hyphenated. The claim may be one that is only declared so far."""
    derived = new_claim_id(view_name, reference)
    made = claim_of(view, derived)
    if made and fold_key(made.title) == fold_key(reference):
        return derived
    members = _members(view, view_name)
    if named := [node for node in members if fold_key(node.name) == fold_key(reference)]:
        return named[0].id
    if claim_title(view, view_name, derived):
        return derived
    try:
        node = find_node(view, reference, STATE)
        candidates = [node.id] if node else []
    except InvalidInput as ambiguous:  # other views may have claims of that name
        candidates = ambiguous.details["candidates"]
    found = [member.id for member in members if member.id in candidates]
    return found[0] if len(found) == 1 else None


def explain_missing_claim(view: View, view_name: str, reference: str) -> str:
    titles = [claim.title for claim in claims(view, view_name)]
    titles += filter(None, (claim_title(view, view_name, claim) for claim in claims_awaiting(view, view_name, 200)))
    known = sorted({*titles})
    hint = did_you_mean(reference, known) or (f" Claims: {first_few(known, 12)}." if known else "")
    return f"The view {view_name} has no claim {clip(reference, 80)!r}.{hint}"


def version_after(name: str, commit_id: str) -> str:
    """The version that a view has once this commit has reconciled it."""
    return derived_id(name, commit_id)[:8]

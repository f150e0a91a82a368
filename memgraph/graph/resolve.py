"""From what a caller wrote (an id, a name, an alias, Model/name) to the node it means."""

import re
from collections.abc import Callable

from memgraph.errors import InvalidInput, NotFound
from memgraph.graph.view import NODE_COLUMNS, Link, Node, View
from memgraph.storage.vocabulary import Sys
from memgraph.text.terms import quoted
from memgraph.text.tokens import STOP_WORDS, fold, fold_key, words
from memgraph.text.wording import clip, first_few, nearest

_ID = re.compile(r"(?:[nec]_|urn:memgraph:)?([0-9a-f]{6,20})")
_SHOWN_AS = re.compile(r".*\[\w+ ([0-9a-f]{8,20})\]", re.DOTALL)
_CANDIDATES_PER_WORD = 40


def ids_starting(view: View, reference: str) -> list[str]:
    match = _ID.fullmatch(reference.strip().lower()) or _SHOWN_AS.fullmatch(reference.strip())
    if not match:
        return []
    return view.catalog.column("SELECT id FROM graphs WHERE id >= ?1 AND id < ?1 || '~' LIMIT 20", match[1])


def kind_filter(view: View, model: str | None) -> Callable[[Node], bool]:
    """A trigger may stand where a model is asked for: `tension` as well as `Person`."""
    if not model:
        return lambda node: True
    if not view.schema.model(model) and fold_key(model) in view.schema.triggers:
        return lambda node: node.trigger == fold_key(model)
    name = view.schema.require_model(model).name
    return lambda node: node.model == name


def find_node(view: View, reference: str, model: str | None = None, *, forgotten: bool = False) -> Node | None:
    """Raises InvalidInput if the reference fits several nodes equally well."""
    fits = kind_filter(view, model)
    rows = view.catalog.rows(
        f"SELECT kind, {NODE_COLUMNS} FROM names JOIN nodes ON id = node WHERE folded = ?", fold(reference)
    )
    found = [(kind, Node(*row)) for kind, *row in rows]
    for node_id in ids_starting(view, reference):
        found += [(-1 if node_id == reference else 3, node) for node in view.nodes("WHERE id = ?", node_id)]
    found = [(kind, node) for kind, node in found if fits(node) and (forgotten or not node.forgotten)]
    if len(found) > 1:
        ranked = [
            ((node.forgotten, kind, not view.is_current(node), node.name != reference), node) for kind, node in found
        ]
        best = min(rank for rank, _ in ranked)
        tied = sorted({node for rank, node in ranked if rank == best})
        if len(tied) > 1:
            raise InvalidInput(
                _explain_tie(view, reference, tied),
                code="ambiguous",
                candidates=[node.id for node in tied],
            )
        return tied[0]
    if found:
        return found[0][1]
    prefix, slash, rest = reference.partition("/")
    if slash and (view.schema.model(prefix) or fold_key(prefix) in view.schema.triggers):
        node = find_node(view, rest, prefix, forgotten=forgotten)
        return node if node and fits(node) else None
    return None


def _explain_tie(view: View, reference: str, tied: list[Node]) -> str:
    stored = [node for node in tied if view.catalog.heads(node.id)[0]]
    choices = first_few([view.label(node) for node in stored], 8, "; ")
    if len(stored) == len(tied):
        by_model = ", or Model/name" if len({node.kind for node in tied}) > 1 else ""
        return f"{clip(reference)!r} could be {choices}. Use the id{by_model}."
    # The id of a staged node is of no use: the next attempt gives it another.
    if stored:
        return (
            f"{clip(reference)!r} is stored already, as {choices}, and this batch adds another. "
            'Use the stored one, or name the new one as "$N.id".'
        )
    return f'This batch adds several nodes called {clip(reference)!r}. Name the one you mean as "$N.id".'


def resolve(view: View, reference: str, model: str | None = None, *, forgotten: bool = False) -> Node:
    if node := find_node(view, reference, model, forgotten=forgotten):
        return node
    raise NotFound(explain_miss(view, reference, model), reference=reference)


def explain_miss(view: View, reference: str, model: str | None = None) -> str:
    missing = f"No {model or 'node'} is called {clip(reference)!r}."
    try:
        gone = find_node(view, reference, model, forgotten=True)
    except InvalidInput:
        return f"{missing} Several of that name were forgotten."
    if gone:
        return f"{missing} One was forgotten; node_get_revisions of {view.short(gone.id)} shows why."
    if not view.catalog.scalar("SELECT 1 FROM nodes LIMIT 1"):
        return f"{missing} Project {view.project.name} is empty; `memgraph doctor` shows which store is in use."
    if not model and (kind := view.schema.model(reference)):
        return f"{missing} {kind.name} is a model; memory_reflect with that model lists its nodes."
    if link := next(filter(None, map(view.link, ids_starting(view, reference))), None):
        return f"{missing} That id is the link {view.in_words(link)}; in a batch, $N counts every operation, from 0."
    if re.fullmatch(r"[${]+\d+\S{0,20}", reference.strip()):
        return f'{missing} In graph_batch, write the node of operation 0 as exactly "$0.id".'
    if near := similarly_named(view, reference):
        return f"{missing} Did you mean {' or '.join(view.label(node) for node in near)}?"
    return f"{missing} memory_search finds nodes by their words."


def spelling_fixes(view: View, word: str) -> list[str]:
    """Words used in names that are a typo or two away from `word`."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    if len(word) < 4 or not word.isalpha():
        return []
    edits = 1 if len(word) < 7 else 2
    vocabulary = view.catalog.column(
        "SELECT word FROM name_words WHERE length(word) BETWEEN ?1 AND ?2 AND word != ?3"
        " AND (substr(word, 1, 1) = substr(?3, 1, 1) OR substr(word, -2) = substr(?3, -2))",
        len(word) - edits,
        len(word) + edits,
        word,
    )
    return [fix for fix, _, _ in process.extract(word, vocabulary, scorer=OSA.distance, score_cutoff=edits, limit=5)]


def similarly_named(view: View, reference: str, most: int = 3) -> list[Node]:
    given = [word for word in words(reference[:300]) if word not in STOP_WORDS][:8]
    groups = ["(" + " OR ".join([f"{quoted(word)}*", *map(quoted, spelling_fixes(view, word))]) + ")" for word in given]
    by_name: dict[str, Node] = {}
    for query in filter(None, [" AND ".join(groups), *groups]):
        within = "WHERE number IN (SELECT rowid FROM search WHERE search MATCH ? LIMIT ?)"
        by_name.update({node.name: node for node in view.nodes(within, f"name: ({query})", _CANDIDATES_PER_WORD)})
    return [by_name[name] for name in nearest(reference, sorted(by_name), most, 55)]


def _only(view: View, found: list[str], reference: str, what: str, remedy: str) -> str:
    if len(found) > 1:
        raise InvalidInput(
            f"{reference!r} could be the {what} {' or '.join(map(view.short, found))}. Give more of the id.",
            code="ambiguous",
        )
    if not found:
        raise NotFound(f"No {what} has the id {clip(reference, 80)!r}. {remedy}")
    return found[0]


def resolve_link(view: View, reference: str) -> Link:
    links = {
        found: link
        for found in ids_starting(view, reference) + view.having(Sys.FORMER_ID, reference)
        if (link := view.link(found))
    }
    return links[_only(view, list(links), reference, "link", "graph_history shows the ids of links.")]


def resolve_commit(view: View, reference: str) -> str:
    candidates = ids_starting(view, reference.removesuffix(".nq").rpartition("-")[2]) + view.having(
        Sys.FORMER_ID, reference
    )
    found = [found for found in candidates if (commit := view.get(found)) and commit.type == "Commit"]
    return _only(view, found, reference, "commit", "`memgraph log` and graph_history list commits.")


def names_starting(view: View, typed: str, most: int = 50) -> list[str]:
    """For shell completion: models and node names."""
    models = [model.name for model in view.schema.models.values() if fold(model.name).startswith(fold(typed))]
    within = (
        "WHERE NOT forgotten AND id IN (SELECT node FROM names WHERE folded >= ?1 AND folded < ?1 || "
        "x'f7bfbfbf' AND kind = 0 LIMIT ?2)"
    )
    return models + sorted(node.name for node in view.nodes(within, fold(typed), most))

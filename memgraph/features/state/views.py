"""Named views beside the state graph, and each view's high-water mark."""

import re

from memgraph.errors import InvalidInput
from memgraph.features.state import queries
from memgraph.features.state.ancestry import tips_of
from memgraph.features.state.queries import parents_by_record
from memgraph.features.state.reconciling import empty_root, stage_root
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.result import Result
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, count

_KEBAB = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
# An export to Hypergraph could not hold these: they are its folders, or look like its slugs.
_TAKEN = re.compile(r"record|state|cache|root|[a-z]+-[a-z]+-\d{4}")


def list_views(view: View) -> Result:
    rows, lines = [], []
    for name in queries.view_names(view):
        claims, pending = len(view.having(Sys.IN_VIEW, name)), len(queries.records_awaiting(view, name))
        rows.append({"name": name, "claims": claims, "pending_records": pending})
        lines.append(f"{name}: {count(claims, 'claim')}, {count(pending, 'record')} with impacts pending")
    return Result("\n".join(lines), views=rows)


def add_view(tx: Transaction, name: str, text: str = "") -> Result:
    if not _KEBAB.fullmatch(name) or _TAKEN.fullmatch(name) or len(name) > 60:
        raise InvalidInput(
            f"{clip(name, 80)!r} cannot name a view. Use lower-case words joined by hyphens, other than record, state, "
            "cache, root or word-word-1234."
        )
    if name in queries.view_names(tx):
        raise InvalidInput(f"The view {name} exists already. `memgraph views ls` lists them.")
    parents = parents_by_record(tx)
    root = empty_root(tx, name)._replace(text=text, mark=tips_of(parents, parents))
    stage_root(tx, root)
    tx.message = f"Add the view {name}"
    return Result(f"Added the view {name}. Aim an impact at it as `{name}/NEW claim-name`.", id=root.id, name=name)


def record_tips(view: View) -> Result:
    parents = parents_by_record(view)
    tips = [{"id": tip, "name": view.name_of(tip)} for tip in tips_of(parents, parents)]
    return Result("\n".join(f"{view.short(tip['id'])} {tip['name']}" for tip in tips) or "No records yet.", tips=tips)

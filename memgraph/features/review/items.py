"""An entry of the review list, and the remedies that settle it."""

import shlex
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from memgraph.features.state.model import MAIN_VIEW
from memgraph.features.state.queries import restating_command, version_of
from memgraph.graph.view import Node, View
from memgraph.storage.vocabulary import Sys

ItemKind = Literal["conflict", "stale", "contradiction", "duplicate", "question"]


class Remedy(NamedTuple):
    action: str  # keep, keep_other, keep_both, keep_open, merge, confirm, replace, answer, restate or forget
    label: str
    tool: str
    arguments: dict[str, Any]
    command: str
    # The arguments that a person has to supply. The command has a word in capitals for each.
    needs: tuple[str, ...] = ()


class Item(NamedTuple):
    kind: ItemKind
    nodes: Sequence[Node]
    why: str
    remedies: Sequence[Remedy]


def _command(*words: str) -> str:
    """Nodes are named by id, so no stored text reaches a shell."""
    return shlex.join(["memgraph", *words])


def settle(view: View, graph: str, keep: Literal["current", "other"], label: str, name: str = "") -> Remedy:
    arguments = {"node": graph, "keep": keep}
    words = ["settle", view.short(graph), "--keep", keep]
    if name:
        arguments["property"] = name
        words.append(f"--property={name}")
    action = "keep" if keep == "current" else "keep_other"
    return Remedy(action, label, "memory_settle_conflict", arguments, _command(*words))


def keep_over(view: View, right: Node, wrong: Node, label: str) -> Remedy:
    command = _command("keep", view.short(right.id), "--over", view.short(wrong.id))
    return Remedy("keep", label, "memory_keep", {"node": right.id, "over": wrong.id}, command)


def keep_both(view: View, one: Node, other: Node) -> Remedy:
    command = _command("keep", view.short(one.id), "--beside", view.short(other.id))
    return Remedy("keep_both", "Both are right", "memory_keep", {"node": one.id, "beside": other.id}, command)


def keep_open(view: View, question: Node) -> Remedy:
    command = _command("keep", view.short(question.id))
    return Remedy("keep_open", "Still open", "memory_keep", {"node": question.id}, command)


def merge(view: View, duplicate: Node, kept: Node, label: str) -> Remedy:
    command = _command("merge", view.short(duplicate.id), "--into", view.short(kept.id))
    return Remedy("merge", label, "memory_merge", {"node": duplicate.id, "into": kept.id}, command)


def confirm(view: View, note: Node) -> Remedy:
    command = _command("confirm", view.short(note.id))
    return Remedy("confirm", "Still true", "memory_confirm", {"node": note.id}, command)


def replace(view: View, note: Node) -> Remedy:
    command = _command("remember", "TEXT", "--why", "WHY", "--replaces", view.short(note.id))
    return Remedy("replace", "Replace", "memory_remember", {"replaces": note.id}, command, ("text", "why"))


def answer(view: View, question: Node) -> Remedy:
    command = _command("remember", "TEXT", "--replaces", view.short(question.id))
    return Remedy("answer", "Answer", "memory_remember", {"replaces": question.id}, command, ("text",))


def restate(view: View, claim: Node) -> Remedy:
    name = view.content(claim.id).text(Sys.IN_VIEW) or MAIN_VIEW
    arguments = {"view": name, "expect": version_of(view, name)}
    return Remedy(
        "restate", "Say what is true now", "state_reconcile", arguments, restating_command(view, claim), ("updates",)
    )


def forget(view: View, node: Node, reason: str) -> Remedy:
    command = _command("forget", view.short(node.id))
    return Remedy("forget", "Forget", "memory_forget", {"name": node.id, "reason": reason}, command)

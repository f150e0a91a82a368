"""memory_remember: the one call that everyday notes need."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from memgraph.errors import InvalidInput
from memgraph.features.remembering.kinds import NoteKind, kind_called, kind_of
from memgraph.graph.learned import is_learned
from memgraph.graph.resolve import resolve
from memgraph.graph.transaction import Transaction
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Kind, Staging, operation
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import Scope, ScopeName, locate, own_scope, private_scope, require_scope
from memgraph.runtime.session import Session
from memgraph.storage.anchors import anchors_of
from memgraph.storage.resource import Resource
from memgraph.storage.stores import STORE_FOLDER
from memgraph.text.wording import clip, first_few


def _as_kind(given: Any) -> Any:
    return kind_called(given) or given if isinstance(given, str) else given


def _scope_for(session: Session, scope: ScopeName | None, kind: NoteKind | None, replaces: str | None) -> Scope:
    """A note that its author kept private stays so when it is corrected. What was learned moves to the team."""
    if scope:
        return require_scope(session, scope)
    earlier = locate(session, replaces) if replaces else None
    if earlier and not is_learned(earlier.node):
        becomes_private = kind == "preference" and earlier.scope.name == "team" and earlier.node.model != "Preference"
        return private_scope(session) if becomes_private else earlier.scope
    if earlier and not kind and earlier.node.model == "Preference":
        return earlier.scope
    return private_scope(session) if kind == "preference" else own_scope(session)


def _home(session: Session, arguments: Mapping[str, Any]) -> Scope:
    return _scope_for(session, arguments.get("scope"), arguments.get("kind"), arguments.get("replaces"))


def _who_gets_it(scope: Scope) -> str:
    if scope.name == "team":
        is_in_git = scope.project.path.parent.name == STORE_FOLDER and not scope.project.log.address
        return f"Others get it once {STORE_FOLDER}/ is committed." if is_in_git else "Saved."
    return f"It stays on this machine, for {'this repository' if scope.name == 'local' else 'all your projects'}."


def _kind_after(earlier: Resource | None, why: str) -> NoteKind:
    """A successor is of the same kind, unless it closes a question or a task, or would lack a decision's why."""
    kind = kind_of(earlier) if earlier else "fact"
    return "fact" if kind in ("question", "task") or (kind == "decision" and not why) else kind


def _each_file(files: Sequence[str]) -> list[str]:
    """Several may come in one text, as "a.py, b.py". A glob's commas are its own."""
    return [path for given in files for path in ([given] if "{" in given else given.split(", "))]


@operation(
    Kind.PREPARED_WRITE,
    modes=EVERY_MODE,
    home=_home,
    aliases={
        **dict.fromkeys(("content", "note", "memory"), "text"),
        **dict.fromkeys(("reason", "rationale"), "why"),
        **dict.fromkeys(("file", "path", "paths"), "files"),
        "type": "kind",
        "name": "title",
        "supersedes": "replaces",
    },
    example={"text": "The gateway drops batches of more than 40 jobs without an error", "kind": "gotcha"},
)
def memory_remember(
    session: Session,
    *,
    text: str,
    kind: Annotated[NoteKind, _as_kind] | None = None,
    why: str = "",
    files: list[str] | None = None,
    replaces: str = "",
    scope: ScopeName | None = None,
    title: str = "",
) -> Staging:
    """Keep a sentence or two for later sessions. A decision needs why. With files (PATH or PATH#SYMBOL) it comes up
    with them, and goes stale when that code changes. replaces: the id of a note to correct, answer or finish.

    The title, the model and the link to the project are made for you. Without `files`, the note is anchored to
    the files that it mentions. Saying the same again stores nothing.

    Args:
        text: What a later session should know. Name the identifiers and values that it depends on.
        kind: Default: fact, or the kind of the note that it replaces.
        why: The reason.
        files: Files, folders, globs or PATH#SYMBOL.
        replaces: A note of any scope, by name or id. Its anchors, aliases and links carry over.
        scope: team is committed, local is yours in this repository, and personal is yours everywhere. Default: team,
            but local for a preference, and a private note's successor stays where that was.
        title: Default: made from the text.
    """
    from memgraph.features.remembering import notes, replacing

    text, why, replaces = text.replace("\r\n", "\n").strip(), why.strip(), replaces.strip()
    if not text:
        raise InvalidInput("text is empty. Say what a later session should know.", code="missing_argument")
    if kind == "decision" and not why:
        raise InvalidInput("A decision needs why. Give the reason, or keep it as a fact.", code="missing_argument")
    home = _scope_for(session, scope, kind, replaces)
    located = locate(session, replaces) if replaces else None
    source, moved = home, None
    if located and located.scope.project is not home.project:
        source = located.scope
        moved = session.read(lambda view: replacing.read_earlier(view, located.node), source.project)

    def stage(tx: Transaction) -> Result:
        if tx.project is not home.project:
            raise InvalidInput(f"This note belongs in the {home.name} scope. Give it a call of its own.", code="scope")
        earlier = moved or (replacing.read_earlier(tx, resolve(tx, replaces)) if replaces else None)
        chosen = kind or _kind_after(earlier.content if earlier else None, why)
        note = notes.Note(text, chosen, why, _each_file(files or ()), title.strip())
        repeated = notes.find_repeat(tx, note)
        if earlier and repeated == earlier.node and notes.differs(earlier.content, note):
            repeated = None  # a correction of its spelling or its reason
        if repeated:
            notes.add_to(tx, repeated, note)
        node = repeated or notes.add_note(tx, session, note, earlier.node if earlier else None)
        if earlier and earlier.node == node:
            earlier = None
        if moved:
            replacing.move(tx, session, node, moved, source)
        elif earlier:
            replacing.supersede(tx, node, earlier, why)
        tx.message = tx.message or f"Remember {clip(node.name, 120)}"

        anchors = [str(anchor) for anchor in anchors_of(tx.content(node.id))]
        where = f" ({home.name})" if session.settings.personal_store else ""
        said = f"{'Already remembered' if repeated else 'Remembered'}{where}: {tx.label(node)}"
        if anchors:
            said += f", on {first_few(anchors, 4)}"
        if earlier:
            said += f", in place of {source.mark if moved else ''}{earlier.mention}"
        rival = None if repeated else notes.with_other_numbers(tx, node, text)
        if repeated and why and why != notes.reason_of(tx.content(node.id)):
            said += f". It keeps its earlier why, unless you pass replaces={tx.short(node.id)}"
        if rival:
            said += f". If that outdates {tx.mention(rival)}, repeat this with replaces={tx.short(rival.id)}"
        result = Result(
            f"{said}.",
            id=node.id,
            name=node.name,
            model=node.model,
            kind=kind_of(tx.content(node.id)),
            scope=home.name,
            files=anchors,
            created=not repeated,
            replaced=earlier.node.id if earlier else None,
        )
        result.once_stored = _who_gets_it(home)
        return result

    return stage

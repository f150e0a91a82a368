"""Operations that extend the schema, and the overview that shows it."""

from typing import Literal

from memgraph.errors import InvalidInput
from memgraph.features.memory import queries
from memgraph.graph import extending
from memgraph.graph.queries import newest_nodes, nodes_per_model
from memgraph.graph.resolve import kind_filter
from memgraph.graph.schema import AMENDMENT, RESERVED_TRIGGER, Definition, term_id
from memgraph.graph.transaction import PROJECT_GRAPH, Transaction
from memgraph.graph.view import View
from memgraph.runtime.modes import FULL
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.storage.resource import Resource
from memgraph.text.tokens import fold_key
from memgraph.text.wording import count, day, first_few

_RECENT = 8
_GAP_SAMPLE = 500
_MOST_LISTED = 1_000


@operation(
    Kind.WRITE,
    listed=False,
    example={"kind": "model", "name": "Incident", "description": "Something that went wrong in production."},
)
def memory_extend_schema(
    tx: Transaction,
    *,
    kind: Literal["relation", "model", "conceptType", "property"],
    name: str,
    description: str,
    verb_forms: list[str] | None = None,
    single_valued: bool = False,
    domain: list[str] | None = None,
    range: list[str] | None = None,
) -> Result:
    """Add a relation, model, concept type or property to this project's schema, with who added it and when.

    Args:
        kind: What to add.
        name: Its name.
        description: What it means and when to use it.
        verb_forms: For a relation: how a question would say it. Required.
        single_valued: For a relation: a new link ends the source's earlier one.
        domain: For a relation: the models it usually starts from.
        range: For a relation: the models it usually points at.
    """
    if kind == "relation":
        entry = extending.define_relation(
            tx,
            name,
            description,
            verb_forms or (),
            single_valued=single_valued,
            domain=domain or (),
            range_=range or (),
        )
    elif kind == "property":
        entry = extending.define_property(tx, name, description)
    else:
        entry = extending.define_model(tx, name, description, concept_type=kind == "conceptType")
    return Result(f"Added the {kind} {tx.short(entry.id)}.", name=tx.short(entry.id), kind=kind)


@operation(Kind.WRITE, listed={FULL}, example={"relation": "worksOn", "add_verb_forms": ["hacks on"]})
def memory_amend_relation(
    tx: Transaction,
    *,
    relation: str,
    add_verb_forms: list[str] | None = None,
    remove_verb_forms: list[str] | None = None,
) -> Result:
    """Change the verb forms by which questions say a relation. Built-in forms cannot be removed.

    Args:
        relation: The relation.
        add_verb_forms: Forms to add.
        remove_verb_forms: Forms that this project added, to remove.
    """
    known = tx.schema.require_relation(relation)
    added, removed = (extending.verb_forms(forms or ()) for forms in (add_verb_forms, remove_verb_forms))
    if not added and not removed:
        raise InvalidInput("Nothing to change. Give add_verb_forms or remove_verb_forms.")
    entry = tx.get(term_id(known.name)) or Resource(term_id(known.name), AMENDMENT)
    own = entry.texts("verbForms")
    if stuck := [form for form in removed if form not in own]:
        raise InvalidInput(
            f"Cannot remove {', '.join(stuck)}: only forms that this project added can go ({', '.join(own) or 'none'})."
        )
    entry.set_all("verbForms", {*own, *(form for form in added if form not in known.verb_forms)} - {*removed})
    if known.custom and not entry.has("verbForms"):
        raise InvalidInput(f"{known.name} needs at least one verb form. Add another first.")
    if entry.texts("verbForms") != own:
        tx.put(entry)
    forms = tx.schema.require_relation(known.name).verb_forms
    return Result(f"{known.name} is said as: {', '.join(forms)}.", relation=known.name, verb_forms=forms)


@operation(Kind.READ, example={})
def memory_reflect(view: View, *, model: str | None = None) -> Result:
    """Overview: counts, models, relations, triggers, recent nodes and unlinked ones. With `model`, its nodes.

    Args:
        model: List the nodes of this model or trigger instead, newest first.
    """
    if model:
        return _nodes_of_kind(view, model)
    schema, about = view.schema, view.get(PROJECT_GRAPH)
    nodes = nodes_per_model(view)
    links = queries.links_per_relation(view)
    commits = queries.commit_count(view)
    recent = newest_nodes(view, _GAP_SAMPLE)
    unlinked = [node for node in recent if not queries.is_linked(view, node.id)]
    conflicts = queries.merge_conflict_count(view)
    added = [d for table in (schema.models, schema.relations, schema.properties) for d in table.values() if d.custom]
    lines = [
        (
            f"Project {view.project.name}: {count(sum(nodes.values()), 'node')}, "
            f"{count(sum(links.values()), 'open link')}, {count(commits, 'commit')}."
        ),
        f"Goal: {about.text('goal')}" if about and about.has("goal") else "",
        f"Unsettled merge conflicts: {conflicts}; `memgraph check` lists them." if conflicts else "",
        f"Models: {_tally(nodes, [d.name for d in schema.models.values()])}",
        f"Relations: {_tally(links, [d.name for d in schema.relations.values()])}",
        f"Triggers: {', '.join(name for name in schema.triggers if name != RESERVED_TRIGGER)}",
        *(f"Added to the schema: {_provenance(definition)}" for definition in added),
        f"Recent: {'; '.join(view.label(node) for node in recent[:_RECENT])}" if recent else "",
        f"Not linked{' (of the newest ' + str(_GAP_SAMPLE) + ')' if len(recent) == _GAP_SAMPLE else ''}: "
        + first_few([view.label(node) for node in unlinked], _RECENT, "; ")
        if unlinked
        else "",
    ]
    return Result(
        "\n".join(filter(None, lines)),
        project=view.project.name,
        nodes=nodes,
        links=links,
        commits=commits,
        conflicts=conflicts,
        recent=[{"id": node.id, "name": node.name} for node in recent[:_RECENT]],
        unlinked=[node.id for node in unlinked],
    )


def _tally(counts: dict[str, int], names: list[str]) -> str:
    used = [f"{name} {amount:,}" for name, amount in sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))]
    unused = ", ".join(sorted(set(names) - counts.keys()))
    return f"{', '.join(used)}; unused: {unused}" if used and unused else ", ".join(used) or unused


def _provenance(definition: Definition) -> str:
    when = definition.source.time("createdAt")
    return (
        f"{definition.name}: {definition.description} ({definition.source.text('capturedBy')}, "
        f"{day(when) if when else 'undated'})"
    )


def _nodes_of_kind(view: View, kind: str) -> Result:
    kind_filter(view, kind)
    model = view.schema.model(kind)
    value = model.name if model else fold_key(kind)
    nodes, total = queries.nodes_of_kind(view, "model" if model else "trigger", value, _MOST_LISTED)
    header = f"{value}: {count(total, 'node')}" + (
        f"; the newest {len(nodes):,} follow, and memory_query reaches all" if total > len(nodes) else ""
    )
    return Result(
        "\n".join([header, *map(view.label, nodes)]),
        total=total,
        nodes=[{"id": node.id, "name": node.name} for node in nodes],
    )

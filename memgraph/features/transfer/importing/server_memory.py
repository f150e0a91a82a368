"""The official memory server's memory.jsonl: entities and relations, with no times and no ids."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from memgraph.features.transfer.importing.files import as_list, as_text, as_time, json_values, unreadable
from memgraph.features.transfer.importing.leftovers import keep_other_fields
from memgraph.features.transfer.importing.plan import Plan, State, Step, make_node
from memgraph.features.transfer.importing.vocabulary import GENERIC_RELATION, Vocabulary
from memgraph.graph.links import make_link
from memgraph.graph.nodes import GENERIC_MODEL
from memgraph.graph.properties import set_properties
from memgraph.graph.queries import has_nodes, nodes_named
from memgraph.graph.view import Node
from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold, fold_key

Entry = dict[str, Any]
Triple = tuple[str, str, str]
_ENTITY_FIELDS = ("type", "name", "entityType", "observations")
_RELATION_FIELDS = ("type", "from", "to", "relationType")


def read(path: Path, plan: Plan) -> None:
    entities, relations = _load(path, plan)
    step = plan.now("Imported from the official memory server")
    vocabulary, ids = Vocabulary(plan, step), {}
    spellings: Counter[tuple[str, str]] = Counter()
    names = {*map(fold, entities)}
    is_filled = has_nodes(plan.view)
    for name, entity in plan.with_progress("entities", entities.items()):
        kind = as_text(entity.get("entityType")).strip()
        model = vocabulary.model(kind)
        ids[name] = plan.node_id(f"entity {name}", model, name)
        node = make_node(ids[name], model, name, _take_creation(entity))
        node.set("label", node.text("name") if vocabulary.is_concept_type(model) else None)
        node.set("trigger", "decision" if model == "Decision" else None)
        node.set("entityType", kind if kind and fold_key(kind) != fold_key(model) else None)
        keep_other_fields(plan, node, entity, _ENTITY_FIELDS)
        if (spoken := _spoken(name)) and fold(spoken) not in names:
            set_properties(node, {"aliases": [spoken]})
        observations = [text for text in dict.fromkeys(entity["observations"]) if text.strip()]
        node.set("understanding", "\n".join(node.texts("understanding") + observations) or None)
        plan.details["observations"] += len(observations)
        plan.add("entities", f"entity {name}", [State(node, step)], combine=_keep_earlier_observations)
        spellings[model, fold(name)] += 1
        if spellings[model, fold(name)] > 1:
            plan.adjust("Kept as a node of its own, though its name differs from another only in case or spacing", name)
        if is_filled and not plan.knows(f"entity {name}") and ids[name] not in plan.joined:
            for twin in _namesakes(plan, name):
                plan.adjust(
                    "The project has a node of that name with another model, and both stay", plan.view.mention(twin)
                )
    _add_absent_ends(plan, vocabulary, step, relations, ids)
    relations = _one_spelling_each(plan, vocabulary, relations, ids)
    targets = Counter((ids[source], vocabulary.relation(kind)) for source, kind, _ in relations)
    for (source, kind, target), entry in plan.with_progress("relations", relations.items()):
        relation, key = vocabulary.relation(kind), _relation_key((source, kind, target))
        ends = ids[source], relation, ids[target]
        link = make_link(plan.link_id(key, *ends), *ends, _take_creation(entry))
        if relation == GENERIC_RELATION and not plan.view.schema.relation(kind):
            link.set("explanation", kind or None)
        keep_other_fields(plan, link, entry, _RELATION_FIELDS)
        if relation in vocabulary.single_valued and targets[ids[source], relation] == 1:
            link.set(Sys.SINGLE_VALUED, True)
        elif relation in vocabulary.single_valued:
            plan.adjust(
                "All stay open, as the file does not say which is current; memory_unlink ends the others",
                f"{source} {relation} {target}",
            )
        plan.add("links", key, [State(link, step)])


def _add_absent_ends(
    plan: Plan, vocabulary: Vocabulary, step: Step, relations: Iterable[Triple], ids: dict[str, str]
) -> None:
    """The server never checks a relation's ends, so they are often another spelling of something that exists."""
    absent = dict.fromkeys(end for source, _, target in relations for end in (source, target) if end not in ids)
    if not absent:
        return
    alike: dict[str, list[str]] = {}
    for name in ids:
        alike.setdefault(_loosely(name), []).append(name)
    earlier = _ends_chosen_earlier(plan, relations)
    for name in sorted(absent, key=lambda name: name not in earlier):
        key, spellings = f"entity {name}", alike.get(_loosely(name), [])
        if plan.knows(key) or name in earlier:
            ids[name] = plan.own_id(key) if plan.knows(key) else earlier[name]
            alike.setdefault(_loosely(name), [name])
        elif len(spellings) == 1:
            ids[name] = ids[spellings[0]]
            plan.adjust(
                "A relation spells an entity's name otherwise, and was joined to it", f"{name} as {spellings[0]}"
            )
        elif not spellings and len(held := _namesakes(plan, name)) == 1:
            ids[name] = held[0].id
            plan.adjust("A relation names an entity that only the project has, and was joined to it", name)
        else:
            ids[name] = plan.node_id(key, GENERIC_MODEL, name)
            alike[_loosely(name)] = [*spellings, name]
            plan.add("bare nodes", key, [State(make_node(ids[name], vocabulary.model(GENERIC_MODEL), name), step)])
            plan.adjust("A relation names an entity that the file lacks, so it became a bare node", name)


def _ends_chosen_earlier(plan: Plan, relations: Iterable[Triple]) -> dict[str, str]:
    """A link that came in before keeps its ends, even if one was renamed since."""
    links, ends = dict(plan.earlier_items()), dict[str, str]()
    for triple in relations if links else ():
        if link := links.get(derived_id(_relation_key(triple))):
            ends |= {triple[0]: link.text("linkSource"), triple[2]: link.text("linkTarget")}
    return ends


def _loosely(name: str) -> str:
    return fold(name.replace("_", " "))


def _namesakes(plan: Plan, name: str) -> list[Node]:
    return list(dict.fromkeys([*nodes_named(plan.view, name), *nodes_named(plan.view, _loosely(name))]))


def _take_creation(entry: Entry) -> datetime | None:
    """The server has no times, but some of its forks do."""
    field = next((field for field in ("createdAt", "created_at") if as_time(entry.get(field))), None)
    return as_time(entry.pop(field)) if field else None


def _observation(value: Any) -> str:
    """Some forks wrap each in an object, with a time or a source."""
    if isinstance(value, dict) and (field := next(filter(value.get, ("content", "text", "observation")), None)):
        rest = "; ".join(f"{key}: {as_text(more)}" for key, more in value.items() if key != field and as_text(more))
        return as_text(value[field]) + (f" ({rest})" if rest else "")
    return as_text(value)


def _spoken(name: str) -> str | None:
    """The server's own examples write John_Smith for a person whom everyone asks about as John Smith."""
    is_proper_name = "_" in name and name[0].isupper() and not name.isupper()
    return " ".join(name.replace("_", " ").split()) if is_proper_name else None


def _relation_key(triple: Triple) -> str:
    return f"relation {list(triple)}"


def _one_spelling_each(
    plan: Plan, vocabulary: Vocabulary, relations: dict[Triple, Entry], ids: dict[str, str]
) -> dict[Triple, Entry]:
    """works_at and "works at" between the same ends are one link, under the spelling that was imported first."""
    alike: dict[tuple[str, ...], list[Triple]] = {}
    for triple in relations:
        source, kind, target = triple
        relation = vocabulary.relation(kind)
        explanation = kind if relation == GENERIC_RELATION and not plan.view.schema.relation(kind) else ""
        alike.setdefault((ids[source], relation, explanation, ids[target]), []).append(triple)
    merged = {}
    for triples in alike.values():
        if len(triples) > 1:
            triples.sort(key=lambda triple: not plan.knows(_relation_key(triple)))
        for other in triples[1:]:
            plan.adjust("Listed in more than one spelling, and merged", " ".join(other))
        merged[triples[0]] = {key: value for triple in reversed(triples) for key, value in relations[triple].items()}
    return merged


def _load(path: Path, plan: Plan) -> tuple[dict[str, Entry], dict[Triple, Entry]]:
    entities: dict[str, Entry] = {}
    relations: dict[Triple, Entry] = {}
    for line, entry in _entries(path, plan):
        name, source, target = (as_text(entry.get(field)) for field in ("name", "from", "to"))
        kind = as_text(entry.get("type"))
        if kind not in ("entity", "relation"):  # its fields may still tell
            kind = "entity" if entry.keys() & {"entityType", "observations"} else "relation"
        if kind == "entity" and name.strip():
            observations = [*map(_observation, as_list(entry.get("observations")))]
            if name in entities:
                plan.adjust("Listed more than once, and merged", name)
                if (other := as_text(entry.get("entityType"))) != as_text(entities[name].get("entityType")) and other:
                    observations.append(f"Also listed as: {other}")
                observations = entities[name]["observations"] + observations
                entities[name] = entry | entities[name] | {"observations": observations}
            else:
                entities[name] = entry | {"observations": observations}
        elif kind == "relation" and source.strip() and target.strip():
            triple = source, as_text(entry.get("relationType")), target
            if triple in relations:
                plan.adjust("Listed more than once, and merged", " ".join(triple))
            relations.setdefault(triple, entry)
        else:
            plan.leave_out(
                "Neither an entity with a name nor a relation with both ends", f"line {line}, {as_text(entry)}"
            )
    if not entities and not relations:
        raise unreadable(path, "it holds no entity and no relation", "Check that it is the server's memory file")
    return entities, relations


def _entries(path: Path, plan: Plan) -> Iterator[tuple[int, Entry]]:
    """Also reads what read_graph returns, and a plain array."""
    for line, value in json_values(path, plan.read_text(path)):
        if isinstance(value, dict) and "type" not in value and value.keys() & {"entities", "relations"}:
            value = as_list(value.get("entities")) + as_list(value.get("relations"))
        for entry in value if isinstance(value, list) else [value]:
            yield line, plan.clean(entry) if isinstance(entry, dict) else {}


def _keep_earlier_observations(earlier: Resource, node: Resource) -> None:
    """Two files may each know something about one entity, and neither says what was deleted."""
    known = earlier.text("understanding").split("\n") if earlier.has("understanding") else []
    held = set(known)
    lines = known + [line for line in node.text("understanding").split("\n") if line and line not in held]
    node.set("understanding", "\n".join(lines) or None)
    node.properties = earlier.properties | node.properties

"""The official memory server's memory.jsonl: entities and relations, with no times and no ids."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memgraph.graph.properties import set_properties
from memgraph.operations.upkeep.importing.files import as_list, as_text, json_values, read_text, unreadable
from memgraph.operations.upkeep.importing.plan import Plan, State, make_link, make_node
from memgraph.operations.upkeep.importing.vocabulary import GENERIC_MODEL, GENERIC_RELATION, Vocabulary
from memgraph.storage.resource import Resource
from memgraph.storage.text import fold, fold_key

Entry = dict[str, Any]
Triple = tuple[str, str, str]
_ENTITY_FIELDS = ("type", "name", "entityType", "observations")
_RELATION_FIELDS = ("type", "from", "to", "relationType")


def read(path: Path, plan: Plan) -> None:
    entities, relations = _load(path, plan)
    step = plan.now("Imported from the official memory server")
    vocabulary, ids = Vocabulary(plan, step), {}
    absent = dict.fromkeys(end for source, _, target in relations for end in (source, target) if end not in entities)
    spellings: Counter[tuple[str, str]] = Counter()
    names = {*map(fold, entities), *map(fold, absent)}
    for name, entity in plan.reading("entities", entities.items()):
        kind = as_text(entity.get("entityType")).strip()
        model = vocabulary.model(kind)
        ids[name] = plan.node_id(f"entity {name}", model, name)
        node = make_node(ids[name], model, name)
        node.set("label", node.text("name") if vocabulary.is_concept_type(model) else None)
        node.set("trigger", "decision" if model == "Decision" else None)
        node.set("entityType", kind if kind and fold_key(kind) != fold_key(model) else None)
        _keep_other_fields(plan, node, entity, _ENTITY_FIELDS)
        if (spoken := _spoken(name)) and fold(spoken) not in names:
            set_properties(node, {"aliases": [spoken]})
        observations = [text for text in dict.fromkeys(entity["observations"]) if text.strip()]
        node.set("understanding", "\n".join(node.texts("understanding") + observations) or None)
        plan.details["observations"] += len(observations)
        plan.add("entities", f"entity {name}", [State(node, step)], combine=_keep_earlier_observations)
        spellings[model, fold(name)] += 1
        if spellings[model, fold(name)] > 1:
            plan.adjust("Kept as a node of its own, though its name differs from another only in case or spacing", name)
    for name in absent:
        plan.adjust("A relation names an entity that the file lacks, so it became a bare node", name)
        known = plan.knows(f"entity {name}")
        ids[name] = plan.node_id(f"entity {name}", GENERIC_MODEL, name)
        if not known:
            node = make_node(ids[name], vocabulary.model(GENERIC_MODEL), name)
            plan.add("bare nodes", f"entity {name}", [State(node, step)])
    relations = _one_spelling_each(plan, vocabulary, relations)
    targets = Counter((source, vocabulary.relation(kind)) for source, kind, _ in relations)
    for (source, kind, target), entry in plan.reading("relations", relations.items()):
        relation, key = vocabulary.relation(kind), _relation_key((source, kind, target))
        ends = ids[source], relation, ids[target]
        link = make_link(plan.link_id(key, *ends), *ends)
        if relation == GENERIC_RELATION and not plan.view.schema.relation(kind):
            link.set("explanation", kind or None)
        _keep_other_fields(plan, link, entry, _RELATION_FIELDS)
        if relation in vocabulary.single_valued and targets[source, relation] == 1:
            link.set("sys:singleValued", True)
        elif relation in vocabulary.single_valued:
            plan.adjust(
                "All stay open, as the file does not say which is current; memory_unlink ends the others",
                f"{source} {relation} {target}",
            )
        plan.add("links", key, [State(link, step)])


def _spoken(name: str) -> str | None:
    """The server's own examples write John_Smith for a person whom everyone asks about as John Smith."""
    is_proper_name = "_" in name and name[0].isupper() and not name.isupper()
    return " ".join(name.replace("_", " ").split()) if is_proper_name else None


def _relation_key(triple: Triple) -> str:
    return f"relation {list(triple)}"


def _one_spelling_each(plan: Plan, vocabulary: Vocabulary, relations: dict[Triple, Entry]) -> dict[Triple, Entry]:
    """works_at and "works at" between the same ends are one link, under the spelling that was imported first."""
    alike: dict[tuple[str, ...], list[Triple]] = {}
    for triple in relations:
        source, kind, target = triple
        relation = vocabulary.relation(kind)
        explanation = kind if relation == GENERIC_RELATION and not plan.view.schema.relation(kind) else ""
        alike.setdefault((source, relation, explanation, target), []).append(triple)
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
            observations = [as_text(observation) for observation in as_list(entry.get("observations"))]
            if name in entities:
                plan.adjust("Listed more than once, and merged", name)
                if (other := as_text(entry.get("entityType"))) != as_text(entities[name].get("entityType")) and other:
                    observations.append(f"Also listed as: {other}")
                entities[name]["observations"] += observations
            else:
                entities[name] = entry | {"observations": observations}
        elif kind == "relation" and source.strip() and target.strip():
            triple = source, as_text(entry.get("relationType")), target
            if triple in relations:
                plan.adjust("Listed more than once, and merged", " ".join(triple))
            relations.setdefault(triple, entry)
        else:
            plan.leave_out("Neither an entity with a name nor a relation with both ends", f"line {line}")
    if not entities and not relations:
        raise unreadable(path, "it holds no entity and no relation", "Check that it is the server's memory file")
    return entities, relations


def _entries(path: Path, plan: Plan) -> Iterator[tuple[int, Entry]]:
    """Also reads what read_graph returns, and a plain array."""
    for line, value in json_values(path, read_text(path, plan.remarks)):
        if isinstance(value, dict) and "type" not in value and value.keys() & {"entities", "relations"}:
            value = as_list(value.get("entities")) + as_list(value.get("relations"))
        for entry in value if isinstance(value, list) else [value]:
            yield line, plan.clean(entry) if isinstance(entry, dict) else {}


def _keep_other_fields(plan: Plan, resource: Resource, entry: Entry, standard: tuple[str, ...]) -> None:
    """Forks of the server add fields of their own."""
    others = {key: value for key, value in entry.items() if key not in standard and key.strip()}
    set_properties(resource, others)
    if others:
        plan.adjust("Fields that the server does not write became properties", ", ".join(others))


def _keep_earlier_observations(earlier: Resource, node: Resource) -> None:
    """Two files may each know something about one entity, and neither says what was deleted."""
    known = earlier.text("understanding").split("\n") if earlier.has("understanding") else []
    held = set(known)
    lines = known + [line for line in node.text("understanding").split("\n") if line and line not in held]
    node.set("understanding", "\n".join(lines) or None)
    node.properties = earlier.properties | node.properties

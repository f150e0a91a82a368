"""Seeded random operations over few names, so that they collide often."""

from contextlib import suppress

from support import concept, connect, step

from memgraph import InvalidInput, NotFound, Refused
from memgraph.features.transfer.exporting import current_nquads

PEOPLE, COMPANIES, IDEAS = (
    ("Ada", "Bo", "Cy"),
    ("Northwind", "Southgale", "Eastmere"),
    ("Alpha", "Beta", "Gamma", "Delta"),
)


def random_write(memory, dice):
    person, company, idea, other = (
        dice.choice(PEOPLE),
        dice.choice(COMPANIES),
        dice.choice(IDEAS),
        dice.choice(IDEAS + PEOPLE),
    )
    value = f"value {dice.randrange(4)}"
    ends = {"source_name": person, "relation": dice.choice(["employedBy", "owns"]), "target_name": company}
    commits = [commit["id"] for commit in memory.call("graph_history", {"limit": 3}).commits] or ["none"]
    properties = {"name": person, dice.choice(["role", "team", "aliases"]): dice.choice([value, value, None])}
    both = [
        step("memory_store_resource", model="Person", properties=properties),
        step("memory_store_resource", model="Company", properties={"name": company}),
    ]
    choices = [
        both,
        [*both, step("memory_link", **ends)],
        [*both, step("memory_link", **ends, metadata={"linkValidFrom": f"20{dice.randrange(10, 20)}"})],
        [step("memory_unlink", **ends, mode=dice.choice(["worldChange", "correction", "remove"]))],
        [concept(idea, understanding=value, skipDuplicateCheck=True), connect("$0.id", other)],
        [step("graph_revise", node=other, understanding=value, why="Changed")],
        [step("graph_supersede", old=idea, new_name=f"{idea} again", new_understanding=value, why="Wrong")],
        [step("graph_rename", node=other, newName=dice.choice(IDEAS))],
        [step("edge_update", from_=person, to=company, type="relates", explanation=value)],
        [step("graph_archive", node=dice.choice([idea, company]))],
        [step("memory_settle_conflict", node=person, keep=dice.choice(["current", "other"]))],
        [step("graph_revert", commit=dice.choice(commits))],
        [step("memory_extend_schema", kind="relation", name="mentors", description=value, verb_forms=[value])],
    ]
    with suppress(InvalidInput, NotFound, Refused):
        memory.batch(dice.choices(choices, [3, 4, 2, 3, 2, 2, 1, 1, 1, 1, 1, 1, 1])[0], value)


def exported(memory):
    return memory._session.read(lambda view: "".join(current_nquads(view)))


def index_contents(memory):
    """Everything that the indexes say, apart from row numbers."""
    tables = (
        "id, heads, counter, gaps, conflicted, body FROM graphs WHERE heads != '' OR body NOTNULL",
        "id, name, model, trigger, agent, created, reasoning, forgotten FROM nodes",
        "id, search.name, body FROM search JOIN nodes ON number = search.rowid",
        "id, key FROM sketches LEFT JOIN nodes ON number = node",
        *(f"* FROM {table}" for table in ("names", "links", "attributes", "commits", "parents", "tips", "versions")),
    )

    def read(view):
        rows = {table: sorted(view.catalog.rows(f"SELECT {table}"), key=str) for table in tables}
        return rows | {"triples": sorted(map(str, view.index.triples.whole()))}

    return memory._session.read(read)


def rebuilt(memory):
    memory._session.project.discard_index()
    return memory

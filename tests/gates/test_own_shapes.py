"""A project's own shapes, against stock pyshacl on the whole graph."""

import random
from collections import Counter

import pyshacl
import pytest
import rdflib
from support import link, step, store_resource

from memgraph import Memory, Refused, StoreError
from memgraph.features.transfer.exporting import gated_nquads
from memgraph.gates import own_shapes
from memgraph.gates.judge import judge_project

SH = rdflib.namespace.SH
PREFIXES = "@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix mem: <urn:memgraph:ns:> . @prefix : <urn:own:> .\n"
MODELS = ("Person", "Project", "Technology")
RELATIONS = ("worksOn", "uses")
CODES = ("a", "b", "c", "long")
ROUNDS = 25
SAME_CODE = "$this mem:code ?code . ?other mem:code ?code . FILTER(?other != $this)"


def write_shapes(store, body):
    (store / "default" / "shapes").mkdir(parents=True, exist_ok=True)
    (store / "default" / "shapes" / "own.ttl").write_text(PREFIXES + body, encoding="utf-8")


def checked(memory):
    findings = memory._session.read(lambda view: [*judge_project(view)])
    return [finding for finding in findings if finding.level == "RED"]


def some_path(rng):
    one, other = (f"mem:{rng.choice(RELATIONS)}" for _ in range(2))
    return rng.choice(
        [
            one,
            f"[ sh:inversePath {one} ]",
            f"( {one} {other} )",
            f"( {one} [ sh:inversePath {other} ] )",
            f"[ sh:inversePath ( {one} {other} ) ]",
            f"[ sh:oneOrMorePath {one} ]",
            f"[ sh:alternativePath ( {one} [ sh:inversePath {other} ] ) ]",
            "( mem:code [ sh:inversePath mem:code ] )",
        ]
    )


def some_constraint(rng, depth=0):
    model = f"mem:{rng.choice(MODELS)}"
    choices = [f"sh:maxCount {rng.randint(1, 2)}", "sh:minCount 1", f"sh:class {model}", "sh:disjoint mem:uses"]
    if depth < 2:
        inner = rng.choice(
            [
                f"[ sh:path {some_path(rng)} ; {some_constraint(rng, depth + 1)} ]",
                "[ sh:path mem:code ; sh:maxLength 1 ]",
            ]
        )
        choices += [
            f"sh:property {inner}",
            f"sh:node [ sh:property {inner} ]",
            f"sh:or ( {inner} [ sh:class {model} ] )",
        ]
    return rng.choice(choices)


def some_shape(rng):
    relation, model = f"mem:{rng.choice(RELATIONS)}", f"mem:{rng.choice(MODELS)}"
    target = rng.choice(
        [f"sh:targetClass {model}", f"sh:targetSubjectsOf {relation}", f"sh:targetObjectsOf {relation}"]
    )
    kind = rng.random()
    if kind < 0.15:
        rule = rng.choice(["sh:maxLength 1", "sh:property [ sh:path [ sh:inversePath mem:code ] ; sh:maxCount 1 ]"])
        return f"sh:targetObjectsOf mem:code ; {rule}"
    if kind < 0.35:
        pattern = rng.choice(
            [
                SAME_CODE,
                f"$this {relation}/mem:code ?code . FILTER(STRLEN(?code) > 1)",
                f"?other {relation} $this . FILTER NOT EXISTS {{ ?other mem:code ?code }}",
                '?other mem:code "long"',
            ]
        )
        query = f"PREFIX mem: <urn:memgraph:ns:> SELECT $this WHERE {{ {pattern} }}"
        return f"{target} ; sh:sparql [ sh:select '''{query}''' ]"
    return f"{target} ; sh:property [ sh:path {some_path(rng)} ; {some_constraint(rng)} ]"


def stock(memory, shapes):
    """What pyshacl finds in the export, as (focus, shape, constraint, value)."""
    data = rdflib.Dataset(default_union=True)
    data.parse(data=memory._session.read(lambda view: "".join(gated_nquads(view))), format="nquads")
    _, report, _ = pyshacl.validate(data, shacl_graph=shapes)
    return {
        (focus, *(report.value(result, part) for part in (SH.sourceShape, SH.sourceConstraintComponent, SH.value)))
        for result, focus in report.subject_objects(SH.focusNode)
        if (None, SH.result, result) in report  # and not a detail of one
    }


class History:
    """Random writes to a few nodes."""

    def __init__(self, memory, rng):
        self.memory, self.rng = memory, rng
        self.nodes, self.links, self.made = [], set(), 0

    def next_step(self):
        rng, kind = self.rng, self.rng.random()
        if len(self.nodes) < 6:
            self.made += 1
            self.nodes.append(f"Node {self.made}")
            properties = {"name": self.nodes[-1], "code": rng.choice(CODES)}
            return step("memory_store_resource", model=rng.choice(MODELS), properties=properties)
        if kind < 0.07:
            gone = self.nodes.pop(rng.randrange(len(self.nodes)))
            self.links = {link for link in self.links if gone not in link}
            return step("graph_archive", node=gone, reason="Gone")
        if kind < 0.35:
            return step("node_set_metadata", node=rng.choice(self.nodes), metadata={"code": rng.choice([*CODES, None])})
        made = (rng.choice(self.nodes), rng.choice(RELATIONS), rng.choice(self.nodes))
        if kind < 0.6 and len(self.links) > 5:
            made = rng.choice(sorted(self.links))
        ends = dict(zip(("source_name", "relation", "target_name"), made, strict=True))
        if made in self.links:
            self.links.remove(made)
            return step("memory_unlink", **ends)
        self.links.add(made)
        return step("memory_link", **ends, metadata={"linkValidUntil": "2090-01-01"} if rng.random() < 0.2 else {})


def test_check_finds_what_stock_pyshacl_finds_and_no_accepted_write_adds_to_it(memory, store, monkeypatch):
    rng = random.Random(13)
    history, seen = History(memory, rng), Counter()

    def force(operations):
        with monkeypatch.context() as patch:
            patch.setattr(own_shapes, "project_shape_files", lambda path: [])
            return memory.batch(operations, "m")

    for _ in range(14):
        force([history.next_step()])
    for _ in range(ROUNDS):
        body = "".join(f":Rule{number} a sh:NodeShape ; {some_shape(rng)} .\n" for number in range(2))
        write_shapes(store, body)
        shapes = rdflib.Graph().parse(data=PREFIXES + body, format="turtle")
        found = stock(memory, shapes)
        for _ in range(4):
            operations = [history.next_step()]
            try:
                memory.call("graph_batch", {"operations": operations, "commit_message": "m", "dry_run": True})
                refused = False
            except Refused:
                refused = True
            force(operations)
            earlier, found = found, stock(memory, shapes)
            assert refused or found <= earlier, (body, operations)
            assert found or not refused, (body, operations)
            seen.update(broke=bool(found - earlier), accepted=not refused)
        # A finding on a literal names the literal, and then a node that has it.
        ours = {f.subject.split("'")[1] if f.subject[0] == "'" else f"urn:memgraph:{f.focus}" for f in checked(memory)}
        assert ours == {str(focus) for focus, *_ in found}, body
    assert seen["broke"] >= 10
    assert seen["accepted"] >= 10


def test_a_link_judges_its_ends_but_an_old_fault_does_not_block_its_mending(harbour, store):
    for name in ("Quay", "Dock", "Pier"):
        store_resource(harbour, "Project", name)
    for name in ("Harbour", "Quay", "Dock"):
        link(harbour, "Ada", "worksOn", name)
    rule = "sh:path mem:worksOn ; sh:maxCount 1 ; sh:class mem:Project"
    write_shapes(store, f"[] sh:targetClass mem:Person ; sh:property [ {rule} ] .")
    with pytest.raises(Refused, match="'Ada': More than 1 values"):
        link(harbour, "Ada", "worksOn", "Pier")
    assert link(harbour, "Ada", "uses", "Pier").commit
    for name in ("Quay", "Dock"):
        harbour.call("memory_unlink", {"source_name": "Ada", "relation": "worksOn", "target_name": name})
    store_resource(harbour, "Person", "Bo")
    with pytest.raises(Refused, match="'Bo': Value does not have class"):
        link(harbour, "Bo", "worksOn", "Redis")
    assert checked(harbour) == []


def test_a_shape_on_a_measured_fact_sees_the_ends_of_a_closed_link(harbour, store):
    store_resource(harbour, "Person", "Bo")
    link(harbour, "Bo", "uses", "Redis")
    write_shapes(store, "[] sh:targetClass mem:Person ; sh:path <urn:memgraph:fact:linked> ; sh:hasValue true .")
    with pytest.raises(Refused, match="'Bo'"):
        harbour.call("memory_unlink", {"source_name": "Bo", "relation": "uses", "target_name": "Redis"})


def test_uniqueness_holds_across_a_large_project(memory, store):
    people = [{"name": f"Person {number}", "code": f"code {number % 300}"} for number in range(600)]
    memory.batch([step("memory_store_resource", model="Person", properties=person) for person in people], "m")
    write_shapes(store, f"[] sh:targetClass mem:Person ; sh:sparql [ sh:select 'SELECT $this {{ {SAME_CODE} }}' ] .")
    assert len({finding.focus for finding in checked(memory)}) == 600
    with pytest.raises(Refused, match="'Bo'"):
        store_resource(memory, "Person", "Bo", code="code 7")
    assert store_resource(memory, "Person", "Bo", code="free").commit


def test_a_shape_that_runs_on_is_stopped_and_the_lock_is_freed(store):
    with Memory(store, limits={"max_shape_seconds": 1}) as memory:
        store_resource(memory, "Person", "Ada")
        write_shapes(store, '[] sh:targetSubjectsOf mem:name ; sh:path mem:name ; sh:pattern "^([A-Za-z]+ ?)*$" .')
        with pytest.raises(StoreError, match=r"own\.ttl.*limit of 1 \(MEMGRAPH_MAX_SHAPE_SECONDS\)"):
            store_resource(memory, "Person", "Wolfeschlegelsteinhausenbergerdorff of the North-West")
        assert store_resource(memory, "Person", "Bo").commit


def test_a_nested_shape_blames_the_node_that_it_was_reached_from(harbour, store):
    inner = '[ sh:property [ sh:path mem:code ; sh:minCount 1 ; sh:message "It needs a code." ] ]'
    write_shapes(store, f"[] sh:targetClass mem:Person ; sh:property [ sh:path mem:uses ; sh:node {inner} ] .")
    store_resource(harbour, "Person", "Bo")
    with pytest.raises(Refused, match="'Bo': A value does not conform: It needs a code"):
        link(harbour, "Bo", "uses", "Redis")

import json
import logging
import re
import subprocess
import sys
from itertools import pairwise

import pytest
import rdflib
from support import cli, commit_files, concept, connect, link, step, store_resource

from memgraph import Refused, StoreError
from memgraph.gates import shapes, thresholds
from memgraph.gates.judge import judge_project
from memgraph.storage import ontology

SH = rdflib.namespace.SH
PURE = "urn:memgraph:pure:"
TEXT = "Workers that crash midway leave their jobs locked until the lease expires"


def linked(node):
    return [node, connect("$0.id", "Harbour")]


def resource(model, **properties):
    return [step("memory_store_resource", model=model, properties=properties)]


RED_CELLS = [
    ("NamePresent", linked(concept(" ", understanding="Something"))),
    ("NameNotPlaceholder", resource("Task", name="TODO")),
    ("NameLength", linked(concept("x" * 201))),
    ("UnderstandingLength", linked(concept("Long", understanding="y" * 20_001))),
    ("NoTwin", linked(concept("poll  the QUEUE", "decision", "Another text entirely"))),
    ("NoTwin", linked(concept("Locks outlive a crash", understanding=TEXT.lower() + "."))),
    ("NoTwin", resource("Company", name="North-wind")),
    ("UnderstandingPresent", linked(step("graph_add_concept", title="Bare", trigger="surprise", why="w"))),
    ("WhyPresent", linked(step("graph_add_concept", title="Bare", trigger="surprise", understanding="u"))),
    ("WhyPresent", [step("graph_connect", from_="Ada", to="Redis", type="uses")]),
    ("ReasoningHasUnderstanding", [step("node_set_metadata", node="Stuck jobs", metadata={"understanding": None})]),
    ("ReasoningHasWhy", [step("node_set_metadata", node="Stuck jobs", metadata={"why": None})]),
    ("DecisionHasRationale", resource("Decision", name="Use Redis")),
    ("PatternHasDescription", resource("Pattern", name="Retry")),
    ("ReferenceHasTarget", linked(concept("A paper", "reference"))),
    ("LinkEndsExist", [connect("Ada", "Harbor")]),
    ("TriggerKnown", linked(concept("Hunch", "hunch"))),
    ("RelationKnown", [connect("Ada", "Redis", "adores")]),
    ("NoCircle", [connect("Ada", "Ada", "supersedes")]),
    ("NoCircle", [connect(a, b, "supersedes") for a, b in pairwise(["Ada", "Redis", "Harbour", "Ada"])]),
    ("NamePresent", resource("Task", name="\u200b")),
    ("ReachesGraph", [concept("Adrift")]),
    ("ReachesGraph", [concept("Island"), concept("Reef"), connect("$0.id", "$1.id")]),
    ("AuthorRatedUnique", linked(concept("Weak", pure={"unique": {"rating": "RED", "reason": "Said before"}}))),
]


@pytest.fixture
def seeded(harbour):
    harbour.batch(linked(concept("Stuck jobs", understanding=TEXT)), "m")
    return harbour


@pytest.fixture
def delete_shape(monkeypatch, tmp_path):
    def delete(name):
        graph = rdflib.Graph()
        for path in ontology.shape_files():
            graph.parse(path)
        assert (rdflib.URIRef(PURE + name), None, None) in graph
        graph.remove((rdflib.URIRef(PURE + name), None, None)).serialize(tmp_path / "fewer.ttl")
        monkeypatch.setattr(ontology, "shape_files", lambda: [tmp_path / "fewer.ttl"])
        shapes.builtin_shapes.cache_clear()

    yield delete
    shapes.builtin_shapes.cache_clear()


@pytest.mark.parametrize(("shape", "operations"), RED_CELLS)
def test_each_red_cell_refuses_and_its_shape_is_the_rule(seeded, store, delete_shape, shape, operations):
    before = commit_files(store)
    with pytest.raises(Refused) as refusal:
        seeded.batch(operations, "m")
    assert {finding["shape"] for finding in refusal.value.details["findings"]} == {PURE + shape}
    assert commit_files(store) == before
    assert not list(store.rglob("*.tmp"))

    delete_shape(shape)
    seeded.batch(operations, "m")
    assert len(commit_files(store)) == len(before) + 1


def test_stock_pyshacl_agrees_with_check(seeded, store, monkeypatch, tmp_path):
    def stock():
        (tmp_path / "data.nq").write_text(cli("export", "--facts", store=store).stdout, encoding="utf-8")
        (tmp_path / "shapes.ttl").write_text(cli("export", "--shapes", store=store).stdout, encoding="utf-8")
        command = "pyshacl --allow-warnings -s shapes.ttl data.nq -f nt".split()
        done = subprocess.run(
            [sys.executable, "-Xutf8", "-m", *command], cwd=tmp_path, capture_output=True, encoding="utf-8"
        )
        report = rdflib.Graph().parse(data=done.stdout, format="nt")
        return done.returncode, {
            (str(report.value(result, SH.sourceShape)), str(focus).removeprefix("urn:memgraph:"))
            for result, focus in report.subject_objects(SH.focusNode)
        }

    def ours(code):
        return code, {
            (f["shape"], f["focus"])
            for f in json.loads(cli("check", "--json", store=store, code=code).stdout)["findings"]
        }

    assert stock() == ours(0)
    with monkeypatch.context() as ungated:
        ungated.setattr(shapes.Shapes, "validate", lambda *arguments: [])
        for _, operations in RED_CELLS:
            seeded.batch(operations, "m")
    found = ours(1)
    assert stock() == found
    assert {shape for shape, _ in found[1]} >= {PURE + shape for shape, _ in RED_CELLS if shape != "NoTwin"}
    assert PURE + "NoSimilarNode" in {shape for shape, _ in found[1]}  # twins that are stored only warn


@pytest.mark.parametrize(
    ("operations", "said"),
    [
        (linked(concept("Wordy", understanding="z" * 2001)), "Parsimonious"),
        (linked(concept("Stuck jobs pile up")), "Unique.*resembles.*Stuck jobs"),
        ([concept("Stuck jobs"), connect("$0.id", "$0.id"), connect("$0.id", "Poll the queue")], None),
        ([connect("Redis", "Ada", "worksOn")], "Realizable.*usually goes from Person"),
        ([concept("Vague"), connect("$0.id", "Ada", "relates")], "Expansive.*only links"),
        (resource("Person", name="Bo"), "Expansive.*not linked"),
    ],
)
def test_yellow_is_reported_and_stored(seeded, operations, said):
    if said is None:  # linking a twin elsewhere, or to itself, excuses nothing
        with pytest.raises(Refused, match=r"graph_revise.*graph_supersede.*refines"):
            seeded.batch(operations, "m")
        return
    result = seeded.batch(operations, "m")
    assert result.commit
    assert re.search(f"YELLOW {said}", result.text)


def test_a_twin_passes_when_linked_overridden_or_superseded(seeded):
    twin = seeded.recall("Stuck jobs").id
    assert (
        "YELLOW Unique" in seeded.batch([concept("Crash locks", understanding=TEXT), connect("$0.id", twin)], "m").text
    )
    assert "YELLOW Unique" in seeded.batch(linked(concept("Stuck jobs", skipDuplicateCheck=True)), "m").text
    assert seeded.query(f"ASK {{ ?new <urn:memgraph:sys:twinOverride> <urn:memgraph:{twin}> }}")
    same = step(
        "graph_supersede",
        old="Poll the queue",
        new_name="Poll the queue",
        new_understanding="Workers poll.",
        why="Again",
    )
    successor = seeded.batch([same], "m").results[0].newId
    assert seeded.recall("Poll the queue").id == successor


@pytest.mark.parametrize(
    "pair",
    [
        ("API v2", "API v3"),
        ("F", "F#"),
        ("C", "C++"),
        ("Netlify", ".netlify"),
        ("Plan B", "Plan C"),
        ("Offset -5", "Offset 5"),
        ("Use ==", "Use !="),
    ],
)
def test_a_number_or_a_symbol_makes_no_twin(harbour, pair):
    for name in pair:
        assert "Unique" not in harbour.batch(linked(concept(name, understanding=TEXT)), "m").text


def test_the_first_reasoning_only_has_to_hang_together(memory):
    with pytest.raises(Refused, match="'Two'"):
        memory.batch([concept("One"), concept("Two")], "m")
    memory.batch([concept("One"), concept("Two"), connect("One", "Two")], "m")
    with pytest.raises(Refused, match="reaches no existing node"):
        memory.batch([concept("Three")], "m")


def write_shape(store, body, encoding="utf-8"):
    (store / "default" / "shapes").mkdir(exist_ok=True)
    prefixes = "@prefix sh: <http://www.w3.org/ns/shacl#> .\r\n@prefix mem: <urn:memgraph:ns:> .\r\n"
    (store / "default" / "shapes" / "own.ttl").write_text(prefixes + body, encoding=encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_projects_own_shape_can_follow_links_and_demand_ratings(harbour, store, encoding):
    rule = (
        "[] a sh:NodeShape ; sh:targetClass mem:Decision ; sh:property [ sh:path mem:pureUnique ; "
        'sh:minCount 1 ; sh:message "Rate it" ],'
    )
    write_shape(
        store,
        rule + ' [ sh:path mem:affects ; sh:class mem:Project ; sh:minCount 1 ; sh:message "Name a project" ] .',
        encoding,
    )
    with pytest.raises(Refused, match=r"(?s)(?=.*Rate it)(?=.*Name a project)"):
        harbour.batch([concept("Go", "decision"), connect("Go", "Redis", "affects")], "m")
    harbour.batch([concept("Go", "decision", pure={"unique": "green"}), connect("Go", "Harbour", "affects")], "m")
    assert "Unique green" in harbour.recall("Go").text


def test_a_projects_shape_applies_or_says_why_not(harbour, store):
    rule = "sh:property [ sh:path mem:owner ; sh:minCount 1 ] ."
    write_shape(store, f"mem:Person a sh:NodeShape, <http://www.w3.org/2002/07/owl#Class> ; {rule}")
    with pytest.raises(Refused, match="'Bo': Less than 1 values on mem:owner"):
        store_resource(harbour, "Person", "Bo")
    write_shape(store, f"[] sh:target [ a sh:SPARQLTarget ] ; {rule}")
    with pytest.raises(StoreError, match="sh:target is not supported"):
        store_resource(harbour, "Person", "Bo")


def test_a_broken_shape_file_stops_writes_only(harbour, store):
    write_shape(store, "this is not turtle")
    with pytest.raises(StoreError, match=r"own\.ttl"):
        link(harbour, "Harbour", "uses", "Redis")
    assert harbour.recall("Ada").name == "Ada"


def test_a_shapes_sparql_runs_but_opens_no_connection(harbour, store, web_mock):
    def constrain(query):
        write_shape(
            store,
            '[] a sh:NodeShape ; sh:targetClass mem:Person ; sh:sparql [ sh:message "No" ; '
            f'sh:select """{query}""" ] .',
        )

    constrain('SELECT $this WHERE { $this <urn:memgraph:ns:name> "Bo" }')
    with pytest.raises(Refused, match="'Bo': No"):
        store_resource(harbour, "Person", "Bo")
    for query in (
        f"SELECT $this FROM <{web_mock.url}> WHERE {{ $this ?p ?o }}",
        f"SELECT $this {{ $this ?p 1.SERVICE<{web_mock.url}>{{}} }}",
    ):
        constrain(query)
        with pytest.raises(StoreError, match="cannot be run"):
            store_resource(harbour, "Person", "Bo")
    assert web_mock.requests == []


@pytest.mark.parametrize(
    "pair",
    [
        ("Run migrations before deploy", "Run migrations after deploy"),
        ("Turn on compression", "Turn off compression"),
        ("Prefer tabs over spaces", "Prefer spaces over tabs"),
    ],
)
def test_opposites_are_no_twins(harbour, pair):
    for name in pair:
        assert harbour.batch(linked(concept(name, understanding=f"{name}. {TEXT}")), "m").commit


def test_names_that_are_and_are_not_the_same_thing(seeded):
    store_resource(seeded, "Technology", "Node.js", aliases="V8 runtime")
    for name in ("HTTP", "HTTPS"):
        store_resource(seeded, "Technology", name)
    for operations in (
        resource("Technology", name="NodeJS"),
        resource("Technology", name="v8 runtime"),
        linked(concept("S3 leases", understanding=TEXT)),
    ):
        with pytest.raises(Refused, match="repeats an existing node"):
            seeded.batch(operations, "m")


def test_going_back_to_a_superseded_belief(harbour):
    harbour.call("graph_supersede", {"old": "Poll the queue", "new_name": "Push", "new_understanding": "u", "why": "w"})
    back = connect("Poll the queue", "Push", "supersedes")
    with pytest.raises(Refused, match="graph_disconnect"):
        harbour.batch([back])
    harbour.batch([back, step("graph_disconnect", from_="Push", to="Poll the queue")])
    assert harbour.recall("Poll the queue").status == "current"


def test_the_thresholds_are_those_of_the_shapes():
    graph = rdflib.Graph()
    for path in ontology.shape_files():
        graph.parse(path)
    stated = [float(graph.value(rdflib.URIRef(PURE + name), SH.maxExclusive)) for name in ("NoTwin", "NoSimilarNode")]
    assert [thresholds.twin(), thresholds.similar()] == stated


def refused_by(refusal):
    return {finding["shape"].removeprefix(PURE) for finding in refusal.value.details["findings"]}


def checked(memory):
    return memory._session.read(lambda view: [*judge_project(view)])


def reds(memory):
    return [finding for finding in checked(memory) if finding.level == "RED"]


@pytest.mark.parametrize(
    "operations",
    [
        resource("Technology", name="Flask", purePython=True),
        linked(concept("Rated", pure={"expansive": "green"})),
        [connect("Ada", "Redis", "uses")],
    ],
)
def test_a_batch_rated_red_is_refused_whatever_it_holds(harbour, operations):
    batch = {"operations": operations, "commit_message": "m"}
    with pytest.raises(Refused) as refusal:
        harbour.call("graph_batch", {**batch, "pure": {"unique": "red"}})
    assert refused_by(refusal) == {"AuthorRatedUnique"}
    assert harbour.call("graph_batch", {**batch, "pure": {"unique": "yellow"}}).commit


def test_a_resource_that_takes_a_trigger_is_judged_as_reasoning(harbour):
    store_resource(harbour, "Insight", "Load is cyclic")
    reclassify = step("node_set_trigger", node="Load is cyclic", trigger="hypothesis")
    with pytest.raises(Refused) as refusal:
        harbour.batch([reclassify], "m")
    assert refused_by(refusal) == {"ReasoningHasUnderstanding", "ReasoningHasWhy", "ReachesGraph"}
    link(harbour, "Load is cyclic", "affects", "Harbour")
    store_resource(harbour, "Insight", "Load is cyclic", understanding="It peaks on the hour.", why="Capacity")
    assert harbour.batch([reclassify], "m").commit
    assert reds(harbour) == []


def test_a_node_made_with_its_only_neighbour_can_become_reasoning_later(harbour):
    made = resource("Insight", name="Load is cyclic", understanding="It peaks on the hour.", why="Capacity")
    harbour.batch([*made, *resource("Task", name="Plot the load"), connect("$0.id", "$1.id")], "m")
    harbour.call("node_set_trigger", {"node": "Load is cyclic", "trigger": "hypothesis"})
    assert reds(harbour) == []


def test_a_bare_question_does_not_become_a_bare_hypothesis(harbour):
    harbour.batch(linked(step("graph_question", question="Is load cyclic?")), "m")
    with pytest.raises(Refused) as refusal:
        harbour.call("node_set_trigger", {"node": "Is load cyclic?", "trigger": "hypothesis"})
    assert refused_by(refusal) == {"ReasoningHasUnderstanding", "ReasoningHasWhy"}


@pytest.mark.parametrize("dates", [{"linkValidFrom": "2090-01-01"}, {"linkValidUntil": "2090-01-01"}])
def test_a_link_counts_until_it_ends(harbour, dates):
    bo = store_resource(harbour, "Person", "Bo").id
    assert [finding.path for finding in checked(harbour) if finding.focus == bo] == ["fact:linked"]
    link(harbour, "Bo", "supersedes", "Ada", metadata=dates)
    assert [finding for finding in checked(harbour) if finding.focus == bo] == []
    for back in ({}, dates):
        with pytest.raises(Refused) as refusal:
            link(harbour, "Ada", "supersedes", "Bo", metadata=back)
        assert refused_by(refusal) == {"NoCircle"}


def test_an_edit_cannot_make_a_twin(seeded):
    seeded.batch(linked(concept("Leases")), "m")
    store_resource(seeded, "Technology", "Valkey")
    for edit in (
        step("graph_revise", node="Leases", understanding=TEXT, why="w"),
        step("node_set_metadata", node="Redis", metadata={"aliases": ["Valkey"]}),
    ):
        with pytest.raises(Refused) as refusal:
            seeded.batch([edit], "m")
        assert refused_by(refusal) == {"NoTwin"}
    assert reds(seeded) == []


def test_forgetting_may_revive_a_twin_and_says_so(seeded):
    seeded.call("graph_supersede", {"old": "Stuck jobs", "new_name": "Leases", "new_understanding": "u", "why": "w"})
    seeded.batch(linked(concept("Locks outlive a crash", understanding=TEXT)), "m")
    result = seeded.batch([step("graph_archive", node="Leases", reason="Wrong")], "m")
    assert "YELLOW Unique" in [remark["heading"] for remark in result.remarks]
    assert reds(seeded) == []


def test_the_gates_change_nothing_in_the_host_program(harbour, monkeypatch, caplog):
    monkeypatch.setattr(rdflib, "NORMALIZE_LITERALS", False)
    store_resource(harbour, "Person", "Bo")
    shapes.builtin_shapes().validate([("<urn:a>", "<urn:memgraph:ns:name>", f'"x"^^<{rdflib.XSD.integer}>')])
    logger = logging.getLogger("rdflib.term")
    assert (rdflib.NORMALIZE_LITERALS, logger.level, logger.filters) == (False, logging.NOTSET, [])
    assert caplog.records == []

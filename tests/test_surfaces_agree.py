"""Every surface is asked which links hold, which nodes are current, what is open and what is in conflict."""

import io
import json
import re
from itertools import combinations

import pyoxigraph
import pytest
from histories import DECISIONS, PEOPLE, QUESTIONS, write_history
from starlette.applications import Starlette
from starlette.testclient import TestClient
from support import commit_files

from memgraph import Memory
from memgraph.facades.web.app import web_routes
from memgraph.features.maintenance.checking import check_project
from memgraph.features.transfer import exporting
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings

SEEDS = range(8)
RELATIONS = "mem:uses mem:employedBy mem:supersedes mem:invalidates mem:answers mem:questions"
HOLDING = f"""
PREFIX mem: <urn:memgraph:ns:>
SELECT ?source ?relation ?target {{
    VALUES ?relation {{ {RELATIONS} }}
    ?s ?relation ?t . ?s mem:name ?source . ?t mem:name ?target
}}"""
# A line about a node: perhaps the link that led to it, its label, and its marks.
LINE = re.compile(
    r"^(?:- |\d+\. |default: )?(?P<ways>(?:(?:->|<-) \w+,? )*)(?P<name>\w+) \[(?:\w+ )?[0-9a-f]{8}\]"
    r"(?P<marks> \((?:(?P<status>superseded|invalidated)|CONFLICT).*)?",
    re.MULTILINE,
)


class World:
    def __init__(self, truth, memory, session):
        self.truth = truth
        self.memory = memory
        self.session = session
        self._client = TestClient(Starlette(routes=web_routes(lambda request: session)))

    def call(self, tool, **arguments):
        return self.memory.call(tool, {name.removesuffix("_"): value for name, value in arguments.items()})

    def web(self, endpoint, **arguments):
        return self._client.get(f"/api/{endpoint}", params=arguments).raise_for_status().json()

    def export(self, form):
        output = io.BytesIO()
        self.session.read(lambda view: exporting.write_document(view, form, output))
        return output.getvalue().decode()


@pytest.fixture(scope="module", params=SEEDS)
def world(request, tmp_path_factory):
    store = tmp_path_factory.mktemp("history") / "store"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEMGRAPH_EMBEDDINGS", "off")
        truth = write_history(store, request.param)
        memory = Memory(store)
    with memory, Session(Settings(store, options={"MEMGRAPH_EMBEDDINGS": "off"})) as session:
        yield World(truth, memory, session)


def shown_in(text):
    """The status of each node that has a line, and whether it is marked as in conflict."""
    return {
        line["name"]: (line["status"] or "current", "CONFLICT" in (line["marks"] or "")) for line in LINE.finditer(text)
    }


def links_in(text, name):
    """But for those that recall says are yet to begin."""
    found = set()
    for line in LINE.finditer(re.sub(r"(?m)^.*\(from 2999-01-01\)$", "", text)):
        for arrow, relation in re.findall(r"(->|<-) (\w+)", line["ways"]):
            found.add((name, relation, line["name"]) if arrow == "->" else (line["name"], relation, name))
    return found


def shown_by(entry):
    return entry["status"], "CONFLICT" in str(entry["doubts"])


def expected(truth, names):
    return {name: truth.shown(name) for name in names}


def names_of(entries):
    return {entry["name"] for entry in entries}


@pytest.mark.parametrize(
    ("tool", "argument", "more"),
    [
        ("memory_recall", "name", {}),
        ("graph_lookup_external", "nodeId", {"project": "default"}),
        ("graph_context", "nodeId", {"show_evolution": True, "detail_level": "titles"}),
    ],
)
def test_a_node_with_its_links(world, tool, argument, more):
    truth = world.truth
    for name in truth.remembered:
        text = world.call(tool, **{argument: name}, **more).text
        assert links_in(text, name) == truth.links_of(name), text
        shown = shown_in(text)
        assert name in shown and shown == expected(truth, shown), text


def test_context_of_the_whole_graph(world):
    truth = world.truth
    assert shown_in(world.call("graph_context", compact=True).text) == expected(truth, truth.current(truth.names))


def test_search(world):
    for name, words in (DECISIONS | QUESTIONS).items():
        text = world.call("memory_search", text=words, limit=10).text
        shown = shown_in(text)
        assert (name in shown) == (name not in world.truth.forgotten), text
        assert shown == expected(world.truth, shown), text


def test_sparql(world):
    rows = world.memory.query(HOLDING)
    assert {(row.source, row.relation.rpartition(":")[2], row.target) for row in rows} == world.truth.holding


def test_prime(world):
    truth = world.truth
    for name in set(DECISIONS) - truth.forgotten:
        memories = world.call("memory_prime", prompt=f"Should we {DECISIONS[name]}, as in {name}?").memories
        assert memories or truth.status(name) != "current"
        for memory in memories:
            status, in_conflict = truth.shown(memory["name"])
            assert status == "current" or status in memory["line"], memory["line"]
            assert in_conflict == ("CONFLICT" in memory["line"]), memory["line"]
    said = world.call("memory_prime", prompt="Who is Ada employed by?").text
    assert "Northwind" in said and "Contoso" not in said


def test_orient(world):
    truth = world.truth
    brief = world.call("state_orient", budget=5_000)
    assert names_of(brief.decisions) == truth.current(DECISIONS)
    assert names_of(brief.questions) == truth.open_questions
    assert names_of(brief.doubts) == truth.current(truth.in_conflict)
    assert names_of(brief.dead_ends) == truth.refuted
    shown = shown_in(brief.text)
    for name in truth.refuted:  # its line says in words that it was invalidated
        assert shown.pop(name)[1] == (name in truth.in_conflict), brief.text
    assert shown == expected(truth, shown), brief.text
    assert shown.keys() >= names_of(brief.decisions + brief.questions + brief.doubts)


def test_understand(world):
    truth = world.truth
    focus = [name for name in DECISIONS | QUESTIONS if name not in truth.forgotten]
    packet = world.call("graph_understand", task="Look around", focus=focus, max_tokens=5_000)
    assert names_of(packet.decisions) == truth.current(DECISIONS)
    assert names_of(packet.open) == truth.open_questions
    assert names_of(packet.outdated) == set(focus) - truth.current(focus)
    shown = shown_in(packet.text)
    assert shown == expected(truth, shown), packet.text


def test_counts_of_what_is_open(world):
    assert world.call("graph_skeleton").openQuestions == len(world.truth.open_questions)
    assert names_of(world.call("graph_analyze", include=["questions"]).openQuestions) == world.truth.open_questions


def test_paths(world):
    for start, goal in combinations(world.truth.remembered, 2):
        path = world.call("graph_path", from_=start, to=goal)
        assert (len(path.links) if path.found else None) == world.truth.distance(start, goal), path.text
        shown = shown_in(path.text)
        assert shown == expected(world.truth, shown), path.text


def test_check(world):
    truth = world.truth
    checked = check_project(world.session)
    lines = [line for line in checked.text.splitlines() if line.startswith("CONFLICT")]
    assert checked.ok == (not truth.in_conflict), checked.text
    for name in [*DECISIONS, *PEOPLE]:
        if name not in truth.forgotten:
            assert any(re.search(rf"\b{name}\b", line) for line in lines) == (name in truth.in_conflict), checked.text
    unlinked = set(re.findall(r"^YELLOW Expansive\W+(\w+)", checked.text, re.MULTILINE))
    # The gates count a link that is yet to begin, so that a node can be written ahead of its time.
    ends = {end for source, _, target in truth.holding | truth.scheduled for end in (source, target)}
    assert unlinked == set(truth.remembered) - ends, checked.text


def test_exports(world):
    truth = world.truth
    drawn = json.loads(world.export("json"))
    name = {node["id"]: node["name"] for node in drawn["nodes"]}
    assert {node["name"]: shown_by(node) for node in drawn["nodes"]} == expected(truth, truth.remembered)
    assert {(name[edge["source"]], edge["relation"], name[edge["target"]]) for edge in drawn["edges"]} == truth.links

    chart = world.export("mermaid")
    name = dict(re.findall(r'^  (\w+)\["(\w+)', chart, re.MULTILINE))
    arrows = re.findall(r'(\w+) -->\|"(\w+)"\| (\w+)', chart)
    assert {(name[source], relation, name[target]) for source, relation, target in arrows} == truth.links
    assert set(re.findall(r'\["(\w+).*:::outdated', chart)) == set(truth.remembered) - truth.current(truth.names)

    triples = pyoxigraph.Store()
    triples.load(world.export("nquads"), pyoxigraph.RdfFormat.N_QUADS)
    rows = triples.query(HOLDING, use_default_graph_as_union=True)
    assert {(s.value, relation.value.rpartition(":")[2], t.value) for s, relation, t in rows} == truth.holding


def test_web_api(world):
    truth = world.truth
    for name in truth.remembered:
        assert shown_by(world.web("node", node=name)) == truth.shown(name)
        links = world.web("links", node=name)["links"]
        for state, wanted in (("open", truth.holding), ("scheduled", truth.scheduled)):
            found = {(e["source"]["name"], e["relation"], e["target"]["name"]) for e in links if e["state"] == state}
            assert found == {link for link in wanted if name in link}
    home = world.web("home")
    assert names_of(home["questions"]) == truth.open_questions
    questions = world.web("nodes", kind="question")["nodes"]
    assert {node["name"] for node in questions if node["standing"] == "open"} == truth.open_questions


def test_web_graph_now_and_once_that_is_the_past(world):

    truth = world.truth
    now = world.web("graph")
    assert {node["name"]: shown_by(node) for node in now["nodes"]} == expected(truth, truth.remembered)
    world.call("memory_store_resource", model="Person", properties={"name": "Latecomer"})
    try:
        then = world.web("graph", position=now["position"])
    finally:
        world.call("memory_forget", name="Latecomer", reason="Only here to make a later commit")
    for graph in (now, then):
        name = {node["id"]: node["name"] for node in graph["nodes"]}
        assert {node["name"]: node["status"] for node in graph["nodes"]} == {
            n: truth.status(n) for n in truth.remembered
        }
        drawn = sorted((name[link["source"]], name[link["target"]]) for link in graph["links"])
        assert drawn == sorted((source, target) for source, _, target in truth.links)


@pytest.fixture
def claims(memory, store):
    """Parser was broken and is fixed, and Lexer says of itself that it is superseded. Gives the fix's commit."""
    fixed = None
    for title, impacts in (
        ("Found a leak", ["NEW parser — broken: It leaks.", "NEW lexer — working: It splits words."]),
        ("Merged the lexer into the parser", ["lexer — superseded: It is gone."]),
        ("Freed the buffers", ["parser — working: It no longer leaks."]),
    ):
        fixed = memory.call("state_record", {"title": title, "impacts": impacts})["commit"]["id"]
        memory.call("state_reconcile", {"expect": memory.call("state_pending").version})
    with Session(Settings(store)) as session:
        yield World(None, memory, session), fixed


def test_a_claim_that_says_it_is_superseded_is_outdated(claims):
    world, _ = claims
    for tool, arguments in (("memory_recall", {"name": "Lexer"}), ("graph_context", {"nodeId": "Lexer"})):
        assert shown_in(world.call(tool, **arguments).text)["Lexer"] == ("superseded", False)
    assert "Lexer" in names_of(world.call("graph_understand", task="Change the lexer").outdated)
    assert names_of(world.call("graph_analyze", show_evolution=True).superseded) == {"Lexer"}
    now = world.web("graph")
    for graph in (now, world.web("graph", position=now["position"] - 1)):
        assert {node["name"] for node in graph["nodes"] if node["status"] == "superseded"} == {"Lexer"}


def test_a_claim_whose_evidence_was_reverted_is_in_doubt(claims, store):
    world, fixed = claims
    assert "Working:\n- Parser" in world.call("state_orient").text
    [file] = [path for path in commit_files(store) if fixed in path.name]
    file.unlink()
    brief = world.call("state_orient").text
    assert "In doubt:\n- Parser" in brief and "Working" not in brief
    for text in (brief, world.memory.recall("Parser").text, world.call("graph_context", nodeId="Parser").text):
        assert shown_in(text)["Parser"] == ("current", True), text
    assert [doubt["code"] for doubt in world.web("home")["doubts"][0]["doubts"]] == ["lost_evidence"]
    assert not check_project(world.session).ok

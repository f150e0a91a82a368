"""The JSON API, over real HTTP behind the guard."""

import json
import re
import shutil
import threading
import urllib.error
import urllib.request
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import pairwise
from urllib.parse import urlencode

import pytest
from features.transfer.sources import hypergraph, run_import
from starlette.applications import Starlette
from support import ROOT, commit_files, concept, connect, link, step, store_resource

from memgraph import Memory
from memgraph.facades.http.guard import Guard
from memgraph.facades.http.running import AppServer, listen, url_of
from memgraph.facades.http.sessions import SharedSession, session_for
from memgraph.facades.http.tokens import Tokens
from memgraph.facades.web.api import METHODS
from memgraph.facades.web.app import web_routes
from memgraph.features.browsing import grouping, picture
from memgraph.features.transfer.importing import hypergraph as hypergraph_import
from memgraph.limits import Limits
from memgraph.runtime.settings import Settings


class Api:
    def __init__(self, url):
        self.url, self.headers = url, {}

    def send(self, path, data=None, headers=None):
        request = urllib.request.Request(f"{self.url}/{path}", data, self.headers | (headers or {}))
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read()

    def get(self, name, status=200, **params):
        return self._checked(status, self.send(f"api/{name}?{urlencode(params)}"))

    def post(self, name, status=200, **body):
        return self._checked(status, self.send(f"api/{name}", json.dumps(body).encode(), JSON))

    def _checked(self, status, answer):
        assert answer[0] == status, answer[2]
        return json.loads(answer[2])


JSON = {"Content-Type": "application/json"}


@pytest.fixture
def serve(store):
    with ExitStack() as stack:

        def start(tokens=None, **settings):
            session = stack.enter_context(SharedSession(Settings(store, agent="reader", **settings)))
            app = Guard(Starlette(routes=web_routes(session_for)), session, host="127.0.0.1", tokens=tokens or Tokens())
            listener = stack.enter_context(listen("127.0.0.1", 0))
            server = AppServer(app, lambda: None)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return Api(url_of(listener))

        yield start


@pytest.fixture
def api(serve, harbour):
    return serve()


def names(nodes):
    return sorted(node["name"] for node in nodes)


def test_an_empty_store_answers_and_is_not_created(serve, store):
    api = serve()
    assert api.get("home")["nodes"] == 0
    assert api.get("graph")["nodes"] == api.get("commits")["commits"] == api.get("documents")["documents"] == []
    assert api.get("search", q="anything")["hits"] == []
    api.post("forget", 404, node="Ada", why="x")
    api.post("settle", 404, node="Ada", keep="other")
    assert not store.exists()


@pytest.mark.parametrize("typed", ["p", "Poll th", "poll the que", "qu", "workers", "pol queue"])
def test_search_finds_a_name_that_is_half_typed(api, typed):
    assert "Poll the queue" in names(api.get("search", q=typed)["hits"])


@pytest.mark.parametrize("typed", ['"', "a AND (", "name:*", "'; --", "\0", "%", "日本", "x" * 3000])
def test_search_text_is_never_syntax(api, typed):
    assert "error" not in api.get("search", q=typed)


def test_a_node_tells_its_story(api, harbour):
    harbour.call("graph_revise", {"node": "Poll the queue", "understanding": "Workers poll often.", "why": "Slow"})
    newer = {"new_name": "Push jobs", "new_understanding": "The broker calls.", "why": "Latency"}
    harbour.call("graph_supersede", {"old": "Poll the queue", **newer})
    node = api.get("node", node="Poll the queue")
    assert (node["status"], node["by"]["name"]) == ("superseded", "Push jobs")
    assert (node["origin"]["message"], node["origin"]["agent"]) == ("Chose polling for the first version", "planner")
    assert [entry["name"] for entry in node["chain"]] == ["Poll the queue", "Push jobs"]
    assert [(entry["name"], entry["bearing"]) for entry in node["evidence"]] == [("Is the queue ordered?", "doubt")]
    latest = api.get("revisions", node=node["id"])["revisions"][0]
    assert latest["changes"] == [
        {"property": "understanding", "before": "Workers poll.", "after": "Workers poll often."}
    ]
    assert latest["notes"] == {"why": "Slow"}
    assert [entry["phrase"] for entry in api.get("links", node="Ada")["links"]] == ["works on"]
    assert api.get("search", q="poll")["hits"][0]["name"] == "Push jobs"


def test_a_list_of_questions_says_which_are_open(api, harbour):
    assert api.get("nodes", kind="question")["nodes"][0]["standing"] == "open"
    harbour.call("graph_answer", {"question": "Is the queue ordered?", "answer": "By key", "explanation": "Seen"})
    assert api.get("nodes", kind="question")["nodes"][0]["standing"] == "settled"
    assert api.get("home")["questions"] == []


def test_gates_report_a_warning(api):
    levels = {gate["gate"]: gate["level"] for gate in api.get("gates", node="Redis")["gates"]}
    assert levels == {"Parsimonious": "GREEN", "Unique": "GREEN", "Realizable": "GREEN", "Expansive": "YELLOW"}


def test_the_graph_is_as_it_was_after_each_commit(api, harbour):
    def drawn(**params):
        graph = api.get("graph", **params)
        return {(node["name"], node["status"]) for node in graph["nodes"]}, sorted(map(str, graph["links"]))

    changes = [
        ("graph_rename", {"node": "Redis", "newName": "Valkey"}),
        ("memory_link", {"source_name": "Ada", "relation": "employedBy", "target_name": "Northwind"}),
        ("memory_unlink", {"source_name": "Ada", "relation": "worksOn", "target_name": "Harbour"}),
        ("graph_supersede", {"old": "Poll the queue", "new_name": "Push", "new_understanding": "Calls.", "why": "Lag"}),
        ("memory_forget", {"name": "Push", "reason": "Wrong"}),
    ]
    seen = {}
    for tool, arguments in changes:
        commit = harbour.call(tool, arguments)["commit"]["id"]
        seen[commit] = drawn()
    assert all(earlier != later for earlier, later in pairwise(seen.values()))
    assert {commit: drawn(at=commit) for commit in seen} == seen
    assert drawn(position=1) == ({("Ada", "current")}, [])


def test_filters(api):
    assert names(api.get("graph", agent="planner")["nodes"]) == ["Is the queue ordered?", "Poll the queue"]
    assert names(api.get("graph", hide="none,question")["nodes"]) == ["Poll the queue"]
    assert "Ada" not in names(api.get("graph", by="model", hide="Person")["nodes"])
    assert names(api.get("graph", focus="Ada")["nodes"]) == ["Ada", "Harbour", "Poll the queue"]


@pytest.mark.parametrize("in_periods", [False, True])
def test_every_node_of_a_large_graph_is_in_exactly_one_region(serve, store, monkeypatch, in_periods):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.corpus import write_store

    write_store(store, 330)
    if in_periods:
        monkeypatch.setattr(grouping, "_WITHOUT_PERIODS", 100)
        monkeypatch.setattr(grouping, "_SMALLEST_PERIOD", 100)
    api = serve()
    gone = api.get("nodes", kind="question")["nodes"][0]["id"]
    api.post("forget", node=gone, why="Noise")

    def leaves(path, within):
        graph = api.get("graph", open=",".join(path))
        found = [node["id"] for node in graph["nodes"]]
        for group in graph["groups"]:
            if group["within"] == within and len(path) < 1 + in_periods:
                below = leaves([*path, group["open"]], group["id"])
                assert len(below) == group["size"] <= picture.DRAWN_AT_ONCE
                found += below
        return found

    assert api.get("graph")["nodes"] == []
    found = leaves([], None)
    assert len(found) == len(set(found)) == 329 and gone not in found
    assert sum(group["size"] for group in api.get("graph", position=150)["groups"]) == 150
    assert sum(group["size"] for group in api.get("graph", position=330)["groups"]) == 330
    assert sum(group["size"] for group in api.get("graph", agent="agent-0")["groups"]) == 83


def test_the_page_draws_the_regions_that_agents_see(serve, store, memory, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.corpus import write_store

    write_store(store, 330)
    api = serve()
    numbered = [group for group in api.get("graph")["groups"] if group["region"] is not None]
    assert len(numbered) > 3
    for group in numbered:
        region = {"region_id": group["region"], "show_evolution": True, "detail_level": "titles"}
        seen_by_agents = {node.id for node in memory.call("graph_context_region", region).nodes}
        assert {node["id"] for node in api.get("graph", open=group["open"])["nodes"]} == seen_by_agents


def test_requests_keep_the_limits_of_tools(serve, harbour):
    api = serve(limits=Limits(max_field_bytes=100))
    assert "max_field_bytes" in str(api.post("query", 400, sparql="ASK {}" + " " * 100)["error"]).lower()


def test_long_lists_come_in_pages(api, harbour):
    people = [step("memory_store_resource", model="Task", properties={"name": f"Job {n}"}) for n in range(70)]
    commit = harbour.batch([*people, *(connect(f"Job {n}", "Redis", "uses") for n in range(70))], message="Many")
    for name, key, params, total in (
        ("links", "links", {"node": "Redis"}, 70),
        ("nodes", "nodes", {"kind": "task"}, 70),
        ("commit", "wrote", {"commit": commit["commit"]["id"]}, 140),
    ):
        found = []
        while (page := api.get(name, offset=len(found), **params))["more"]:
            found += page[key]
        assert found and len({json.dumps(entry) for entry in found + page[key]}) == total
    newest, second, *_ = api.get("commits")["commits"]
    assert api.get("commits", before=newest["id"])["commits"][0] == second
    assert [entry["id"] for entry in api.get("commits", agent="planner")["commits"]] == [second["id"]]


def test_revising_changes_the_text_that_the_node_has(api, harbour):
    store_resource(harbour, "Pattern", "Backoff", description="Wait longer")
    harbour.call("doc_create", {"title": "Runbook", "content": "Draft", "isDocRoot": True})
    for name, field in (("Backoff", "description"), ("Poll the queue", "understanding"), ("Runbook", "content")):
        api.post("revise", node=name, text="  Better\n", why="It was vague")
        node = api.get("node", node=name)
        assert node["prose"][field].strip() == "Better" and node["revisable"][0] == field
        assert (node["changed"]["agent"], node["changed"]["message"]) == ("reader", f"Revised {name}: It was vague")


def test_any_text_property_can_be_revised(api, harbour):
    store_resource(harbour, "Person", "Femi", role="intern", content="notes", age=30)
    assert api.get("node", node="Femi")["revisable"] == ["content", "role", "description"]
    for field in ("role", "content"):
        api.post("revise", node="Femi", field=field, text="lead", why="Promoted")
    assert harbour.recall("Femi")["properties"] == {"role": "lead", "content": "lead", "age": 30}


def test_a_revision_of_text_that_has_since_changed_is_refused(api, harbour):
    version = api.get("node", node="Poll the queue")["version"]
    harbour.call("graph_revise", {"node": "Poll the queue", "understanding": "The agent's text.", "why": "New"})
    refusal = api.post("revise", 409, node="Poll the queue", text="Mine", why="Old", version=version)
    assert refusal["error"]["code"] == "stale"
    assert api.get("node", node="Poll the queue")["text"] == "The agent's text."


def test_conflicts_over_a_property_and_a_link_can_be_settled(api, harbour, store, tmp_path):
    store_resource(harbour, "Company", "Eastgate")
    shutil.copytree(store / "default/commits", tmp_path / "branch/default/commits")
    with Memory(tmp_path / "branch") as branch:
        for memory, role, company in ((harbour, "lead", "Northwind"), (branch, "intern", "Eastgate")):
            store_resource(memory, "Person", "Ada", **{"job title": role})
            link(memory, "Ada", "employedBy", company)
    shutil.copytree(tmp_path / "branch/default/commits", store / "default/commits", dirs_exist_ok=True)
    conflicts = {entry["about"]: entry for entry in api.get("home")["conflicts"]}
    assert conflicts.keys() == {"job title", "which link holds"}
    for entry in conflicts.values():
        api.post("settle", node=entry["id"], property=entry["property"], keep="other")
    assert api.get("home")["conflicts"] == []
    assert api.get("node", node="Ada")["properties"]["job title"] == conflicts["job title"]["other"]
    [employer] = [
        e for e in api.get("links", node="Ada")["links"] if (e["relation"], e["state"]) == ("employedBy", "open")
    ]
    assert conflicts["which link holds"]["other"] == f"Ada is employed by {employer['target']['name']}"


def test_a_node_is_not_restored_over_its_namesake(api, harbour):
    first = harbour.recall("Redis")["id"]
    api.post("forget", node=first, why="Gone")
    assert store_resource(harbour, "Technology", "Redis")["id"] != first
    assert "Rename or forget that first" in api.post("restore", 409, node=first)["error"]["message"]


def test_a_dead_end_that_an_earlier_import_dated_too_early_waits_for_its_evidence(serve, store, tmp_path, monkeypatch):
    repository = hypergraph(tmp_path / "kiln")
    claim = repository / ".hypergraph/graph/state/dull-glaze-0005.md"
    text = claim.read_text(encoding="utf-8").replace("evidence: hot-kiln-0002", "evidence: bad-glaze-0003")
    claim.write_text(text, encoding="utf-8")
    dated = hypergraph_import._Reader._step
    claimed = datetime(2025, 2, 3, 9, tzinfo=UTC)
    monkeypatch.setattr(
        hypergraph_import._Reader,
        "_step",
        lambda reader, time, what, title: dated(reader, claimed if what == "Dead end" else time, what, title),
    )
    run_import(store, repository)
    api = serve()
    commits = api.get("graph")["commits"]
    seen = [names(api.get("graph", position=position)["nodes"]) for position in range(1, commits + 1)]
    assert "Fast cooling cracks it." in seen[-1]
    assert all("Glaze cracked" in drawn for drawn in seen if "Fast cooling cracks it." in drawn)


def test_query_cells_name_their_nodes(api):
    [[node, name]] = api.post("query", sparql="SELECT ?p ?name { ?p a mem:Person ; mem:name ?name }")["rows"]
    assert (node["node"]["name"], name) == ("Ada", {"value": "Ada"})
    assert api.post("query", sparql="ASK { ?p a mem:Person }")["answer"] is True
    assert "error" in api.post("query", 400, sparql="SELEKT")


def test_bad_requests_are_explained_and_write_nothing(api, store):
    before = commit_files(store)
    assert "Did you mean Harbour" in api.get("node", 404, node="Harbur")["error"]["message"]
    assert "no project" in api.post("query", 404, sparql="ASK {}", project="absent")["error"]["message"]
    for name, params in (("home", {"project": "../x"}), ("links", {"node": "Ada", "offset": "-1"}), ("node", {})):
        api.get(name, 400, **params)
    for body in ({"node": "Ada"}, {"node": ["Ada"], "why": "x"}, {"node": "Ada", "why": " "}, {"node": "\ud800"}):
        api.post("forget", 400, **body)
    api.post("revise", 400, node="Ada", text="x", why="y", field="name")
    api.post("revise", 400, node="Ada", texts=["x"], why="y")
    api.post("remember", 400, text="x", files="a.py")
    api.post("remedy", 400, tool="graph_archive", arguments={"node": "Ada"})
    api.get("home", 404, project="defualt")
    for body in (b"[]", b"{", b"\xff", b"[" * 100_000):
        assert api.send("api/forget", body, JSON)[0] == 400
    assert "takes POST" in api.get("forget", 405, node="Ada", why="x")["error"]["message"]
    assert "GET one of about" in api.get("nodes/Ada", 404)["error"]["message"]
    assert api.send("static/../api.py")[0] == api.send("static/%2e%2e/package.json")[0] == 404
    assert commit_files(store) == before


def test_another_origin_cannot_write(api, store):
    before, body = commit_files(store), b'{"node": "Ada", "why": "x"}'
    assert api.send("api/forget", body, JSON | {"Origin": "http://127.0.0.1:1"})[0] == 403
    assert api.send("api/forget", body, JSON | {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"})[0] == 403
    assert api.send("api/forget", body, {"Content-Type": "text/plain"})[0] == 415
    assert commit_files(store) == before
    assert api.send("api/forget", body, JSON | {"Origin": api.url})[0] == 200


def test_a_token_keeps_its_limits(serve, harbour, store, tmp_path):
    with Memory(store, project="private") as other:
        other.batch([concept("A private thought")], message="Began")
    (tmp_path / "tokens.toml").write_text('[guest]\ntoken = "guest"\nread_only = true\nproject = "default"\n')
    api = serve(Tokens(file=tmp_path / "tokens.toml"))
    assert api.send("")[0] == api.send("api/home")[0] == 401
    api.headers["Authorization"] = "Bearer guest"
    about = api.get("about")
    assert (about["projects"], about["readOnly"]) == (["default"], True)
    api.get("home", 403, project="private")
    api.post("query", 403, sparql="ASK {}", project="private")
    api.post("forget", 403, node="Ada", why="x")
    api.post("revise", 403, node="Ada", text="x", why="x")
    api.post("settle", 403, node="Ada", keep="other")
    api.post("restore", 403, node="Ada")
    api.post("confirm", 403, node="Ada")
    api.post("remember", 403, text="Gulls nest on the crane")
    api.post("remedy", 403, tool="memory_forget", arguments={"name": "Ada", "reason": "x"})
    api.get("delivered", 404)
    api.get("home", 400, scope="personal")


def test_every_documented_endpoint_exists_and_every_endpoint_is_documented():
    documented = set(re.findall(r"^\| `(GET|POST) (/api/\w+)`", (ROOT / "docs/web-ui.md").read_text(), re.MULTILINE))
    served = {(method, f"/api/{name}") for name, method in METHODS.items()}
    assert documented == served


def test_a_link_holds_until_its_end_date_comes(api, harbour):
    ends = {"source_name": "Ada", "relation": "uses", "target_name": "Redis"}
    before = len(api.get("graph")["links"])
    harbour.call("memory_link", ends | {"metadata": {"linkValidUntil": "2999-01-01"}})
    linked = api.get("commits")["commits"][0]["id"]
    assert [entry["state"] for entry in api.get("links", node="Redis")["links"] if entry["until"]] == ["open"]
    assert len(api.get("graph")["links"]) == before + 1
    harbour.call("memory_unlink", ends)
    assert [entry["state"] for entry in api.get("links", node="Redis")["links"] if entry["until"]] == ["closed"]
    assert (len(api.get("graph")["links"]), len(api.get("graph", at=linked)["links"])) == (before, before + 1)

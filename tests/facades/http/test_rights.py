"""Over the whole registry: a bound token reaches no other project, and a read-only one changes nothing."""

import runpy
import shutil
from pathlib import Path

import pytest
from serving import http, mcp_over_http
from support import ROOT, commit_files, step, store_resource, text_of

from memgraph import MemgraphError, Memory
from memgraph.facades.http.sessions import SharedSession
from memgraph.facades.http.tokens import Grant
from memgraph.facades.shared.environment import read_settings
from memgraph.facades.web.api import METHODS
from memgraph.runtime import runner
from memgraph.runtime.arguments import input_schema
from memgraph.runtime.registry import all_operations
from memgraph.storage.project import Project
from memgraph.storage.registry import register_store

SECRET = "kumquat"
SCENARIOS = sorted((ROOT / "tests" / "scenarios").glob("[!_]*.py"))
ONLY_PROSE = {"why", "understanding", "summary", "title", "reason", "commit_message", "agent_name", "description"}
EVERYTHING = "SELECT ?o { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } FILTER(isLiteral(?o)) }"


def hide_a_secret(store, project):
    with Memory(store, project=project) as memory:
        store_resource(memory, "Project", "Harbour", goal=SECRET)
        return store_resource(memory, "Person", "Zanzibar", role=SECRET).id


def files_under(*folders):
    found = (file for folder in folders for file in folder.rglob("*") if ".cache" not in file.parts)
    return {file: file.is_file() and file.read_bytes() for file in found}


def calls_for(scenario, store):
    """A scenario's operations, or with none, every operation with its example."""
    if scenario:
        module = runpy.run_path(str(scenario))
        with Memory(store, mode=module.get("MODE", "full")) as memory:
            return module["prepare"](memory)
    return {name: dict(operation.example) for name, operation in all_operations().items()}


def both_ways(name, params):
    return [(name, params), ("graph_batch", {"operations": [step(name) | {"params": params}], "commit_message": "m"})]


def with_each_text_replaced(name, params, values):
    for key, schema in input_schema(all_operations()[name])["properties"].items():
        if schema["type"] in ("string", "array") and "enum" not in schema and key not in ONLY_PROSE:
            for value in values:
                yield name, params | {key: [value] if schema["type"] == "array" else value}


def attempt(server, grant, tool, params):
    """All that the caller would be told."""
    try:
        result = runner.call(server.for_caller(grant), tool, params)
    except MemgraphError as error:
        return str(error)
    return f"{result} {dict(result)}"


@pytest.fixture(params=[None, *SCENARIOS], ids=lambda path: path.stem if path else "examples")
def calls(request, harbour, store):
    harbour.close()
    return calls_for(request.param, store)


def servers(store, calls, **changes):
    """A server for each mode that is needed, with the calls that it allows."""
    for mode in ("full", "synthetic_reader"):
        modes = {name: all_operations()[name].modes for name in calls}
        allowed = {
            name: calls[name] for name in calls if ("full" if "full" in modes[name] else min(modes[name])) == mode
        }
        settings = read_settings(str(store), server=True)._replace(mode=mode, **changes)
        with SharedSession(settings, personal=True) as server:
            yield server, allowed


def test_a_read_only_token_changes_nothing(calls, store, home, tmp_path):
    before, answered = files_under(tmp_path, home, Path.cwd()), 0
    for server, allowed in servers(store, calls):
        for name, params in allowed.items():
            for call in (*both_ways(name, params), (name, params | {"project": "new"})):
                answered += "read-only" not in attempt(server, Grant(read_only=True), *call)
            assert files_under(tmp_path, home, Path.cwd()) == before, name
    assert answered


def test_a_bound_token_reaches_no_other_project_or_file(calls, store, home, tmp_path_factory, monkeypatch):
    outside, personal = tmp_path_factory.mktemp("outside"), home / "memgraph" / "store"
    hidden_id = hide_a_secret(store, "vault")
    (commit_files(store)[-1].parent / f"{SECRET}.nq").write_text("damaged, so that notices name it")
    shutil.copytree(store / "vault", personal / "default")
    shutil.copytree(store / "vault", outside / "far" / "default")
    register_store(home / "memgraph", outside / "far")
    notes = [outside / "notes.md", Path.cwd() / "notes.md"]
    for file in notes:
        file.write_text(f"# {SECRET}\n\nThe {SECRET} is ripe.\n")
    lures = ["vault", "*", "far/default", f"vault/{hidden_id}", "Zanzibar", str(notes[0]), "notes.md", str(outside)]
    private = store / "vault", personal, outside
    before, opened, faults = files_under(*private), set(), []

    def noting(method):
        return lambda project, *more, **options: opened.add(project.path) or method(project, *more, **options)

    monkeypatch.setattr(Project, "read", noting(Project.read))
    monkeypatch.setattr(Project, "write", noting(Project.write))
    for server, allowed in servers(store, calls, project="vault"):
        assert SECRET in attempt(server, Grant(), "memory_recall", {"name": "Zanzibar"})
        server.for_caller(Grant()).say_once(f"A notice about the {SECRET}.")
        opened.clear()
        for name, params in allowed.items():
            elsewhere = both_ways(name, params | {"project": "vault"})
            for call in (*both_ways(name, params), *elsewhere, *with_each_text_replaced(name, params, lures)):
                said = attempt(server, Grant(project="default"), *call)
                if SECRET in said or opened - {store / "default"}:
                    faults.append(f"{call}: {said[:200]}")
                opened.clear()
        assert SECRET not in attempt(server, Grant(project="default"), "memory_query", {"sparql": EVERYTHING})
        assert "vault" not in attempt(server, Grant(project="default"), "project_list", {})
    assert not faults, "\n".join(faults[:20])
    assert files_under(*private) == before


@pytest.mark.anyio
async def test_every_route_applies_the_binding(url, store):
    hide_a_secret(store, "vault")
    with Memory(store, project="guest") as memory:
        store_resource(memory, "Person", "Visitor")
    async with mcp_over_http(f"{url}/mcp", "guest-token") as client:
        assert "Visitor" in await text_of(client, "memory_query", {"sparql": EVERYTHING})
        await text_of(client, "memory_recall", {"name": "Ada", "project": "default"}, error=True)
    async with mcp_over_http(f"{url}/mcp?project=vault", "guest-token") as client:
        assert "reaches only" in await text_of(client, "memory_recall", {"name": "Zanzibar"}, error=True)
    with http(url, "guest-token") as guest:
        own = guest.get("/sparql", params={"query": EVERYTHING}).text
        assert "Visitor" in own and "Northwind" not in own and SECRET not in own
        # Whether a project exists is a secret too.
        refusals = {
            (reply.status_code, reply.text)
            for project in ("vault", "default", "no-such-project")
            for reply in (
                guest.get("/sparql", params={"query": EVERYTHING, "project": project}),
                guest.post("/sparql", data={"query": EVERYTHING, "project": project}),
                guest.post("/call/memory_reflect", params={"project": project}),
                guest.post("/call/memory_reflect", json={"project": project}),
            )
        }
        assert refusals == {(403, "This connection reaches only the project 'guest'.\n")}


def test_the_web_view_applies_the_rights(url, store):
    hidden = hide_a_secret(store, "vault")
    given = {"node": hidden, "q": "Zanzibar", "kind": "Person", "commit": "x", "sparql": EVERYTHING, "text": "t"}
    given |= {"why": "w", "keep": "other"}
    before, seen_by_reader = commit_files(store), ""

    def ask(client, route, project):
        method = METHODS[route]
        body = given if method == "POST" else None
        return client.request(method, f"/api/{route}", params=given | project, json=body).text

    with http(url, "guest-token") as guest, http(url, "reader-token") as reader:
        for route in METHODS:
            assert SECRET not in ask(guest, route, {"project": "vault"}) + ask(guest, route, {}), route
            assert "vault" not in ask(guest, route, {}), route
            seen_by_reader += ask(reader, route, {"project": "vault"})
    assert SECRET in seen_by_reader
    assert commit_files(store) == before

import json

import pytest
from support import cli, link, store_resource

from memgraph import Memory
from memgraph.errors import InvalidInput, MemgraphError, NotFound
from memgraph.limits import Limits
from memgraph.runtime import runner
from memgraph.runtime.reach import reachable
from memgraph.runtime.rights import Rights
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings
from memgraph.sparql import union
from memgraph.storage.project import Project
from memgraph.storage.registry import register_store, registered_stores, unregister_store
from memgraph.storage.terms import PREFIXES

SHARED = """SELECT ?name ?here ?there WHERE { ?a mem:name ?name ; sys:project ?here . ?b mem:name ?name ;
    sys:project ?there FILTER(?here < ?there) }"""


@pytest.fixture
def billing(store, harbour):
    with Memory(store, "billing") as billing:
        store_resource(billing, "Technology", "Redis")
        store_resource(billing, "Decision", "Bill monthly", rationale="Fewer invoices")
        yield billing


@pytest.fixture
def session(store, billing, tmp_path, home):
    """Also reaches the registered store of a repository called `my shop`."""
    elsewhere = tmp_path / "my shop" / ".memgraph"
    with Memory(elsewhere) as shop:
        store_resource(shop, "Technology", "Stripe")
    register_store(home / "memgraph", elsewhere)
    with Session(Settings(store, user_folder=home / "memgraph")) as session:
        yield session


def refer(memory, node, project, target):
    memory.call("graph_add_reference", {"node": node, "refProject": project, "refNodeId": target})


def test_the_registry(tmp_path, store):
    store.mkdir()
    assert register_store(tmp_path / "user", store) and not register_store(tmp_path / "user", store / ".." / "store")
    (tmp_path / "user" / "registered" / "damaged.store").write_bytes(b"\xff\x00")
    assert registered_stores(tmp_path / "user") == [store.resolve()]
    store.rmdir()
    assert registered_stores(tmp_path / "user") == []
    assert unregister_store(tmp_path / "user", store) and not unregister_store(tmp_path / "user", store)


def test_lookups_reach_other_projects_and_stores_and_switch_nothing(session):
    assert runner.call(session, "graph_list_external").projects == ["default", "billing", "my shop/default"]
    assert runner.call(session, "graph_list_external", {"project": "Billing", "limit": 1}).total == 2
    found = runner.call(session, "graph_lookup_external", {"project": "my shop", "nodeId": "Stripe"})
    assert [
        match.project for match in runner.call(session, "graph_global_lookup", {"nodeId": found.id[:8]}).matches
    ] == ["my shop/default"]
    assert [match.project for match in runner.call(session, "graph_global_lookup", {"nodeId": "redis"}).matches] == [
        "default",
        "billing",
    ]
    assert runner.call(session, "graph_skeleton").nodes == 6
    for name in ("biling", "../my shop/.memgraph/default"):
        with pytest.raises(NotFound, match="Projects: default, billing, my shop/default"):
            runner.call(session, "graph_lookup_external", {"project": name, "nodeId": "Stripe"})


def test_namesake_repositories_get_different_labels(session, tmp_path, home):
    with Memory(tmp_path / "fork" / "my shop" / ".memgraph") as fork:
        store_resource(fork, "Technology", "Adyen")
    register_store(home / "memgraph", tmp_path / "fork" / "my shop" / ".memgraph")
    labels = list(reachable(session))[2:]
    found = {runner.call(session, "graph_list_external", {"project": label}).nodes[0].name for label in labels}
    assert found == {"Stripe", "Adyen"}


def test_a_bound_connection_reaches_nothing_else(session, harbour):
    refer(harbour, "Harbour", "billing", "Bill monthly")
    bound = session.restricted(Rights(only_project="default"))
    assert runner.call(bound, "graph_list_external").projects == ["default"]
    assert runner.call(bound, "memory_query", {"sparql": SHARED, "projects": "*"}).rows == []
    assert "Fewer invoices" not in str(runner.call(bound, "graph_resolve_references"))
    for tool, params in (
        ("graph_global_lookup", {"nodeId": "Bill monthly"}),
        ("graph_lookup_external", {"project": "billing", "nodeId": "Redis"}),
        ("graph_list_external", {"project": "my shop/default"}),
        ("memory_query", {"sparql": SHARED, "projects": ["default", "billing"]}),
    ):
        with pytest.raises(MemgraphError) as refusal:
            runner.call(bound, tool, params)
        assert "billing" not in str(refusal.value)


def test_references_are_followed_and_dangling_ones_named(session, harbour, billing, store):
    refer(harbour, "Harbour", "billing", "Bill monthly")
    refer(harbour, "Harbour", "billing", "Redis")
    refer(harbour, "Harbour", "nowhere", "Anything")
    refer(billing, "Bill monthly", "my shop/default", "Stripe")
    refer(billing, "Bill monthly", "default", "Harbour")
    harbour.call("graph_add_reference", {"node": "Ada", "url": "https://example.org/100%_ada"})
    billing.call("memory_forget", {"name": "Redis", "reason": "Gone"})
    billing.close()
    (store / "billing").rename(store / "invoices")
    result = runner.call(session, "graph_resolve_references", {"nodeId": "Harbour", "depth": 3})
    reached = {(entry.node.project, entry.node.name, entry.depth) for entry in result.references if entry.node}
    assert reached == {("invoices", "Bill monthly", 1), ("my shop/default", "Stripe", 2), ("default", "Harbour", 2)}
    assert len(result.dangling) == 2 and "DANGLING nowhere/Anything" in str(result) and "was forgotten" in str(result)
    assert len(runner.call(session, "graph_resolve_references").references) == 3
    assert [node.name for node in harbour.call("graph_find_by_reference", {"url": "ORG/100%_"}).nodes] == ["Ada"]
    citing = harbour.call("graph_find_by_reference", {"url": harbour.recall("Harbour").id[:8], "projects": "*"})
    assert [(node.project, node.name) for node in citing.nodes] == [("invoices", "Bill monthly")]


def test_a_query_joins_projects_and_follows_their_writes(session, harbour, billing, store):
    def rows(sparql, projects="*"):
        found = runner.call(session, "memory_query", {"sparql": sparql, "projects": projects}).rows
        return sorted(tuple(row.values()) for row in found)

    assert rows(SHARED) == [("Redis", "billing", "default")]
    store_resource(billing, "Technology", "Stripe")
    billing.call("graph_rename", {"node": "Redis", "newName": "Valkey"})
    assert rows(SHARED) == [("Stripe", "billing", "my shop/default")]
    assert rows(SHARED, "default,billing") == []
    refer(harbour, "Harbour", "billing", "Bill monthly")
    across = "SELECT ?who ?why { ?p mem:worksOn/sys:refersTo/mem:rationale ?why ; mem:name ?who }"
    assert rows(across, ["default", "billing"]) == [("Ada", "Fewer invoices")]
    assert harbour.query(across) == []
    printed = cli("query", "--projects", "*", "--json", SHARED, store=store).stdout
    assert [row["name"]["value"] for row in json.loads(printed)["results"]["bindings"]] == ["Stripe"]
    with pytest.raises(InvalidInput, match="not valid SPARQL"):
        rows("SELECT")


def test_a_union_on_disk_leaves_the_projects_own_index_alone(harbour, billing, store, monkeypatch):
    monkeypatch.setattr(union, "IN_MEMORY_GRAPHS", 0)
    refer(harbour, "Harbour", "billing", "Bill monthly")
    projects = {name: Project(store / name, Limits()) for name in ("default", "billing")}
    both = union.Union(projects)

    def holds(pattern):
        return bool(both.current().query(f"ASK {{ {pattern} }}", prefixes=PREFIXES, use_default_graph_as_union=True))

    assert holds('[] sys:project "default" ; sys:refersTo/sys:project "billing"')
    assert list(store.glob("default/.cache/*/clone-*"))
    link(harbour, "Harbour", "uses", "Redis")
    assert holds("[] mem:uses []")
    assert harbour.query('ASK { [] mem:name "Bill monthly" }') is False
    for opened in (both, *projects.values(), harbour):
        opened.close()
    assert not list(store.glob("default/.cache/*/clone-*"))

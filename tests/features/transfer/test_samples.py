"""Stores that the replaced programs wrote themselves, against the totals read back from them."""

import json
import shutil
from collections import Counter

import pytest
from features.transfer.sources import assert_adds_nothing, command, fingerprint, look, run_import
from support import ROOT, commit_files

from memgraph import Memory
from memgraph.errors import InvalidInput
from memgraph.features.documents import sources
from memgraph.features.solvers import model as solvers
from memgraph.features.state import queries
from memgraph.features.state.ancestry import covered_by
from memgraph.graph.documents.queries import roots
from memgraph.text.tokens import fold_key

STORES = ROOT.parent / "shared" / "data" / "stores"
pytestmark = pytest.mark.skipif(not STORES.is_dir(), reason="the sample stores in ../shared are absent")


def expected(name):
    return json.loads((STORES / "counts.json").read_text())[name]


def recalled(store, name, project="default", **params):
    with Memory(store, project=project) as memory:
        return str(memory.call("memory_recall", {"name": name, **params}))


def by_relation(view):
    return Counter(fold_key(link.relation) for link in view.links(state=None))


@pytest.mark.parametrize("project", ["lanternpay", "tidewatch"])
def test_understanding_graph_counts(store, project):
    run_import(store, STORES / "ug")

    def measure(view):
        nodes, links = view.nodes(""), view.links(state=None)
        contents = [view.content(node.id) for node in nodes]
        return {
            "nodes": len(nodes),
            "active_nodes": sum(not node.forgotten and not view.successors(node.id) for node in nodes),
            "nodes_by_trigger": Counter(node.trigger for node in nodes),
            "edges": len(links),
            "edges_by_type": by_relation(view),
            "commits": sum(commit.has("sys:formerId") for commit in view.of_type("Commit")),
            "node_revisions": sum(view.catalog.heads(node.id)[1] - 1 for node in nodes),
            "edge_revisions": sum(view.catalog.heads(link.id)[1] - 1 for link in links),
            "references": sum(len(content.terms("sys:reference")) for content in contents),
            "doc_roots": len(roots(view)),
            "nodes_with_content": sum(node.model == "Document" or node.trigger == "thinking" for node in nodes),
            "sources": len(sources.all_sources(view)),
            "solvers": len(list(view.of_type(solvers.SOLVER))),
            "tasks_by_status": {status: amount for status, amount in solvers.tally(view).items() if amount},
        }

    found, wanted = look(store, measure, project, "synthetic_reader"), expected("ug")[project]
    types = wanted["edges_by_type"].items()
    wanted["edges_by_type"] = {fold_key({"relates": "relatesTo"}.get(name, name)): amount for name, amount in types}
    assert found == {name: wanted[name] for name in found}


def test_understanding_graph_facts(store):
    run_import(store, STORES / "ug" / "lanternpay")
    old = recalled(store, "n_3f3a677e")
    assert "superseded by Tokens belong in httpOnly cookies" in old
    assert "origin: Start the auth design (mirela" in old
    assert "tidewatch/n_ed4c0a46" in recalled(store, "Exact denylist in Corvidcache")
    with Memory(store) as memory:
        newest, oldest = memory.call("node_get_revisions", {"nodeId": "n_85734aa5"})["revisions"]
    assert (newest["message"], newest["notes"]["pivot"]) == ("Refine and cite", "60 second revocation rule")
    assert oldest["time"] == "2026-12-25T05:12:18.052Z"
    assert "allow list was the hole" not in command(store, "export")


def test_claude_memory_graph(store):
    run_import(store, STORES / "cmg")

    def measure(view):
        nodes, links = view.nodes(""), [view.content(link.id) for link in view.links(state=None)]
        resources = [node for node in nodes if not view.content(node.id).has("label")]
        return {
            "resources_by_model": Counter(node.model for node in resources),
            "forgotten_resources": sum(node.forgotten for node in resources),
            "concepts": len(nodes) - len(resources),
            "open_links": len(view.links()),
            "closed_by_kind": Counter(filter(None, (link.text("invalidationKind") for link in links))),
            "links_by_relation": Counter(link.text("linkRelation") for link in links),
            "custom_relations": [relation.name for relation in view.schema.relations.values() if relation.custom],
        }

    found = look(store, measure)
    assert found == {name: expected("cmg")[name] for name in found}
    now = recalled(store, "Mirela Voskuijl")
    assert "employedBy Ostrava Kiln Systems" in now and "role: lead" in now and "Brindlewick" not in now
    then = recalled(store, "Mirela Voskuijl", as_of="2024-01-01")
    assert "employedBy Brindlewick Labs" in then and "Ostrava" not in then


def test_hypergraph(store):
    run_import(store, STORES / "hypergraph")

    def measure(view):
        records, claims, root = queries.records(view), queries.claims(view), queries.root_of(view)
        covered = covered_by(root.mark, {record.id: record.parents for record in records})

        def slugs(ids):
            return sorted(min(view.content(found).texts("sys:formerId"), key=len) for found in ids)

        return {
            "nodes": len(records),
            "parent_edges": sum(len(record.parents) for record in records),
            "impact_lines": sum(len(record.impacts) for record in records),
            "none_declarations": sum(bool(record.no_impact) for record in records),
        }, {
            "nodes": len(claims) + 1,
            "by_status": Counter(claim.status for claim in claims),
            "negative_knowledge": sum(len(queries.dead_ends_of(view, claim.id)) for claim in claims),
            "provenance_lines": sum(len(claim.citations) for claim in claims),
            "high_water_mark": slugs(root.mark),
            "unreconciled": slugs({record.id for record in records} - {*covered}),
        }

    wanted = expected("hypergraph")
    wanted["state"]["high_water_mark"].sort()
    for found, graph in zip(look(store, measure), ("record", "state"), strict=True):
        assert found == {name: wanted[graph][name] for name in found}
    assert "false positives ended 0.8% of good sessions" in recalled(store, "sunny-dawn-8638")
    assert "0 red, 0 yellow" in command(store, "check")


def test_server_memory(store):
    path = STORES / "server-memory" / "memory.jsonl"
    run_import(store, path)

    def measure(view):
        texts = [view.content(node.id).text("understanding") for node in view.nodes("")]
        observations = sum(len(text.splitlines()) for text in texts)
        return {"entities": len(texts), "observations": observations, "relations": len(view.links())}

    found = look(store, measure)
    assert found == {name: expected("server-memory")[name] for name in found}
    for entry in map(json.loads, path.read_text().split("\n")[:-1]):
        said = recalled(store, entry.get("name") or entry["from"])
        assert all(fact in said for fact in entry.get("observations", [entry.get("to")]))


SAMPLES = {
    "ug": "tidewatch/store.db",
    "cmg": "graph.nq",
    "hypergraph": ".hypergraph/graph/state/clever-ivy-2599.md",
    "server-memory": "memory.jsonl",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_second_import_adds_nothing_and_the_source_is_untouched(store, name):
    before = fingerprint(STORES / name)
    run_import(store, STORES / name)
    assert_adds_nothing(store, STORES / name)
    assert fingerprint(STORES / name) == before


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.7])
@pytest.mark.parametrize(("name", "file"), [*SAMPLES.items(), ("hypergraph", ".hypergraph/config.yml")])
def test_a_truncated_copy_is_refused_whole(store, tmp_path, name, file, share):
    copy = shutil.copytree(STORES / name, tmp_path / name, copy_function=shutil.copyfile)
    data = (copy / file).read_bytes()
    (copy / file).write_bytes(data[: int(len(data) * share)])
    with pytest.raises(InvalidInput, match=r"(cut short|empty|is not in).*Nothing was imported") as refusal:
        run_import(store, copy)
    assert (copy / file).name in str(refusal.value)
    assert not commit_files(store) and not store.exists()

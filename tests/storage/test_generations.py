"""The triples on disk are made for callers' SPARQL, when it is first asked."""

from benchmarks.corpus import item, write_store
from memgraph import Memory
from memgraph.limits import Limits
from memgraph.sparql.sandbox import Sandbox
from memgraph.storage.index import triples
from memgraph.storage.project import Project
from tests.random_work import index_contents, rebuilt

COUNT = "SELECT (COUNT(*) AS ?n) { ?node mem:trigger [] }"


def generations(store):
    return sorted(store.glob("default/.cache/index-*/triples-*"))


def add_person(memory, name):
    memory.call("memory_store_resource", {"model": "Person", "properties": {"name": name}})


def test_only_a_query_makes_a_generation_and_loading_it_is_not_the_querys_time(store):
    write_store(store, 1_300)
    with Memory(store) as memory:
        add_person(memory, "Ada")
        assert memory.search(item(7).name)
        assert memory.recall(item(7).name).links
        assert "Ada" in str(memory.call("graph_list_external", {"project": "default", "limit": 1}))
    assert generations(store) == []

    limits, reports = Limits(max_query_seconds=0.5), []
    sandbox = Sandbox(limits, lambda *report: reports.append(report))
    [[count]] = sandbox.run(Project(store / "default", limits), COUNT)["rows"]
    assert not sandbox._worker.running  # it would keep the memory that loading took
    sandbox.close()
    assert count.startswith('"1300"')
    label, done, total = reports[-1]
    assert (label, done) == ("Loading triples", total)
    assert len(generations(store)) == 1


def test_one_generation_is_kept_and_an_older_snapshot_starts_again(harbour, store, monkeypatch):
    monkeypatch.setattr(triples, "READER_LAG", 1)
    index_contents(harbour)
    [first] = generations(store)
    slow, attempts = Project(store / "default", Limits()), []

    def read_late(index):
        attempts.append(index.catalog.sequence)
        if len(attempts) == 1:
            with Memory(store) as other:
                add_person(other, "Late")
                index_contents(other)
        return bool(index.triples.whole().query('ASK { GRAPH ?g { ?s ?p "Late" } }'))

    assert slow.read(read_late)
    slow.close()
    assert len(attempts) == 2
    [second] = generations(store)
    assert second != first


def test_a_generation_that_is_ahead_of_the_catalog_for_good_is_dropped(harbour, store, monkeypatch):
    monkeypatch.setattr(triples, "READER_LAG", 1)
    index_contents(harbour)
    harbour.close()
    [generation] = generations(store)
    ahead = generation.rename(generation.with_name("triples-999999"))
    assert index_contents(harbour) == index_contents(rebuilt(harbour))
    assert not ahead.exists()

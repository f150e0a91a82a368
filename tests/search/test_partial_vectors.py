"""Vectors that are missing never make things worse than none, and a new index takes over those of the last."""

from support import store_resource

from benchmarks import labelled
from memgraph import Memory
from memgraph.features.state.dead_ends import repeated_dead_ends
from memgraph.runtime.embeddings import vector_index_of
from memgraph.search.relevance import relevant
from memgraph.storage.index import cache


def test_a_node_without_a_vector_is_judged_as_by_keyword(memory, store, model, monkeypatch):
    monkeypatch.setenv("MEMGRAPH_EMBEDDING_MODEL", model["MEMGRAPH_EMBEDDING_MODEL"])
    store_resource(memory, "Concept", "Thumbnails", description="Small pictures are slow to draw")
    failed = memory.remember("Clustering and buffering made previews slower", kind="dead_end")

    def compare(view):
        vectors = vector_index_of(session, view)
        vectors._vectors._take([(failed.id, None, None)])
        for judge in (relevant, repeated_dead_ends):
            by_keyword = judge(view, "Cluster and buffer the previews", None)
            assert by_keyword[0].clear
            assert judge(view, "Cluster and buffer the previews", vectors) == by_keyword

    with labelled.opened(store, True) as session:
        session.read(compare)


def test_an_index_of_a_new_layout_embeds_only_what_changed(store, model, monkeypatch):
    from memgraph.search.embeddings.model import Model

    with Memory(store, options=model) as memory:
        store_resource(memory, "Concept", "Garage", description="The car would not start")
        store_resource(memory, "Concept", "Soup", description="Simmer the lentils")
        memory.call("graph_backfill_embeddings")
    monkeypatch.setattr(cache, "_fingerprint", lambda: "0000beef")
    with Memory(store, options=labelled.options(False)) as memory:
        store_resource(memory, "Concept", "Soup", description="Taxes are due in April")
    embedded, embed = [], Model.embed
    monkeypatch.setattr(Model, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    with Memory(store, options=model) as memory:
        assert memory.search("automobile")[0].name == "Garage"
    assert any("Taxes" in text for text in embedded)
    assert not any("would not start" in text for text in embedded)

"""With the real embedding model, the tools see what words alone miss."""

import itertools
import random

import pytest
from planting import nonsense, plant, region

from memgraph import Memory

SOFTWARE = {
    "Schema": "Orders live in one relational table",
    "Indexes": "A btree index speeds up the slow SQL queries",
    "Replicas": "Read replicas take load off the primary database",
    "Pooling": "The connection pool caps database sessions",
    "Load shedding": "When too many requests arrive at once, the excess is rejected so the system is not overwhelmed",
}
GARDEN = {
    "Compost": "Kitchen scraps rot into rich soil",
    "Mulch": "Straw keeps the vegetable beds moist",
    "Aphids": "Ladybirds eat the pests on the roses",
    "Pruning": "Apple trees are cut back in winter",
    "Overload": "If demand spikes beyond capacity, turn away extra traffic to avoid a collapse",
}


@pytest.fixture
def embed(store, model):
    with Memory(store, options=model) as memory:
        yield lambda *graph: plant(store, *graph) and memory.call("graph_backfill_embeddings") and memory


def test_paraphrases_are_alike(embed):
    memory = embed(SOFTWARE | GARDEN, [*itertools.pairwise(SOFTWARE), *itertools.pairwise(GARDEN)])
    pair = {"Load shedding", "Overload"}
    gaps = memory.call("graph_semantic_gaps")
    assert gaps.method == "embeddings" and {node.name for node in gaps.gaps[0].nodes} == pair
    assert memory.call("graph_semantic_gaps", {"use_embeddings": False}).gaps == []
    assert "Load shedding" in [hit.name for hit in memory.call("graph_similar", {"node": "Overload"}).similar]
    bridge = memory.call("graph_bisociate").candidates[0]
    assert bridge.kind == "meaning" and {node.name for node in bridge.nodes} == pair
    assert "not measured" not in str(memory.call("graph_score", {"detailed": True}))
    variations = [GARDEN["Overload"], GARDEN["Compost"]]
    ranked = memory.call("graph_evaluate_variations", {"context": SOFTWARE["Load shedding"], "variations": variations})
    assert ranked.ranked[0].variation == GARDEN["Compost"]


def test_noise_stays_noise(embed):
    dice = random.Random(0)
    words = nonsense(dice, 500)
    islands = [region(dice, 4, "ring", words) for _ in range(8)]
    nodes = {name: text for own, _ in islands for name, text in own.items()}
    assert embed(nodes, [link for _, links in islands for link in links]).call("graph_bisociate").candidates == []

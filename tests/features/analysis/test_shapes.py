"""Every analysis and synthesis tool on graphs of awkward shapes."""

import pytest
from planting import plant

from memgraph.errors import MemgraphError
from memgraph.runtime import runner
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings

SPOKES = [f"Spoke {number}" for number in range(2_000)]
SHAPES = {
    "empty": None,
    "one": ({"Alpha": "It stands alone"}, []),
    "loop": (
        {"Alpha": ("Does it ask itself?", "question")},
        [("Alpha", r, "Alpha") for r in ("answers", "supersedes")],
    ),
    "cycle": (
        dict.fromkeys(("Alpha", "Beta", "Gamma"), "It goes round"),
        [
            (a, r, b)
            for a, b in (("Alpha", "Beta"), ("Beta", "Gamma"), ("Gamma", "Alpha"))
            for r in ("refines", "supersedes")
        ],
    ),
    "hub": (dict.fromkeys(("Alpha", *SPOKES), "It turns the wheel"), [(spoke, "Alpha") for spoke in SPOKES]),
}
ABOUT_A_NODE = [
    ("graph_context", {"nodeId": "Alpha"}),
    ("graph_context", {"nodeId": "Alpha", "compact": False, "show_evolution": True}),
    ("graph_similar", {"node": "Alpha"}),
    ("graph_path", {"from": "Alpha", "to": "Alpha"}),
    ("graph_lookup_external", {"project": "default", "nodeId": "Alpha"}),
    ("graph_global_lookup", {"nodeId": "Alpha"}),
    ("graph_resolve_references", {"nodeId": "Alpha"}),
    ("graph_bisociate", {"focusNodeIds": ["Alpha"]}),
    ("graph_suggest_next", {"focusNodeIds": ["Alpha"], "limit": 50}),
]
ABOUT_THE_GRAPH = [
    *(
        (name, {})
        for name in "graph_skeleton graph_context graph_semantic_gaps graph_centrality graph_thermostat".split()
    ),
    *(
        (name, {})
        for name in "memory_gaps graph_list_external graph_resolve_references graph_discover_grounded".split()
    ),
    ("graph_context_region", {"region_id": 0}),
    ("graph_analyze", {"show_evolution": True}),
    ("graph_score", {"detailed": True}),
    ("graph_search_metadata", {"field": "why", "limit": 5_000}),
    ("graph_list_external", {"project": "default"}),
    ("graph_find_by_reference", {"url": "example"}),
    ("graph_suggest_next", {"task": "the wheel", "limit": 50}),
    ("graph_random", {"edges": 3, "force": True, "cold": True}),
    ("graph_discover", {"source": "graph"}),
    ("graph_bulk_replace", {"find": "it", "replace": "this", "dry_run": True}),
    ("memory_ask", {"question": "what refines Alpha?"}),
]
EXPECTED = {
    "empty": {"graph_skeleton": "0 nodes", "graph_score": "0/100", "graph_thermostat": "SEED (VOID)"},
    "one": {"graph_skeleton": "1 node, 0 links", "graph_analyze": "Unlinked nodes (1)", "graph_centrality": "No node"},
    "loop": {"graph_skeleton": "open: 1 question", "graph_analyze": "-> itself", "graph_context": "answers itself"},
    "cycle": {"graph_analyze": "Cycles (1)", "graph_context": "3 outdated nodes left out"},
    "hub": {
        "graph_skeleton": "2,000 links; Spoke",
        "graph_context": "2,000 neighbours",
        "graph_centrality": "2,000 Alpha",
        "graph_bisociate": "No connection",
        "memory_ask": "2,000 answers",
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_tool_answers_within_the_reply_limit(store, shape):
    if SHAPES[shape]:
        plant(store, *SHAPES[shape])
    replies = {}
    with Session(Settings(store)) as session:
        for tool, params in ABOUT_THE_GRAPH + (ABOUT_A_NODE if SHAPES[shape] else []):
            reply = runner.reply(session, tool, params)
            assert 0 < len(reply) <= 8_000 and reply.count("\n") < 200, tool
            assert "urn:memgraph" not in reply and "None" not in reply, reply
            replies[tool] = replies.get(tool, "") + reply
        for tool, params in () if SHAPES[shape] else ABOUT_A_NODE:
            with pytest.raises(MemgraphError, match="called 'Alpha'"):
                runner.reply(session, tool, params)
    assert len(replies["graph_skeleton"]) <= 600
    for tool, expected in EXPECTED[shape].items():
        assert expected in replies[tool], replies[tool]
    assert bool(SHAPES[shape]) == store.exists()

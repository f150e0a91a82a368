from memgraph.facades.mcp.server import listed_tools
from memgraph.runtime.modes import MODES
from memgraph.runtime.registry import all_operations


def test_every_tool_says_what_it_does_to_the_world():
    hints = {tool.name: tool.annotations for mode in MODES for tool in listed_tools(mode)}
    # The protocol's defaults: not read-only, destructive, open-world.
    changing = {name for name, hint in hints.items() if not hint.read_only_hint}
    destructive = {name for name in changing if hints[name].destructive_hint is not False}
    open_world = {name for name, hint in hints.items() if hint.open_world_hint is not False}
    assert destructive == {"doc_generate", "doc_generate_all"}
    assert open_world == {"graph_backfill_embeddings"}
    assert changing == {name for name in hints if all_operations()[name].writes} | destructive | open_world

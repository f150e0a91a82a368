"""The manual's example in the first release. Never edit it."""

from memgraph import Memory

with Memory("my-store", project="harbour") as memory:
    memory.call("memory_store_resource", {"model": "Project", "properties": {"name": "Harbour"}})
    decision = {
        "title": "Retry with jitter",
        "trigger": "decision",
        "understanding": "Delays double, with random jitter.",
        "why": "Fixed delays made all workers retry at once",
    }
    link = {"from": "$0.id", "to": "Harbour", "type": "affects", "why": "Its queue had the storm"}
    memory.batch(
        [{"tool": "graph_add_concept", "params": decision}, {"tool": "graph_connect", "params": link}],
        message="A retry storm showed the need for backoff",
        agent="planner",
    )
    print(memory.recall("Harbour"))
    assert memory.search("retries")[0].name == "Retry with jitter"
    assert memory.query("SELECT ?n { ?d mem:affects ?p ; mem:name ?n }") == [{"n": "Retry with jitter"}]

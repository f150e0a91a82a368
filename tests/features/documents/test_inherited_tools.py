"""Every tool that the READMEs of the replaced servers name is called over MCP, and its effect is checked.

The calls run in order on one store. A read must say what only the graph could have told it. A write is
followed by a read, whose answer it must have changed.
"""

import asyncio
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from support import ROOT, concept, connect, mcp_client, step, text_of

from memgraph import Memory
from memgraph.runtime.registry import all_operations

POLL, ORDERED = "Poll the queue", "Is the queue ordered?"
HERD, JITTER = "Workers wake in step", "Add jitter to the timer"
CONTEXT_FILE = "---\ndistilled: false\n---\n- [10:00] Technology: Valkey\n  description: A fork of Redis\n"


class Case(NamedTuple):
    tool: str
    params: dict
    expected: str  # a pattern, in the witness's reply if there is one; `<name>` in params is a group of an earlier one
    witness: dict | None = None


def recall(name):
    return step("memory_recall", name=name)


def query(pattern):
    return step("memory_query", sparql=f"SELECT * {{ {pattern} }}")


def link(source, relation, target):
    return {"source_name": source, "relation": relation, "target_name": target}


QUEUE, THEMES = step("solver_queue_status"), step("theme_get_active")
LOCKS, EXPORT = step("solver_check_locks"), step("source_export", sourceId="Report")
BY = {"agentId": "reader", "synthesizes_nodes": [POLL]}

GRAPH = [
    Case(
        "memory_store_resource",
        {"model": "Person", "properties": {"name": "Bo", "role": "pilot"}},
        "pilot",
        recall("Bo"),
    ),
    Case("memory_store_concept", {"concept_type": "Skill", "label": "Sailing"}, r"Sailing \[Skill", recall("Sailing")),
    Case("memory_link", link("Bo", "worksOn", "Harbour"), "<- worksOn Bo", recall("Harbour")),
    Case("memory_recall", {"name": "Bo", "depth": 2}, "worksOn Ada"),
    Case("memory_unlink", link("Bo", "worksOn", "Harbour"), "worldChange", query("?l mem:invalidationKind ?kind")),
    Case(
        "memory_forget",
        {"name": "Sailing", "reason": "Sold the boat"},
        "Sold the boat",
        query("?n mem:invalidationReason ?r"),
    ),
    Case("memory_query", {"sparql": "SELECT ?n { [] a mem:Company ; mem:name ?n }"}, "Northwind"),
    Case("memory_reflect", {}, "Person.{0,3}2|2 Person"),
    Case("memory_distill", {}, "A fork of Redis", recall("Valkey")),
    Case(
        "graph_batch",
        {"commit_message": "Saw a herd", "operations": [concept(HERD, "surprise"), connect("$0.id", POLL)]},
        "origin: Saw a herd",
        recall(HERD),
    ),
    Case(
        "graph_add_concept",
        concept(JITTER, "hypothesis", "Spread the wakeups")["params"],
        "Spread the wakeups",
        recall(JITTER),
    ),
    Case(
        "graph_question",
        {"question": "How much jitter?", "speculation": "A second"},
        "A second",
        recall("How much jitter?"),
    ),
    Case(
        "graph_answer",
        {"question": "How much jitter?", "answer": "A tenth", "explanation": "Tried"},
        "<- answers A tenth",
        recall("How much jitter?"),
    ),
    Case(
        "graph_revise",
        {"node": JITTER, "understanding": "Spread them widely", "why": "Still bunched"},
        "Spread them widely",
        recall(JITTER),
    ),
    Case("node_get_revisions", {"nodeId": JITTER}, "Spread the wakeups"),
    Case("graph_connect", connect(POLL, "Redis", "uses", "A list")["params"], "<- uses Poll", recall("Redis")),
    Case("edge_update", {"from": POLL, "to": "Redis", "explanation": "A stream"}, "A stream", recall("Redis")),
    Case("graph_history", {"node": POLL}, r"uses Redis \[link (?P<edge>\w+)"),
    Case("edge_get_revisions", {"edgeId": "<edge>"}, "A stream"),
    Case("graph_path", {"from": "Ada", "to": "Redis"}, "Harbour.*Poll the queue"),
    Case(
        "graph_disconnect",
        {"from": POLL, "to": "Redis"},
        "uses",
        query("?l mem:linkInvalidatedAt ?t ; mem:linkRelation ?r"),
    ),
    Case("graph_rename", {"node": "Bo", "newName": "Bodil"}, "Bodil", recall("Bo")),
    Case("node_set_metadata", {"node": JITTER, "metadata": {"odds": 0.75}}, "odds: 0.75", recall(JITTER)),
    Case("node_get_metadata", {"node": JITTER, "key": "odds"}, "0.75"),
    Case("node_set_trigger", {"node": JITTER, "trigger": "prediction"}, r"\[prediction", recall(JITTER)),
    Case("graph_find_by_trigger", {"trigger": "prediction", "unresolvedOnly": True}, JITTER),
    Case(
        "graph_archive", {"node": "Northwind", "reason": "Wound up"}, "Wound up", query("?n mem:invalidationReason ?r")
    ),
    Case(
        "graph_supersede",
        {"old": "A tenth", "new_name": "One fifth", "new_understanding": "Measured", "why": "Low"},
        "superseded by One fifth",
        recall("A tenth"),
    ),
    Case(
        "graph_serendipity",
        {"name": "Herds hide disorder", "synthesis": "Bunched workers race", "source_elements": [HERD, ORDERED]},
        "Herds hide disorder",
        recall(ORDERED),
    ),
    Case(
        "graph_validate",
        {"node": "Herds hide disorder", "insight": "Reproduced twice"},
        "Reproduced twice",
        step("node_get_revisions", nodeId="Herds hide disorder"),
    ),
    Case(
        "graph_decide",
        {
            "question": "What calms the load?",
            "options": [JITTER, POLL],
            "chosen": JITTER,
            "reasoning": "It is one line",
        },
        "It is one line",
        recall(JITTER),
    ),
    Case("graph_semantic_search", {"query": "spread widely"}, JITTER),
    Case("graph_understand", {"task": "Tune the jitter", "workflow": "coding"}, JITTER),
    Case("graph_skeleton", {}, "R0"),
    Case("graph_context", {"nodeId": HERD}, POLL),
    Case("graph_context_region", {"region_id": 0, "project": "bridged"}, "Boiler cycling|Grain storage"),
    Case("graph_similar", {"node": "Ada"}, POLL),
    Case("graph_analyze", {"include": ["questions"]}, ORDERED),
    Case("graph_centrality", {}, POLL),
    Case("graph_score", {}, r"\b[1-9]\d\b.{0,5}100"),
    Case("graph_thermostat", {}, "GAS|LIQUID|SOLID"),
    Case("graph_semantic_gaps", {}, "Lighthouse lamp"),
    Case("graph_suggest_next", {"task": "Settle the order", "creativity": False, "limit": 10, "seed": 1}, ORDERED),
    Case("graph_random", {"nodes": 20, "seed": 1}, HERD),
    Case("graph_chaos", {"text": "Workers poll the queue", "intensity": 1, "seed": 1}, "(?i)marzipan|zeppelin"),
    Case("graph_discover", {"intensity": 1, "seed": 1}, "(?i)marzipan|zeppelin"),
    Case("graph_discover_grounded", {"nodes": 2, "seed": 1}, r"\[\w+ [0-9a-f]{8}\].*\[\w+ [0-9a-f]{8}\]"),
    Case("graph_bisociate", {"project": "bridged"}, "Feedback damping"),
    Case(
        "graph_evaluate_variations",
        {"context": "Workers poll", "variations": ["Workers poll", "Brokers push"]},
        "Brokers push.*Workers poll",
    ),
    Case(
        "graph_add_reference",
        {"node": POLL, "refProject": "bridged", "refNodeId": "Thermostat lag"},
        "reference: bridged/",
        recall(POLL),
    ),
    Case("graph_resolve_references", {"nodeId": POLL}, "Thermostat lag"),
    Case("graph_find_by_reference", {"url": "example.org/lamps"}, "Lighthouse lamp"),
    Case("graph_list_external", {"project": "bridged"}, r"Thermostat lag \[\w+ (?P<far>\w+)"),
    Case("graph_lookup_external", {"project": "bridged", "nodeId": "<far>"}, "Thermostat lag"),
    Case("graph_global_lookup", {"nodeId": "<far>"}, "bridged"),
    Case("project_list", {}, "bridged"),
    Case("project_switch", {"project": "bridged"}, "Thermostat lag", query("?n mem:name ?name")),
]
WRITING = [
    Case(
        "doc_create",
        {"title": "Design", "content": "First words", "isDocRoot": True, "expressesIds": [POLL]},
        "<- expresses Design",
        recall(POLL),
    ),
    Case(
        "doc_revise", {"nodeId": "Design", "content": "Second words", "why": "Better"}, "Second words", recall("Design")
    ),
    Case("doc_read", {"nodeId": "Design", "showRevisions": True}, "Second words.*First words"),
    Case("doc_get_tree", {"rootId": "Design"}, "expresses Poll"),
    Case("doc_generate", {"rootId": "Design"}, "Second words", {"file": "out/design.md"}),
    Case(
        "theme_create",
        {
            "name": "Patience",
            "scope": "arc",
            "idea": "Waiting pays",
            "purpose": "Calm",
            "activationZone": {"startId": "Design"},
        },
        "Patience.*inactive",
        step("theme_get_active", includeInactive=True),
    ),
    Case("theme_activate", {"themeId": "Patience"}, "arc 1 of 7", THEMES),
    Case("theme_get_active", {"scope": "arc"}, "Waiting pays"),
    Case("theme_check_alignment", {"prose": "Waiting, she slept"}, "0.33: waiting"),
    Case("theme_landing", {"themeId": "Patience", "landingQuality": 0.9}, "landed 0.9", THEMES),
    Case("theme_deactivate", {"themeId": "Patience", "reason": "completed"}, "arc 0 of 7", THEMES),
]
TEAM = [
    Case(
        "doc_create", {"title": "tool.py", "content": "print(1)", "isDocRoot": True}, "tool.py", step("doc_list_roots")
    ),
    Case("doc_generate_all", {}, r"print\(1\)", {"file": "out/tool.py"}),
    Case(
        "solver_spawn", {"name": "Sceptic", "role": "validation", "manifest": "Doubt"}, "Sceptic", step("solver_list")
    ),
    Case(
        "solver_delegate",
        {"solver_name": "Sceptic", "input": "Test it"},
        r"Task (?P<task>\w+) for Sceptic, pending",
        QUEUE,
    ),
    Case("solver_list", {}, "1 pending"),
    Case("solver_claim_task", {}, "1 processing", QUEUE),
    Case("solver_complete_task", {"task_id": "<task>", "result": "It holds"}, "1 completed", QUEUE),
    Case("solver_queue_status", {"task_id": "<task>"}, "It holds"),
    Case("solver_lock", {"resource_ids": [POLL], "holder_id": "ann"}, "ann holds Poll", LOCKS),
    Case("solver_unlock", {"holder_id": "ann"}, "No locks", LOCKS),
]
READER = [
    Case(
        "source_load",
        {"title": "Report", "content": "It stalled.\nIt drained.\n"},
        "Report.*pending",
        step("source_list"),
    ),
    Case("source_read", {"sourceId": "Report", "lines": 1}, "It stalled", EXPORT),
    Case("source_position", {"sourceId": "Report"}, "12 of 24"),
    Case("source_list", {}, "Report.*50%"),
    Case("source_commit", {"sourceId": "Report", "thought": "Polling starved"}, "stalled.*Polling starved", EXPORT),
    Case(
        "doc_append_thinking",
        {"sourceId": "Report", "title": "Unease", "thought": "Again?", **BY},
        r"starved.*Again\?",
        EXPORT,
    ),
    Case(
        "doc_insert_thinking",
        {"nodeId": "Report (passage 1)", "atChar": 2, "thought": "Which?", **BY},
        r"It.*Which\?.*stalled",
        EXPORT,
    ),
    Case("source_export", {"sourceId": "Report", "format": "xml"}, "> stalled.\n</passage>"),
]
BY_MODE = {"full": GRAPH, "writing": WRITING, "collaborative_coding": TEAM, "synthetic_reader": READER}


def plant(harbour, store):
    """Two alike but unlinked nodes, and a project in which one idea bears on two regions."""
    cited = {"references": [{"url": "https://example.org/lamps"}]}
    lamps = [
        concept("Lighthouse lamp", understanding="The brass lantern rotates nightly", **cited),
        concept("Beacon upkeep", understanding="Polish the brass lantern nightly"),
    ]
    harbour.batch([*lamps, connect("$0.id", "Redis"), connect("$1.id", ORDERED)], "Lamps")
    regions = (
        ("Thermostat lag", "Boiler cycling", "Radiator valves", "Room sensors", "Pipe insulation"),
        ("Price swings", "Grain storage", "Harvest timing", "Futures contracts", "Export quotas"),
    )
    steps = [concept(name) for region in regions for name in region] + [concept("Feedback damping")]
    steps += [connect(a, b) for region in regions for a in region for b in region if a < b]
    steps += [connect("Feedback damping", region[0]) for region in regions]
    with Memory(store, "bridged") as other:
        other.batch(steps, "Two fields")


async def witnessed(client, witness):
    if "file" in witness:
        return path.read_text(encoding="utf-8") if (path := Path(witness["file"])).exists() else ""
    result = await client.call_tool(witness["tool"], witness["params"])
    return "" if result.is_error else result.content[0].text


async def call(client, tool, params):
    """As a client does: a tool that no mode lists is an operation of graph_batch."""
    if all_operations()[tool].listed_in:
        return await text_of(client, tool, params)
    anchor = [connect("$0.id", HERD)] if tool in ("graph_add_concept", "graph_question") else []
    return await text_of(client, "graph_batch", {"commit_message": tool, "operations": [step(tool, **params), *anchor]})


@pytest.mark.parametrize("mode", BY_MODE)
def test_each_tool_has_its_effect(harbour, store, mode):
    if mode == "full":
        plant(harbour, store)
    Path("words").write_text("marzipan\nzeppelin\n")
    Path("context").mkdir()
    environment = {
        "TOOL_MODE": mode,
        "UG_ANI_DICTIONARY_PATH": str(Path("words").absolute()),
        "MEMGRAPH_OUTPUT_DIR": "out",
        "CLAUDE_CONTEXT_DIR": "context",
        "MEMORY_GRAPH_AUTO_DISTILL": "0",
    }
    Path("context/default__2026-01-01_10-00.md").write_text(CONTEXT_FILE)

    async def run():
        failures, found = [], {}
        async with mcp_client(store, env=environment) as client:
            for tool, params, expected, witness in BY_MODE[mode]:
                before = await witnessed(client, witness) if witness else ""
                given = {k: found.get(v, v) if isinstance(v, str) else v for k, v in params.items()}
                reply = await call(client, tool, given)
                after = await witnessed(client, witness) if witness else reply
                match = re.search(expected, after, re.DOTALL)
                if not match or re.search(expected, before, re.DOTALL):
                    failures.append(f"{tool}: {expected!r} in {after!r}, after {before!r}")
                found |= {f"<{name}>": value for name, value in (match.groupdict() if match else {}).items()}
        return failures

    assert not (failures := asyncio.run(run())), "\n\n".join(failures)


def test_backfill_lets_search_find_a_node_by_meaning(harbour, store):
    pytest.importorskip("onnxruntime", reason="the embeddings extra is not installed")
    if not (model := ROOT / ".tools" / "model").is_dir():
        pytest.skip("the embedding model is missing; .ci/setup-search fetches it")
    harbour.batch([concept("The physician prescribed antibiotics"), connect("$0.id", "Ada")], "A visit")
    assert not harbour.search("doctor gave medicine")
    environment = {"TOOL_MODE": "full", "MEMGRAPH_EMBEDDINGS": "auto", "MEMGRAPH_EMBEDDING_MODEL": str(model)}

    async def run():
        async with mcp_client(store, env=environment) as client:
            await call(client, "graph_backfill_embeddings", {"seconds": 120})
            return await call(client, "graph_semantic_search", {"query": "doctor gave medicine", "limit": 1})

    assert "physician" in asyncio.run(run())


def test_no_named_tool_is_left_out():
    if not (readmes := sorted((ROOT.parent / "shared" / "seeds").glob("00[012]_*"))):
        pytest.skip("the replaced servers' READMEs are not beside this checkout")
    text = "".join(path.read_text(encoding="utf-8") for path in readmes)
    named = set(re.findall(r"\b(?:graph|node|edge|doc|source|project|theme|solver|memory)_[a-z_]+\b", text))
    called = {case.tool for cases in BY_MODE.values() for case in cases} | {"graph_backfill_embeddings"}
    assert len(named) > 80 and named <= called

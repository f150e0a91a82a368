"""The package as users get it, outside the checkout."""

import json
import os
import shutil
import subprocess

import anyio
import installing
import pytest
from support import ROOT, mcp_client, text_of

pytestmark = pytest.mark.installed

EVIDENCE = ("memory_store_resource", {"model": "Task", "properties": {"name": "Boundary test"}})
THINGS = [
    ("memory_store_resource", {"model": "Person", "properties": {"name": "Stuart"}}),
    ("memory_store_resource", {"model": "Project", "properties": {"name": "Windows"}}),
    (
        "memory_link",
        {
            "source_model": "Person",
            "source_name": "Stuart",
            "target_model": "Project",
            "target_name": "Windows",
            "relation": "worksOn",
        },
    ),
]
DECISION = {
    "title": "Half-open intervals",
    "trigger": "decision",
    "understanding": "start <= event < end",
    "why": "Counted twice",
}
BATCH = {
    "commit_message": "A boundary test changed the model",
    "agent_name": "coding-agent",
    "operations": [
        {"tool": "graph_add_concept", "params": DECISION},
        {
            "tool": "graph_connect",
            "params": {"from": "$0.id", "to": "Boundary test", "type": "learned_from", "why": "It failed"},
        },
    ],
}


@pytest.fixture(scope="session", params=["wheel", "sdist", "git"])
def program(request, tmp_path_factory):
    if request.param == "wheel":
        return request.getfixturevalue("installed")
    if request.param == "sdist":
        return installing.install(tmp_path_factory, "sdist", installing.build(tmp_path_factory, "*.tar.gz"))
    if not (ROOT / ".git").exists():
        pytest.skip("this copy is no git repository")
    return installing.install(tmp_path_factory, "git", f"git+{ROOT.as_uri()}")


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("protocol", ["auto", "legacy"])
def test_an_agent_records_and_a_person_gets_it_back(program, protocol, store):
    async def agent():
        async with mcp_client(store, protocol=protocol, command=[program]) as client:
            assert (client.protocol_version == "2026-07-28") == (protocol == "auto")
            for tool, arguments in [EVIDENCE, *THINGS, ("graph_batch", BATCH)]:
                assert "Committed" in await text_of(client, tool, arguments)

    anyio.run(agent)
    memgraph = [program, "--store", store]
    assert "A boundary test changed the model (coding-agent" in run(
        *memgraph, "recall", "Decision", "Half-open intervals"
    )
    assert "worksOn Windows" in run(*memgraph, "recall", "Person", "Stuart", "--depth", "2")
    assert "4 nodes" in run(*memgraph, "reflect")
    assert "Windows" in run(
        *memgraph, "query", "SELECT ?name WHERE { GRAPH ?g { ?n rdf:type mem:Project ; mem:name ?name } }"
    )
    assert any(b"start <= event < end" in path.read_bytes() for path in store.rglob("*.nq"))


def test_through_the_mcp_inspector(program, store):
    inspector = shutil.which("mcp-inspector", path=ROOT / ".tools" / "inspector" / "node_modules" / ".bin")
    if not inspector:
        pytest.skip("run .ci/setup-inspector first")

    def call(tool, arguments):
        pairs = [
            f"{name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in arguments.items()
        ]
        variables = [
            "-e",
            f"MEMGRAPH_STORE={store}",
            "-e",
            f"MEMGRAPH_HOME={os.environ['MEMGRAPH_HOME']}",
            "-e",
            "MEMGRAPH_EMBEDDINGS=off",
        ]
        output = run(
            inspector,
            "--cli",
            program,
            "mcp",
            *variables,
            "--connect-timeout",
            "120000",
            "--method",
            "tools/call",
            "--tool-name",
            tool,
            "--tool-arg",
            *pairs,
        )
        return json.loads(output)["content"][0]["text"]

    call(*EVIDENCE)
    assert "Committed" in call("graph_batch", BATCH)
    assert "learnedFrom Half-open intervals" in call("memory_recall", {"name": "Boundary test", "depth": 2})

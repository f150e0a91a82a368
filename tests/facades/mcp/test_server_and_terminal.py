import json
import subprocess
import sys

import anyio
import psutil
import pytest
from support import MEMGRAPH, cli, commit_files, git, mcp_client, store_resource, text_of

from memgraph import Memory


def person(name):
    return {"model": "Person", "properties": {"name": name}}


def test_two_servers_and_a_terminal_share_a_store(store):
    async def main():
        async with mcp_client(store) as first, mcp_client(store, protocol="legacy") as second:
            async with anyio.create_task_group() as unawaited:
                for number in range(20):
                    unawaited.start_soon(
                        text_of, (first, second)[number % 2], "memory_store_resource", person(f"P{number}")
                    )
            cli("call", "memory_store_resource", json.dumps(person("Typed")), store=store)
            for client in (first, second):
                assert "Person 21" in await text_of(client, "memory_reflect")
            assert "(mcp, " in await text_of(first, "memory_recall", {"name": "P0"})
            assert "Did you mean Typed" in await text_of(first, "memory_recall", {"name": "Typde"}, error=True)
            assert "Unknown tool" in await text_of(second, "nope", error=True)

    anyio.run(main)
    assert len(commit_files(store)) == 21


def test_an_idle_server_that_exits_after_another_wrote_changes_nothing(harbour, store):
    def files():
        return {path: path.read_bytes() for path in commit_files(store)}

    async def main():
        async with mcp_client(store) as idle:
            await text_of(idle, "memory_recall", {"name": "Ada"})
            async with mcp_client(store) as busy:
                await text_of(busy, "memory_store_resource", person("Bo"))
            return files()

    assert anyio.run(main) == files()
    assert harbour.recall("Bo").name == "Bo"


# These are imported before the server starts, by its SPARQL worker, and during a call.
PRINTS_AT_IMPORT = """
import sys
noisy = ("mcp", "pyoxigraph", "rapidfuzz")
sys.addaudithook(lambda event, args: event == "import" and args[0] in noisy and print("banner"))
"""


@pytest.mark.parametrize("ending", ["close", "kill"])
def test_output_is_only_protocol_and_no_process_is_left(harbour, store, ending, tmp_path, monkeypatch):
    before = commit_files(store)
    (tmp_path / "sitecustomize.py").write_text(PRINTS_AT_IMPORT)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    server = subprocess.Popen([*MEMGRAPH, "--store", store, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(**message):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        server.stdin.flush()

    send(
        id=1,
        method="initialize",
        params={"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}},
    )
    assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "memgraph"
    send(method="notifications/initialized")
    send(id=2, method="tools/call", params={"name": "memory_query", "arguments": {"sparql": "ASK {}"}})
    assert json.loads(server.stdout.readline())["result"]["content"][0]["text"] == "true"
    send(id=3, method="tools/call", params={"name": "memory_recall", "arguments": {"name": "Adda"}})
    assert "Did you mean Ada" in json.loads(server.stdout.readline())["result"]["content"][0]["text"]
    workers = psutil.Process(server.pid).children(recursive=True)
    assert workers
    if ending == "kill":
        server.kill()
    assert server.communicate(timeout=60)[0] == b""
    _, alive = psutil.wait_procs(workers, timeout=30)
    assert [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE] == []
    assert commit_files(store) == before


def test_the_replaced_servers_variables(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "graph.nq").write_text("")
    env = {
        "PROJECT_DIR": str(tmp_path / "new"),
        "DEFAULT_PROJECT": "alpha",
        "MEMORY_GRAPH_PATH": str(tmp_path / "old"),
        "TOOL_MODE": "lean",
    }

    async def main():
        async with mcp_client(env=env) as client:
            assert "memgraph import" in await text_of(client, "memory_store_resource", person("Ada"))
            assert "lean mode" in await text_of(client, "graph_history", error=True)

    anyio.run(main)
    assert [path.parts[-4] for path in commit_files(tmp_path / "new")] == ["alpha"]
    assert [path.name for path in (tmp_path / "old").iterdir()] == ["graph.nq"]


def test_exit_codes_and_output(harbour, store):
    assert json.loads(cli("recall", "Person", "Ada", "--json", store=store).stdout)["links"][0]["name"] == "Harbour"
    assert cli("recall", "poll", "the", "queue", store=store).stdout.startswith("Poll the queue [Decision")
    assert "No node is called" in cli("recall", "Nobody", store=store, code=1).stderr
    assert "RED" in cli("call", "memory_store_resource", json.dumps(person("tbd")), store=store, code=2).stderr
    assert "not valid JSON" in cli("call", "memory_recall", "{name: Ada}", store=store, code=2).stderr
    assert "planner: Chose polling" in cli("log", "-n", "1", store=store).stdout
    assert "+ understanding: Workers poll." in cli("show", store=store).stdout


def test_any_script_in_a_locale_that_is_not_utf8(store):
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    name = 'Ολυμπία "山田"'
    cli("call", "memory_store_resource", json.dumps(person(name), ensure_ascii=False), store=store, env=env)
    assert cli("recall", name, store=store, env=env).stdout.startswith(name)
    assert "Ολυμπία".encode() in commit_files(store)[0].read_bytes()


def test_completion_offers_names(harbour, store):
    env = {
        "_MEMGRAPH_COMPLETE": "bash_complete",
        "COMP_WORDS": "memgraph recall Har",
        "COMP_CWORD": "2",
        "MEMGRAPH_STORE": str(store),
    }
    assert cli(env=env).stdout.split() == ["plain,Harbour"]
    assert "_MEMGRAPH_COMPLETE" in cli("completion", "zsh").stdout


@pytest.mark.parametrize(
    "command", [["recall", "Ada"], ["search", "queue"], ["log"], ["reflect"], ["query", "ASK {}"], ["export"]]
)
def test_read_commands_import_nothing_heavy(harbour, store, command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "memgraph", "--store", store, *command],
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "pyoxigraph" in imported
    assert imported.isdisjoint({"mcp", "rdflib", "pyshacl", "onnxruntime"})


def test_where_the_store_is(tmp_path, home):
    def where(folder, *options, **env):
        found = json.loads(cli(*options, "doctor", "--json", cwd=folder, env=env).stdout)
        return found["store"], found["project"]

    repository, namesake = tmp_path / "a" / "shop", tmp_path / "b" / "shop"
    for folder in (repository, namesake):
        (folder / "src").mkdir(parents=True)
        git(folder, "init", "-q")
    git(repository, "commit", "-qm", "Start", "--allow-empty")
    git(repository, "worktree", "add", "-q", tmp_path / "lane")
    personal = str(home / "memgraph" / "store")
    assert where(repository) == where(repository / "src") == where(tmp_path / "lane") != where(namesake)
    assert where(tmp_path.anchor) == (personal, "default")
    assert where(repository, MEMGRAPH_STORE="~/my memory", MEMGRAPH_PROJECT="x") == (str(home / "my memory"), "x")
    assert not list(home.iterdir())

    (repository / ".memgraph").mkdir()
    (repository / ".memgraph" / "config.toml").write_text('default_project = "main"\r\n', encoding="utf-8-sig")
    assert where(repository / "src") == (str(repository / ".memgraph"), "main")
    with Memory(personal) as memory:
        store_resource(memory, "Preference", "Tabs over spaces")
    assert "personal memory" in cli("recall", "Tabs over spaces", cwd=repository).stdout
    assert "Tabs over spaces" in cli("search", "tab", cwd=repository).stdout

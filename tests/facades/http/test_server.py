import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from mcp.types import Implementation
from serving import http, mcp_over_http, person, serve_process, served
from support import ROOT, commit_files, step, store_resource, text_of

from memgraph import InvalidInput, Memory
from memgraph.facades.http.running import listen
from memgraph.facades.http.sessions import SharedSession
from memgraph.facades.http.tokens import Grant
from memgraph.runtime import runner
from memgraph.runtime.settings import Settings
from memgraph.storage.locks import acquire
from memgraph.storage.project import Project
from memgraph.storage.registry import register_store


@pytest.mark.anyio
@pytest.mark.parametrize("protocol", ["auto", "legacy"])
async def test_clients_and_a_local_writer_see_each_other(url, harbour, protocol):
    named = Implementation(name="editor", version="1")
    async with mcp_over_http(f"{url}/mcp", "writer-token", protocol=protocol, client_info=named) as client:
        assert "graph_batch" in [tool.name for tool in (await client.list_tools()).tools]
        await text_of(client, "memory_store_resource", person("Bo Ström"))
        assert "editor" in harbour.call("graph_history", {"limit": 1}).text
        store_resource(harbour, "Person", "Cyra")
        assert "Cyra" in await text_of(client, "memory_recall", {"name": "Cyra"})
    async with mcp_over_http(f"{url}/mcp", "reader-token", protocol=protocol) as client:
        assert "Bo Ström" in await text_of(client, "memory_recall", {"name": "Bo Ström"})
        assert "read-only" in await text_of(client, "memory_store_resource", person("Dee"), error=True)


@pytest.mark.anyio
@pytest.mark.parametrize("protocol", ["auto", "legacy"])
async def test_no_client_changes_the_project_of_another(url, store, protocol):
    async with (
        mcp_over_http(f"{url}/mcp", "writer-token", protocol=protocol) as first,
        mcp_over_http(f"{url}/mcp?project=side", "writer-token", protocol=protocol) as second,
    ):
        assert "Pass `project`" in await text_of(first, "project_switch", {"project": "third"}, error=True)
        await text_of(second, "memory_store_resource", person("Bo"))
        await text_of(first, "memory_recall", {"name": "Bo", "project": "side"})
        await text_of(first, "memory_recall", {"name": "Bo"}, error=True)
        assert "* side" in await text_of(second, "project_list")
        assert "* default" in await text_of(first, "project_list")
    assert not (store / "third").exists()


def test_a_session_belongs_to_the_token_that_opened_it(url):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    headers = {"Accept": "application/json, text/event-stream"}
    with http(url, "writer-token") as owner, http(url, "guest-token") as other:
        opening = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        headers["Mcp-Session-Id"] = owner.post("/mcp", json=opening, headers=headers).headers["mcp-session-id"]
        assert other.delete("/mcp", headers=headers).status_code == 404
        assert owner.delete("/mcp", headers=headers).status_code == 200


def test_the_owners_other_memory_stays_private_unless_asked(harbour, store, home, tmp_path):
    own = home / "memgraph" / "store"
    for place, project, name in (
        (own, "default", "Diary"),
        (own, "work", "Bo"),
        (tmp_path / "far", "default", "Diary"),
    ):
        with Memory(place, project=project) as memory:
            store_resource(memory, "Person", name, role="private confidant" if name == "Diary" else "colleague")
    register_store(home / "memgraph", tmp_path / "far")

    def seen(*arguments, **options):
        calls = [
            ("memory_recall", {"name": "Diary"}),
            ("memory_search", {"text": "Diary"}),
            ("memory_recall", {"name": "Diary", "project": "DEFAULT"}),
            ("memory_query", {"sparql": "SELECT ?r { ?s mem:role ?r }", "projects": ["*"]}),
        ]
        with served(*arguments, **options) as url, http(url) as client:
            return "confidant" in "".join(client.post(f"/call/{tool}", json=params).text for tool, params in calls)

    assert not seen(store)
    assert not seen(own, project="work")
    assert seen(store, personal=True)
    assert seen(own)


def test_a_read_only_server_refuses_every_token(harbour, store):
    with served(store, read_only=True) as url, http(url) as client:
        assert client.post("/call/memory_store_resource", json=person("Bo")).status_code == 403


def test_bad_requests_get_a_reason_and_the_server_carries_on(url):
    with http(url, "writer-token") as client:
        for body in (b"{", b"\xff\xfe\xfd", b"[]", b'{"name": "\\ud800"}', b"[" * 100_000):
            assert client.post("/call/memory_recall", content=body).status_code in (400, 404), body[:20]
            headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
            assert client.post("/mcp", content=body, headers=headers).status_code == 400
        assert "cannot name a project" in client.post("/call/memory_reflect?project=../up").text
        assert "memory_recall" in client.post("/call/memory_recal").text
        assert client.post("/call/memory_recall", json={"name": "Ada"}).json()["text"].startswith("Ada")


def test_a_port_in_use_is_explained():
    with listen("127.0.0.1", 0) as taken, pytest.raises(InvalidInput, match="Choose another with --port"):
        listen("127.0.0.1", taken.getsockname()[1])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to send")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_shutdown_finishes_the_write_under_way_and_leaves_no_process(harbour, store, stop):
    with serve_process(store, "--token", "secret") as (process, url), http(url, "secret") as client:
        assert client.get("/sparql", params={"query": "ASK {}"}).json()["boolean"]
        workers, before, sent = psutil.Process(process.pid).children(), len(commit_files(store)), threading.Event()
        assert workers

        def write():
            def trace(event, details):
                return event == "http11.send_request_body.complete" and sent.set()

            return client.post("/call/memory_store_resource", json=person("Bo"), extensions={"trace": trace})

        with ThreadPoolExecutor() as pool, http(url, "secret") as probe:
            lock = acquire(store / "default" / ".cache" / "write.lock")
            writing = pool.submit(write)
            assert sent.wait(60)
            assert probe.get("/health").status_code == 200
            process.send_signal(stop)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
            assert process.poll() is None
            lock.release()
            assert writing.result().status_code == 200
        assert process.wait(60) == 0
        assert "Traceback" not in process.stderr.read()
    assert len(commit_files(store)) == before + 1
    assert not any(worker.is_running() for worker in workers)


def test_sixteen_clients_lose_nothing():
    command = [sys.executable, "-m", "benchmarks.http_load", "--seconds", "3", "--nodes", "50", "--json"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert report["writes"] >= 16
    assert report["lost"] == report["errors"] == []


def test_batches_that_read_each_others_projects_do_not_deadlock(harbour, store, monkeypatch):
    with Memory(store, project="side") as side:
        store_resource(side, "Person", "Bo")
    both_inside, read = threading.Barrier(2), Project.read
    depth = threading.local()

    def meeting(project, work):
        def inside(index):
            depth.value = getattr(depth, "value", 0) + 1
            if depth.value == 1:
                with suppress(threading.BrokenBarrierError):
                    both_inside.wait(5)
            return work(index)

        return read(project, inside)

    monkeypatch.setattr(Project, "read", meeting)
    server, answered = SharedSession(Settings(store)), []

    def call(project):
        batch = {"operations": [step("project_list")], "commit_message": "m", "project": project}
        answered.append(runner.call(server.for_caller(Grant()), "graph_batch", batch).text)

    threads = [threading.Thread(target=call, args=(name,), daemon=True) for name in ("default", "side")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(20)
    assert len(answered) == 2
    server.close()

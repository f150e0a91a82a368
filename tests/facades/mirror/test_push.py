"""`memgraph push` against a real Oxigraph server, through a proxy that can count, break and limit."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from hashlib import md5
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlencode

import httpx2
import pyoxigraph
import pytest
import yaml
from click.testing import CliRunner
from serving import example, http
from support import MEMGRAPH, cli, commit_files, concept, connect, git, link, store_resource

from benchmarks.corpus import write_store
from memgraph import Memory
from memgraph.app.main import program
from memgraph.facades.http.running import listen
from memgraph.facades.mirror import endpoint
from memgraph.features.transfer.mirror.comparing import same_triples

OXIGRAPH = shutil.which("oxigraph", path=Path(sys.executable).parent) or shutil.which("oxigraph")
pytestmark = pytest.mark.skipif(not OXIGRAPH, reason="the oxigraph package of the dev extra is not installed")


@pytest.fixture(scope="module")
def oxigraph():
    with listen("127.0.0.1", 0) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with (
        subprocess.Popen([OXIGRAPH, "serve", "--bind", address], stderr=subprocess.DEVNULL) as process,
        http(f"http://{address}") as client,
    ):
        try:
            while process.poll() is None:
                with suppress(httpx2.TransportError):
                    client.get("/")
                    break
                time.sleep(0.05)
            yield client
        finally:
            process.kill()


class Proxy(ThreadingHTTPServer):
    """`intercept(handler, field, text)` may answer a request itself, with a status, headers and a body."""

    def __init__(self, oxigraph):
        super().__init__(("127.0.0.1", 0), Handler)
        self.oxigraph, self.updates, self.intercept = oxigraph, [], lambda *request: None

    def forward(self, field, text):
        reply = self.oxigraph.post(f"/{field}", data={field: text}, headers={"Accept": "application/json"})
        return reply.status_code, {}, reply.content

    def select(self, query):
        rows = json.loads(self.forward("query", query)[2])["results"]["bindings"]
        return [[value["value"] for value in row.values()] for row in rows]

    def quads(self):
        dump = self.oxigraph.get("/store", headers={"Accept": "application/n-quads"}).content
        return {quad for quad in parse(dump) if ":mirror:" not in quad.graph_name.value}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        ((field, (text,)),) = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode()).items()
        assert self.path == f"/{field}"
        self.server.updates += [text] * (field == "update")
        status, headers, body = self.server.intercept(self, field, text) or self.server.forward(field, text)
        with suppress(OSError):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(oxigraph, monkeypatch):
    with Proxy(oxigraph) as proxy:
        proxy.forward("update", "DROP ALL")
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("MEMGRAPH_MIRROR_URL", f"http://127.0.0.1:{proxy.server_port}/update")
        yield proxy
        proxy.shutdown()


def run(store, *arguments, code=0):
    done = CliRunner().invoke(program, ["--store", str(store), *arguments], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done


def push(store, *options, code=0):
    return run(store, "push", *options, code=code).output


def parse(document):
    return set(pyoxigraph.parse(document, pyoxigraph.RdfFormat.N_QUADS))


def exported(store):
    """The graphs that keep their names on a mirror."""
    quads = parse(run(store, "export").stdout_bytes)
    return {quad for quad in quads if re.fullmatch(r"urn:memgraph:[0-9a-f]{20}", quad.graph_name.value)}


def test_a_killed_push_carries_on_and_a_second_sends_nothing(store, mirror):
    write_store(store, 200)

    def kill_midway(handler, field, text):
        if field == "update" and len(mirror.updates) == 3:
            process.kill()

    mirror.intercept = kill_midway
    process = subprocess.Popen([*MEMGRAPH, "--store", str(store), "push"], env=os.environ)
    assert process.wait(300) != 0
    mirror.intercept = lambda *request: None
    assert "missing" in push(store, "--verify", code=1)
    shutil.rmtree(store / "default" / ".cache")  # as on another machine
    resumed = json.loads(cli("push", "--json", store=store).stdout)
    assert 0 < resumed["missing"] < resumed["graphs"]
    assert "Verified" in push(store, "--verify")
    assert mirror.quads() == exported(store)
    mirror.updates.clear()
    assert "Nothing to send" in push(store)
    assert mirror.updates == []


def test_only_changes_travel_and_removals_too(harbour, store, mirror):
    assert "would push" in push(store, "--dry-run")
    assert mirror.updates == []
    push(store)
    awkward = 'a "quote" \\u0022 \\\\U0001F600 \\ } ; DROP ALL #\n\t\x01 東京 😀 \u2028'
    store_resource(harbour, "Person", "Ada", role=awkward, age=36, height=1.5, active=True, pets={"cat": 1})
    assert "1 changed and 0 removed" in push(store)
    assert "Northwind" not in mirror.updates[-2]
    assert mirror.select("SELECT ?role { GRAPH ?g { ?p <urn:memgraph:ns:role> ?role } }") == [[awkward]]
    link(harbour, "Ada", "employedBy", "Northwind")
    push(store)
    commit_files(store)[-1].unlink()  # as git revert does
    assert "2 removed" in push(store)
    assert mirror.quads() == exported(store)
    assert "Verified" in push(store, "--verify")


def test_a_store_that_applies_half_a_request(harbour, store, mirror):
    """After a cut at any operation, the next push ends right, even if the project went back meanwhile."""
    push(store)
    wanted = exported(store)
    for cut in range(1, 9):
        store_resource(harbour, "Person", "Ada", role="pilot")

        def apply_some(handler, field, text, cut=cut):
            if field == "update":
                mirror.forward(field, " ;\n".join(text.split(" ;\n")[:cut]))
                return 507, {}, b"Disk full"
            return None

        mirror.intercept = apply_some
        assert "Disk full" in push(store, code=2)
        mirror.intercept = lambda *request: None
        commit_files(store)[-1].unlink()
        push(store)
        assert mirror.quads() == wanted, cut


def test_verify_finds_what_others_changed_and_repair_mends_it(harbour, store, mirror):
    push(store)
    name = "<urn:memgraph:ns:name>"
    mirror.forward(
        "update",
        f'DELETE WHERE {{ GRAPH ?g {{ ?s {name} "Ada" }} }} ; '
        f'INSERT {{ GRAPH ?g {{ ?s {name} "Extra" }} }} WHERE {{ GRAPH ?g {{ ?s {name} "Redis" }} }}',
    )
    mirror.updates.clear()
    assert "2 changed" in push(store, "--verify", code=1)
    assert mirror.updates == []
    assert "2 changed" in push(store, "--repair")
    assert mirror.quads() == exported(store)


def test_projects_share_a_mirror_without_harming_each_other(harbour, store, mirror, tmp_path):
    mirror.forward("update", "INSERT DATA { GRAPH <urn:theirs> { <urn:a> <urn:b> 1 } }")
    twin = tmp_path / "twin"
    with Memory(twin) as other:
        store_resource(other, "Person", "Ada")
    # Both projects then hold graphs with the same ids.
    shared = Path(shutil.copy(commit_files(store)[1], commit_files(twin)[0].parent))
    for place in (store, twin):
        push(place)
    for place in (store, twin):
        assert "Verified" in push(place, "--verify")
    assert len(mirror.select("SELECT ?name { GRAPH ?g { ?g <urn:memgraph:sys:mirrorOf> ?name } }")) == 2
    shared.unlink()
    assert "2 removed" in push(twin)
    assert "Verified" in push(store, "--verify")
    assert mirror.select("SELECT ?o { GRAPH <urn:theirs> { ?s ?p ?o } }") == [["1"]]


def test_a_store_with_limits_of_its_own(harbour, store, mirror, monkeypatch):
    monkeypatch.setattr(endpoint, "_PAUSES_SECONDS", (0,))
    busy = [(503, {}, b"")]

    def limited(handler, field, text):
        if field == "update":
            too_long = "mirrorDigest" in text and len(urlencode({field: text})) > 4_000
            return busy.pop() if busy else (413, {}, b"") if too_long else None
        answer = json.loads(mirror.forward(field, text)[2])
        del answer["results"]["bindings"][7:]
        return 200, {}, json.dumps(answer).encode()

    mirror.intercept = limited
    push(store)
    assert mirror.quads() == exported(store)
    assert "Verified" in push(store, "--verify")
    assert "Nothing to send" in push(store)


@pytest.mark.parametrize("scheme", ["Bearer", "Basic", "Digest"])
def test_credentials(harbour, store, mirror, monkeypatch, scheme):
    def hashed(*parts):
        return md5(":".join(parts).encode()).hexdigest()

    def check(handler, field, text):
        sent = handler.headers.get("Authorization", "")
        said = dict(re.findall(r'(\w+)="?([^",]*)', sent))
        proof = [hashed("ci", "db", "s3cret"), "n", said.get("nc", ""), said.get("cnonce", ""), "auth"]
        accepted = {
            "Bearer": sent == "Bearer s3cret",
            "Basic": sent == "Basic " + base64.b64encode(b"ci:s3cret").decode(),
            "Digest": said.get("response") == hashed(*proof, hashed("POST", handler.path)),
        }[scheme]
        return None if accepted else (401, {"WWW-Authenticate": f'{scheme} realm="db", nonce="n", qop="auth"'}, b"")

    mirror.intercept = check
    assert "MEMGRAPH_MIRROR_TOKEN" in push(store, code=2)
    for name, value in ({"TOKEN": "s3cret"} if scheme == "Bearer" else {"USER": "ci", "PASSWORD": "s3cret"}).items():
        monkeypatch.setenv(f"MEMGRAPH_MIRROR_{name}", value)
    assert "s3cret" not in push(store)
    assert mirror.quads() == exported(store)


def test_it_stands_down_without_a_mirror_whatever_the_store_says(harbour, store, mirror, monkeypatch):
    (store / "config.toml").write_text(f'mirror = "{os.environ["MEMGRAPH_MIRROR_URL"]}"\n')
    assert "holds nothing yet" in push(store.parent / "empty")
    monkeypatch.delenv("MEMGRAPH_MIRROR_URL")
    assert "Standing down: no mirror" in push(store)
    assert "A mirror is required" in push(store, "--require-mirror", code=2)
    assert mirror.updates == []


def test_it_stands_down_off_the_publish_branch(harbour, store, mirror, monkeypatch):
    repository = store.parent
    git(repository, "init", "-b", "main")
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Memory")
    git(repository, "checkout", "-b", "feature")
    git(repository, "commit", "--allow-empty", "-m", "More")
    assert "only main is published" in push(store)
    push(store, "--require-mirror", code=2)
    git(repository, "checkout", "--detach")
    assert "Standing down" in push(store)
    assert mirror.updates == []
    assert "would push" in push(store, "--dry-run", "--allow-any-branch")
    git(repository, "checkout", "--detach", "main")
    assert "would push" in push(store, "--dry-run")
    git(repository, "checkout", "feature")
    monkeypatch.setenv("MEMGRAPH_MIRROR_BRANCH", "feature")
    assert "Pushed" in push(store)


def test_the_workflows_commands_run(harbour, store, mirror):
    step = yaml.safe_load(run(store, "push", "--workflow").stdout)["jobs"]["publish"]["steps"][-1]
    assert all(name in push(store, "--help") for name in step["env"])
    outputs = [run(store, *line.split()[1:]).output for line in step["run"].splitlines()]
    assert [output.split()[0] for output in outputs] == ["Pushed", "Verified:"]


def test_literals_are_compared_by_value():
    def triple(text, datatype):
        return [f'<urn:a> <urn:b> "{text}"^^<http://www.w3.org/2001/XMLSchema#{datatype}>']

    assert same_triples(triple("true", "boolean"), triple("1", "integer"))
    assert same_triples(
        triple("2026-01-01T00:00:00.5Z", "dateTime"), triple("2026-01-01T01:00:00.500+01:00", "dateTime")
    )
    assert not same_triples(triple("1.5", "decimal"), triple("1.51", "decimal"))
    assert not same_triples(triple("2026-01-01T00:00:00.5Z", "dateTime"), triple("2026-01-01T00:00:00Z", "dateTime"))


def test_the_manuals_examples(harbour, store, mirror):
    for line in example("memgraph push --dry-run").splitlines()[1:]:
        run(store, *line.split()[1:])
    assert [sorted(row) for row in mirror.select(example("?manifest"))] == [["Poll the queue", "default"]]


def test_reserved_thoughts_stay_home_in_any_mode(harbour, store, mirror, monkeypatch):
    with Memory(store, mode="synthetic_reader") as reader:
        reader.batch([concept("A private musing", "thinking"), connect("$0.id", "Harbour")], message="Mused")
    monkeypatch.setenv("TOOL_MODE", "synthetic_reader")
    assert b"private musing" in run(store, "export").stdout_bytes
    push(store)
    assert "Northwind" in "".join(mirror.updates)
    assert "private musing" not in "".join(mirror.updates)

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import installing
import pytest
from hypothesis import HealthCheck, settings
from scenarios import write_harbour
from support import MEMGRAPH, MODEL, git

from memgraph import Memory

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_OURS = ("MEMGRAPH_", "MEMORY_GRAPH_", "UG_", "CLAUDE", "ANTHROPIC_", "XDG_", "GIT_")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch HOME and working folder, and none of this machine's own settings."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(_OURS) or name in ("PROJECT_DIR", "DEFAULT_PROJECT", "TOOL_MODE"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("MEMGRAPH_HOME", str(home / "memgraph"))
    monkeypatch.setenv("MEMGRAPH_EMBEDDINGS", "off")
    monkeypatch.setenv("MEMGRAPH_LEARN", "off")  # or init and every session would leave a process behind
    monkeypatch.setenv("MEMGRAPH_HOOK_SECONDS", "60")  # a busy machine must not reach the deadline by accident
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.org")
    monkeypatch.chdir(tmp_path_factory.mktemp("work"))
    return home


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The `memgraph` program, from the wheel, outside the checkout."""
    return installing.install(tmp_path_factory, "wheel", installing.build(tmp_path_factory, "*.whl"))


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def memory(store):
    with Memory(store) as memory:
        yield memory


@pytest.fixture
def harbour(memory):
    """A small invented project, on which the examples of the core operations run."""
    write_harbour(memory)
    return memory


@pytest.fixture
def web_mock():
    """A loopback server that records what reaches it."""

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_error(404)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "my app"
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Begin")
    return folder


@pytest.fixture
def hook(store):
    """Runs the real hook and returns what reaches the model."""

    def run(event, raw=None, *, store=store, **payload):
        given = json.dumps({"session_id": "one", "hook_event_name": event, **payload}).encode() if raw is None else raw
        command = [*MEMGRAPH, *(["--store", str(store)] if store else []), "hook", event]
        done = subprocess.run(command, input=given, capture_output=True, timeout=120)
        assert done.returncode == 0, done.stderr
        if not done.stdout or event == "PreCompact":
            return done.stdout.decode()
        reply = json.loads(done.stdout)
        assert reply["hookSpecificOutput"]["hookEventName"] == event
        return reply["hookSpecificOutput"]["additionalContext"]

    return run


@pytest.fixture
def model(monkeypatch):
    """Options, or environment variables, that turn the real model on."""
    pytest.importorskip("onnxruntime", reason="the embeddings extra is not installed")
    if not (MODEL / "tokenizer.json").exists():
        pytest.skip("the embedding model is missing; .ci/setup-search fetches it")
    monkeypatch.setattr("memgraph.runtime.embeddings._WRITE_SECONDS", 30)  # however busy the machine is
    return {"MEMGRAPH_EMBEDDINGS": "auto", "MEMGRAPH_EMBEDDING_MODEL": str(MODEL)}


@pytest.fixture(scope="session")
def cluster():
    pytest.importorskip("psycopg", reason="the postgres extra is not installed")
    from benchmarks.cluster import find_programs, running_cluster

    if not (programs := find_programs()):
        pytest.skip("PostgreSQL is missing; .ci/setup-postgres installs it")
    with running_cluster(programs, fsync=False) as cluster:
        yield cluster

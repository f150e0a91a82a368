import os

import installing
import pytest
from hypothesis import HealthCheck, settings
from support import link, store_resource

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
    for model, name in (("Person", "Ada"), ("Project", "Harbour"), ("Company", "Northwind"), ("Technology", "Redis")):
        store_resource(memory, model, name)
    link(memory, "Ada", "worksOn", "Harbour")
    poll = {"title": "Poll the queue", "trigger": "decision", "understanding": "Workers poll.", "why": "It is simple"}
    memory.batch(
        [
            {"tool": "graph_add_concept", "params": poll},
            {
                "tool": "graph_connect",
                "params": {"from": "$0.id", "to": "Harbour", "type": "affects", "why": "Its queue"},
            },
            {"tool": "graph_question", "params": {"question": "Is the queue ordered?"}},
            {"tool": "graph_connect", "params": {"from": "$2.id", "to": "$0.id", "type": "questions", "why": "Order"}},
        ],
        message="Chose polling for the first version",
        agent="planner",
    )
    return memory

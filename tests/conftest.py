import os

import installing
import pytest
from hypothesis import HealthCheck, settings
from scenarios import write_harbour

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
    write_harbour(memory)
    return memory

import json
import subprocess

import pytest
from support import MEMGRAPH, git


@pytest.fixture(autouse=True)
def patient_hooks(monkeypatch):
    """A busy test machine must not reach the deadline by accident."""
    monkeypatch.setenv("MEMGRAPH_HOOK_SECONDS", "60")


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
        if event == "Stop":
            assert reply["decision"] == "block"
            return reply["reason"]
        assert reply["hookSpecificOutput"]["hookEventName"] == event
        return reply["hookSpecificOutput"]["additionalContext"]

    return run

import json

import pytest
from support import git

from memgraph.facades.hooks.dispatch import answer
from memgraph.facades.hooks.hook import Host
from memgraph.facades.shared.environment import read_settings
from memgraph.runtime import runner
from memgraph.runtime.session import Session

JOBS = "MAX_BATCH = 40\nWIDTH = 80\n\n\ndef flush(rows):\n    return rows[:MAX_BATCH]\n"


class Agent:
    """An agent at work in a repository with a memory. Its hooks run in this process."""

    def __init__(self, root, session):
        self.root = root
        self.session = session

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def call(self, tool, **arguments):
        return runner.call(self.session, tool, arguments, agent="codex")

    def remember(self, text, *files, **more):
        return self.call("memory_remember", text=text, files=files, **more)

    def send(self, event, client, payload):
        """The reply as the client reads it."""
        output = answer(event, client, lambda: payload, Host(session=self.session))
        return json.loads(output) if output else None

    def hook(self, event, **payload):
        reply = self.send(event, "claude-code", {"session_id": "one", "cwd": str(self.root), **payload})
        return reply["hookSpecificOutput"]["additionalContext"] if reply else ""

    def uses(self, tool, path, **payload):
        return self.hook("PostToolUse", tool_name=tool, tool_input={"file_path": str(self.root / path)}, **payload)

    def runs(self, command, **payload):
        return self.hook("PostToolUse", tool_name="Bash", tool_input={"command": command}, **payload)

    def fails(self, output, **payload):
        error = f"Exit code 1\n{output}"
        return self.hook("PostToolUseFailure", tool_name="Bash", tool_input={"command": "make"}, error=error, **payload)


@pytest.fixture
def agent(repository, home, monkeypatch):
    monkeypatch.setenv("MEMGRAPH_LEARN", "off")
    (repository / ".memgraph").mkdir()
    with Session(read_settings(folder=repository)) as session:
        agent = Agent(repository, session)
        agent.write("src/jobs.py", JOBS)
        agent.write("src/other.py", "OTHER = 1\n")
        git(repository, "add", "-A")
        git(repository, "commit", "-qm", "Add jobs")
        yield agent
    log = home / "memgraph" / "hooks" / "log.jsonl"
    assert not log.exists() or '"failure"' not in log.read_text(), log.read_text()

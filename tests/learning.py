"""A repository with a past, and transcripts, for the tests of `learn`."""

import json
import os
import re
import subprocess
import time
import uuid
from datetime import UTC, datetime, timedelta

from support import write

from memgraph.facades.shared.environment import read_settings
from memgraph.facades.shared.learning import wanted_sources
from memgraph.features.learn import running
from memgraph.graph.learned import LEARNED
from memgraph.runtime import runner
from memgraph.runtime.session import Session


class Past:
    def __init__(self, root, home):
        self.root, self.home = root, home
        self._time = datetime.now(UTC).replace(microsecond=0) - timedelta(days=20)

    def write(self, path, text):
        return write(self.root / path, text)

    def git(self, *arguments, author="test"):
        self._time += timedelta(minutes=1)
        env = {**os.environ, "GIT_AUTHOR_DATE": self._time.isoformat(), "GIT_AUTHOR_NAME": author}
        done = subprocess.run(["git", *arguments], cwd=self.root, env=env, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def commit(self, message, *paths, author="test"):
        for path in paths:
            self.write(path, f"{path}\n{uuid.uuid4()}\n")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, author=author)
        return self.git("rev-parse", "HEAD")

    @property
    def claude_folder(self):
        return self.home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.root))

    def transcript(self, name, *rows, day="2026-03-01", folder=None, cwd=None):
        """Text alternates between user and agent. A dict is a row of its own."""
        lines, spoken = [], 0
        for row in rows:
            if isinstance(row, str):
                row = agent({"type": "text", "text": row}) if spoken % 2 else user(row)
                spoken += 1
            said_at = f"{day}T10:{len(lines) % 60:02}:00.000Z"
            lines.append(json.dumps({"cwd": str(cwd or self.root), "timestamp": said_at, **row}))
        file = (folder or self.claude_folder) / f"{name}.jsonl"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return file

    def session(self):
        return Session(read_settings(folder=self.root))

    def learn(self, *transcripts, dry_run=False):
        with self.session() as session:
            return running.learn(session.for_call(dry_run=dry_run), wanted_sources(*transcripts))

    def call(self, tool, **arguments):
        with self.session() as session:
            return runner.call(session, tool, arguments)

    def nodes(self, *, current=False):
        """The content of the learned nodes that are not forgotten, oldest first."""

        def look(view):
            found = view.nodes(f"WHERE {LEARNED} AND NOT forgotten ORDER BY created, number")
            return [view.content(node.id) for node in found if not current or view.is_current(node)]

        with self.session() as session:
            return session.read(look, running.local_project(session)[1])

    def texts(self):
        return [node.text("understanding") for node in self.nodes()]

    def names(self, **options):
        return [node.text("name") for node in self.nodes(**options)]

    def wait_for(self, words):
        """Until a background run has learned a node that has these words."""
        deadline = time.monotonic() + 60
        while words not in " ".join(self.names() + self.texts()):
            assert time.monotonic() < deadline, f"{words} was not learned"
            time.sleep(0.2)

    def stored_files(self):
        return sorted((self.home / "memgraph").glob("store/*/commits/*/*.nq"))


def user(content, **more):
    return {"type": "user", "message": {"role": "user", "content": content}, **more}


def agent(*blocks, **more):
    return {"type": "assistant", "message": {"role": "assistant", "content": list(blocks)}, **more}


def tool_use(name, **given):
    return agent({"type": "tool_use", "id": name, "name": name, "input": given})


def tool_result(name, text):
    return user([{"type": "tool_result", "tool_use_id": name, "content": text}])


def record(title="Use a queue", status="Accepted", decision="We will use a queue.", more=""):
    return (
        f"# {title}\n\nDate: 2024-05-06\n\n## Status\n\n{status}\n\n## Context\n\nJobs get lost.\n\n"
        f"## Decision\n\n{decision}\n\n## Consequences\n\nOne more service.\n{more}"
    )

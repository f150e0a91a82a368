import pytest
from support import git, store_resource, write

from memgraph import Memory

QUEUE = '''\
"""The job queue."""

MAX_BATCH = 40
WIDTH = 40


class Queue:
    def flush(self, rows):
        for row in rows[:MAX_BATCH]:
            self.send(row, retries=3)
        return len(rows)

    def close(self):
        self.socket.shutdown("both")
'''


class Work:
    """A git repository with a memory in it."""

    def __init__(self, root, memory):
        self.root = root
        self.memory = memory

    def write(self, path, text):
        write(self.root / path, text)

    def edit(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        self.write(path, text.replace(old, new))

    def git(self, *arguments):
        return git(self.root, *arguments)

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "-qm", message)

    def note(self, text, *files, name=None):
        properties = {"name": name or text, "description": text}
        return self.memory.call("memory_store_resource", {"model": "Pattern", "properties": properties, "files": files})

    def old_style_note(self, text, **properties):
        return store_resource(self.memory, "Pattern", text, description=text, **properties)

    def changes(self):
        return [change for entry in self.memory.call("memory_stale")["stale"] for change in entry["changes"]]


@pytest.fixture
def work(repository):
    with Memory(repository / ".memgraph") as memory:
        work = Work(repository, memory)
        work.write("src/jobs.py", QUEUE)
        work.commit()
        yield work

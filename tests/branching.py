"""A store in a git repository."""

from support import git

from memgraph import Memory


class Repository:
    """A git repository with a Memory that stays open, as a running server's would."""

    def __init__(self, folder):
        self.folder, self.store = folder, folder / ".memgraph"
        self.memory = Memory(self.store)

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Work", "--allow-empty")

    def diverge(self, ours, theirs):
        self.commit()
        self.git("checkout", "-qb", "side")
        theirs(self.memory)
        self.commit()
        self.git("checkout", "-q", "main")
        ours(self.memory)
        self.commit()
        self.git("merge", "-q", "--no-edit", "side")
        return self.memory

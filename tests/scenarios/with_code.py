from pathlib import Path

from support import git


def prepare(memory):
    """Makes the working folder a repository, with a note that has gone stale."""
    git(Path.cwd(), "init", "-q")
    code = Path("jobs.py")
    code.write_text("MAX_BATCH = 40\n")
    note = memory.remember("MAX_BATCH is 40, as the gateway drops more", files=["jobs.py"])
    code.write_text("MAX_BATCH = 100\n")
    return {"memory_confirm": {"node": note.id}, "memory_stale": {}}

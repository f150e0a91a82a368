"""A process that writes, and says on standard output what was acknowledged."""

import os
import sys

from memgraph import Memory
from memgraph.storage.index import triples

asks_sparql = False


def write_pair(memory, name):
    """A batch that is easy to see half of."""
    operations = [
        {
            "tool": "memory_store_resource",
            "params": {
                "model": "Person",
                "properties": {"name": "Shared", name: "x"} if name.endswith("0") else {"name": "Shared"},
            },
        },
        {"tool": "memory_store_resource", "params": {"model": "Task", "properties": {"name": name}}},
        {"tool": "memory_link", "params": {"source_name": name, "relation": "assignedTo", "target_name": "Shared"}},
    ]
    memory.batch(operations, name)
    os.write(1, f"{name}\n".encode())
    if asks_sparql:
        memory._session.read(lambda view: view.index.triples.whole() is None)
        memory._session.read(lambda view: view.index.triples.close())


def publish_often():
    """After each write, open the triples as a new SPARQL worker does, which publishes if they lag."""
    global asks_sparql
    asks_sparql = True
    triples.READER_LAG = 5


def die_at_step(step):
    """Exit without any clean-up before the step-th line that the commit and publish paths run."""
    files = ("durable.py", "locks.py", "project.py", "generations.py", "cache.py")
    seen = set()

    def trace(frame, event, argument):
        if not frame.f_code.co_filename.endswith(files) or "memgraph" not in frame.f_code.co_filename:
            return None
        if event == "line":
            seen.add((frame.f_code, frame.f_lineno, frame.f_back.f_code))
            if len(seen) == step:
                os._exit(9)
        return trace

    import threading

    threading.settrace(trace)
    sys.settrace(trace)


if __name__ == "__main__":
    store, prefix, amount, *options = sys.argv[1:]
    if "publish-often" in options:
        publish_often()
    with Memory(store) as memory:
        for number in range(int(amount)):
            write_pair(memory, f"{prefix}n{number}")

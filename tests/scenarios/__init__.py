"""What each operation's example needs to run. Each module here has `prepare(memory)`, which returns arguments."""

import importlib
import pkgutil
import shutil

from support import link, step, store_resource

from memgraph import Memory
from memgraph.runtime.registry import all_operations


def write_harbour(memory):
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


def copy_store(store, target):
    return shutil.copytree(store, target, ignore=shutil.ignore_patterns(".cache"))


def examples(store, folder):
    """For each operation, a store in which it can run and its arguments. `store` holds `write_harbour`."""
    found = {name: (store, dict(operation.example)) for name, operation in all_operations().items()}
    for module in pkgutil.iter_modules(__path__):
        scenario = importlib.import_module(f"{__name__}.{module.name}")
        prepared = copy_store(store, folder / module.name)
        with Memory(prepared, mode=getattr(scenario, "MODE", "full")) as memory:
            found |= {name: (prepared, params) for name, params in scenario.prepare(memory).items()}
    return found


def as_call(operation, params):
    """A new reasoning node needs a link in the same batch."""
    steps = [step(operation.name, **params)]
    if operation.name in ("graph_add_concept", "graph_question"):
        steps.append(step("graph_connect", from_="$0.id", to="Harbour", why="It is about it"))
    nested = operation.nested_only or len(steps) > 1
    return ("graph_batch", {"operations": steps, "commit_message": "m"}) if nested else (operation.name, params)


def mode_for(operation):
    return "full" if "full" in operation.modes else min(operation.modes)

"""Uses the library, and prints what that changed in the process. With `ready`, rdflib was the application's first."""

import asyncio
import gc
import json
import locale
import logging
import os
import random
import signal
import socket
import sqlite3
import sys
import threading
import warnings
from pathlib import Path

import psutil

if "ready" in sys.argv:
    import rdflib
    import rdflib.plugins.sparql

    rdflib.NORMALIZE_LITERALS = False

if "numpy" in sys.argv:
    import numpy  # noqa: F401


def state():
    known = logging.root.manager.loggerDict.values()
    loggers = [logging.root, *(logger for logger in known if isinstance(logger, logging.Logger))]
    found = {
        # A NullHandler on its own logger is how a library stays silent.
        f"logger {logger.name}": [logger.level, handlers, logger.filters, logger.propagate, logger.disabled]
        for logger in loggers
        for handlers in [[handler for handler in logger.handlers if not isinstance(handler, logging.NullHandler)]]
        if logger.level or handlers or logger.filters or not logger.propagate or logger.disabled
    }
    found |= {f"warnings filter {entry}": True for entry in warnings.filters}
    found |= {f"variable {name}": value for name, value in os.environ.items()}
    found |= {
        "logging": [logging.root.manager.disable, logging.getLoggerClass(), logging.getLevelNamesMapping()],
        "showwarning": warnings.showwarning,
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "gc": [gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), gc.callbacks],
        "path": sys.path,
        "interpreter": [sys.getrecursionlimit(), sys.getswitchinterval(), sys.get_int_max_str_digits()],
        "hooks": [sys.excepthook, sys.unraisablehook, threading.excepthook, sys.stdout, sys.stderr],
        "folder": os.getcwd(),
        "locale": locale.setlocale(locale.LC_ALL),
        "random": hash(random.getstate()),
        "sockets": socket.getdefaulttimeout(),
        "sqlite": [sqlite3.adapters, sqlite3.converters],
        "threads": [threading.stack_size(), sorted(thread.name for thread in threading.enumerate())],
        "processes": psutil.Process().children(),
    }
    if "ready" in sys.argv:
        sparql, term = rdflib.plugins.sparql, rdflib.term
        found |= {
            "rdflib": [rdflib.NORMALIZE_LITERALS, rdflib.DAWG_LITERAL_COLLATION],
            "rdflib sparql": [sparql.SPARQL_LOAD_GRAPHS, sparql.SPARQL_DEFAULT_GRAPH_UNION, sparql.CUSTOM_EVALS],
            "rdflib functions": sparql.operators._CUSTOM_FUNCTIONS,
            "rdflib plugins": {key: plugin.module_path for key, plugin in rdflib.plugin._plugins.items()},
            "rdflib literals": [term._toPythonMapping, term.XSDToPython, term._GenericPythonToXSDRules],
            "rdflib methods": [dict(vars(kind)) for kind in (term.Literal, rdflib.Graph)],
        }
    return {name: repr(value) for name, value in found.items()}


before = state()

from memgraph import AsyncMemory, Memory  # noqa: E402

SHAPE = """@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix mem: <urn:memgraph:ns:> .
[] a sh:NodeShape ; sh:targetClass mem:Decision ; sh:property [ sh:path mem:name ; sh:minCount 1 ] ."""
Path("store/default/shapes").mkdir(parents=True)
Path("store/default/shapes/own.ttl").write_text(SHAPE)

for user in (None, "ada"):
    with Memory("store", user=user) as memory:
        note = memory.remember("Retry with jitter", kind="decision", why="Fixed delays keep workers in step")
        assert memory.search("jitter") and memory.recall(note.id) and memory.query("ASK { ?s ?p ?o }")
        assert memory.tools() and memory.call("graph_analyze")


async def main():
    async with AsyncMemory("store") as memory:
        await memory.remember("Ferries stop at ten")


asyncio.run(main())
assert not {"anthropic", "langgraph", "mcp"} & sys.modules.keys()
after = state()
print(
    json.dumps(
        {name: [before.get(name), after.get(name)] for name in before | after if before.get(name) != after.get(name)}
    )
)

"""Everything public, one name per line. `python tests/release/surface.py` adds what is new to surface.txt."""

import inspect
import re
import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1] / "scripts"))
RECORD = HERE / "surface.txt"
VARIABLE = re.compile(r'"((?:MEMGRAPH|MEMORY_GRAPH|UG)_[A-Z_]*[A-Z]|TOOL_MODE|PROJECT_DIR|DEFAULT_PROJECT)"')


def methods_of(public):
    names = set()
    for method, function in inspect.getmembers(public, inspect.isfunction):
        if not method.startswith("_") or method == "__init__":
            for position, parameter in enumerate(inspect.signature(function).parameters.values()):
                place = position if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else "keyword"
                names.add(f"python {public.__name__}.{method} {place} {parameter.name}")
    return names


def surface():
    from mcp.server import Server
    from tool_reference import all_commands

    import memgraph
    from memgraph.anthropic import MemgraphMemoryTool
    from memgraph.facades.http.app import team_app
    from memgraph.facades.web.api import METHODS
    from memgraph.facades.web.app import web_routes
    from memgraph.langgraph import MemgraphStore
    from memgraph.limits import Limits
    from memgraph.runtime.registry import all_operations

    names = {f"python {name}" for name in memgraph.__all__} | {f"limit {name}" for name in Limits._fields}
    for public in (memgraph.Memory, memgraph.AsyncMemory):
        names |= methods_of(public)
    for adapter in (MemgraphStore, MemgraphMemoryTool):  # their other methods are their frameworks'
        names |= {name for name in methods_of(adapter) if ".__init__ " in name}
    for tool, operation in all_operations().items():
        names |= {f"tool {tool} in {mode}" for mode in operation.modes}
        names |= {f"tool {tool} takes {name}" for name in (*operation.parameters, *operation.aliases)}
        names |= {f"tool {tool} may omit {name}" for name, p in operation.parameters.items() if not p.required}
    for context in all_commands():
        names.add(f"command {context.command_path}")
        for parameter in context.command.params:
            for flag in (*parameter.opts, *parameter.secondary_opts):
                spelled = f"command {context.command_path} {flag if flag.startswith('-') else 'ARGUMENT'}"
                names |= {spelled, *(f"{spelled} {choice}" for choice in getattr(parameter.type, "choices", ()))}
    routes = [route.path for route in team_app(Server("memgraph"), web_routes(None)).routes]
    routes += [f"/api/{name}" for name in METHODS]
    names |= {f"route {path}" for path in routes if ":path}" not in path}  # the page's own files may change
    sources = (path.read_text(encoding="utf-8") for path in Path(memgraph.__file__).parent.rglob("*.py"))
    return names | {f"variable {name}" for source in sources for name in VARIABLE.findall(source)}


def recorded():
    """The file groups names by their leading words."""
    lines = (line.rpartition(": ") for line in RECORD.read_text(encoding="utf-8").splitlines())
    return {f"{start} {end}" for start, _, ends in lines for end in ends.split()}


if __name__ == "__main__":
    groups = {}
    for name in sorted(surface() | (recorded() if RECORD.exists() else set())):
        start, _, end = name.rpartition(" ")
        groups.setdefault(start, []).append(end)
    RECORD.write_text(
        "".join(f"{start}: {' '.join(ends)}\n" for start, ends in sorted(groups.items())), encoding="utf-8"
    )

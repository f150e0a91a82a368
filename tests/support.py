"""Helpers that drive memgraph as its users do."""

import os
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).parents[1]
MODEL = ROOT / ".tools" / "model"
MEMGRAPH = [sys.executable, "-m", "memgraph"]


def store_resource(memory, model, name, **properties):
    return memory.call("memory_store_resource", {"model": model, "properties": {"name": name, **properties}})


def link(memory, source, relation, target, **more):
    return memory.call("memory_link", {"source_name": source, "relation": relation, "target_name": target, **more})


def step(tool, /, **params):
    return {"tool": tool, "params": {name.removesuffix("_"): value for name, value in params.items()}}


def concept(title, trigger="analysis", understanding=None, why="It matters", **more):
    return step(
        "graph_add_concept", title=title, trigger=trigger, understanding=understanding or title, why=why, **more
    )


def connect(source, target, relation="refines", why="They belong together"):
    return step("graph_connect", from_=source, to=target, type=relation, why=why)


def commit_files(store):
    return sorted(Path(store).glob("*/commits/**/*.nq"), key=lambda path: path.name)


def files_with(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def write(path, content, encoding="utf-8"):
    """Text or bytes, with line ends as given."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def symlink(path, target):
    """Windows allows these only in Developer Mode; without it, the test is skipped."""
    with suppress(OSError):
        path.symlink_to(target)
    if not path.is_symlink():
        import pytest

        pytest.skip("symbolic links cannot be made here")


def cli(*arguments, store=None, code=0, env=None, cwd=None, stdin=None):
    """Run the real program and check its exit code."""
    command = [*MEMGRAPH, *(["--store", store] if store else []), *arguments]
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=300,
        input=(stdin or "").encode(),
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def run(*arguments, code=0):
    """Like `cli`, but in this process. Returns what was printed."""
    from click.testing import CliRunner

    from memgraph.app.main import program

    done = CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.output


def git(folder, *arguments):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@asynccontextmanager
async def mcp_client(store=None, *, protocol="auto", env=None, command=MEMGRAPH):
    """The SDK's client on a real stdio server. `protocol` is "auto" or "legacy"."""
    from mcp import Client, StdioServerParameters

    arguments = [*map(str, command[1:]), *(["--store", str(store)] if store else []), "mcp"]
    server = StdioServerParameters(command=str(command[0]), args=arguments, env={**os.environ, **(env or {})})
    async with Client(server, mode=protocol) as client:
        yield client


async def text_of(client, tool, arguments=None, *, error=False):
    result = await client.call_tool(tool, arguments or {})
    text = "\n".join(block.text for block in result.content)
    assert bool(result.is_error) == error, text
    return text

"""Sets itself up, and follows one note from being remembered to going stale. Then it shows a fuller memory."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bootstrap import run_in_venv
from example_project import CALLS

MEMGRAPH = [sys.executable, "-m", "memgraph"]
GOTCHA = "MAX_BATCH is 40 because the gateway drops larger batches"


def run(folder: Path, *arguments: str, status: int = 0) -> None:
    print("$ memgraph", subprocess.list2cmdline(arguments), flush=True)
    if subprocess.run([*MEMGRAPH, *arguments], cwd=folder).returncode != status:
        sys.exit("That did not end as expected.")


def tell_hook(folder: Path, tool: str, file: Path) -> None:
    """Sends what Claude Code sends after a tool has run, and prints what the agent would be told."""
    event = {"session_id": "example", "cwd": str(folder), "tool_name": tool, "tool_input": {"file_path": str(file)}}
    command = [*MEMGRAPH, "hook", "PostToolUse"]
    done = subprocess.run(command, cwd=folder, input=json.dumps(event).encode(), stdout=subprocess.PIPE, check=True)
    print(json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"], flush=True)


def follow_a_note(folder: Path) -> None:
    (folder / ".memgraph").mkdir(parents=True)
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    code = folder / "jobs.py"
    code.write_text("MAX_BATCH = 40\n")
    run(folder, "remember", GOTCHA, "--kind", "gotcha", "--file", "jobs.py")
    print("\n# In a later session, the agent opens jobs.py and is told:")
    tell_hook(folder, "Read", code)
    print("\n# It raises the limit to 100, and is told:")
    code.write_text("MAX_BATCH = 100\n")
    tell_hook(folder, "Edit", code)
    print()
    run(folder, "stale", status=1)


async def record(folder: Path) -> None:
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(command=MEMGRAPH[0], args=[*MEMGRAPH[1:], "mcp"], cwd=folder, env=dict(os.environ))
    async with Client(server) as client:
        for tool, arguments in CALLS:
            if (result := await client.call_tool(tool, arguments)).is_error:
                sys.exit(f"{tool} failed: {result.content}")


def show_a_fuller_memory(folder: Path) -> None:
    import anyio

    (folder / ".memgraph").mkdir(parents=True)
    anyio.run(record, folder)
    print(f"\n# Another invented project, recorded in {len(CALLS)} commits over MCP")
    for arguments in (["recall", "Person", "Ada", "--depth", "2"], ["recall", "Poll the jobs table"], ["orient"]):
        print()
        run(folder, *arguments)


def main() -> None:
    for name in [name for name in os.environ if name.startswith("MEMGRAPH_")]:
        del os.environ[name]
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # Your own memory is neither read nor written.
        os.environ.update(MEMGRAPH_HOME=str(Path(scratch, "home")), MEMGRAPH_EMBEDDINGS="off")
        follow_a_note(Path(scratch, "shop"))
        show_a_fuller_memory(Path(scratch, "harbour"))


if __name__ == "__main__":
    if "--installed" in sys.argv:
        main()
    else:
        sys.exit(run_in_venv("", __file__, "--installed"))

"""Sets itself up, records an invented project through the MCP server, and recalls it in the terminal."""

import shutil
import subprocess
import sys

from bootstrap import ROOT, run_in_venv
from example_project import CALLS

STORE = ROOT / ".tools" / "example"
MEMGRAPH = [sys.executable, "-m", "memgraph", "--store", str(STORE), "--project", "default"]


async def record() -> None:
    from mcp import Client, StdioServerParameters

    async with Client(StdioServerParameters(command=MEMGRAPH[0], args=[*MEMGRAPH[1:], "mcp"])) as client:
        for tool, arguments in CALLS:
            if (result := await client.call_tool(tool, arguments)).is_error:
                sys.exit(f"{tool} failed: {result.content}")


def main() -> None:
    import anyio

    shutil.rmtree(STORE, ignore_errors=True)
    anyio.run(record)
    print(f"Recorded {len(CALLS)} commits over MCP in {STORE}")
    for arguments in (["recall", "Person", "Ada", "--depth", "2"], ["recall", "Poll the jobs table"], ["orient"]):
        print("\n$ memgraph", subprocess.list2cmdline(arguments), flush=True)
        subprocess.run([*MEMGRAPH, *arguments], check=True)


if __name__ == "__main__":
    if "--installed" in sys.argv:
        main()
    else:
        sys.exit(run_in_venv("", __file__, "--installed"))

"""The web UI's first view in headless Chromium: bytes transferred and time until it shows, by size of store.

python -m benchmarks.web --nodes 1000 100000
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from playwright.sync_api import Browser, sync_playwright

from benchmarks.corpus import item, seeded_store
from benchmarks.measuring import MEMGRAPH, Samples, environment, run

MOST_BYTES, MOST_SLOWDOWN = 1_000_000, 3.0
_TRANSFERS = "performance.getEntries().filter(e => e.transferSize).map(e => [e.name, e.transferSize, e.duration])"


class Load(NamedTuple):
    milliseconds: float
    api_milliseconds: float
    data_bytes: int
    all_bytes: int


@contextmanager
def _server(nodes: int) -> Iterator[str]:
    command = [*MEMGRAPH, "--store", str(seeded_store(nodes))]
    run([*command, "search", item(0).name])  # builds the index
    with subprocess.Popen(
        [*command, "ui", "--no-browser"],
        env=environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def _load(browser: Browser, address: str, view: str, nodes: int) -> Load:
    """With an empty cache. A timing counts only once the page shows the right number of nodes."""
    with browser.new_context() as context:
        page = context.new_page()
        start = time.perf_counter()
        page.goto(f"{address}#/{'' if view == 'home' else view}", wait_until="commit")
        page.get_by_text(f"{nodes:,} nodes").first.wait_for()
        if view == "graph":
            page.locator(".labels span").first.wait_for()
        elapsed = (time.perf_counter() - start) * 1000
        transfers = page.evaluate(_TRANSFERS)
    return Load(
        elapsed,
        next(duration for name, _, duration in transfers if f"/api/{view}" in name),
        sum(size for name, size, _ in transfers if "/api/" in name),
        sum(size for _, size, _ in transfers),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[1_000, 100_000], help="The first is the baseline.")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    met = True
    with sync_playwright() as playwright, ExitStack() as stack:
        browser = stack.enter_context(playwright.chromium.launch(executable_path=shutil.which("chromium")))
        servers = {nodes: stack.enter_context(_server(nodes)) for nodes in options.nodes}
        print("| View | Nodes | First load ms | Median ms | Ratio | Of it API ms | Data kB | With code kB |")
        print("|---|" + "--:|" * 7)
        for view in ("home", "graph"):
            # The sizes take turns, so that a busy machine slows them alike.
            rounds = [{n: _load(browser, url, view, n) for n, url in servers.items()} for _ in range(options.runs)]
            medians = {nodes: Samples(loads[nodes].milliseconds for loads in rounds).median for nodes in servers}
            for nodes, median in medians.items():
                first, ratio = rounds[0][nodes], median / medians[options.nodes[0]]
                api = Samples(loads[nodes].api_milliseconds for loads in rounds).median
                met &= first.all_bytes < MOST_BYTES and ratio <= MOST_SLOWDOWN
                print(
                    f"| {view} | {nodes:,} | {first.milliseconds:.0f} | {median:.0f} | {ratio:.2f} | {api:.0f} "
                    f"| {first.data_bytes / 1000:.0f} | {first.all_bytes / 1000:.0f} |"
                )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

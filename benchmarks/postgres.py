"""Three servers with separate disks share one PostgreSQL, while one is killed and the database crashes and returns.

python -m benchmarks.postgres [--clients 12] [--seconds 60] [--nodes 1000] [--no-faults] [--json]

Each client writes a node and a link through one server, then recalls it through another. Exits 1 on a violation.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from benchmarks.cluster import Cluster, find_programs, free_port, running_cluster
from benchmarks.corpus import write_store
from benchmarks.http_load import note, summary

_SERVERS = 3
_PAUSE_AFTER_FAILURE = 0.1
_NO_ANSWER = "no answer"
_MAYBE_STORED = (_NO_ANSWER, "unconfirmed")
_EXPECTED_IN_A_FAULT = (*_MAYBE_STORED, "unreachable", "locked")


class Reply(NamedTuple):
    failure: str  # the error's code, or empty
    text: str
    seconds: float


class Machine:
    """A server, and the disk on which it keeps its indexes."""

    def __init__(self, url: str, home: Path) -> None:
        home.mkdir()
        self.log = home / "serve.log"
        self._port = free_port()
        self._home = home
        ours = {"MEMGRAPH_STORE": url, "MEMGRAPH_HOME": str(home), "MEMGRAPH_EMBEDDINGS": "off"}
        self._variables = {name: value for name, value in os.environ.items() if not name.startswith("MEMGRAPH_")} | ours
        self._server: subprocess.Popen[bytes] | None = None

    def run(self, *arguments: str) -> bytes:
        command = [sys.executable, "-m", "memgraph", *arguments]
        return subprocess.run(command, env=self._variables, cwd=self._home, capture_output=True, check=True).stdout

    def start(self) -> None:
        command = [sys.executable, "-m", "memgraph", "serve", "--port", str(self._port)]
        with self.log.open("ab") as output:
            self._server = subprocess.Popen(command, env=self._variables, cwd=self._home, stderr=output)

    def wait_until_ready(self) -> None:
        while self.call("project_list", {}).failure == _NO_ANSWER:
            if not self._server or self._server.poll() is not None:
                raise RuntimeError(f"A server did not start: {self.log.read_text()}")
            time.sleep(0.1)

    def kill(self) -> None:
        if self._server:
            self._server.kill()
            self._server.wait()

    def call(self, tool: str, arguments: dict[str, Any]) -> Reply:
        began = time.perf_counter()
        try:
            with closing(HTTPConnection("127.0.0.1", self._port, timeout=60)) as connection:
                connection.request("POST", f"/call/{tool}", json.dumps(arguments), {"Content-Type": "application/json"})
                response = connection.getresponse()
                text = response.read().decode()
        except (OSError, HTTPException) as error:
            return Reply(_NO_ANSWER, str(error), time.perf_counter() - began)
        failure = "" if response.status == 200 else response.getheader("Memgraph-Error", "error").split()[-1]
        return Reply(failure, text, time.perf_counter() - began)


class Load:
    def __init__(self, nodes: int) -> None:
        self.writes: dict[str, Reply] = {}
        self.reads: list[tuple[str, Reply]] = []
        self.over = Event()
        self._nodes = nodes

    def write(self, machine: Machine, name: str, dice: random.Random) -> Reply:
        batch = {"operations": note(name, dice, self._nodes), "commit_message": name}
        reply = self.writes[name] = machine.call("graph_batch", batch)
        return reply

    def be_client(self, number: int, machines: list[Machine]) -> None:
        dice = random.Random(f"client {number}")
        written = 0
        while not self.over.is_set():
            written += 1
            name = f"Finding {written} of client {number}"
            here, there = dice.sample(machines, 2)
            if self.write(here, name, dice).failure:
                time.sleep(_PAUSE_AFTER_FAILURE)
            else:
                self.reads.append((name, there.call("memory_recall", {"name": name})))


def cause_faults(cluster: Cluster, machines: list[Machine], load: Load, seconds: float) -> Reply:
    """Returns the reply to a write that was sent while the database was down."""
    began = time.monotonic()
    time.sleep(seconds / 4)
    machines[0].kill()
    machines[0].start()
    machines[0].wait_until_ready()
    time.sleep(max(began + seconds / 2 - time.monotonic(), 0))
    cluster.crash()
    try:
        return load.write(machines[1], "Finding in the outage", random.Random("outage"))
    finally:
        cluster.start()


def violations_in(load: Load, history: bytes, *, faults: bool) -> list[str]:
    stored = Counter(re.findall(r'<urn:memgraph:ns:message> "(Finding [^"]*)"', history.decode()))
    expected = _EXPECTED_IN_A_FAULT if faults else ()
    found = [f"doubled: {name}" for name, times in stored.items() if times > 1]
    for name, reply in load.writes.items():
        if not reply.failure and not stored[name]:
            found.append(f"lost: {name}")
        elif reply.failure and reply.failure not in _MAYBE_STORED and stored[name]:
            found.append(f"refused, yet stored: {name}: {reply.text}")
        elif reply.failure and reply.failure not in expected:
            found.append(f"failed: {name}: {reply.text}")
    for name, reply in load.reads:
        if reply.failure not in expected and (reply.failure or name not in reply.text):
            found.append(f"not seen by the next read: {name}: {reply.text}")
    return found


def run(cluster: Cluster, folder: Path, *, clients: int, seconds: float, nodes: int, faults: bool) -> dict[str, Any]:
    url = cluster.url(cluster.empty_database())
    machines = [Machine(url, folder / f"machine-{number}") for number in range(_SERVERS)]
    write_store(folder / "seed", nodes)
    machines[0].run("import", str(folder / "seed" / "default"))
    load, outage = Load(nodes), None

    with ExitStack() as running, ThreadPoolExecutor(clients) as threads:
        for machine in machines:
            machine.start()
            running.callback(machine.kill)
        for number, machine in enumerate(machines):
            machine.wait_until_ready()
            Load(nodes).write(machine, f"Warm-up {number}", random.Random(number))
        began = time.monotonic()
        working = [threads.submit(load.be_client, number, machines) for number in range(clients)]
        try:
            if faults:
                outage = cause_faults(cluster, machines, load, seconds)
            time.sleep(max(began + seconds - time.monotonic(), 0))
        finally:
            load.over.set()
        for client in working:
            client.result()
        elapsed = time.monotonic() - began
        acknowledged = [reply.seconds for reply in load.writes.values() if not reply.failure]
        last = [load.write(one, f"Finding at the end {n}", random.Random(f"end {n}")) for n, one in enumerate(machines)]

    histories = {machine.run("export", "--history") for machine in machines}
    violations = violations_in(load, min(histories), faults=faults)
    violations += [f"did not recover: {reply.text}" for reply in last if reply.failure]
    if len(histories) > 1 or len({machine.run("export") for machine in machines}) > 1:
        violations.append("the machines export different bytes")
    if outage and outage.failure != "unreachable":
        violations.append(f"a write in the outage was not refused as unreachable: {outage.text}")
    said = [machine.log.read_text() for machine in machines] + [reply.text for reply in load.writes.values()]
    if any(cluster.password in text for text in said):
        violations.append("a log or a reply shows the password")
    return {
        "writes_per_second": round(len(acknowledged) / elapsed, 1),
        "write": summary(acknowledged),
        "read": summary([reply.seconds for _, reply in load.reads if not reply.failure]),
        "failed_writes": dict(Counter(reply.failure for reply in load.writes.values() if reply.failure)),
        "in_the_outage": outage.text.strip() if outage else None,
        "violations": violations,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=12)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--nodes", type=int, default=1_000)
    parser.add_argument("--no-faults", dest="faults", action="store_false")
    parser.add_argument("--json", action="store_true")
    options = vars(parser.parse_args())
    as_json = options.pop("json")
    if not (programs := find_programs()):
        sys.exit("This needs PostgreSQL's initdb. .ci/setup-postgres installs it.")
    with running_cluster(programs) as cluster, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        report = run(cluster, Path(folder), **options)
    print(json.dumps(report) if as_json else "\n".join(f"{name}: {value}" for name, value in report.items()))
    sys.exit(1 if report["violations"] else 0)


if __name__ == "__main__":
    main()

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

from support import MEMGRAPH

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}


def line(**message):
    return json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\r\n"


OPENING = line(id="hello", method="initialize", params=HELLO) + line(method="notifications/initialized")


def test_a_client_may_write_far_ahead_of_what_it_reads(harbour, store):
    search = {"name": "memory_search", "arguments": {"text": "Ada " + "日本語 " * 20_000}}
    requests = [line(id=number, method="tools/list") for number in range(30)]
    requests += [line(id=number, method="tools/call", params=search) for number in range(30, 60)]
    command = [*MEMGRAPH, "--store", store, "mcp"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server,
        ThreadPoolExecutor() as pool,
    ):
        try:
            pool.submit(server.stdin.write, OPENING + b"".join(requests)).result(timeout=60)
            server.stdin.flush()
            replies = pool.submit(lambda: [json.loads(server.stdout.readline()) for _ in range(61)]).result(timeout=60)
        except TimeoutError:
            server.kill()
            raise
    results = {reply["id"]: reply["result"] for reply in replies}
    assert results.keys() == {"hello", *range(60)}
    assert all("Ada [Person" in results[number]["content"][0]["text"] for number in range(30, 60))
    assert server.returncode == 0


def test_input_may_be_a_file_without_a_last_line_end(store, tmp_path):
    (tmp_path / "input").write_bytes(line(id="hello", method="initialize", params=HELLO).rstrip())
    with open(tmp_path / "input", "rb") as requests:
        done = subprocess.run([*MEMGRAPH, "--store", store, "mcp"], stdin=requests, capture_output=True, timeout=60)
    assert json.loads(done.stdout)["result"]["serverInfo"]["name"] == "memgraph"

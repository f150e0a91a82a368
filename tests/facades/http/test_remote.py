import json
import socket
import subprocess
import sys

import pytest
from serving import person, running
from starlette.responses import HTMLResponse, RedirectResponse
from support import cli, mcp_client, text_of

from memgraph import InvalidInput, NotFound, Refused, StoreError
from memgraph.facades.shared.remote import Remote


def test_commands_print_what_they_would_locally(url, store, home):
    remote = {"MEMGRAPH_URL": f"{url}/mcp", "MEMGRAPH_TOKEN": "writer-token", "MEMGRAPH_AGENT": "Zoë"}
    cli("call", "memory_store_resource", json.dumps(person("東京")), env=remote)
    query = "SELECT ?n { ?p a mem:Person ; mem:name ?n } ORDER BY ?n"
    for command in (["recall", "東京", "--json"], ["log"], ["query", query], ["query", query, "--format", "csv"]):
        assert cli(*command, env=remote).stdout == cli(*command, store=store).stdout
    assert "Zoë" in cli("log", env=remote).stdout
    cli("search", "xylophone", env=remote, code=1)
    cli("--project", "side", "recall", "Ada", env=remote, code=1)
    assert "not MEMGRAPH_URL" in cli("export", env=remote).stderr
    assert "Ada" in cli("recall", "Ada", store=store, env=remote | {"MEMGRAPH_TOKEN": "wrong"}).stdout
    assert not (home / "memgraph" / "store").exists()


def test_errors_keep_their_class(url):
    assert Remote(url, "reader-token").call("memory_search", {"text": "Ada"}).hits[0].name == "Ada"
    for token, tool, params, kind, complaint in (
        ("reader-token", "memory_recall", {"name": "Adda"}, NotFound, "Ada"),
        ("reader-token", "memory_recall", {"nam": "Ada"}, InvalidInput, "name"),
        ("reader-token", "memory_store_resource", person("Bo"), Refused, "read-only"),
        ("wrong", "memory_reflect", {}, Refused, "refused the token"),
        (None, "memory_reflect", {}, Refused, "needs a token"),
    ):
        with pytest.raises(kind, match=complaint):
            Remote(url, token).call(tool, params)


def test_a_server_that_is_absent_silent_or_something_else():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        remote = Remote(f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(StoreError, match="unset MEMGRAPH_URL"):
            remote.call("memory_reflect", seconds=3)
        silent.listen()
        with pytest.raises(StoreError, match=r"nothing came in 0\.2 s"):
            remote.call("memory_reflect", seconds=0.2)
    for response in (HTMLResponse("<p>Sign in"), RedirectResponse("/elsewhere")):
        with running(response) as url, pytest.raises(StoreError, match="path of MEMGRAPH_URL"):
            Remote(url, "secret").call("memory_reflect")
    with running(HTMLResponse("<p>Too large", 413)) as url:
        for address, remedy in ((url, "limit on bodies"), (url.replace("http", "https"), "does not speak TLS")):
            with pytest.raises(StoreError, match=remedy):
                Remote(address).call("memory_reflect")
    for address in ("localhost:8848", "file:///etc", "http://", "http://host:port", "http://[::1"):
        with pytest.raises(InvalidInput, match="not a web address"):
            Remote(address)


def test_the_client_loads_nothing_heavy(url):
    script = (
        "import sys; from memgraph.facades.shared.remote import Remote;"
        f"Remote({url!r}, 'reader-token').call('memory_reflect'); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "http.client" in loaded
    assert not {"mcp", "rdflib", "pyshacl", "numpy", "starlette", "httpx2", "anyio"} & {*loaded}


@pytest.mark.anyio
@pytest.mark.parametrize("protocol", ["auto", "legacy"])
async def test_the_stdio_server_relays(url, harbour, token_file, protocol):
    remote = {"MEMGRAPH_URL": url, "MEMGRAPH_TOKEN": "writer-token", "MEMGRAPH_AGENT": "laptop"}
    async with mcp_client(protocol=protocol, env=remote) as client:
        assert "memory_recall" in [tool.name for tool in (await client.list_tools()).tools]
        await text_of(client, "memory_store_resource", person("東京"))
        assert "laptop" in harbour.call("graph_history", {"node": "東京"}).text
        assert "Unknown tool" in await text_of(client, "récall", error=True)
        token_file.write_text('[other]\ntoken = "other"')
        assert "refused the token" in await text_of(client, "memory_recall", {"name": "Ada"}, error=True)

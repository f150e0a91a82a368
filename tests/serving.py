"""Real servers on loopback, and clients for them."""

import re
import subprocess
import threading
from contextlib import asynccontextmanager, contextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from support import MEMGRAPH, ROOT

from memgraph.app.team_server import team_server
from memgraph.facades.http.running import AppServer, listen, url_of
from memgraph.facades.http.sessions import SharedSession
from memgraph.facades.http.tokens import Tokens
from memgraph.facades.shared.environment import read_settings

TOKENS = """
[writer]
token = "writer-token"

[reader]
token = "reader-token"
read_only = true

[guest]
token = "guest-token"
project = "guest"
"""


@contextmanager
def running(app):
    """Any ASGI app, on a thread."""
    ready = threading.Event()
    with listen("127.0.0.1", 0) as listener:
        server = AppServer(app, ready.set)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            assert ready.wait(60)
            yield url_of(listener)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def served(store, tokens=None, *, allowed_hosts=(), personal=False, **changes):
    settings = read_settings(store and str(store), server=True)._replace(**changes)
    with (
        SharedSession(settings, personal=personal) as session,
        running(team_server(session, "127.0.0.1", tokens or Tokens(), allowed_hosts)) as url,
    ):
        yield url


@contextmanager
def serve_process(store, *arguments):
    command = [*MEMGRAPH, "--store", str(store), "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stderr.readline().split()[-1]
        finally:
            process.kill()


def http(url, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.Client(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False)


@asynccontextmanager
async def mcp_over_http(url, token=None, *, protocol="auto", **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False, verify=False) as transport,
        Client(streamable_http_client(url, http_client=transport), mode=protocol, **options) as client,
    ):
        yield client


def person(name, **more):
    return {"model": "Person", "properties": {"name": name}, **more}


def example(marker):
    """The code block of the manual that holds this text."""
    manual = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("sharing.md", "sparql.md"))
    blocks = re.findall(r"^```\w+\n(.*?)^```", manual, re.S | re.M)
    return next(block for block in blocks if marker in block)

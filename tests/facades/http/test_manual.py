"""The examples of docs/sharing.md and docs/sparql.md. Those for the mirror are in ../mirror/test_push.py."""

import json
import os
import shutil
import subprocess
from urllib.parse import urlsplit

import pytest
from serving import example, mcp_over_http, served
from support import text_of

from memgraph.facades.http.tokens import Tokens


@pytest.mark.anyio
async def test_the_server_examples(harbour, store, token_file, monkeypatch, capsys):
    token_file.write_text(example("[contractor]"))
    with served(store, Tokens(file=token_file)) as url:
        monkeypatch.setenv("MEMGRAPH_URL", url)
        monkeypatch.setenv("MEMGRAPH_TOKEN", "replace-with-a-random-text-2")
        exec(example("SPARQLStore"), {})
        assert capsys.readouterr().out == "Ada\n"
        if os.name == "posix" and shutil.which("curl"):
            assert subprocess.check_output(example("curl"), shell=True).split() == [b"name", b"Ada"]
        address = urlsplit(json.loads(example("mcpServers"))["mcpServers"]["memgraph"]["url"])
        async with mcp_over_http(f"{url}{address.path}?{address.query}", "replace-with-a-random-text-3") as client:
            assert "harbour" in await text_of(client, "memory_reflect")

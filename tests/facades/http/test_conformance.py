"""The official MCP conformance suite: the scenarios that need no fixture tools."""

import json
import subprocess

import pytest
from serving import served
from support import ROOT

MODULES = ROOT / ".tools" / "serve" / "node_modules"
NODE = MODULES / "node" / "bin" / "node"
pytestmark = [
    pytest.mark.installed,
    pytest.mark.skipif(not NODE.exists(), reason="run .ci/setup-serve to install the conformance suite"),
]

HANDSHAKE = (
    "server-initialize ping tools-list resources-list prompts-list server-sse-multiple-streams dns-rebinding-protection"
)
STATELESS = "caching http-header-validation sep-2164-resource-not-found server-stateless"
# These checks call tools that only the suite's own sample server has.
NEED_FIXTURES = {"sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400"}


@pytest.mark.parametrize(
    ("package", "options", "scenario"),
    [("conformance", [], name) for name in HANDSHAKE.split()]
    + [("conformance-next", ["--spec-version", "2026-07-28"], name) for name in STATELESS.split()],
)
def test_scenario(store, tmp_path, package, options, scenario):
    with served(store) as url:
        command = [NODE, MODULES / package / "dist" / "index.js", "server", "--url", f"{url}/mcp"]
        done = subprocess.run(
            [*command, "--scenario", scenario, *options, "-o", tmp_path], capture_output=True, text=True, timeout=300
        )
    checks = [check for file in tmp_path.rglob("checks.json") for check in json.loads(file.read_text())]
    assert any(check["status"] == "SUCCESS" for check in checks), done.stdout + done.stderr
    assert {check["id"] for check in checks if check["status"] == "FAILURE"} <= NEED_FIXTURES, done.stdout

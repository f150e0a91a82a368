"""The clients' real programs, run headless against a mock model, in an emptied environment with a scratch HOME."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from support import ROOT

ANSWER = "The model's own answer."
_ISOLATE = ["unshare", "--map-root-user", "--net"]
_OPENCODE_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "MOCK_URL/v1", "apiKey": "dummy"},
    "models": {"mock": {}},
}


class RealClient(NamedTuple):
    program: str
    headless: list[str]  # the arguments before the prompt
    variables: dict[str, str]
    shell_tool: str
    read_tool: tuple[str, str] | None  # its name and its argument

    @property
    def path(self):
        return ROOT / ".tools" / self.program / "node_modules" / ".bin" / self.program

    def reading(self, file):
        """The call by which its model reads a file."""
        return (
            (self.read_tool[0], {self.read_tool[1]: str(file)}) if self.read_tool else self.running(f"cat {file.name}")
        )

    def running(self, command):
        return self.shell_tool, {"cmd": command} if self.program == "codex" else {
            "command": command,
            "description": "Run",
        }


REAL_CLIENTS = {
    "claude-code": RealClient(
        "claude",
        ["--allowedTools", "mcp__memgraph,Bash", "-p"],
        {
            "ANTHROPIC_BASE_URL": "MOCK_URL",
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # On a busy machine the first request would otherwise go before the server is up.
            "MCP_CONNECT_TIMEOUT_MS": "90000",
            "MCP_TIMEOUT": "90000",
        },
        "Bash",
        ("Read", "file_path"),
    ),
    "codex": RealClient(
        "codex",
        [
            *("exec", "--dangerously-bypass-hook-trust", "-c", "model_provider=mock", "-c", "features.plugins=false"),
            *("-c", 'model_providers.mock={name="mock", base_url="MOCK_URL/v1", wire_api="responses"}'),
        ],
        {},
        "exec_command",
        None,
    ),
    "gemini": RealClient(
        "gemini",
        ["-m", "mock", "--yolo", "-p"],
        {"GOOGLE_GEMINI_BASE_URL": "MOCK_URL", "GEMINI_API_KEY": "dummy", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        "run_shell_command",
        ("read_file", "file_path"),
    ),
    "copilot": RealClient(
        "copilot",
        ["--allow-all-tools", "-p"],
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": "MOCK_URL/v1",
            "COPILOT_MODEL": "mock",
            "COPILOT_ALLOW_ALL": "true",
        },
        "bash",
        ("view", "path"),
    ),
    "opencode": RealClient(
        "opencode",
        ["run", "-m", "mock/mock"],
        {
            "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"mock": _OPENCODE_PROVIDER}}),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_fetch_retries": "0",
        },
        "bash",
        ("read", "filePath"),
    ),
}


@cache
def _can_isolate():
    return bool(shutil.which("unshare")) and subprocess.run([*_ISOLATE, "true"], capture_output=True).returncode == 0


class Machine:
    """A home folder, and a PATH that has this checkout's `memgraph` as pipx would put it there."""

    def __init__(self, folder):
        self.home = folder / "a home"
        command = self.home / "bin" / "memgraph"
        command.parent.mkdir(parents=True)
        start = f"import sys; sys.path.insert(0, {str(ROOT)!r})\nimport memgraph.app, memgraph.__main__\n"
        command.write_text(f"#!{sys.executable}\n{start}")
        command.chmod(0o755)
        others = [Path(sys.executable), *(Path(shutil.which(name)) for name in ("node", "git", "sh"))]
        self.environment = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(str(program.parent) for program in (command, *others)),
            "PYTHONPATH": str(ROOT),
            "MEMGRAPH_EMBEDDINGS": "off",
            "MEMGRAPH_LEARN": "off",
            "MEMGRAPH_HOOK_SECONDS": "25",
        }

    def memgraph(self, folder, *arguments):
        done = subprocess.run(
            ["memgraph", *arguments], cwd=folder, env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def trust(self, folder):
        """What a user's answers at the first start leave behind."""
        for path, text in {
            ".codex/config.toml": f'[projects.{json.dumps(str(folder))}]\ntrust_level = "trusted"\n',
            ".gemini/settings.json": json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}}),
        }.items():
            (self.home / path).parent.mkdir(exist_ok=True)
            (self.home / path).write_text(text)

    def run(self, name, folder, *arguments, calls=()):
        """What the client printed, and each request that offered the model tools, as text."""
        client = REAL_CLIENTS[name]
        plan = {
            "command": [str(client.path), *map(str, arguments)],
            "cwd": str(folder),
            "env": self.environment | client.variables,
            "calls": calls,
            "answer": ANSWER,
            "isolated": _can_isolate(),
        }
        done = subprocess.run(
            [*(_ISOLATE if _can_isolate() else []), sys.executable, Path(__file__).with_name("mock_model_api.py")],
            input=json.dumps(plan),
            env={"PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        outcome = json.loads(done.stdout)
        assert outcome["code"] == 0 and not outcome["unmade"], outcome["output"] + outcome["errors"]
        requests = map(json.dumps, outcome["requests"])
        return outcome["output"], [request for request in requests if '"tools": [{' in request]

    def ask(self, name, folder, prompt, calls=()):
        """The requests of a headless run, which must print the model's answer and force no further turn."""
        output, requests = self.run(name, folder, *REAL_CLIENTS[name].headless, prompt, calls=calls)
        assert ANSWER in output and len(requests) == len(calls) + 1, (name, output)
        return requests

"""Whole programs: the manual's, and those in programs/."""

import os
import re
import subprocess
import sys
from pathlib import Path

import installing
import pytest
from mock_models import serving
from support import ROOT

from memgraph import Memory

PROGRAMS = Path(__file__).with_name("programs")
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(encoding="utf-8"), re.DOTALL)
OVER_MCP = {example.split()[1]: example for example in EXAMPLES if "async def ask(" in example}
MODELS = {
    "agents": """
from agents import OpenAIChatCompletionsModel, set_tracing_disabled
set_tracing_disabled(True)
model = OpenAIChatCompletionsModel("mock", client)
""",
    "pydantic_ai": """
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
model = OpenAIChatModel("mock", provider=OpenAIProvider(openai_client=client))
""",
}


def run(*command, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment, timeout=280)


def python_beside(program):
    return program.with_stem("python")


@pytest.mark.parametrize("number", [number for number, text in enumerate(EXAMPLES) if text not in OVER_MCP.values()])
def test_the_manuals_examples(number):
    exec(EXAMPLES[number], {})
    assert any(Path("my-store").iterdir())


def test_a_program_for_the_first_release(capsys):
    exec((PROGRAMS / "first_release.py").read_text(encoding="utf-8"), {})
    assert "<- affects Retry with jitter" in capsys.readouterr().out


@pytest.mark.installed
def test_programs_type_check_against_the_wheel_and_run(installed):
    python = python_beside(installed)
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", python]
    Path("typo.py").write_text('from memgraph import Memory\nMemory("store").search("x")[0].nmae\n')
    checked = run(*mypy, "--disallow-any-expr", PROGRAMS / "typed.py", "typo.py")
    errors = [line for line in checked.stdout.splitlines() if ": error:" in line]
    assert all(line.startswith("typo.py") for line in errors), checked.stdout
    assert '"Hit" has no attribute "nmae"' in checked.stdout
    assert run(python, PROGRAMS / "typed.py").stdout.split() == ["NOT_FOUND", "Trams"]
    assert run(python, PROGRAMS / "first_release.py").returncode == 0
    for extra in ("anthropic", "langgraph"):
        assert f"memgraph-memory[{extra}]" in run(python, "-c", f"import memgraph.{extra}").stderr


@pytest.mark.installed
def test_the_manuals_agents_remember_through_the_server(installed, tmp_path):
    uv, venv = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "frameworks"
    installing.run_installer(*uv, "venv", "--python", sys.executable, venv)
    installing.run_installer(*uv, "pip", "install", "--python", venv, "openai-agents", "pydantic-ai-slim[mcp,openai]")
    python = venv / installed.parent.name / python_beside(installed).name

    def model(request):
        """Remembers the question, and then repeats the tool's reply."""
        last = request["messages"][-1]
        if last["role"] == "tool":
            message, reason = {"content": str(last["content"])}, "stop"
        else:
            [name] = [tool["function"]["name"] for tool in request["tools"] if "remember" in tool["function"]["name"]]
            function = {"name": name, "arguments": f'{{"text": "{last["content"]}"}}'}
            message, reason = {"tool_calls": [{"id": "one", "type": "function", "function": function}]}, "tool_calls"
        choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", **message}}
        return {"id": "one", "object": "chat.completion", "created": 1, "model": "mock", "choices": [choice]}

    assert OVER_MCP.keys() == MODELS.keys()
    with serving(model) as address:
        for framework, note in zip(MODELS, ("Ferries stop at ten", "Trams run all night"), strict=True):
            client = f"import asyncio, openai\nclient = openai.AsyncOpenAI(base_url={address!r}, api_key='mock')\n"
            program = f"{OVER_MCP[framework]}{client}{MODELS[framework]}print(asyncio.run(ask(model, {note!r})))"
            done = run(python, "-c", program, PATH=f"{installed.parent}{os.pathsep}{os.environ['PATH']}")
            assert "Remembered" in done.stdout, done.stderr
            with Memory("my-store") as memory:
                assert memory.search(note)[0].name == note

"""What a session pays for memgraph before anything is remembered."""

import json

import yaml
from support import run

from memgraph.facades.mcp.server import INSTRUCTIONS, listed_tools
from memgraph.runtime.registry import all_operations


def mode_in(repository):
    return json.loads((repository / ".mcp.json").read_text())["mcpServers"]["memgraph"]["env"]["TOOL_MODE"]


def test_after_init_it_is_at_most_8500_characters(repository, monkeypatch):
    monkeypatch.chdir(repository)
    run("init")
    tools = listed_tools(mode_in(repository))
    skills = [yaml.safe_load(path.read_text().split("---\n")[1]) for path in repository.glob(".claude/skills/*/*.md")]
    parts = {
        "tools": json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]),
        "skills": "\n".join(f"{skill['name']}: {skill['description']}" for skill in skills),
        "instructions": (repository / ".claude/rules/memgraph.md").read_text() + INSTRUCTIONS,
        "brief": run("orient").ljust(500),
    }
    sizes = {name: len(text) for name, text in parts.items()}
    print(sizes)
    assert len(tools) <= 8 and skills
    assert sum(sizes.values()) <= 8_500


def test_agent_allows_what_general_does():
    assert all(("agent" in found.modes) == ("general" in found.modes) for found in all_operations().values())


def test_upgrade_chooses_agent_but_keeps_the_users_mode_and_requested_skills(repository, monkeypatch):
    monkeypatch.chdir(repository)
    run("init", "--skill", "record")
    config = repository / ".mcp.json"
    for variables, expected in ((None, "agent"), ({"TOOL_MODE": "full"}, "full")):
        document = json.loads(config.read_text())
        document["mcpServers"]["memgraph"]["env"] = variables
        config.write_text(json.dumps(document))
        run("upgrade")
        assert mode_in(repository) == expected
    skills = {path.name for path in (repository / ".claude/skills").iterdir()}
    assert skills == {"memgraph-remember", "memgraph-distill", "memgraph-record"}

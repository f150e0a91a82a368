"""Every tool, parameter, command, option and skill that our instructions name exists."""

import json
import re
import tomllib

import click
import pytest
import yaml
from support import ROOT

from memgraph import __version__
from memgraph.app.main import program
from memgraph.facades.setup.instructions import INSTRUCTIONS
from memgraph.runtime.registry import all_operations

SKILLS = {path.parent.name: path.read_text("utf-8") for path in sorted((ROOT / "skills").glob("*/SKILL.md"))}
# The first two are generated, and the third names the tools of other programs.
UNCHECKED = ("tools.md", "commands.md", "import-export.md")
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = {page.name: page.read_text("utf-8") for page in MANUAL if page.name not in UNCHECKED}
TEXTS = SKILLS | PAGES | {"the block of init": INSTRUCTIONS}


def unknown_tools(text):
    operations = all_operations()
    families = "|".join({name.partition("_")[0] for name in operations} | {"graph", "solver", "doc", "source", "theme"})
    parameters = {name for operation in operations.values() for name in operation.parameters}
    parameters.add("project_doc_fallback_filenames")  # a setting of Codex
    for name, given in re.findall(
        rf"(?<![\w./-])((?:{families})_[a-z_]*[a-z])\b(?![_*]|\.\w)(?:\(([\w, *]*)\))?", text
    ):
        if name not in operations and name not in parameters:
            yield name
        elif name in operations:
            accepted = {*operations[name].parameters, *operations[name].aliases, "project"}
            yield from (f"{name}({word})" for word in re.findall(r"\w+", given) if word not in accepted)


def unknown_commands(text):
    in_blocks = "\n".join(re.findall(r"```.*?```", text, re.DOTALL))
    for line in re.findall(r"`memgraph ([^`]+)`", text) + re.findall(r"(?m)^\s*(?:\$ )?memgraph (.+)", in_blocks):
        command, words = program, re.sub(r"\"[^\"]*\"|'[^']*'| #.*|[\[\]]", " ", line).split()
        while words:
            word = words.pop(0).partition("=")[0]
            options = {name: option for option in command.params for name in (*option.opts, *option.secondary_opts)}
            if word.startswith("--") and word != "--help":
                if word not in options:
                    yield f"{line}: {word}"
                elif command is program and not options[word].is_flag:
                    del words[:1]
            elif isinstance(command, click.Group) and word[0].islower():
                choices = [command.get_command(click.Context(command), one) for one in re.split(r"\\?\|", word)]
                if not all(choices):
                    yield f"{line}: {word}"
                    break
                command = choices[0]


@pytest.mark.parametrize("name", TEXTS)
def test_what_it_names_exists(name):
    text = TEXTS[name]
    skills = {*re.findall(r"/memgraph:([a-z][\w-]*)", text)} - SKILLS.keys()
    assert [*unknown_tools(text), *unknown_commands(text), *skills] == []


def test_the_check_finds_wrong_names():
    text = "`graph_bach`, memory_search(txt), `memgraph --store x recal`, `memgraph hooks lst`, `memgraph init --dry`"
    assert len([*unknown_tools(text), *unknown_commands(text)]) == 5


@pytest.mark.parametrize("name", SKILLS)
def test_front_matter(name):
    about = yaml.safe_load(SKILLS[name].split("---\n")[1])
    assert about["name"] == name and 20 < len(about["description"]) < 1_000


def test_the_batch_in_graph_workflow_runs(harbour):
    batch = json.loads(re.search(r"```json\n(.*?)```", SKILLS["graph-workflow"], re.DOTALL)[1])
    assert harbour.call("graph_batch", batch).completed == 2


def test_the_plugin_has_the_packages_version():
    plugin = json.loads((ROOT / ".claude-plugin" / "plugin.json").read_text())
    assert (
        plugin["version"] == __version__ == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    )

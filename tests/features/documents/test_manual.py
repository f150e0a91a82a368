"""The manual's pages and the skills say what the registry does."""

import re

import pytest
from support import ROOT

from memgraph.runtime.modes import MODES
from memgraph.runtime.registry import all_operations

COLUMNS = ("source_read", "doc_create", "doc_generate", "theme_create", "solver_claim_task", "doc_append_thinking")


def text(path):
    return (ROOT / path).read_text(encoding="utf-8")


def test_the_table_of_modes_is_true():
    section = text("docs/configuration.md").split("## Tool modes")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \|[^|]+\|(.*)\|$", section, re.MULTILINE)
    assert {mode: [cell.strip() == "yes" for cell in cells.split("|")] for mode, cells in rows} == {
        mode: [mode in all_operations()[tool].modes for tool in COLUMNS] for mode in MODES
    }


def test_the_solver_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", text("docs/solvers.md"), re.DOTALL)[1], {})
    assert "Find the failing case.\nInput: Does polling" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("skill", "mode"),
    [("reading-mode", "reading"), ("creative-work", "writing"), ("code-work", "collaborative_coding")],
)
def test_a_skill_names_only_tools_that_its_mode_allows(skill, mode):
    named = set(re.findall(r"`((?:doc|source|theme|solver|graph|memory)_\w+)`", text(f"skills/{skill}/SKILL.md")))
    assert named and named <= {name for name, found in all_operations().items() if mode in found.modes}

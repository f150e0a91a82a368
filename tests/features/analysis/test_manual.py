"""The examples in the pages on analysis, projects and synthesis, and in the serendipity skill."""

import json
import re
import shlex

import pytest
from support import ROOT, cli, store_resource

from memgraph import Memory


def commands(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return [shlex.split(line) for line in re.findall(r"(?m)^\$ memgraph (.+)", text)]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("analysis.md", ["Poll the queue", "Is the queue ordered?", "Northwind"]),
        ("projects.md", ["Redis | billing | default", "Harbour | Fewer invoices"]),
    ],
)
def test_commands(harbour, store, page, expected):
    with Memory(store, "billing") as billing:
        store_resource(billing, "Technology", "Redis")
        store_resource(billing, "Decision", "Bill monthly", rationale="Fewer invoices")
    harbour.call("graph_add_reference", {"node": "Harbour", "refProject": "billing", "refNodeId": "Bill monthly"})
    for arguments, text in zip(commands(page), expected, strict=True):
        printed = cli(*arguments, store=store).stdout
        assert text in printed and "Searched instead" not in printed


def test_the_batch_in_the_skill(harbour):
    skill = (ROOT / "skills" / "serendipity" / "SKILL.md").read_text(encoding="utf-8")
    harbour.call("graph_batch", json.loads(re.search(r"```json\n(.*?)```", skill, re.DOTALL)[1]))
    assert harbour.call("graph_analyze").counts["unvalidated"] == 1

import re
import subprocess
import sys

import pytest
import tool_reference
from support import ROOT, concept, connect

from memgraph import Refused

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("name", tool_reference.PAGES)
def test_generated_pages_are_current(name):
    current = (ROOT / "docs" / name).read_text(encoding="utf-8") == tool_reference.PAGES[name]()
    assert current, "run: python scripts/tool_reference.py"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert [(page.name, target) for page, target in links if not (page.parent / target).exists()] == []
    assert {ROOT / target for page, target in links if page == PAGES[0]} >= set(PAGES[1:])


def test_the_readmes_example_prints_what_the_readme_shows():
    printed = subprocess.run(
        [sys.executable, ROOT / "scripts" / "example.py", "--installed"],
        check=True,
        capture_output=True,
        encoding="utf-8",
    ).stdout
    [shown] = blocks("README.md", "text")

    def without_ids(text):
        return re.sub(r" [0-9a-f]{8}\]", "]", text)

    assert [line for line in without_ids(shown).splitlines() if line.rstrip("…") not in without_ids(printed)] == []


def test_the_sparql_and_shape_examples(harbour, store):
    assert harbour.query(*blocks("docs/using.md", "sparql")) == [{"decision": "Poll the queue", "why": "It is simple"}]
    (store / "default" / "shapes").mkdir()
    (store / "default" / "shapes" / "own.ttl").write_text(*blocks("docs/gates.md", "turtle"))
    with pytest.raises(Refused, match="Rate it with pure"):
        harbour.batch([concept("Go", "decision"), connect("Go", "Harbour")], "m")

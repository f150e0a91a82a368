import re
import shlex
import subprocess
import sys

import pytest
import tool_reference
from support import ROOT, cli, concept, connect, write

from memgraph import Refused

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("name", tool_reference.PAGES)
def test_generated_pages_are_current(name):
    current = (ROOT / "docs" / name).read_text(encoding="utf-8") == tool_reference.PAGES[name]()
    assert current, "run: python scripts/tool_reference.py"


def headings(page):
    """As a forge names them in a link."""
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.+)", prose)}


def links(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        yield (page.parent / file).resolve() if file else page, heading


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    assert [link for link in links(page) if not link[0].exists()] == []
    assert [(file.name, heading) for file, heading in links(page) if heading and heading not in headings(file)] == []


def test_the_readme_lists_every_page():
    assert {file for file, _ in links(PAGES[0])} >= set(PAGES[1:])


def test_the_everyday_commands(repository):
    write(repository / "src" / "jobs.py", "MAX_BATCH = 40\n")
    cli("init", cwd=repository)
    [block] = blocks("docs/using.md", "sh")
    printed = [cli(*shlex.split(line)[1:], cwd=repository).stdout for line in block.splitlines()]
    assert all("gateway drops" in text for text in printed[2:])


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
    assert harbour.query(*blocks("docs/sparql.md", "sparql")[:1]) == [
        {"decision": "Poll the queue", "why": "It is simple"}
    ]
    (store / "default" / "shapes").mkdir()
    (store / "default" / "shapes" / "own.ttl").write_text(*blocks("docs/gates.md", "turtle"))
    with pytest.raises(Refused, match="Rate it with pure"):
        harbour.batch([concept("Go", "decision"), connect("Go", "Harbour")], "m")

"""Other agents' rules and memories."""

import json

from support import symlink

RULE = "Run the migrations before the tests, or the fixtures will not load."
OTHER = "Amounts are whole cents everywhere, and never floating-point numbers."


def by_source(past):
    return {node.text("sys:learnedFrom"): node for node in past.nodes()}


def test_rules_are_anchored_by_their_globs_or_their_folder(past):
    past.write(".cursor/rules/rust.mdc", f"---\ndescription: \nglobs: *.rs,src/**/*.{{ts,tsx}}\n---\n{RULE} 1")
    past.write(".cursor/rules/all.mdc", f"---\nglobs: \nalwaysApply: true\n---\n{RULE} 2")
    past.write(".claude/rules/api.md", f'---\npaths:\n  - "api/**"\n---\n{RULE} 3')
    past.write("web/AGENTS.md", f"# Web\n\n{RULE} 4")
    past.write(".serena/memories/tests.md", f"{RULE} 5 See web/AGENTS.md.")
    past.write("memory-bank/progress.md", f"{RULE} 6")
    past.write("notes/x.md", f"---\ntitle: x\ntype: note\npermalink: x\n---\n- [rule] {RULE}\n- relates_to [[y]]\n")
    past.write("tests/fixtures/AGENTS.md", f"{RULE} 7")
    past.learn()
    assert {source: node.texts("sys:anchor") for source, node in by_source(past).items()} == {
        ".cursor/rules/rust.mdc": ["*.rs", "src/**/*.{ts,tsx}"],
        ".cursor/rules/all.mdc": [],
        ".claude/rules/api.md": ["api/**"],
        "web/AGENTS.md": ["web"],
        ".serena/memories/tests.md": ["web/AGENTS.md"],
        "memory-bank/progress.md": [],
        "notes/x.md": [],
    }
    assert by_source(past)["notes/x.md"].text("understanding") == f"- [rule] {RULE}"


def test_each_point_is_a_note_that_keeps_its_lead_and_memgraphs_own_text_is_left_out(past):
    own = "<!-- memgraph:begin 1 -->\nSearch your memory before you begin any task at all.\n<!-- memgraph:end -->"
    past.write("CLAUDE.md", f"# Rules\n\nAlways:\n\n- {RULE}\n- {OTHER}\n\n{own}\n")
    past.learn()
    assert past.texts() == [f"Always:\n- {RULE}", f"Always:\n- {OTHER}"]


def test_a_file_that_is_imported_or_copied_gives_each_note_once(past):
    past.write("AGENTS.md", RULE)
    past.write("GEMINI.md", RULE)
    past.write("docs/money.md", OTHER)
    past.write("CLAUDE.md", "@AGENTS.md\n@docs/money.md\n")
    past.learn()
    assert sorted(past.texts()) == [OTHER, RULE]
    assert {"claude-code", "codex", "gemini"} <= set(by_source(past)["AGENTS.md"].texts("sys:withheldFrom"))


def test_a_link_that_leads_out_of_the_repository_is_not_followed(past, tmp_path):
    (tmp_path / "private.md").write_text(RULE)
    symlink(past.root / "AGENTS.md", tmp_path / "private.md")
    past.write("CLAUDE.md", "@../private.md")
    past.learn()
    assert past.texts() == []


def test_claude_codes_own_memories_are_read_and_recalled_by_their_file(past):
    folder = past.claude_folder / "memory"
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("- [Migrations](migrations.md) - run them first, before any test at all\n")
    front = "---\nname: migrations\ndescription: Order: migrations first\nmetadata:\n  type: feedback\n---\n"
    (folder / "migrations.md").write_text(f"{front}{RULE}\n\n**Why:** CI broke.\n")
    past.learn()
    [node] = past.nodes()
    assert (node.text("name"), node.text("sys:learnedKind")) == ("Order: migrations first", "preference")
    assert "CI broke" in past.call("memory_recall", file=str(folder / "migrations.md")).text


def test_closed_beads_issues_give_their_reason_and_a_damaged_line_is_named(past):
    issues = [
        {"id": "a-1", "title": "Fixtures fail", "status": "closed", "close_reason": RULE, "description": "On CI."},
        {"id": "a-2", "title": "Open", "status": "open"},
        {"id": "a-3", "title": "Typo", "status": "closed", "close_reason": "Done"},
    ]
    past.write(".beads/issues.jsonl", "\r\n".join([*map(json.dumps, issues), "{cut"]).encode("utf-16"))
    assert "Skipped .beads/issues.jsonl: line 4" in past.learn().text
    [node] = past.nodes()
    assert [node.text(key) for key in ("name", "understanding", "why")] == ["a-1: Fixtures fail", RULE, "On CI."]


def test_an_imported_file_holds_where_its_importer_does(past):
    past.write("api/CLAUDE.md", "@../docs/style.md")
    past.write("docs/style.md", "Dates are ISO strings in UTC, never epoch seconds.")
    past.learn()
    assert [node.texts("sys:anchor") for node in past.nodes()] == [["api"]]


def test_many_rules_for_every_file_of_a_kind_are_counted_in_the_recall_of_one(past):
    rules = "".join(f"- {RULE} {number}\n" for number in range(8))
    past.write(".cursor/rules/rust.mdc", f"---\nglobs: *.rs\n---\n# Order\n\n{rules}")
    past.write("src/lib.rs", "fn main() {}\n")
    past.learn()
    assert past.call("memory_recall", file="src/lib.rs").text.splitlines() == [
        "No note is on src/lib.rs itself.",
        "Also 8 learned notes on *.rs. Give that as the file to read them.",
    ]
    for file in ("*.rs", ".cursor/rules/rust.mdc"):
        assert past.call("memory_recall", file=file).text.count("Run the migrations") == 8

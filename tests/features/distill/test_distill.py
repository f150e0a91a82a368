import os
import re
import time
from pathlib import Path

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, cli, commit_files, link, mcp_client, store_resource, symlink, text_of

from memgraph import Memory, StoreError
from memgraph.features.distill.grammar import parse
from memgraph.features.distill.run import distill_changes
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings

CLEAN = """\
---
created: 2026-05-04T09:00
distilled: false
summary: "Queue design"
---

## Key points

- [09:05] Decision: Lease jobs for a minute
  rationale: a crashed worker’s jobs come back by themselves
  uses: Technology/Café queue
  concepts: queues, recovery
- [09:30] Technology: Café queue
  description: the broker
"""
REWRITTEN = {
    "no stamps": lambda text: re.sub(r"\[\d.*?\] ", "", text),
    "bare stamps": lambda text: re.sub(r"\[(\d.*?)\] ", r"\1 - ", text),
    "dated bold stamps": lambda text: re.sub(r"\[(\d.*?)\] ", r"**[2026-05-04 \1]** ", text),
    "stars": lambda text: text.replace("\n- ", "\n* "),
    "numbers": lambda text: text.replace("\n- ", "\n1. "),
    "tabs": lambda text: text.replace("\n  ", "\n\t"),
    "no indent": lambda text: text.replace("\n  ", "\n"),
    "sub-bullets": lambda text: re.sub(r"\n  (\w)(\w+):", lambda m: f"\n    - **{m[1].upper()}{m[2]}:**", text),
    "bold type": lambda text: re.sub(r"\] (\w+):", r"] **\1**:", text),
    "bold head": lambda text: re.sub(r"\] (.*)", r"] **\1**", text),
    "bold name": lambda text: re.sub(r"\] (\w+): (.*)", r"] \1: **\2**", text),
    "lower case": lambda text: text.replace("Decision:", "decision:"),
    "headings": lambda text: re.sub(r"- \[.*?\] ", "### ", text).replace("\n  ", "\n- "),
    "wrapped": lambda text: text.replace("come back", "come\n    back"),
    "listed concepts": lambda text: text.replace(" queues, recovery", "\n    - queues\n    - recovery"),
    "blank lines": lambda text: text.replace("\n  ", "\n\n  "),
    "emoji": lambda text: text.replace("] Decision", "] ✅ Decision").replace("] Technology:", "] ⚙️ **Technology:**"),
    "one line": lambda text: text.replace("\n  rationale", " — rationale").replace("\n  descr", " | Descr"),
    "wiki links": lambda text: text.replace("Technology/Café queue", "[[Café queue]]").replace(
        "queues, recovery", "[[queues]], [[recovery]]"
    ),
    "no front matter": lambda text: text.split("---\n")[2],
    "crlf and bom": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "pasted": lambda text: text.replace("come back", "come\xa0back").replace("  uses", "  \x1b[1muses\x1b[0m"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
}


@pytest.fixture
def log(store):
    def write(content, name="default__2026-05-04_09-00.md"):
        path = store / "default" / "context" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def recalled(memory, name):
    return str(memory.recall(name))


@pytest.mark.parametrize("form", REWRITTEN)
def test_files_as_they_are_really_written(memory, log, form):
    path = log(REWRITTEN[form](CLEAN))
    size = path.stat().st_size
    result = memory.call("memory_distill")
    assert (result.residue, len(result.created), result.links, result.archived) == ([], 4, 3, [path.name])
    text = recalled(memory, "Lease jobs for a minute")
    assert "rationale: a crashed worker’s jobs come back by themselves\n" in text and "Café queue" in text
    kept = (path.parent / "archive" / path.name).read_bytes()
    assert not path.exists() and size - 2 <= len(kept) <= size and b"false" not in kept.replace(b"\0", b"")


def test_it_is_idempotent_and_never_undoes_later_changes(memory, log, store):
    path = log(CLEAN)
    memory.call("memory_distill", {"keep": True})
    store_resource(memory, "Technology", "Café queue", description="replaced since")
    ends = {"source_name": "Lease jobs for a minute", "relation": "uses", "target_name": "Café queue"}
    memory.call("memory_unlink", ends)
    before = commit_files(store)
    assert memory.call("memory_distill", {"keep": True}).commit is None and commit_files(store) == before

    log(path.read_text("utf-8") + "  version: 2\n")
    assert len(memory.call("memory_distill").updated) == 1
    text = recalled(memory, "Café queue")
    assert "replaced since" in text and "version: 2" in text and "Lease jobs" not in text


def test_later_values_win_also_when_one_returns(memory, log):
    text = ""
    for status in ("open", "done", "open"):
        log(text := text + f"- Task: Ship it\n  status: {status}\n")
        memory.call("memory_distill", {"keep": True})
        assert f"status: {status}" in recalled(memory, "Ship it")


def test_a_reference_to_a_later_file_resolves(memory, log):
    log("- Decision: Go monthly\n  rationale: cheaper\n  affects: Project/Atlas, Project/Borealis\n", "a.md")
    log("- Project: Atlas\n  status: live\n- Project: Borealis\n  layout: project/settings.py\n", "b.md")
    result = memory.call("memory_distill")
    assert (result.links, result.residue) == (2, [])
    assert "project/settings.py" in recalled(memory, "Borealis")


def test_doubtful_lines_are_residue_and_the_rest_is_kept(harbour, log):
    path = log(
        "Talked about lunch\n"
        "- Decision: Lacks its reason\n  owner: Ada\n"
        "- Decision: Poll the job queue\n  rationale: simple\n"
        "- Pattern: Backoff\n  description: wait longer\n  flummoxes: Project/Harbour\n  appliesTo: Project/Harbor\n"
        "  affects: Project/Harbour\n"
        "- Pattern: misc\n  description: a placeholder\n"
        "- todo\n"
    )
    log(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff", "picture.md")
    result = harbour.call("memory_distill")
    reasons = {(item.file, item.line): item.reason for item in result.residue}
    expected = {
        1: "narrative",
        2: "rationale",
        4: "Poll the queue",
        8: "flummoxes",
        9: "Harbour",
        11: "placeholder",
        13: "placeholder",
    }
    assert "cannot be read" in reasons.pop(("picture.md", 1))
    assert reasons.keys() == {(path.name, line) for line in expected}
    assert all(word in reasons[path.name, line] for line, word in expected.items())
    assert (
        f"{path.name}:9: appliesTo" in str(result) and (len(result.created), result.links) == (1, 1) and path.exists()
    )

    log("---\ndistilled: true\n---\n" + path.read_text())
    assert harbour.call("memory_distill").archived == [path.name]


def test_forgotten_stays_forgotten_in_search_and_hooks(memory, log, hook):
    log(CLEAN)
    memory.call("memory_distill", {"keep": True})
    memory.call("memory_forget", {"name": "Lease jobs for a minute", "reason": "wrong"})
    assert memory.call("memory_distill", {"keep": True}).created == []
    log(CLEAN, "copy.md")
    [doubt] = memory.call("memory_distill", {"keep": True}).residue
    assert "was forgotten" in doubt.reason and memory.search("lease") == []
    assert "Lease" not in hook("SessionStart") + hook("UserPromptSubmit", prompt="Do we lease jobs for a minute?")


def test_recalled_text_that_comes_back_makes_no_node(harbour, log, hook):
    reason = "Backoff " + " ".join(f"clause{number}" for number in range(80))
    store_resource(harbour, "Pattern", "Jittered backoff", description=reason)
    link(harbour, "Jittered backoff", "appliesTo", "Harbour")
    injected = hook("UserPromptSubmit", prompt="Tell me about jittered backoff")
    line = next(line for line in injected.split("\n") if line.startswith("- "))
    log(
        f"{injected}\n{line}\n- Pattern: {line[2:]}\n"
        f"- Pattern: jittered  BACKOFF\n  description: {line.partition(']: ')[2]}\n  appliesTo: Project/Harbour\n"
        "- Decision: Poll the queue\n  rationale: Workers poll.\n"
    )
    result = harbour.call("memory_distill")
    assert (result.created, result.updated, result.links, result.residue) == ([], [], 0, [])


def test_secrets_are_redacted_and_lines_keep_their_numbers(memory, log, store):
    key = "-----BEGIN PRIVATE KEY-----\n    " + "A" * 40 + "\n    -----END PRIVATE KEY-----"
    log(f"- Pattern: Deploy key\n  description: ghp_{'a1' * 18}\n  pem: {key}\n- Person: Ada\n")
    result = memory.call("memory_distill")
    assert "Redacted" in str(result) and [item.line for item in result.residue] == [6]
    assert not any(secret in path.read_text() for path in commit_files(store) for secret in ("ghp_", "AAAA"))


def test_a_code_page_reads_as_it_does_from_source_load_and_is_named(memory, log):
    reason = "większość zespołu mieszka w Łodzi"
    data = f"- Decision: Biuro w Łodzi\n  rationale: {reason}\n".encode("cp1250")
    log(data)
    assert "was read as cp1250" in str(memory.call("memory_distill"))
    assert memory.recall("Biuro w Łodzi").properties["rationale"] == reason
    Path("same.md").write_bytes(data)
    memory.call("source_load", {"title": "Same", "filePath": "same.md"})
    assert reason in memory.call("source_read", {"sourceId": "Same"}).content


def test_dry_run_and_archive_lose_nothing(store, tmp_path):
    path = tmp_path / "any__1.md"
    path.write_text(CLEAN, "utf-8")
    (tmp_path / "README.md").write_text("# Notes\n")
    assert "Would archive" in cli("distill", "--context-dir", tmp_path, "--dry-run", store=store).stdout
    assert not store.exists() and path.read_text("utf-8") == CLEAN
    for _ in range(2):
        path.write_text(CLEAN, "utf-8")
        cli("distill", "--context-dir", tmp_path, store=store)
    assert (
        sorted(os.listdir(tmp_path / "archive")) == ["any__1-2.md", "any__1.md"] and (tmp_path / "README.md").exists()
    )


def test_a_shared_folder_gives_each_project_its_own_files(store, tmp_path):
    for owner in ("atlas", "borealis"):
        (tmp_path / f"{owner}__1.md").write_text(f"- Task: Ship {owner}\n  status: open\n")
    with Memory(store, "atlas", options={"CLAUDE_CONTEXT_DIR": str(tmp_path)}) as memory:
        assert memory.call("memory_distill").files == ["atlas__1.md"]
    assert (tmp_path / "borealis__1.md").exists()


def test_a_linked_context_folder_is_refused(memory, store, tmp_path):
    (store / "default").mkdir(parents=True)
    symlink(store / "default" / "context", tmp_path)
    with pytest.raises(StoreError, match="symbolic link"):
        memory.call("memory_distill")


def test_the_server_distills_at_start_unless_told_not_to(store, log, memory):
    fresh, old = log(CLEAN), log("- Task: Ship it\n  status: open\n", "old.md")
    os.utime(old, (time.time() - 90_000,) * 2)
    cli("mcp", store=store, env={"MEMORY_GRAPH_AUTO_DISTILL": "0"})
    assert not commit_files(store)

    async def session():
        async with mcp_client(store) as client:
            with anyio.fail_after(60):
                while "Lease jobs" not in await text_of(client, "memory_search", {"text": "lease"}):
                    await anyio.sleep(0.2)

    anyio.run(session)
    assert fresh.exists() and not old.exists() and len(commit_files(store)) == 1


def test_unasked_runs_skip_what_they_have_seen(store, log):
    old = log("Just some prose\n", "old.md")
    os.utime(old, (time.time() - 90_000,) * 2)
    log(CLEAN, "today.md")
    with Session(Settings(store)) as session:
        assert distill_changes(session).files == ["old.md", "today.md"] and distill_changes(session) is None
        log("- Task: Ship it\n  status: open\n", "week.md")
        assert distill_changes(session).files == ["today.md", "week.md"]


def test_the_example_in_the_docs(memory, log):
    log(re.search(r"```markdown\n(.*?)```", (ROOT / "docs" / "distill.md").read_text("utf-8"), re.DOTALL)[1])
    result = memory.call("memory_distill")
    assert (len(result.created), result.links, [item.reason for item in result.residue]) == (7, 3, [])


PIECES = [
    "- ",
    "* ",
    "  ",
    "\t",
    "\n",
    "\n",
    "Decision: ",
    "rationale: ",
    "**",
    "[10:05] ",
    "```",
    "---",
    "# ",
    "x",
    "é",
    "> ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=60))
def test_any_text_parses_with_true_line_numbers(pieces):
    text = "".join(pieces)
    lines = text.split("\n")
    for entry in parse(text).entries:
        assert all(
            part.strip("*") in lines[item.line - 1]
            for item, part in [(entry, entry.kind), *((f, f.key) for f in entry.fields)]
        )


def test_a_list_of_known_names_is_several_links(memory, log):
    for name in ("Redis", "Kafka", "Acme", "Acme, Inc"):
        store_resource(memory, "Technology", name)
    log("- Person: Ada\n  uses: Redis, Kafka\n  uses: Acme, Inc\n  uses: Acme, Unheard\n")
    result = memory.call("memory_distill")
    assert result.links == 3 and [item["line"] for item in result.residue] == [4]
    assert memory.call("memory_distill").commit is None


def test_a_crossed_out_decision_is_no_decision(memory, log):
    log("- ❌ Decision: Use cron\n  rationale: it is simple\n")
    result = memory.call("memory_distill")
    [note] = map(memory.recall, result.created)
    assert (note.model, note.name) == ("Insight", "❌ Decision: Use cron")


def test_what_is_appended_to_a_settled_file_is_still_promoted(store, memory, log):
    path = log(CLEAN + "- Person: Grace\n")
    assert len(memory.call("memory_distill").residue) == 1
    later = "  owner: Ada\n- Decision: Retry with jitter\n  rationale: in step\n- Person: Bo\n"
    log(path.read_text("utf-8").replace("false", "true").replace("- Person: Grace\n", "") + later)
    log("---\ndistilled: true\n---\n- Decision: Settled elsewhere\n  rationale: long ago\n", "came-marked.md")
    os.utime(path, (time.time() - 90_000,) * 2)
    with Session(Settings(store)) as session:
        assert distill_changes(session).archived == []
    assert "in step" in recalled(memory, "Retry with jitter") and "owner: Ada" in recalled(memory, "Café queue")
    asked = memory.call("memory_distill")
    assert [item.text for item in asked.residue] == ["Person: Bo"]
    assert asked.archived == ["came-marked.md"]
    assert memory.call("memory_distill").archived == [path.name] and not memory.search("Settled elsewhere")


def test_every_bullet_becomes_a_note_once(memory, log):
    path = log(
        "- Staging restarts every night\n"
        "- [09:10] **Dead end:** Long polling is cut off by the proxy\n  scope: staging\n"
        "- Gotcha: The gateway drops batches above 40\n  files: src/jobs.py\n"
        "- Decision: Poll the queue because the proxy cuts long requests\n"
        "- Decision: Keep the old exporter\n"
        "- Question: Who owns the gateway?\n"
        "- TODO: Retire the cron box\n"
        "- Record: Not one that state_record made\n"
        "- The platform team owns the gateway\n  replaces: Who owns the gateway?\n"
    )
    result = memory.call("memory_distill", {"keep": True})
    notes = [memory.recall(created) for created in result.created]
    models = "Insight DeadEnd Pattern Decision Insight Insight Task Insight Insight".split()
    assert ([note.model for note in notes], result.residue) == (models, [])
    assert notes[2]["files"] == ["src/jobs.py"] and notes[5]["status"] != "current"
    memory.call("memory_forget", {"name": notes[0].id, "reason": "Mended"})
    assert memory.call("memory_distill", {"keep": True}).commit is None
    log(path.read_text(), "copy.md")
    again = memory.call("memory_distill")
    assert not again.created and [item.line for item in again.residue] == [1, 8]


def test_a_distilled_bullet_is_delivered_once_and_not_after_it_is_forgotten(memory, log, hook):
    log("- The staging worker restarts every night at three\n")
    [note] = memory.call("memory_distill", {"keep": True}).created
    prompt = "Why does the staging worker restart every night?"
    assert hook("UserPromptSubmit", prompt=prompt).count("every night at three") == 1
    memory.call("memory_forget", {"name": note, "reason": "Mended"})
    assert "every night at three" not in hook("UserPromptSubmit", prompt=prompt, session_id="another")


def test_of_a_file_that_has_only_grown_the_earlier_entries_are_not_parsed(memory, log, monkeypatch):
    text = CLEAN + "".join(f"- Person: Crew{number}\n  role: watch{number}\n" for number in range(5))
    log(text)
    memory.call("memory_distill", {"keep": True})
    parsed = []
    monkeypatch.setattr("memgraph.features.distill.reading.parse", lambda text: parsed.append(text) or parse(text))
    text += "  shift: night\n- The crane needs grease\n"
    log(text)
    result = memory.call("memory_distill", {"keep": True})
    assert (len(result.created), len(result.updated)) == (1, 1) and "Crew3" not in "".join(parsed)
    assert "Queue design" in result.commit["message"]
    log(text + "- Person: Nobody\n")
    assert [item.line for item in memory.call("memory_distill", {"keep": True}).residue] == [text.count("\n") + 1]
    log(text.replace("watch2", "cook"))
    memory.call("memory_distill", {"keep": True})
    assert "role: cook" in recalled(memory, "Crew2")


def test_a_value_that_returns_after_other_entries_wins(memory, log):
    text = ""
    for number, status in enumerate(("open", "done", "open")):
        for entry in (f"- Task: Ship it\n  status: {status}\n", f"- Person: Crew{number}\n  role: watch{number}\n"):
            log(text := text + entry)
            memory.call("memory_distill", {"keep": True})
        assert f"status: {status}" in recalled(memory, "Ship it")


def test_a_branch_that_lacks_the_earlier_entries_gets_them_too(memory, log, store):
    log(CLEAN)
    memory.call("memory_distill", {"keep": True})
    for path in commit_files(store):
        path.unlink()
    log(CLEAN + "- The crane needs grease\n")
    memory.call("memory_distill", {"keep": True})
    assert memory.recall("Lease jobs for a minute").model == "Decision"

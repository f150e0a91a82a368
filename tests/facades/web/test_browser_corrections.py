"""Correcting the memory on the page, and sharing what is private."""

import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from facades.web.browsing import button, fill_in, go, in_a_browser, panel, title
from playwright.sync_api import expect
from support import cli, concept, connect, git, step, store_resource

from memgraph import Memory
from memgraph.runtime import runner
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings

pytestmark = in_a_browser


def names_found(memory, text):
    return [hit["name"] for hit in memory.search(text)]


def test_two_fields_and_the_title_are_revised_in_one_commit(visit, project):
    store_resource(project, "Person", "Ada leads the night shift", role="lead", team="night", desk="4")
    page = visit("node/Ada leads the night shift")
    button(page, "Revise").click()
    fill_in(page, "Revise", Title="Ada is on the day shift", Role="engineer", Team="day", Why="She moved")
    expect(title(page)).to_have_text("Ada is on the day shift")
    assert project.recall("Ada is on the day shift")["properties"] == {"role": "engineer", "team": "day", "desk": "4"}
    assert len(project.call("graph_history")["commits"]) == 2


def test_no_way_out_of_a_dialog_drops_an_edit_unasked(visit, project):
    store_resource(project, "Person", "Ada", role="lead")
    page = visit()
    panel(page, "Newest").get_by_role("link", name="Ada").click()
    dialog = page.get_by_role("dialog")
    button(page, "Revise").click()
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)

    button(page, "Revise").click()
    dialog.get_by_label("Role").fill("engineer")
    for _ in range(3):
        page.keyboard.press("Escape")
    button(dialog, "Cancel").click()
    page.go_back()
    expect(panel(page, "Newest")).to_be_attached()
    expect(dialog).to_contain_text("not saved")
    expect(dialog.get_by_label("Role")).to_have_value("engineer")
    button(dialog, "Discard it").click()
    expect(dialog).to_have_count(0)
    assert project.recall("Ada")["properties"] == {"role": "lead"}


def test_an_unfolded_node_stays_live_and_a_change_meanwhile_is_not_lost(visit, project):
    store_resource(project, "Person", "Ada", notes="Tea.\n" * 80, role="lead", desk="4")
    page = visit("node/Ada")
    panel(page, "Text").get_by_role("button", name="Show all").click()
    store_resource(project, "Person", "Ada", role="captain")
    expect(panel(page, "Text")).to_contain_text("captain")
    expect(panel(page, "Text").locator(".folded")).to_have_count(0)

    button(page, "Revise").click()
    store_resource(project, "Person", "Ada", desk="9")
    fill_in(page, "Revise", Role="pilot", Why="Retrained")
    expect(panel(page, "Text")).to_contain_text("pilot")
    assert project.recall("Ada")["properties"]["desk"] == "9"

    button(page, "Revise").click()
    store_resource(project, "Person", "Ada", role="admiral")
    fill_in(page, "Revise", Role="cook", Why="Retired")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Role: admiral")
    fill_in(page, "Revise")
    expect(panel(page, "Text")).to_contain_text("cook")


@pytest.mark.parametrize(
    ("trigger", "relation", "said"),
    [
        ("decision", "supersedes", "believed again"),
        ("hypothesis", "invalidates", "believed again"),
        ("question", "answers", "open again"),
    ],
)
def test_forget_says_what_comes_back(visit, project, trigger, relation, said):
    steps = [concept("Polling is enough", trigger), concept("Load test", "experiment")]
    project.batch([*steps, connect("$1.id", "$0.id", relation)], message="Measured")
    page = visit("node/Load test")
    button(page, "Forget").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(f"{said}:.*Polling is enough"))


def test_a_document_is_forgotten_with_its_passages_and_restored_with_them(visit, example):
    page = visit("node/How jobs reach workers")
    button(page, "Forget").click()
    expect(page.get_by_role("dialog")).to_contain_text("Its 3 passages will be forgotten too")
    fill_in(page, "Forget", Why="Outdated")
    expect(page.locator(".banner")).to_contain_text("Outdated")
    assert "Claiming" not in names_found(example, "claiming")

    go(page, ["node", "Claiming"])
    expect(title(page)).to_have_text("Claiming")
    button(page, "Restore").click()
    fill_in(page, "Restore")
    expect(page.get_by_role("dialog")).to_contain_text("Restore that first")

    go(page, [""])
    page.get_by_role("link", name="4 forgotten").click()
    button(page.get_by_role("listitem").filter(has_text="How jobs reach workers"), "Restore").click()
    expect(page.get_by_role("dialog")).to_contain_text("Its 3 passages will be restored too")
    fill_in(page, "Restore")
    expect(page.locator("main")).to_contain_text("Nothing is forgotten")
    go(page, ["document", "How jobs reach workers"])
    expect(page.locator("article h2")).to_have_text(["Waking", "Claiming", "When jobs wait"])


def test_undo_and_restore_bring_back_one_node_only(visit, project):
    for name in ("Ada", "Femi", "Noor"):
        store_resource(project, "Person", name)
    project.batch([step("memory_forget", name=name, reason="Left") for name in ("Femi", "Noor")], message="Tidied")
    page = visit("node/Ada")
    button(page, "Forget").click()
    fill_in(page, "Forget", Why="A slip")
    expect(button(page, "Restore")).to_be_visible()
    button(page, "Undo").click()
    expect(button(page, "Forget")).to_be_visible()
    go(page, ["node", "Femi"])
    button(page, "Restore").click()
    fill_in(page, "Restore")
    expect(button(page, "Forget")).to_be_visible()
    assert sorted(names_found(project, "Ada Femi Noor")) == ["Ada", "Femi"]


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """With a team's store, and a decision record that has been learned."""
    root = tmp_path / "harbour"
    for path, text in {
        "src/queue.py": "BATCH_SIZE = 40\n",
        "docs/adr/0001-use-postgres.md": "# 1. Keep jobs in PostgreSQL\n\n## Status\n\nAccepted\n\n"
        "## Context\n\nWe run it already.\n\n## Decision\n\nJobs are rows of one table.\n",
        ".memgraph/config.toml": "",
    }.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Begin"]):
        git(root, *arguments)
    monkeypatch.chdir(root)
    cli("learn")
    return root


def team_files(root):
    return "".join(path.read_text() for path in root.glob(".memgraph/*/commits/**/*.nq"))


def test_notes_are_added_confirmed_and_shared_across_the_scopes(repository, own_server, open_page):
    page = open_page(own_server("ui", "--no-browser"))
    expect(panel(page, "Recent decisions")).to_contain_text("local · from 0001-use-postgres.md")

    button(page, "Add note").click()
    page.get_by_label("Who sees it").select_option("local")
    fill_in(page, "Remember", Note="The gateway drops jobs once BATCH_SIZE is over 40", Files="src/queue.py")
    page.get_by_role("link", name="Open it").click()
    expect(panel(page, "Files")).to_contain_text("src/queue.pyfresh")
    assert "gateway" not in team_files(repository)

    (repository / "src/queue.py").write_text("BATCH_SIZE = 50\n")
    page.keyboard.type("gf")
    tree = page.get_by_role("navigation", name="Files")
    button(tree, "Folder src").click()
    tree.get_by_role("link", name="queue.py 1 stale").click()
    expect(panel(page, "src/queue.py")).to_contain_text("BATCH_SIZE = 50")
    button(page, "Still true").click()
    expect(tree).not_to_contain_text("stale")

    for typed, in_files in (("gateway drops", "gateway drops jobs"), ("Keep jobs in Postg", "rows of one table")):
        page.get_by_role("combobox", name="Search the memory").fill(typed)
        page.get_by_role("option").filter(has_text=typed).filter(has_text="local").first.click()
        expect(title(page)).to_contain_text(typed)
        button(page, "Share with the team").click()
        fill_in(page, "Share")
        page.get_by_role("link", name="Open it").click()
        expect(page.locator(".heading .scope")).to_have_text("team")
        assert in_files in team_files(repository)
    assert cli("stale").returncode == 0


def test_the_inbox_keeps_paths_and_kinds_as_written_and_each_rival_has_its_button(repository, own_server, open_page):
    (repository / "jobs.py").write_text("BATCH_SIZE = 40\n")
    git(repository, "add", "jobs.py")
    git(repository, "commit", "-qm", "Add jobs")
    with Memory(repository / ".memgraph") as memory:
        memory.remember("BATCH_SIZE is all that the gateway takes", kind="gotcha", files=["jobs.py"])
        old = memory.remember("Releases are cut on Fridays")
        for rival in ("Releases follow each sprint review", "We ship whenever main is green"):
            memory.link(memory.remember(rival).id, "supersedes", old.id)
    (repository / "jobs.py").unlink()
    page = open_page(own_server("ui", "--no-browser") + "/#/inbox")
    conflict, stale = (page.get_by_role("article", name=name) for name in ("Conflict:", "Stale:"))
    expect(stale).to_contain_text("jobs.py is gone")
    expect(stale.get_by_role("link", name="Gotcha")).to_be_visible()
    expect(conflict).to_contain_text("Each replaces “Releases are cut on Fridays”")
    button(conflict.get_by_role("listitem").filter(has_text="sprint review"), "Keep this one").click()
    expect(conflict).to_have_count(0)
    assert "superseded by Releases follow each sprint review" in cli("recall", "We ship whenever main is green").stdout


def test_the_inbox_is_emptied_through_the_page(repository, own_server, open_page, tmp_path):
    store = repository / ".memgraph"
    with Session(Settings(store, clock=lambda: datetime.now(UTC) - timedelta(days=60))) as session:
        for question in ("Is the queue ordered?", "Who pays for the broker?"):
            runner.call(session, "memory_remember", {"text": question, "kind": "question"})
    with Memory(store) as memory:
        store_resource(memory, "Person", "Ada")
        shutil.copytree(store / "default/commits", tmp_path / "branch/default/commits")
        store_resource(memory, "Person", "Ada", role="lead")
        for text in ("Deploys run on Tuesdays at 10:00", "Deploys run on Tuesdays at 14:00"):
            memory.remember(text)
        for text in ("Snapshots are kept for 7 days in the vault", "The snapshots are kept in the vault for 7 days"):
            memory.remember(text)
        memory.remember("BATCH_SIZE is 40, which is all that the gateway takes", files=["src/queue.py"])
    with Memory(tmp_path / "branch") as branch:
        store_resource(branch, "Person", "Ada", role="intern")
    shutil.copytree(tmp_path / "branch/default/commits", store / "default/commits", dirs_exist_ok=True)
    cli("remember", "My laptop chokes when BATCH_SIZE is 40", "--file", "src/queue.py", "--scope", "local")
    (repository / "src/queue.py").write_text("BATCH_SIZE = 50\n")

    page = open_page(own_server("ui", "--no-browser"))
    page.get_by_role("link", name="Inbox 7").click()
    items = page.get_by_role("article")

    def settle(about, remedy):
        button(items.filter(has_text=about), remedy).click()
        if remedy.endswith("…"):
            fill_in(page, remedy[:-1], Note="The gateway takes 50 jobs" if remedy == "Replace…" else "Finance does")
        expect(items.filter(has_text=about)).to_have_count(0)

    settle("Snapshots", "Merge into the newer")
    button(page, "Undo").click()
    settle("Snapshots", "Merge into the older")
    other = items.filter(has_text="Ada").locator(".side p").last.inner_text()
    settle("Ada", "Take the other branch's")
    settle("laptop", "Forget")
    settle("all that the gateway", "Replace…")
    settle("Deploys", "The newer is right")
    settle("ordered", "Still open")
    settle("broker", "Answer…")
    expect(page.locator("main")).to_contain_text("Nothing needs attention")
    assert cli("review").stdout.strip() == "Nothing needs attention."
    with Memory(store) as memory:
        assert memory.recall("Ada")["properties"]["role"] == other
    assert "laptop" not in team_files(repository)


def test_what_a_hook_delivered_is_shown_with_why_but_not_by_a_shared_server(repository, own_server, open_page):
    cli("remember", "The gateway drops batches over 40 jobs", "--file", "src/queue.py")
    page = open_page(own_server("ui", "--no-browser"))
    page.get_by_role("link", name="Delivered").click()
    expect(page.locator("main")).to_contain_text("Nothing in the last 14 days")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(repository / "src/queue.py")}}
    event = json.dumps({"session_id": "one", "cwd": str(repository), **read})
    cli("hook", "PostToolUse", "--client", "claude-code", stdin=event)
    expect(panel(page, "Lately")).to_contain_text("The agent opened src/queue.pyThe gateway drops batches")

    shared = own_server("serve", "--port", "0")
    page = open_page(f"{shared}/#/delivered")
    expect(page.locator("main")).to_contain_text("does not show its host's hook log")
    expect(page.get_by_role("link", name="Delivered")).to_have_count(0)
    go(page, ["node", "Keep jobs in PostgreSQL"])
    expect(page.locator("main")).to_contain_text("Not found")

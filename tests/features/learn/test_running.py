"""Learning again, being interrupted, forgetting and clearing."""

import json
import shutil

import pytest
from learning import record
from support import cli, git

from memgraph.facades.shared import learning
from memgraph.features.learn import writing

QUEUE, LOG = "docs/adr/0001-queue.md", "docs/adr/0002-log.md"
REASON = "The gateway drops idle sockets after a minute, and a retry then charges the card twice."


@pytest.fixture
def learned(past):
    past.write(QUEUE, record())
    past.commit(f"Shorten the timeout\n\n{REASON}", "pay.py")
    past.transcript("one", "Never mock the database here, it burned us last quarter.")
    assert past.learn()["added"] == 3
    return past


def lose_caches(past):
    for cache in (past.home / "memgraph").glob("store/*/.cache"):
        shutil.rmtree(cache)


def test_a_second_run_writes_nothing_even_without_its_cache(learned):
    before = learned.stored_files()
    assert "Nothing new." in learned.learn().text
    lose_caches(learned)
    assert "Nothing new." in learned.learn().text
    assert learned.stored_files() == before
    assert git(learned.root, "status", "--porcelain", "--ignored") == ""


def test_a_dry_run_counts_and_leaves_no_trace(past):
    past.write(QUEUE, record())
    assert past.learn(dry_run=True)["added"] == 1
    assert not (past.home / "memgraph").exists()


def test_a_record_is_followed_as_it_is_superseded_restored_damaged_and_removed(learned):
    learned.write(LOG, record("Use a log", "Accepted\n\nSupersedes ADR-1"))
    learned.learn()
    assert "superseded by Use a log" in learned.call("memory_recall", name="Use a queue").text
    (learned.root / LOG).unlink()
    assert learned.learn()["removed"] == 1
    assert "Use a queue" in learned.names(current=True)
    learned.write(QUEUE, record(status="Deprecated"))
    learned.learn()
    assert f"(deprecated; from {QUEUE}, 2024-05-06)" in learned.call("memory_recall", file=QUEUE).text
    learned.write(QUEUE, bytes(range(256)))
    assert f"Skipped {QUEUE}" in learned.learn().text
    assert "Use a queue" in learned.names()


def test_forget_holds_through_edits_renames_rebases_and_a_lost_cache(learned):
    for node in learned.nodes():
        learned.call("memory_forget", name=node.id, reason="Wrong")
    learned.git(
        "commit", "-q", "--amend", "--no-edit", "--allow-empty", "--date", learned.git("log", "-1", "--format=%aI")
    )
    learned.write(QUEUE, record(more="\nAnd more.\n"))
    learned.learn()
    learned.git("mv", QUEUE, "docs/adr/0001-renamed.md")
    lose_caches(learned)
    learned.learn()
    assert learned.nodes() == []


def test_an_interrupted_run_keeps_what_it_stored_and_the_next_does_the_rest(past, monkeypatch):
    for number in range(1, 6):
        past.write(f"docs/adr/000{number}-x.md", record(f"Choice {number}"))
    with monkeypatch.context() as patch:
        commit, made = writing.commit, []

        def interrupt(*arguments):
            if len(made) == 2:
                raise KeyboardInterrupt
            made.append(commit(*arguments))

        patch.setattr(writing, "_ITEMS_PER_COMMIT", 2)
        patch.setattr(writing, "commit", interrupt)
        with pytest.raises(KeyboardInterrupt):
            past.learn()
    assert len(past.nodes()) == 2
    assert past.learn()["added"] == 3


def test_a_worktree_does_not_remove_what_only_another_has(learned, tmp_path):
    learned.git("worktree", "add", "-q", "--detach", str(tmp_path / "old"), "HEAD~")
    learned.root = tmp_path / "old"
    assert learned.learn()["removed"] == 0


def test_clear_removes_the_text_from_disk_and_spares_the_users_own_notes(learned):
    learned.call("memory_store_resource", model="Pattern", properties={"name": "Mine", "description": "A note."})
    learned.call("memory_link", source_name="Mine", relation="refines", target_name="Shorten the timeout")
    learned.call("memory_forget", name="Use a queue", reason="Wrong")
    assert "Removed 2 learned items" in cli("learn", "--clear", cwd=learned.root).stdout
    files = [file for file in (learned.home / "memgraph").rglob("*") if file.is_file()]
    assert not [file for file in files if b"burned us" in file.read_bytes()]
    assert learned.nodes() == []
    assert learned.call("memory_recall", name="Mine")["links"] == []
    cli("check", cwd=learned.root)
    assert json.loads(cli("learn", "--json", cwd=learned.root).stdout)["added"] == 2


def test_transcripts_stay_off_once_turned_off(past):
    past.transcript("one", "Never mock the database here, it burned us last quarter.")
    cli("learn", "--no-transcripts", cwd=past.root)
    assert "Transcripts are not read" in past.learn().text
    assert past.nodes() == []


def test_outside_a_repository_the_error_says_what_to_do():
    assert "is in no git repository" in cli("learn", code=2).stderr


def test_what_was_written_on_purpose_is_found_before_what_was_learned(learned):
    note = {"name": "Card retries", "description": "Never retry a charge when the gateway drops the socket."}
    learned.call("memory_store_resource", model="Pattern", properties=note)
    hits = learned.call("memory_search", query="gateway drops socket retry charge")["hits"]
    assert [hit["name"] for hit in hits] == ["Card retries", "Shorten the timeout"]


def test_sharing_the_local_scope_leaves_out_what_was_learned(learned):
    learned.call("memory_remember", text="Deploys happen on Tuesdays")
    learned.call("memory_forget", name=learned.nodes()[1].id, reason="Wrong")
    [local] = (learned.home / "memgraph" / "store").iterdir()
    cli("init", cwd=learned.root)
    cli("import", local, cwd=learned.root)
    shared = "".join(file.read_text() for file in (learned.root / ".memgraph").rglob("*.nq"))
    assert "Tuesdays" in shared
    assert "burned us" not in shared
    cli("check", cwd=learned.root)


def test_remember_moves_a_learned_item_to_the_team_for_good(learned):
    assert "earlier memories" not in cli("init", cwd=learned.root).stdout
    result = learned.call("memory_remember", text="Never retry a charge", replaces="Shorten the timeout")
    assert (result["scope"], result["files"]) == ("team", [QUEUE, "pay.py"])
    learned.commit("Later", "pay.py")
    learned.learn()
    assert "Shorten the timeout" not in learned.names()


@pytest.mark.parametrize("command", ["init", "adopt"])
def test_setting_up_learns_the_documents_at_once_and_the_rest_in_the_background(past, command):
    past.write(QUEUE, record())
    past.commit(f"Shorten the timeout\n\n{REASON}", "pay.py")
    said = cli(command, cwd=past.root, env={"MEMGRAPH_LEARN": "on"}).stdout
    assert "Learned 1 decision record. " in said
    assert "--no-transcripts" in said
    past.wait_for("Shorten the timeout")


def test_a_session_keeps_it_current_unless_it_was_cleared(past, hook, monkeypatch, tmp_path):
    monkeypatch.setenv("MEMGRAPH_LEARN", "on")
    file = past.transcript("one", "Never mock the database here", folder=tmp_path)
    hook("Stop", store=None, cwd=str(past.root), transcript_path=str(file))
    past.wait_for("Never mock the database here")
    cli("learn", "--clear", cwd=past.root)
    monkeypatch.setattr(learning, "start_module", lambda *arguments: pytest.fail("It started learning"))
    learning.keep_learning(past.root)


def test_a_deleted_file_does_not_fill_the_list_of_stale_notes_with_its_commits(learned):
    (learned.root / "pay.py").unlink()
    assert json.loads(cli("stale", "--json", cwd=learned.root).stdout)["stale"] == []

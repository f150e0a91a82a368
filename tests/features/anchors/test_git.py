"""What git does to files and commits makes nothing stale, and hides no change."""

import shutil

import pytest
from support import git, store_resource

from memgraph import Memory
from memgraph.features.maintenance.checking import check_project
from memgraph.graph.anchors import lookup

CHANGE = "MAX_BATCH = 40 is now MAX_BATCH = 100"


@pytest.fixture
def noted(work):
    """Three notes, written on a branch against a commit that only the branch has."""
    work.git("switch", "-qc", "topic")
    work.edit("src/jobs.py", "retries=3", "retries=4")
    work.commit()
    work.note("Flushing drops the rest", "src/jobs.py#flush")
    work.note("The gateway allows a MAX_BATCH of 40", "src/jobs.py")
    work.old_style_note("Sending has retries=4", anchorPath="src/jobs.py", anchorCommit=work.git("rev-parse", "HEAD"))
    work.commit()
    return work


def is_fresh_until_changed(work, path="src/jobs.py"):
    assert work.changes() == []
    work.edit(path, "MAX_BATCH = 40", "MAX_BATCH = 100")
    assert work.changes() == [CHANGE]
    work.edit(path, "retries=4", "retries=9")
    assert len(work.changes()) == 3


def move_main_on(work):
    work.git("switch", "-q", "main")
    work.edit("src/jobs.py", '"""The job queue."""', '"""Jobs."""\nimport os')
    work.git("commit", "-qam", "Elsewhere")


def drop_lost_commits(work):
    work.git("reflog", "expire", "--expire=now", "--all")
    work.git("gc", "-q", "--prune=now")


def test_squash(noted):
    move_main_on(noted)
    noted.git("merge", "--squash", "topic")
    noted.commit()
    noted.git("branch", "-D", "topic")
    drop_lost_commits(noted)
    is_fresh_until_changed(noted)


def test_rebase(noted):
    move_main_on(noted)
    noted.git("rebase", "-q", "main", "topic")
    drop_lost_commits(noted)
    is_fresh_until_changed(noted)


def test_a_shallow_clone_after_a_rename(noted, tmp_path):
    noted.git("mv", "src/jobs.py", "queue.py")
    noted.commit()
    git(tmp_path, "clone", "-q", "--depth=1", noted.root.as_uri(), "shallow")
    noted.root = tmp_path / "shallow"
    with Memory(noted.root / ".memgraph") as noted.memory:
        is_fresh_until_changed(noted, "queue.py")


def test_a_clone_with_crlf(noted, tmp_path):
    git(tmp_path, "clone", "-q", "-c", "core.autocrlf=true", str(noted.root), "windows")
    noted.root = tmp_path / "windows"
    assert b"\r\n" in (noted.root / "src/jobs.py").read_bytes()
    with Memory(noted.root / ".memgraph") as noted.memory:
        is_fresh_until_changed(noted)


@pytest.mark.parametrize("committed", [False, True])
def test_a_renamed_file(noted, committed):
    (noted.root / "src").rename(noted.root / "lib")
    (noted.root / "lib/jobs.py").rename(noted.root / "lib/sending.py")
    noted.edit("lib/sending.py", "WIDTH = 40", "HEIGHT = 2")
    if committed:
        noted.commit()
    is_fresh_until_changed(noted, "lib/sending.py")
    assert noted.memory.call("memory_confirm", {"node": "Flushing drops the rest"}).files == [
        "lib/sending.py#Queue.flush"
    ]
    assert len(noted.memory._session.read(lambda view: lookup.notes_at(view, "lib/sending.py"))) == 1


def test_a_sibling_is_not_taken_for_a_deleted_file(noted):
    shutil.copy(noted.root / "src/jobs.py", noted.root / "src/mail.py")
    noted.commit()
    noted.git("rm", "-q", "src/jobs.py")
    assert noted.changes() == ["src/jobs.py is gone"] * 3
    noted.commit()
    assert noted.changes() == ["src/jobs.py is gone"] * 3


def test_a_worktree_is_checked_against_its_own_files(noted, tmp_path, monkeypatch):
    main = noted.root
    noted.git("worktree", "add", "-q", "--detach", str(tmp_path / "other"))
    noted.root = tmp_path / "other"
    monkeypatch.chdir(noted.root)
    with Memory(main / ".memgraph") as noted.memory:
        is_fresh_until_changed(noted)


def test_two_branches_confirm_one_note(noted):
    noted.edit("src/jobs.py", "MAX_BATCH = 40", "MAX_BATCH = 100")
    noted.commit()
    for branch, width in (("one", "WIDTH = 1"), ("two", "WIDTH = 2")):
        noted.git("switch", "-qc", branch, "topic")
        noted.edit("src/jobs.py", "WIDTH = 40", width)
        noted.memory.call("memory_confirm", {"node": "The gateway allows a MAX_BATCH of 40"})
        noted.commit()
    noted.git("merge", "-q", "-X", "ours", "-m", "Merge", "one")
    assert noted.changes() == []
    assert "CONFLICT" not in noted.memory.recall("The gateway allows a MAX_BATCH of 40").text


@pytest.mark.parametrize("by", ["git", "memgraph"])
def test_reverting_the_first_note_leaves_later_ones_whole(work, by):
    store_resource(work.memory, "Person", "Ada")
    work.commit()
    first = work.memory.remember("MAX_BATCH is 40", files=["src/jobs.py"])
    work.commit()
    later = work.memory.remember("WIDTH is 40", files=["src/jobs.py"])
    work.commit()
    if by == "git":
        work.git("revert", "--no-edit", "HEAD~")
    else:
        work.memory.call("graph_revert", {"commit": first["commit"]["id"]})
    assert check_project(work.memory._session)["ok"]
    work.memory.remember("Staging is rebuilt nightly")
    [project] = work.memory.recall(later.id).links
    assert len(work.memory.recall(project.id).links) == 2

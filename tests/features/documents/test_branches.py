"""Sources, documents and tasks that two branches both worked on."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import commit_files

from memgraph import Memory

LOG = "".join(f"line {number}\n" for number in range(12))


@pytest.fixture
def branch(store, tmp_path):
    """A copy of the store as it is, merged back at the end of the block."""

    @contextmanager
    def fork():
        copy = shutil.copytree(store, tmp_path / "branch", ignore=shutil.ignore_patterns(".cache"))
        with Memory(copy, agent="other") as other:
            yield lambda tool, **params: other.call(tool, params)
        for file in commit_files(copy):
            if not (target := store / file.relative_to(copy)).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, target)

    return fork


@pytest.mark.parametrize(("ours", "theirs"), [([1, 1, 1], [5]), ([5], [1, 2]), ([3], [3])])
def test_a_source_read_on_two_branches_comes_back_once(run, branch, ours, theirs):
    run("source_load", title="Log", content=LOG)
    run("source_read", sourceId="Log", lines=2)
    with branch() as other:
        for call, steps, thought in ((run, ours, "It stalls"), (other, theirs, "Workers are few")):
            for lines in steps:
                call("source_read", sourceId="Log", lines=lines)
            call("source_commit", sourceId="Log", thought=thought)
    assert run("source_read", sourceId="Log", lines=1).content == f"line {2 + max(sum(ours), sum(theirs))}\n"
    assert run("source_read", sourceId="Log").done
    exported = run("source_export", sourceId="Log").passages
    assert sum(len(passage.thoughts) for passage in exported) == 2
    for passages in (exported, run("doc_read", nodeId="Log").passages):
        assert "".join(passage.content for passage in passages) == LOG
    assert Path(run("doc_generate", rootId="Log").path).read_text(encoding="utf-8").endswith("\n\n" + LOG)


def test_a_passage_revised_on_two_branches_is_reported(run, guide, branch):
    with branch() as other:
        run("doc_revise", nodeId="Inner", content="Ours.", why="Clearer")
        other("doc_revise", nodeId="Inner", content="Theirs.", why="Shorter")
    for reply in (run("doc_read", nodeId="Guide"), run("doc_generate", rootId="Guide")):
        assert all(text in str(reply) for text in ("Merge conflict", "Ours.", "Theirs."))
    run("doc_revise", nodeId="Inner", content="Both.", why="Agreed")
    assert "conflict" not in str(run("doc_generate_all"))


def test_a_task_ended_on_two_branches_shows_both_results(run, branch):
    run("solver_spawn", name="Sceptic", role="validation", manifest="Doubt it")
    ended, claimed = (run("solver_delegate", solver_name="Sceptic", input=work).task_id for work in ("One", "Two"))
    with branch() as other:
        for call, result in ((run, "It holds"), (other, "It breaks")):
            call("solver_complete_task", task_id=ended, result=result)
            call("solver_claim_task", task_id=claimed)
    assert all(result in str(run("solver_queue_status", task_id=ended)) for result in ("It holds", "It breaks"))
    assert "disagree" in str(run("solver_queue_status", task_id=claimed))
    run("solver_complete_task", task_id=claimed, result="Done")
    assert "disagree" not in str(run("solver_queue_status", task_id=claimed))

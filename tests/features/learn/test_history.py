"""Commits and reverts."""

import pytest
from support import git

REASON = "The gateway drops idle sockets after a minute, and a retry then charges the card twice."


def test_only_commits_that_give_a_reason_are_kept_and_without_trailers(past):
    past.commit(f"Shorten the timeout\n\n{REASON}\n\nFixes #12\nSigned-off-by: test <t@example.org>", "pay.py")
    past.commit("Poll the queue because pushes get lost behind the proxy", "poll.py")
    past.commit("Fix a typo", "a.py")
    past.commit(
        "Tidy (#4)\n\n* Fix the tests again\n\n* Address the comments of the review\n\n* Run the linter", "a.py"
    )
    past.commit("Bump version to 1.2.0\n\nThis release has all the changes of the last two weeks.", "a.py")
    past.commit(f"Update the lock file\n\n{REASON}", "a.py", author="helper[bot]")
    past.git("checkout", "-qb", "side")
    past.commit("Side", "b.py")
    past.git("checkout", "-q", "main")
    past.git("merge", "-q", "--no-ff", "-m", f"Merge side\n\n{REASON}", "side")
    left_out = past.learn()["sources"]["history"]["passed_over"]
    assert left_out == {"no reason given": 4, "version bump": 1, "by a bot": 1, "merge": 1}
    assert past.texts() == [REASON, "Poll the queue because pushes get lost behind the proxy"]


def test_files_are_followed_through_renames_and_a_sweep_anchors_to_none(past):
    past.commit(f"Shorten the timeout\n\n{REASON}", "pay é.py", "gone.py")
    past.commit(f"Reformat\n\n{REASON}", *(f"many/{number}.py" for number in range(30)))
    past.learn()
    for old, new in (("pay é.py", "billing.py"), ("billing.py", "charge.py")):
        past.git("mv", old, new)
        past.commit("Rename")
    past.git("rm", "-q", "gone.py")
    past.commit("Remove")
    past.learn()
    assert [node.texts("sys:anchor") for node in past.nodes()] == [["charge.py"], []]


def test_a_revert_is_a_dead_end_with_both_messages_until_the_change_lands_again(past):
    past.commit("Start", "pool.py")
    tried = past.commit("Share one pool\n\nEach worker opened its own, which wasted many connections.", "pool.py")
    past.git("revert", "--no-commit", tried)
    revert = past.commit(f'Revert "Share one pool"\n\nThis reverts commit {tried}.\n\nForked workers shared a socket.')
    past.learn()
    [node] = past.nodes()
    assert (node.type, node.texts("sys:anchor")) == ("DeadEnd", ["pool.py"])
    assert node.text("understanding").startswith("Forked workers shared a socket.")
    assert "wasted many connections" in node.text("understanding")

    past.git("revert", "--no-edit", revert)
    past.learn()
    assert {node.type for node in past.nodes(current=True)} == {"Excerpt"}
    past.git("revert", "--no-edit", "HEAD")
    past.learn()
    [node] = past.nodes(current=True)
    assert node.type == "DeadEnd"
    assert "wasted many connections" in node.text("understanding")


def test_a_revert_is_matched_by_subject_and_lifted_by_the_same_change_under_another(past):
    past.commit("Start", "pool.py")
    tried = past.commit("Share one pool (#7)", "pool.py")
    past.git("revert", "--no-commit", tried)
    past.commit('Revert "Share one pool (#7)" (#8)')
    past.learn()
    assert f"commit {tried[:7]}" in past.texts()[0]
    past.git("cherry-pick", "--no-commit", tried)
    past.commit("Pool connections")
    past.learn()
    assert past.names(current=True) == ["Pool connections"]


def test_a_rewritten_history_is_followed_and_another_branch_is_kept(past):
    past.commit(f"First wording\n\n{REASON}", "a.py")
    past.learn()
    past.git("commit", "-q", "--amend", "-m", f"Second wording\n\n{REASON}")
    past.learn()
    assert past.names() == ["Second wording"]
    past.git("checkout", "-q", "--detach", "HEAD~")
    past.learn()
    assert past.names() == ["Second wording"]


def test_a_clone_that_lacks_some_contents_is_still_learned(past):
    past.write("old.txt", "line\n" * 100)
    past.commit(f"Add it\n\n{REASON}", "kept.py")
    lost = past.git("rev-parse", "HEAD:old.txt")
    past.git("mv", "old.txt", "new.txt")
    past.write("new.txt", "line\n" * 101)
    past.commit(f"Move it\n\n{REASON}")
    past.commit(f"Later\n\n{REASON}", "later.py")
    blob = past.root / ".git" / "objects" / lost[:2] / lost[2:]
    blob.chmod(0o600)
    blob.unlink()
    past.learn()
    assert [node.texts("sys:anchor") for node in past.nodes()] == [["kept.py"], ["new.txt"], ["later.py"]]


def test_a_repository_without_commits_has_nothing_to_learn(past, tmp_path):
    past.root = tmp_path / "empty"
    git(tmp_path, "init", "-q", "empty")
    assert past.learn().text == "Found nothing to learn."


def test_reports_of_deeds_and_pasted_terminals_are_no_reasons(past):
    past.commit("Update README.md\n\nCorrected a few typos and some words that were missing there", "a.py")
    past.commit("Dashboard\n\nDisplay the name of the estimator\nAdded a short message for empty statistics", "a.py")
    past.commit("Exclude tools\n\nTokens: 1691910\n│ check the excluded tools because the prompt says so │", "a.py")
    past.commit(f"Merge pull request #7 from fork/wait\n\nShorten the wait\n\n{REASON}", "pay.py")
    past.commit("Lower the limit\n\nChanged it to 40; the gateway drops larger batches without an error.", "a.py")
    past.learn()
    assert past.texts() == [REASON, "Changed it to 40; the gateway drops larger batches without an error."]
    assert past.call("memory_search", query="idle sockets")["hits"][0]["name"] == "Shorten the wait"


def test_a_squashed_pull_request_keeps_its_reasons_and_not_its_form_or_its_steps(past):
    form = "## Type of change\n\n- [ ] A fix that would cause other things to break\n\n## Notes\n\n<!-- why? -->"
    past.commit(
        f"Add a button (#1)\n\n{form}\n\nReviewed By: bo, al\nPull Request resolved: https://example.org/1", "a.py"
    )
    past.commit(f"Shorten the timeout (#2)\n\n## Why\n\n{REASON}\n\n{form}", "a.py")
    undone = f'* Revert "Lint"\n\nThis reverts commit {"1" * 40}.'
    past.commit(f"Retry (#3)\n\n* Lint\n\n{undone}\n\n* Use jitter\n\n{REASON}\n\n* Address review", "a.py")
    past.learn()
    assert past.texts() == [f"## Why\n\n{REASON}", f"* Use jitter\n\n{REASON}"]
    assert {node.type for node in past.nodes()} == {"Excerpt"}


@pytest.mark.parametrize(
    "message",
    [
        "Disable keep-alive\n\n- The balancer closes idle sockets silently\n- Requests then fail",
        "Drop the cache\n\nWhy:\n- stale prices reached checkout",
        "Rename the bucket\n\nThe name was already taken.",
        "Remove the sleep, it hid a race in the watcher",
        "Update numpy to 1.26.4\n\nThe 2.0 wheels segfault on our runners.",
        "Roll back the transaction on timeout\n\nOtherwise the row stays locked.",
    ],
)
def test_a_short_reason_is_kept_as_a_note(past, message):
    past.commit(message, "a.py")
    past.learn()
    assert [node.type for node in past.nodes()] == ["Excerpt"]


def test_a_revert_may_name_several_commits_or_a_pull_request_and_so_may_what_lands_again(past):
    first = past.commit(f"Index the orders\n\n{REASON}", "a.py")
    past.commit(f"Index the users (#30)\n\n{REASON}", "b.py")
    past.commit(f"Undo the indexes\n\nThis reverts {first[:9]}, as writes got slow.\nReverts acme/shop#30", "a.py")
    past.learn()
    [node] = past.nodes()
    assert (node.type, node.text("understanding").count("What was tried")) == ("DeadEnd", 2)
    past.commit("Index in the background\n\nThis relands #30.", "b.py")
    past.learn()
    assert {node.type for node in past.nodes(current=True)} == {"Excerpt"}

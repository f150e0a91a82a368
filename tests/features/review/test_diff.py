"""`memgraph diff` and `log --since`, on real branches."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from branching import Repository
from click.testing import CliRunner
from markdown_it import MarkdownIt
from support import ROOT, commit_files, git, link, store_resource

from memgraph.app.main import program

BASE = {
    "retries": "MAX_RETRIES is 3, since the gateway bans busy clients.",
    "polling": "Workers poll the queue every second.",
    "cache": "Category pages are cached for five minutes.",
    "cents": "Invoice amounts are stored as integer cents.",
    "reworded": "Money on invoices is kept in whole cents, never as floats.",
    "vpn": "The admin panel is only reachable over the VPN.",
    "fax": "Suppliers confirm their orders by fax.",
    "pool": "POOL_SIZE is 10 because the database allows 100 connections.",
    "deploys": "Deploys go out on Tuesdays.",
}
ADDED = [
    "Stripe may deliver one event twice, so the webhook handler has to be idempotent and check the event id.",
    "The carrier's API rejects postcodes that contain spaces, and answers with a misleading 500 instead of a 400.",
    "Safari blocks the third-party cookie that the payment frame needs, so checkout opens in a window of its own.",
    "Thumbnails are made on the first request and then kept in the bucket for good.",
    "The warehouse export has to be Latin-1, or the label printer garbles every umlaut in an address.",
    "Gift cards stay valid for three years from the end of the year of purchase.",
    "Reports read from the replica, which lags by up to a minute during the nightly import.",
    "Translations are pulled during the build, so a new string needs a deploy.",
]


def run(*arguments, code=0):
    done = CliRunner().invoke(program, arguments, catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.stdout if code < 2 else done.stderr


def remember(text, *more):
    return json.loads(run("remember", text, *more, "--json"))["id"]


def sections(markdown):
    return dict(part.split("\n", 1) for part in markdown.split("### ")[1:])


@pytest.fixture
def shop(repository, monkeypatch):
    monkeypatch.chdir(repository)
    git(repository, "config", "user.name", "Ada")
    (repository / ".memgraph").mkdir()
    (repository / "limits.py").write_text("MAX_RETRIES = 3\n")
    (repository / "db.py").write_text("POOL_SIZE = 10\n")
    shop = Repository(repository)
    with shop.memory:
        files = {"retries": ["--file", "limits.py"], "pool": ["--file", "db.py"]}
        shop.ids = {key: remember(text, *files.get(key, ())) for key, text in BASE.items()}
        shop.ids["question"] = remember("Should carts expire?", "--kind", "question")
        shop.commit()
        shop.git("checkout", "-qb", "work")
        yield shop


def test_twenty_mixed_commits_fit_in_a_short_diff_that_names_every_change(shop):
    ids, before = shop.ids, len(commit_files(shop.store))
    (shop.folder / "limits.py").write_text("MAX_RETRIES = 5\n")
    (shop.folder / "db.py").write_text("POOL_SIZE = 12\n")
    for text in ADDED:
        remember(text)
    remember("Search runs on Postgres full-text indexes.", "--kind", "decision", "--why", "One system less to operate")
    remember("Moving the build to Bazel was given up.", "--kind", "dead_end", "--why", "The rules broke weekly")
    remember("May guests leave reviews?", "--kind", "question")
    remember("The broker pushes jobs to the workers.", "--replaces", ids["polling"], "--why", "Polling added latency")
    shop.commit()
    shop.git("config", "user.name", "Grace")
    remember("Releases ship whenever main is green.", "--replaces", ids["deploys"], "--why", "Batches were too large")
    remember("Carts are emptied after sixty days.", "--replaces", ids["question"])
    run("forget", ids["fax"], "--why", "The last one moved to email")
    run("merge", ids["reworded"], "--into", ids["cents"])
    run("confirm", ids["pool"])
    revision = {"node": ids["cache"], "understanding": "They are cached for an hour.", "why": "Load at noon"}
    run("call", "graph_revise", json.dumps(revision))
    link(shop.memory, ids["vpn"], "affects", ids["cache"])
    remember("The admin panel is not only reachable over the VPN.")
    assert len(commit_files(shop.store)) - before == 20

    diff = run("diff", "main")
    assert len(diff) <= 3_000
    found = sections(diff)
    expected = {
        "Added": [*(text[:40] for text in ADDED), "Ada: One system less", "Dead end: Moving", "Question: May guests"],
        "Replaced": ["Workers poll", "The broker pushes", "Ada: Polling added latency", "Grace: Batches were too"],
        "Answered": ["Should carts expire? → Carts are emptied"],
        "Forgotten": ["by fax", "Grace: The last one moved to email"],
        "Merged": ["Money on invoices", "Invoice amounts"],
        "Confirmed": ["POOL_SIZE"],
        "Revised": ["Category pages", "cached for an hour", "Load at noon"],
        "Linked": ["VPN. *affects* Category"],
        "Made stale by the code": ["MAX_RETRIES", "limits.py"],
        "Likely contradictions": ["not only reachable"],
    }
    assert found.keys() == expected.keys()
    for heading, phrases in expected.items():
        assert [phrase for phrase in phrases if phrase not in found[heading]] == []
    assert diff.count("\n- ") == 22  # and the stale note, and the contradiction
    assert not any(word in diff for word in ("urn:", "http", "sys:", ".nq", *(key[:8] for key in ids.values())))
    assert all(text in run("diff", "main", "--full") for text in ADDED)


def test_only_the_branch_s_own_net_changes_count(shop):
    shop.git("checkout", "-q", "main")
    remember(ADDED[0])
    (shop.folder / "db.py").write_text("POOL_SIZE = 12\n")
    shop.commit()
    shop.git("checkout", "-q", "work")
    run("forget", remember(ADDED[1]))
    shop.commit()
    assert "has not changed" in run("diff", "main")
    shop.git("merge", "-q", "--no-edit", "main")
    (shop.folder / "db.py").write_text("POOL_SIZE = 12\nTIMEOUT = 4\n")  # it was stale before this
    assert "has not changed" in run("diff", "main", "--fail-on", "stale")
    assert [
        commit["message"].split()[0] for commit in json.loads(run("log", "--since", "main", "--json"))["commits"]
    ] == [
        "Forget",
        "Remember",
    ]


def test_it_can_fail_on_stale_notes_and_conflicts(shop):
    store_resource(shop.memory, "Technology", "Queue", owner="ops")
    shop.commit()
    shop.git("checkout", "-q", "main")
    store_resource(shop.memory, "Technology", "Queue", owner="data")
    shop.commit()
    shop.git("checkout", "-q", "work")
    shop.git("merge", "-q", "--no-edit", "main")
    said = sections(run("diff", "main", "--fail-on", "stale, conflicts", code=1))["CONFLICT"]
    assert "ops" in said and "data" in said
    run("diff", "main", "--fail-on", "stale")
    (shop.folder / "limits.py").unlink()
    assert "limits.py is gone" in run("diff", "main", "--fail-on", "stale", code=1)
    run("diff", "main", "--fail-on", "")
    assert "conflicts" in run("diff", "main", "--fail-on", "nonsense", code=2)


def test_what_is_taken_back_is_named(shop):
    replaced = json.loads(run("remember", "Releases ship daily.", "--replaces", shop.ids["deploys"], "--json"))
    shop.commit()
    shop.git("branch", "before")
    run("revert", replaced["commit"]["id"])
    found = sections(run("diff", "before"))
    assert "Tuesdays" in found["Restored"] and "Releases ship daily" in found["Forgotten"]
    shop.git("clean", "-fq", ".memgraph")
    shop.git("revert", "--no-edit", "HEAD")
    assert "Releases ship daily" in sections(run("diff", "before"))["History deleted"]


def test_stored_text_stays_text(shop):
    text = "1. <b>x</b> [a](http://x.test) ![i](y) www.x.test @team #12 `a``b **c** &amp; a\\\n\n# Title\n---\n| a |"
    shop.git("config", "user.name", "@ada <i>")
    remember(text, "--why", text, "--title", "> ```")
    tokens = MarkdownIt("commonmark").enable("table").parse(run("diff", "main", "--full"))
    opened = [token.type.removesuffix("_open") for token in tokens if token.nesting == 1]
    assert opened == ["heading", "heading", "bullet_list", "list_item", "paragraph"]
    line = tokens[-4].children
    assert {token.type for token in line} == {"text", "code_inline"}
    assert " ".join(text.split()) in "".join(token.content for token in line)
    prose = "".join(token.content for token in line if token.type == "text")
    assert not any(sign in prose for sign in ("@", "#", "www.", "://"))


def test_errors_name_their_remedy(shop, tmp_path, monkeypatch):
    assert "Did you mean main?" in run("diff", "mian", code=2)
    assert "git knows no" in run("diff", "--", "--output=x", code=2)
    remember(ADDED[0])
    shop.commit()
    git(tmp_path, "clone", "-q", "--depth=1", "--no-single-branch", shop.folder.as_uri(), "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    assert "fetch --unshallow" in run("diff", "origin/main", code=2)
    monkeypatch.chdir(tmp_path)
    assert "no git repository" in run("diff", "main", code=2)


@pytest.mark.parametrize("command", ["init", "upgrade"])
def test_commit_files_are_marked_as_generated(shop, command):
    run(command)
    assert shop.git("check-attr", "linguist-generated", "--", commit_files(shop.store)[0]).endswith(": set")


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="the workflow runs in bash on Linux")
def test_the_workflow_writes_the_summary_and_fails_if_told_to(shop, tmp_path):
    steps = yaml.safe_load((ROOT / "skills/adopt/pull-request-check.yml").read_text())["jobs"]["check"]["steps"]
    [script] = [step["run"] for step in steps if "diff" in step.get("run", "")]
    shop.git("update-ref", "refs/remotes/origin/main", "main")
    (shop.folder / "limits.py").write_text("MAX_RETRIES = 5\n")
    for fail_on, code in (("", 0), ("stale,conflicts", 1)):
        summary = Path(tmp_path, f"summary-{code}.md")
        env = os.environ | {
            "BASE": "main",
            "FAIL_ON": fail_on,
            "GITHUB_STEP_SUMMARY": str(summary),
            "PY": sys.executable,
        }
        done = subprocess.run(["bash", "-ec", f'memgraph() {{ "$PY" -m memgraph "$@"; }}; {script}'], env=env)
        assert done.returncode == code
        assert "limits.py" in summary.read_text("utf-8")


def test_records_and_claims_come_without_their_bookkeeping(shop):
    run("record", "--title", "Found a leak", "--impact", "NEW parser -- broken: It leaks on long input.")
    run("reconcile")
    shop.commit()
    shop.git("branch", "before")
    run("record", "--title", "Freed the views", "--impact", "parser -- status broken -> working")
    run("reconcile")
    found = sections(run("diff", "before"))
    assert found.keys() == {"Revised", "Added"}
    assert "Parser → status working (was broken)" in found["Revised"] and "rec:" not in found["Revised"]
    assert found["Added"] == "- Record: Freed the views — Ada\n"
    assert "git revision" in run("log", "--since", "nowhere", code=2)


def test_a_claim_s_dead_ends_are_not_offered_for_merging(shop):
    run("record", "--title", "Found a leak", "--impact", "NEW parser -- broken: It leaks on long input.")
    for title, text in (
        ("Tried", "A buffer pool only hides the leak"),
        ("Again", "The leak is only hidden by a buffer pool"),
    ):
        run("record", "--title", title, "--impact", f"parser -- dead end: {text}")
    run("reconcile")
    assert len(shop.memory.query("SELECT ?d WHERE { GRAPH ?g { ?d a mem:DeadEnd } }")) == 2
    assert "buffer pool" not in run("review")


def test_a_note_of_several_lines_is_said_once(shop):
    remember("Before a release:\n\n- run the migrations")
    assert run("diff", "main").count("run the migrations") == 1

"""A write stores about as much whatever came before, and nothing is lost for it."""

from datetime import UTC, datetime

import pytest
from support import cli

from benchmarks.growth import distill, reconcile, revise, stored_bytes
from memgraph.runtime import runner
from memgraph.storage.index.versions import VersionReader


@pytest.mark.parametrize("work", [reconcile, distill, revise])
def test_later_writes_are_no_larger(memory, store, work):
    sizes = []
    for number in range(36):
        work(memory, store, number)
        sizes.append(stored_bytes(store))
    assert sizes[35] - sizes[23] < 1.08 * (sizes[23] - sizes[11])


def test_a_claim_keeps_all_its_evidence(memory, store):
    for number in range(14):
        reconcile(memory, store, number)
    evidence = memory.call("state_why", {"node": "parser"}).evidence
    assert sorted(entry["name"] for entry in evidence) == sorted(f"Run {number}" for number in range(14))
    assert all("Seen in run" in entry["why"] for entry in evidence)
    for relation in ("sys:cites", "mem:cites"):
        assert len(memory.query(f"SELECT ?record {{ ?claim a mem:State ; {relation} ?record }}")) == 14
    cli("check", store=store)


def test_a_page_of_revisions_reads_only_its_own_commits(memory, store, monkeypatch):
    monkeypatch.setattr("memgraph.storage.index.versions._FIRST_SLICE", 4)
    for number in range(30):
        revise(memory, store, number)
    session = memory._session
    session.limits = session.limits._replace(max_reply_lines=12)
    read, original = set(), VersionReader.commit
    monkeypatch.setattr(VersionReader, "commit", lambda self, commit: read.add(commit) or original(self, commit))
    assert "page=2" in runner.reply(session, "node_get_revisions", {"nodeId": "Ada"})
    assert len(read) < 8
    revisions = memory.call("node_get_revisions", {"nodeId": "Ada"}).revisions
    assert [revision["version"] for revision in revisions] == list(range(30, 0, -1))


@pytest.mark.parametrize("fix_is_reconciled", [True, False])
@pytest.mark.parametrize("first", ["open", "working"])
def test_a_record_dated_before_the_fix_is_handed_back(memory, first, fix_is_reconciled):
    def record(title, target, status, **more):
        return memory.call("state_record", {"title": title, "impacts": [{"target": target, "status": status}], **more})

    record("Began the parser", "NEW parser", first)
    memory.call("state_reconcile")
    record("Fixed the parser", "parser", "working")
    if fix_is_reconciled:
        memory.call("state_reconcile")
    record("An old crash", "parser", "broken", created_at=f"{datetime.now(UTC).year - 2}-03-01")
    [left] = memory.call("state_reconcile").left
    assert "dated before" in left["obstacle"]
    assert memory.call("state_why", {"node": "parser"}).status == "working"

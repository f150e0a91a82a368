"""The review list, and that each of its remedies settles its item."""

import json
import shlex
from datetime import UTC, datetime, timedelta

import pytest
from branching import Repository
from support import cli, concept, connect, link, step, store_resource

from memgraph import Memory
from memgraph.errors import InvalidInput
from memgraph.runtime import runner
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings

THIRTY = "Access tokens for the mobile app expire after 30 minutes."
SIXTY = "Access tokens for the mobile app expire after 60 minutes."
CENTS = "Invoice amounts are stored as integer cents in the ledger."
REWORDED = "The ledger stores invoice amounts as integer cents."


def note(memory, text, trigger="analysis"):
    added = concept(text, trigger, skipDuplicateCheck=True)
    return memory.batch([added, connect("$0.id", "Shop", "partOf")])["results"][0]["id"]


def listed(memory, **arguments):
    return memory.call("memory_review", arguments)["items"]


def apply(memory, item, action, **more):
    remedy = next(remedy for remedy in item.remedies if remedy.action == action)
    assert set(remedy.needs) == set(more)
    return memory.call(remedy.tool, remedy.arguments | more)


def names(item):
    return {node.name for node in item.nodes}


def call_in(days, store, tool, arguments=None):
    moment = datetime.now(UTC) + timedelta(days=days)
    with Session(Settings(store, clock=lambda: moment)) as session:
        return runner.call(session, tool, arguments or {})


@pytest.fixture
def shop(memory):
    store_resource(memory, "Project", "Shop")
    note(memory, "Thumbnails are rendered by a background worker.")
    return memory


@pytest.fixture
def branches(repository):
    branches = Repository(repository)
    with branches.memory:
        store_resource(branches.memory, "Project", "Shop")
        yield branches


def test_an_empty_store_needs_nothing(memory):
    assert str(memory.call("memory_review")) == "Nothing needs attention."


def test_a_merge_brings_pairs_together(branches):
    memory = branches.diverge(
        lambda memory: (note(memory, THIRTY), note(memory, CENTS)),
        lambda memory: (note(memory, SIXTY), note(memory, REWORDED)),
    )
    found = {item.kind: names(item) for item in listed(memory)}
    assert found == {"contradiction": {THIRTY, SIXTY}, "duplicate": {CENTS, REWORDED}}
    assert [item.kind for item in listed(memory, kind="duplicate")] == ["duplicate"]
    assert memory.call("memory_review", {"limit": 1})["total"] == 2


@pytest.mark.parametrize("action", ["keep", "keep_both", "merge"])
def test_each_remedy_of_a_pair_empties_the_list(shop, action):
    note(shop, THIRTY)
    note(shop, SIXTY)
    [item] = listed(shop)
    apply(shop, item, action)
    assert listed(shop) == []


def test_both_stay_right_until_one_is_rewritten(shop):
    first, second = note(shop, THIRTY), note(shop, SIXTY)
    shop.call("memory_keep", {"node": first, "beside": second})
    assert shop.call("memory_keep", {"node": second, "beside": first})["commit"] is None
    shop.call("node_set_metadata", {"node": first, "metadata": {"owner": "platform"}})
    assert listed(shop) == []
    shop.call("graph_revise", {"node": first, "understanding": THIRTY.replace("30", "45"), "why": "Measured"})
    assert len(listed(shop)) == 1


def test_two_branches_may_both_keep_a_pair(branches):
    pair = {"node": note(branches.memory, THIRTY), "beside": note(branches.memory, SIXTY)}
    memory = branches.diverge(*[lambda memory: memory.call("memory_keep", pair)] * 2)
    assert listed(memory) == []


def test_a_stated_contradiction_is_listed_and_other_links_settle_a_pair(shop):
    link(shop, note(shop, THIRTY), "refines", note(shop, SIXTY))
    link(shop, note(shop, CENTS), "contradicts", note(shop, "Money is a float."))
    [item] = listed(shop)
    assert (item.kind, names(item)) == ("contradiction", {CENTS, "Money is a float."})
    apply(shop, item, "keep_both")
    assert listed(shop) == []


def test_many_copies_are_listed_once_each_and_can_be_emptied(shop):
    for _ in range(5):
        note(shop, CENTS)
    assert len(listed(shop)) == 4
    for _ in range(4):
        apply(shop, listed(shop)[0], "merge")
    assert listed(shop) == []


@pytest.mark.parametrize("action", ["keep", "keep_other"])
def test_conflicts_come_first_and_are_settled_one_by_one(branches, action):
    store_resource(branches.memory, "Technology", "Queue", owner="ops", region="eu")
    note(branches.memory, THIRTY)
    note(branches.memory, SIXTY)
    memory = branches.diverge(
        lambda memory: store_resource(memory, "Technology", "Queue", owner="web", region="us"),
        lambda memory: store_resource(memory, "Technology", "Queue", owner="data", region="asia"),
    )
    items = listed(memory)
    assert [item.kind for item in items] == ["conflict", "conflict", "contradiction"]
    for item in items[:2]:
        apply(memory, item, action)
    assert listed(memory, kind="conflict") == []


def test_rival_successors_are_one_conflict(branches):
    old = note(branches.memory, "Poll the queue")

    def supersede(name):
        return lambda memory: memory.call(
            "graph_supersede", {"old": old, "new_name": name, "new_understanding": name, "why": "Too slow"}
        )

    memory = branches.diverge(supersede("Use webhooks for new orders"), supersede("Use websockets for new orders"))
    [item] = listed(memory)
    assert item.kind == "conflict"
    apply(memory, item, "keep")
    assert listed(memory) == []


@pytest.mark.parametrize(
    ("action", "more"), [("confirm", {}), ("forget", {}), ("replace", {"text": "MAX_RETRIES is 5", "why": "Raised"})]
)
def test_a_stale_note(branches, action, more):
    (branches.folder / "limits.py").write_text("MAX_RETRIES = 3\n")
    memory = branches.memory
    memory.call("memory_anchor", {"node": note(memory, "MAX_RETRIES is 3"), "files": ["limits.py"]})
    assert listed(memory) == []
    (branches.folder / "limits.py").write_text("MAX_RETRIES = 5\n")
    [item] = listed(memory)
    assert item.kind == "stale" and "limits.py" in item.why
    apply(memory, item, action, **more)
    assert listed(memory) == []


def test_an_old_question_comes_back_after_a_while(shop, store):
    question = note(shop, "Should carts expire?", "question")
    assert listed(shop) == []
    [item] = call_in(40, store, "memory_review")["items"]
    assert item.kind == "question"
    call_in(40, store, "memory_keep", {"node": question})
    assert call_in(120, store, "memory_review")["items"] == []
    [item] = call_in(140, store, "memory_review")["items"]
    apply(shop, item, "answer", text="Carts are emptied after a week.")
    assert call_in(140, store, "memory_review")["items"] == []


def test_the_printed_command_settles_its_item_and_holds_no_stored_text(shop, store):
    note(shop, f"{THIRTY} $(touch x) 'a\"")
    note(shop, f"{SIXTY} $(touch x) 'a\"")
    command = cli("--store", str(store), "--project", "default", "review").stdout.splitlines()[0].split("`")[-2]
    assert "touch" not in command and "--project default" in command
    cli(*shlex.split(command)[1:])
    assert listed(shop) == []


def test_merging_carries_everything_over_and_can_be_reverted(branches):
    memory = branches.memory
    (branches.folder / "db.py").write_text("POOL_SIZE = 3\n")
    store_resource(memory, "Technology", "PostgreSQL", version="16")
    store_resource(memory, "Technology", "Main database", description="POOL_SIZE is 3", aliases=["pg"], version="15")
    store_resource(memory, "Technology", "Main database", port=5432)
    old = memory.call("memory_anchor", {"node": "Main database", "files": ["db.py"]})["id"]
    link(memory, "Shop", "uses", "Main database")
    (branches.folder / "db.py").write_text("POOL_SIZE = 9\n")

    merged = memory.call("memory_merge", {"node": "Main database", "into": "PostgreSQL"})
    for name in ("Main database", "pg"):
        found = memory.call("node_get_metadata", {"node": name})
        assert (found.id, found.metadata["version"], found.metadata["port"]) == (merged.id, "16", 5432)
    assert "Shop" in str(memory.recall("PostgreSQL"))
    assert [names(item) for item in listed(memory, kind="stale")] == [{"PostgreSQL"}]
    assert len(memory.call("graph_history", {"node": old})["commits"]) == 5

    memory.call("graph_revert", {"commit": merged.commit["id"]})
    assert memory.call("node_get_metadata", {"node": "pg"}).id == old


def test_what_a_duplicate_replaced_stays_replaced(shop):
    old, duplicate, kept = (note(shop, text) for text in ("Money is a float.", REWORDED, CENTS))
    link(shop, duplicate, "supersedes", old)
    shop.call("memory_merge", {"node": duplicate, "into": kept})
    assert f"superseded by {CENTS}" in str(shop.recall(old))


def test_remedies_refuse_what_makes_no_sense(shop):
    first, second = note(shop, THIRTY), note(shop, SIXTY)
    with pytest.raises(InvalidInput, match="Name two nodes"):
        shop.call("memory_merge", {"node": first, "into": first})
    with pytest.raises(InvalidInput, match="no open question"):
        shop.call("memory_keep", {"node": first})
    with pytest.raises(InvalidInput, match="not both"):
        shop.call("memory_keep", {"node": first, "over": second, "beside": second})
    shop.call("memory_keep", {"node": first, "over": second})
    with pytest.raises(InvalidInput, match="not current"):
        shop.call("memory_merge", {"node": first, "into": second})


def test_it_runs_inside_a_batch(shop, store):
    note(shop, THIRTY)
    note(shop, SIXTY)
    with Memory(store, mode="general") as agent:
        assert "contradiction" in str(agent.batch([step("memory_review")]))


def test_a_numbered_series_is_no_contradiction(shop):
    for shard in range(5):
        note(shop, f"The worker for shard {shard} flushes its buffer every {shard * 7 + 10} seconds.")
    assert listed(shop) == []


def test_the_same_topic_is_not_enough(shop):
    note(shop, "The staging database is backed up weekly.")
    note(shop, "The production database is backed up hourly.")
    note(shop, CENTS)
    note(shop, "Are invoice amounts stored as integer cents in the ledger?", "question")
    assert listed(shop) == []


def test_embeddings_find_a_rewording_that_a_merge_brought_in(shop, store, model):
    pair = {"Complete credit card numbers must not appear in the logs.", "Never log a customer's full card number."}
    for text in pair:
        note(shop, text)
    result = json.loads(cli("review", "--json", store=store, env=model).stdout)
    assert result["method"] == "embeddings"
    assert [{node["name"] for node in item["nodes"]} for item in result["items"]] == [pair]


def test_a_private_scope_is_reviewed_and_mended_where_it_is(branches):
    for text in (THIRTY, SIXTY):
        cli("remember", text, "--scope", "local", cwd=branches.folder)
    line = cli("review", cwd=branches.folder).stdout.splitlines()[0]
    assert line.startswith("(local) contradiction")
    assert cli(*shlex.split(line.split("`")[-2])[1:], cwd=branches.folder).stdout.startswith("(local) ")
    assert "Nothing needs attention" in cli("review", cwd=branches.folder).stdout


@pytest.mark.parametrize(("command", "option"), [("merge", "--into"), ("keep", "--over")])
def test_a_pair_across_scopes_is_refused_with_the_reason(branches, command, option):
    cli("remember", THIRTY, "--title", "Mine", "--scope", "local", cwd=branches.folder)
    cli("remember", SIXTY, "--title", "Ours", cwd=branches.folder)
    said = cli(command, "Mine", option, "Ours", cwd=branches.folder, code=2).stderr
    assert "in the local memory and the second in the team one" in said


@pytest.mark.parametrize("kind", ["decision", "dead_end", "task", "question", "preference"])
@pytest.mark.parametrize("action", ["keep", "keep_both", "merge"])
def test_the_remedies_work_on_every_kind_of_note(branches, kind, action):
    def remember(text):
        return lambda memory: memory.call("memory_remember", {"text": text, "kind": kind, "why": "It was measured"})

    memory = branches.diverge(remember(CENTS), remember(REWORDED))
    [item] = listed(memory)
    apply(memory, item, action)
    assert listed(memory) == []


def choose(how, right, wrong):
    arguments = {"node": right, "over": wrong} if how == "keep" else {"node": wrong, "into": right}
    return lambda memory: memory.call(f"memory_{how}", arguments)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(("ours", "theirs"), [("keep", "keep"), ("merge", "merge"), ("keep", "merge")])
def test_opposite_choices_on_two_branches_are_a_conflict_that_keep_settles(repository, ours, theirs, side):
    clone = Repository(repository)
    with clone.memory as memory:
        one, other = (memory.remember(text).id for text in (THIRTY, CENTS))
        clone.diverge(choose(ours, one, other), choose(theirs, other, one))
        [item] = listed(memory, kind="conflict")
        remedy = item["remedies"][side]
        memory.call(remedy["tool"], remedy["arguments"])
        assert listed(memory, kind="conflict") == []
        assert memory.recall(remedy["arguments"]["node"])["status"] == "current"
    cli("check", store=clone.store)


def test_a_claim_that_lost_its_evidence_is_settled_by_its_command(memory, store):
    found = memory.call("state_record", {"title": "Found a leak", "impacts": ["NEW parser -- broken: it leaks"]})
    memory.call("state_reconcile")
    fix = memory.call("state_record", {"title": "Fixed it", "impacts": ["parser -- status broken -> working"]})
    memory.call("state_reconcile")
    next(store.rglob(f"*{fix['commit']['id']}.nq")).unlink()
    [item] = listed(memory, kind="conflict")
    filled = {"STATUS": "broken", "TEXT": "It leaks", "RECORD": found["id"]}
    cli(*(filled.get(word, word) for word in shlex.split(item["remedies"][0]["command"])[1:]), store=store)
    assert listed(memory, kind="conflict") == []


def test_two_runs_of_an_experiment_do_not_contradict_each_other(memory):
    store_resource(memory, "Project", "Shop")
    for workers in (60, 400):
        note(memory, f"Load test of the ledger queue with {workers} workers", "experiment")
    assert not [item for item in listed(memory) if len(item.nodes) == 2]
    for workers in (8, 16):
        note(memory, f"The invoice importer runs with {workers} threads")
    assert len([item for item in listed(memory) if len(item.nodes) == 2]) == 1

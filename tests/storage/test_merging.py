import os
import random
import shutil

import pytest
from branching import Repository
from hypothesis import given, settings
from hypothesis import strategies as st
from random_work import exported, index_contents, random_write, rebuilt
from support import cli, commit_files, git, link, store_resource

from memgraph import Memory, NotFound
from memgraph.storage.index import indexer, inserting, parallel, triples

FULL_SIZE = bool(os.environ.get("FULL_SIZE"))


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "-qb", "main")
    repository = Repository(tmp_path)
    with repository.memory as memory:
        store_resource(memory, "Person", "Ada", role="intern", aliases="one, two")
        for company in ("Northwind", "Southgale"):
            store_resource(memory, "Company", company)
        yield repository


def unlink(memory, mode="worldChange"):
    memory.call("memory_unlink", {"source_name": "Ada", "relation": "owns", "target_name": "Northwind", "mode": mode})


def test_different_properties_and_sets_merge_without_conflict(repository):
    def theirs(memory):
        store_resource(memory, "Person", "Ada", aliases=[])
        store_resource(memory, "Person", "Ada", team="core", aliases="two, three")

    memory = repository.diverge(
        lambda memory: store_resource(memory, "Person", "Ada", role="lead", aliases="four"), theirs
    )
    ada = memory.recall("Ada")
    assert (ada.properties, ada.conflicts) == (
        {"role": "lead", "team": "core", "aliases": ["four", "three", "two"]},
        [],
    )
    assert repository.git("status", "--porcelain") == ""


def test_the_same_person_and_link_on_two_branches_are_one(repository):
    def add(memory):
        store_resource(memory, "Person", "Bo")
        link(memory, "Bo", "employedBy", "Northwind")

    bo = repository.diverge(add, add).recall("Bo")
    assert (len(bo.links), bo.conflicts) == (1, [])


@pytest.mark.parametrize("keep", ["current", "other"])
def test_a_disputed_property_stays_visible_until_settled(repository, keep):
    def twice(memory):
        store_resource(memory, "Person", "Ada", role="chef")
        store_resource(memory, "Person", "Ada", role="lead")

    memory = repository.diverge(lambda memory: store_resource(memory, "Person", "Ada", role="pilot"), twice)
    store_resource(memory, "Person", "Ada", team="core")
    assert "CONFLICT: role is 'lead', but another branch has 'pilot'" in memory.recall("Ada").text
    assert "CONFLICT" in cli("check", store=repository.store, code=1).stdout
    cli("settle", "Ada", "--keep", keep, store=repository.store)
    assert (memory.recall("Ada").properties["role"], memory.recall("Ada").conflicts) == (
        {"current": "lead", "other": "pilot"}[keep],
        [],
    )


@pytest.mark.parametrize("keep", ["current", "other"])
def test_two_branches_set_a_single_valued_link(repository, keep):
    memory = repository.diverge(
        *(lambda memory, c=c: link(memory, "Ada", "employedBy", c) for c in ("Northwind", "Southgale"))
    )

    def employer():
        [row] = memory.query("SELECT ?name { ?p mem:employedBy/mem:name ?name }")
        assert [entry.name for entry in memory.recall("Ada").links] == [row.name]
        return row.name

    winner = employer()
    assert f"outranked by Ada employedBy {winner}" in memory.recall("Ada").text
    memory.call("memory_settle_conflict", {"node": "Ada", "keep": keep})
    assert (employer() == winner, memory.recall("Ada").conflicts) == (keep == "current", [])


@pytest.mark.parametrize("order", [1, -1])
def test_a_closed_link_stays_closed_in_either_order(repository, order):
    link(repository.memory, "Ada", "owns", "Northwind")
    sides = [unlink, lambda memory: link(memory, "Ada", "owns", "Northwind", metadata={"share": "half"})]
    memory = repository.diverge(*sides[::order])
    assert memory.recall("Ada").links == memory.recall("Ada").conflicts == []
    assert memory.query("ASK { ?a mem:owns ?b }") is False


def test_checkout_revert_and_cherry_pick_under_a_running_memory(repository):
    memory = repository.memory
    repository.commit()
    repository.git("checkout", "-qb", "side")
    for name in ("Bo", "Cy"):
        store_resource(memory, "Person", name)
        repository.commit()
    repository.git("checkout", "-q", "main")
    with pytest.raises(NotFound):
        memory.recall("Cy")
    repository.git("cherry-pick", "side")
    assert memory.recall("Cy").name == "Cy"
    assert "which is not here" in cli("check", store=repository.store).stdout
    repository.git("revert", "--no-edit", "HEAD")
    assert memory.search("Cy") == []
    assert index_contents(memory) == index_contents(rebuilt(memory))


@given(seed=st.integers(0, 10**6))
@settings(max_examples=50 if FULL_SIZE else 8)
def test_the_index_after_any_operations_equals_a_rebuilt_one(tmp_path_factory, seed):
    dice, store = random.Random(seed), tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch, Memory(store) as memory:
        patch.setattr(triples, "READER_LAG", 15)  # so that generations, clones and overlays all occur
        for turn in range(40):
            random_write(memory, dice)
            if turn % 8 == 7:
                index_contents(memory)
            if turn == 25 and seed % 2 and (files := commit_files(store)):
                dice.choice(files).unlink()
        for node in memory._session.read(lambda view: view.nodes("WHERE NOT forgotten")):
            expected = memory._session.read(
                lambda view, node=node: {
                    k.id for k in view.links_of(node.id) if (o := view.node(k.other_end(node.id))) and not o.forgotten
                }
            )
            assert {entry.link for entry in memory.recall(node.id).links} == expected
        assert index_contents(memory) == index_contents(rebuilt(memory))


@given(seed=st.integers(0, 10**6))
@settings(max_examples=30 if FULL_SIZE else 4)
def test_three_clones_merge_in_any_order_to_the_same_bytes(tmp_path_factory, seed):
    dice, root = random.Random(seed), tmp_path_factory.mktemp("clones")
    git(root, "init", "-qb", "main", "origin")
    git(root / "origin", "commit", "-qm", "Start", "--allow-empty")
    for name in "abc":
        git(root, "clone", "-q", "-c", f"core.autocrlf={name == 'c'}", "origin", name)
    clones = [Repository(root / name) for name in "abc"]

    def pull(clone, source):
        clone.git("pull", "-q", "--no-edit", "--no-rebase", source.folder, "main")  # fails on any conflict

    for _ in range(3):
        for clone in clones:
            for _ in range(dice.randrange(4, 12)):
                random_write(clone.memory, dice)
            clone.commit()
        pull(*dice.sample(clones, 2))
    for clone in dice.sample(clones, 3):
        for source in dice.sample(clones, 3):
            pull(clone, source)
            exported(clone.memory)
    exports = {exported(clone.memory) for clone in clones}
    assert index_contents(clones[0].memory) == index_contents(rebuilt(clones[1].memory))
    for clone in clones:
        clone.memory.close()
    shutil.rmtree(clones[2].store / "default" / ".cache")
    assert exports == {cli("export", store=clones[2].store).stdout}


def test_a_rebuild_in_many_steps_gives_the_same_index(memory, monkeypatch):
    dice = random.Random(5)
    for _ in range(60):
        random_write(memory, dice)
    expected = index_contents(memory)
    monkeypatch.setattr(indexer, "_BYTES_PER_REPORT", 10_000)
    monkeypatch.setattr(indexer, "_BYTES_PER_FLUSH", 40_000)
    monkeypatch.setattr(inserting, "_FEW_ROWS", 1)
    monkeypatch.setattr(inserting, "_ROWS_PER_STEP", 3)
    assert index_contents(rebuilt(memory)) == expected


@pytest.mark.parametrize("can_start", [True, False])
def test_a_rebuild_on_several_processes_gives_the_same_index(memory, store, monkeypatch, can_start):
    dice = random.Random(6)
    for _ in range(40):
        random_write(memory, dice)
    store_resource(memory, "Person", "Zoë 山田", role="tab\tand \x01")
    store_resource(memory, "Person", "Erased")
    cli("erase", "Erased", "--yes", store=store)
    (store / "default" / "commits" / "0000" / "damaged.nq").write_bytes(b"\xff no commit")
    expected = index_contents(rebuilt(memory))
    monkeypatch.setattr(indexer, "_PARALLEL_ABOVE_BYTES", 1)
    monkeypatch.setattr(parallel, "_BYTES_PER_REQUEST", 20_000)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    if can_start:
        monkeypatch.setattr(parallel, "_answer", None)  # here, but not in the helpers
    else:
        monkeypatch.setattr("sys.executable", str(store / "absent"))
    assert index_contents(rebuilt(memory)) == expected
    assert [problem.file for problem in memory._session.project.problems] == ["0000/damaged.nq"]


def test_a_past_spell_and_an_open_link_from_two_branches_both_survive(repository):
    dates = {"linkValidFrom": "2019", "linkValidUntil": "2020"}
    memory = repository.diverge(
        lambda m: link(m, "Ada", "owns", "Northwind", metadata=dates), lambda m: link(m, "Ada", "owns", "Northwind")
    )
    assert [len(memory.recall("Ada", as_of=date).links) for date in ("2019", "2021", None)] == [1, 0, 1]


def test_forgetting_against_an_edit_is_a_conflict(repository):
    memory = repository.diverge(
        lambda m: m.call("memory_forget", {"name": "Ada", "reason": "Left"}),
        lambda m: store_resource(m, "Person", "Ada", role="lead"),
    )
    assert "one branch forgot it" in cli("check", store=repository.store, code=1).stdout
    memory.call("memory_settle_conflict", {"node": "Ada", "keep": "other"})
    assert memory.recall("Ada").properties["role"] == "lead"


def test_ending_the_winner_does_not_revive_the_loser(repository):
    memory = repository.diverge(*(lambda m, c=c: link(m, "Ada", "employedBy", c) for c in ("Northwind", "Southgale")))
    [winner] = memory.recall("Ada").links
    memory.call("memory_unlink", {"source_name": "Ada", "relation": "employedBy", "target_name": winner.name})
    assert memory.recall("Ada").links == []

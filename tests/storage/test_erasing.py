import json
import shutil

import pytest
from branching import Repository
from random_work import index_contents, rebuilt
from support import cli, concept, connect, files_with, git, link, step, store_resource

from memgraph import Memory, NotFound
from memgraph.features.maintenance.doctor import diagnose
from memgraph.features.maintenance.erasing import erase

SECRET = "zq7hunter42"


def erased(memory, reference):
    return erase(memory._session, reference, confirmed=True)


def test_another_branchs_node_of_the_same_name_stays(tmp_path):
    def leak_and_erase(memory):
        store_resource(memory, "Technology", "Postgres", description=f"The password is {SECRET}")
        link(memory, "Harbour", "uses", "Postgres")
        erased(memory, "Postgres")

    def own(memory):
        store_resource(memory, "Technology", "Postgres", description="Holds the orders")
        link(memory, "Harbour", "uses", "Postgres")

    git(tmp_path, "init", "-qb", "main")
    repository = Repository(tmp_path)
    with repository.memory as memory:
        store_resource(memory, "Project", "Harbour")
        repository.diverge(leak_and_erase, own)
        assert diagnose(memory._session, repair=True)["repairs"] == []
        store_resource(memory, "Technology", "Postgres", version="17")
        assert index_contents(memory) == index_contents(rebuilt(memory))
        postgres = memory.recall("Postgres")
        assert postgres.properties == {"description": "Holds the orders", "version": "17"}
        assert ([entry.name for entry in postgres.links], postgres.conflicts) == (["Harbour"], [])
    assert files_with(repository.store, SECRET) == []


def test_other_nodes_keep_their_origin_stories(memory):
    store_resource(memory, "Technology", "PostgreSQL", description="A relational database")
    story = "Chose PostgreSQL for the orders"
    memory.batch([concept("Keep orders in tables"), connect("$0.id", "PostgreSQL")], story)
    memory.batch([step("memory_store_resource", model="Person", properties={"name": "Ada"})], "Ada knows PostgreSQL")
    result = erased(memory, "PostgreSQL")
    assert memory.recall("Keep orders in tables").origin["message"] == story
    assert memory.recall("Ada").origin["message"] == "Ada knows PostgreSQL"
    assert story in result.text and len(result["remaining"]) == 2


def test_a_secret_of_plain_words_is_searched_for_too(memory):
    store_resource(memory, "Person", "Bo", motto="swordfish")
    other = store_resource(memory, "Person", "Cy", note="Say swordfish at the door").id
    assert erased(memory, "Bo")["quoted_by"] == [other]


def test_a_link_is_erased_alone(harbour, store):
    harbour.batch([connect("Poll the queue", "Ada", why=f"Her key is {SECRET}")], f"Noted {SECRET}")
    [made] = [entry.link for entry in harbour.recall("Ada").links if entry.name == "Poll the queue"]
    assert erased(harbour, made[:8])["remaining"] == []
    assert [entry.name for entry in harbour.recall("Ada").links] == ["Harbour"]
    assert files_with(store, SECRET) == []


def test_a_message_is_erased_alone_also_from_a_copy_that_comes_later(harbour, store, tmp_path):
    bo = step("memory_store_resource", model="Person", properties={"name": "Bo"})
    commit = harbour.batch([bo], f"Logged in with {SECRET}").commit["id"]
    [path] = store.rglob(f"*{commit}.nq")
    original = path.read_bytes()
    assert erased(harbour, commit[:8])["remaining"] == []
    assert (harbour.recall("Bo").origin["message"], files_with(store, SECRET)) == ("[erased]", [])
    path.with_name("a copy.nq").write_bytes(original)
    assert rebuilt(harbour).recall("Bo").origin["message"] == "[erased]"
    diagnose(harbour._session, repair=True)
    assert files_with(store, SECRET) == []


@pytest.fixture
def passages(store):
    with Memory(store, mode="full") as memory:
        text = f"{'Tides. ' * 2338}\nThe gate code is “{SECRET}”.\nThe end.\n"  # the secret spans two chunks
        memory.call("source_load", {"title": "Logbook", "content": text})
        for _ in range(2):
            memory.call("source_read", {"sourceId": "Logbook", "lines": 1, "commit_message": "Read on"})
        yield memory, memory.call("doc_get_children", {"nodeId": "Logbook"}).children


def test_a_passage_goes_from_its_sources_text_too(passages, store):
    memory, (_, leaked) = passages
    assert erased(memory, leaked.id)["remaining"] == []
    assert files_with(store, "hunter") == files_with(store, "The gate code") == []
    assert "The end." in memory.call("source_read", {"sourceId": "Logbook", "commit_message": "Read on"}).text


def test_a_source_goes_with_its_passages(passages, store):
    memory, (first, _) = passages
    erased(memory, "Logbook")
    assert files_with(store, "hunter") == files_with(store, "Tides") == []
    with pytest.raises(NotFound):
        memory.recall(first.id)


def test_each_place_that_still_has_the_text_is_named(harbour, store, home):
    text = f'The "żurawie" key is {SECRET}'
    harbour.batch([step("doc_create", title="Runbook", content=text, isDocRoot=True)], "Wrote it")
    generated = harbour.call("doc_generate", {"rootId": "Runbook"}).path
    other = store_resource(harbour, "Person", "Bo", note=f"Was given {SECRET}").id
    log = home / "memgraph" / "hooks" / "log.jsonl"
    log.parent.mkdir(parents=True)
    log.write_text(json.dumps({"prompt": f"Why?\n{SECRET}"}))
    context = store / "default" / "context" / "notes.md"
    context.parent.mkdir()
    context.write_text(f"- {text}", encoding="utf-16")
    (store / "default" / "commits" / "0000" / "dir.nq").mkdir()

    previewed = json.loads(cli("erase", "Runbook", "--dry-run", "--json", store=store).stdout)
    done = json.loads(cli("erase", "Runbook", "--yes", "--json", store=store).stdout)
    assert {str(context), generated} <= {remnant["place"] for remnant in done["remaining"]}
    assert json.loads(log.read_text()) == {"prompt": "[erased]"}
    assert done["quoted_by"] == [other]
    assert previewed["remaining"] == done["remaining"]


def test_a_restored_backup_does_not_bring_the_text_back(harbour, store, tmp_path):
    store_resource(harbour, "Person", "Bo", note=SECRET)
    backup = shutil.copytree(store / "default", tmp_path / "backup", ignore=shutil.ignore_patterns(".cache"))
    [path] = [path for path in files_with(store, SECRET) if path.suffix == ".nq"]
    erased(harbour, "Bo")
    path.unlink()
    cli("import", backup, store=store)
    assert files_with(store, SECRET) == []

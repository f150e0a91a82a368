"""Cherry-picks and reverts, which leave a version without its parent, and clones that begin apart."""

import re

import pytest
from branching import Repository
from random_work import index_contents, rebuilt
from support import cli, commit_files, git, link, store_resource

from memgraph import Memory
from memgraph.storage.commit import parse_commit
from memgraph.storage.vocabulary import Sys


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "-qb", "main")
    repository = Repository(tmp_path)
    with repository.memory as memory:
        store_resource(memory, "Person", "Ada", role="intern", desk="7")
        repository.commit()
        repository.git("branch", "side")
        yield repository


def write(repository, *, format_1_0=False, **properties):
    store_resource(repository.memory, "Person", "Ada", **properties)
    if format_1_0:
        path = commit_files(repository.store)[-1]
        commit = parse_commit(path.read_bytes())
        commit.drop_changes()
        commit.resource.set(Sys.FORMAT, "1.0")
        path.write_bytes(commit.serialise())
        repository.memory._session.project.verify_files()
    repository.commit()


def ada(repository):
    recalled = repository.memory.recall("Ada")
    assert index_contents(repository.memory) == index_contents(rebuilt(repository.memory))
    return recalled.properties, recalled.conflicts


@pytest.mark.parametrize("first", [None, "lead"])
def test_a_cherry_pick_carries_only_its_own_change_and_merges_back(repository, first):
    write(repository, role=first)
    write(repository, team="core")
    repository.git("checkout", "-q", "side")
    repository.git("cherry-pick", "main")
    assert ada(repository) == ({"role": "intern", "desk": "7", "team": "core"}, [])
    [newest, _] = repository.memory.call("node_get_revisions", {"nodeId": "Ada"}).revisions
    assert [change["property"] for change in newest["changes"]] == ["team"]
    write(repository, desk="8")
    write(repository, desk="9")
    repository.git("checkout", "-q", "main")
    repository.git("merge", "-q", "--no-edit", "side")
    assert ada(repository) == ({"desk": "9", "team": "core"} | ({"role": first} if first else {}), [])


def test_in_format_1_0_the_same_history_is_a_conflict(repository):
    write(repository, format_1_0=True, role=None)
    write(repository, format_1_0=True, team="core")
    repository.git("checkout", "-q", "side")
    repository.git("cherry-pick", "main")
    assert "role is 'intern', but another branch has unset" in str(ada(repository)[1])
    write(repository, format_1_0=True, role="intern", team="core", desk="8")
    write(repository, format_1_0=True, desk="9")
    repository.git("checkout", "-q", "main")
    repository.git("merge", "-q", "--no-edit", "side")
    properties, [conflict] = ada(repository)
    assert properties == {"desk": "9", "team": "core"}
    assert "another branch has 'intern'" in conflict
    repository.memory.call("memory_settle_conflict", {"node": "Ada", "keep": "current"})
    assert ada(repository) == ({"desk": "9", "team": "core"}, [])


def test_a_revert_undoes_its_change_under_later_ones(repository):
    write(repository, role="lead", aliases="boss")
    write(repository, team="core", aliases="countess")
    repository.git("revert", "--no-edit", "HEAD~")
    assert ada(repository) == ({"role": "intern", "desk": "7", "team": "core", "aliases": ["countess"]}, [])


def test_a_change_to_a_node_whose_making_was_reverted_is_marked_until_settled(repository):
    write(repository, team="core")
    repository.git("rm", "-q", commit_files(repository.store)[0])
    assert "the commit that added it was reverted" in ada(repository)[1][0]
    repository.memory.call("memory_settle_conflict", {"node": "Ada", "keep": "current"})
    assert ada(repository) == ({"role": "intern", "desk": "7", "team": "core"}, [])


def test_a_value_that_one_side_changed_and_restored_still_counts(repository):
    def there_and_back(memory):
        store_resource(memory, "Person", "Ada", role="lead")
        store_resource(memory, "Person", "Ada", role="intern")

    repository.git("branch", "-qD", "side")
    repository.diverge(there_and_back, lambda memory: store_resource(memory, "Person", "Ada", role=None))
    assert "role is 'intern', but another branch has unset" in ada(repository)[1][0]


def test_a_link_that_one_side_made_and_ended_and_the_other_made_is_a_conflict(repository):
    def made_and_ended(memory):
        link(memory, "Ada", "owns", "Northwind")
        memory.call("memory_unlink", {"source_name": "Ada", "relation": "owns", "target_name": "Northwind"})

    repository.git("branch", "-qD", "side")
    store_resource(repository.memory, "Company", "Northwind")
    memory = repository.diverge(made_and_ended, lambda memory: link(memory, "Ada", "owns", "Northwind"))
    assert "one branch ended it while another made it" in ada(repository)[1][0]
    memory.call("memory_settle_conflict", {"node": "Ada", "keep": "other"})
    assert (len(memory.recall("Ada").links), ada(repository)[1]) == (1, [])


@pytest.mark.parametrize("options", [[], ["--depth=1"]], ids=["whole", "shallow"])
def test_two_clones_that_each_run_init_have_one_project(tmp_path, options):
    git(tmp_path, "init", "-qb", "main", "shop")
    for message in ("First", "Second"):
        git(tmp_path / "shop", "commit", "-q", "--allow-empty", "-m", message)
    git(tmp_path, "clone", "-q", "shop", "mine")
    git(tmp_path, "clone", "-q", *options, (tmp_path / "mine").as_uri(), "your copy")
    for name, properties in (("mine", {"role": "lead"}), ("your copy", {"team": "core"})):
        cli("init", cwd=tmp_path / name)
        with Memory(tmp_path / name / ".memgraph", project="shop") as memory:
            store_resource(memory, "Person", "Ada", **properties)
        git(tmp_path / name, "add", "-A")
        git(tmp_path / name, "commit", "-qm", "Remember")
    git(tmp_path / "mine", "pull", "-q", "--no-rebase", "--no-edit", tmp_path / "your copy", "main")
    assert [path.parent.name for path in tmp_path.glob("mine/.memgraph/*/commits")] == ["shop"]
    with Memory(tmp_path / "mine" / ".memgraph", project="shop") as memory:
        assert memory.recall("Ada").properties == {"role": "lead", "team": "core"}
    cli("check", cwd=tmp_path / "mine")


def test_a_clone_has_the_memory_though_git_ignores_config_toml(tmp_path):
    git(tmp_path, "init", "-qb", "main", "shop")
    cli("init", cwd=tmp_path / "shop")
    cli("remember", "Deploys go out on Tuesdays", cwd=tmp_path / "shop")
    git(tmp_path / "shop", "add", "-A", "--", ".", ":!.memgraph/config.toml")
    git(tmp_path / "shop", "commit", "-qm", "Remember")
    git(tmp_path, "clone", "-q", "shop", "copy")
    assert "Tuesdays" in cli("search", "deploys", cwd=tmp_path / "copy").stdout
    with Memory(tmp_path / "copy" / ".memgraph") as memory:
        assert memory.recall("Deploys go out on Tuesdays").name


def test_a_note_written_on_a_branch_from_before_init_is_found_on_the_others(tmp_path):
    shop = tmp_path / "shop"
    git(tmp_path, "init", "-qb", "main", "shop")
    git(shop, "commit", "-q", "--allow-empty", "-m", "First")
    cli("init", cwd=shop)
    cli("remember", "Deploys go out on Tuesdays", cwd=shop)
    git(shop, "add", "-A")
    git(shop, "commit", "-qm", "Remember")
    git(shop, "checkout", "-qb", "older", "HEAD^")
    cli("remember", "The ferry leaves at noon", cwd=shop)
    git(shop, "checkout", "-q", "main")
    assert "noon" in cli("search", "ferry", cwd=shop).stdout
    assert "0 conflicts" in cli("check", cwd=shop).stdout


def test_history_names_the_person_beside_the_agent(repository):
    repository.git("config", "user.name", "Zoë Łuk")
    arguments = '{"model": "Person", "properties": {"name": "Bo"}}'
    cli("call", "memory_store_resource", arguments, cwd=repository.folder, env={"MEMGRAPH_AGENT": "scribe"})
    history = repository.memory.call("graph_history")
    assert re.search(r"scribe \(Zoë Łuk\): Add Person Bo", history.text)
    assert [commit["person"] for commit in history.commits] == ["Zoë Łuk", None]

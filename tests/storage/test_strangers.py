"""A store that came with a clone is data."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from support import cli, commit_files, git, store_resource, symlink

from memgraph import Memory, StoreError
from memgraph.facades.shared.environment import read_settings
from memgraph.features.distill.run import distill_changes
from memgraph.runtime.session import Session

SHAPE = "<urn:shape> a <http://www.w3.org/ns/shacl#NodeShape> . # from outside\n"


@pytest.fixture
def store(repository):
    with Memory(repository / ".memgraph") as memory:
        store_resource(memory, "Person", "Ada", role="potter")
    return repository / ".memgraph"


def commit_all(repository):
    git(repository, "add", "--force", ".")
    git(repository, "commit", "-q", "-m", "Add")


@pytest.mark.parametrize("carrier", ["git", "archive"])
def test_a_cache_that_came_with_the_store_is_rebuilt(repository, store, tmp_path, carrier):
    with closing(sqlite3.connect(next(store.glob("*/.cache/index-*/catalog.db")))) as catalog, catalog:
        catalog.execute("UPDATE graphs SET body = replace(body, 'potter', 'forger')")
    if carrier == "git":
        commit_all(repository)
        git(tmp_path, "clone", "-q", str(repository), "clone")
    else:
        shutil.copytree(repository, tmp_path / "clone")  # keeps the files' times, as tar does
    with Memory(tmp_path / "clone" / ".memgraph") as memory:
        assert memory.recall("Ada").properties == {"role": "potter"}
    with Memory(store) as memory:  # where it was built it is used, so the forgery above was a real one
        assert memory.recall("Ada").properties == {"role": "forger"}


def test_a_store_that_is_a_link_is_followed_only_if_the_user_made_it(repository, store, tmp_path):
    symlink(store, store.rename(tmp_path / "outside"))
    assert read_settings(folder=repository).store == store
    commit_all(repository)
    with pytest.raises(StoreError, match="committed link that leads out"):
        read_settings(folder=repository)
    assert read_settings(str(store), folder=repository).store == store


@pytest.mark.parametrize("part", ["default", "default/commits"])
def test_another_store_is_not_read_through_a_link(store, tmp_path, part):
    symlink(store / part, (store / part).rename(tmp_path / "outside"))
    with Memory(store) as memory, pytest.raises(StoreError, match="link"):
        memory.recall("Ada")


@pytest.mark.parametrize("target", ["../outside.ttl", ".env", ".git/a.ttl"])
def test_a_shapes_file_that_leads_out_is_not_exported(repository, store, target):
    (repository / target).write_text(SHAPE)
    (store / "default/shapes").mkdir()
    symlink(store / "default/shapes/a.ttl", repository / target)
    done = cli("export", "--history", store=store, code=2)
    assert "not followed" in done.stderr and "from outside" not in done.stdout


def test_shapes_may_be_kept_elsewhere_in_the_repository(repository, store):
    (repository / "rules.ttl").write_text(SHAPE)
    (store / "default/shapes").mkdir()
    symlink(store / "default/shapes/a.ttl", repository / "rules.ttl")
    with Memory(store) as memory:
        store_resource(memory, "Person", "Bo")
    assert len(commit_files(store)) == 2


def test_a_committed_context_file_is_distilled_only_when_asked(repository, store):
    context = store / "default/context"
    context.mkdir()
    (context / "theirs.md").write_text("- Person: Stranger\n  role: cook\n")
    commit_all(repository)
    with Session(read_settings(folder=repository)) as session:
        assert distill_changes(session) is None
        (context / "ours.md").write_text("- Person: Bo\n  role: cook\n")
        assert distill_changes(session).files == ["ours.md"]
    with Memory(store) as memory:
        assert not memory.search("Stranger")
        assert "theirs.md" in memory.call("memory_distill").files


@pytest.mark.parametrize("command", ["render", "export"])
def test_output_does_not_follow_a_committed_link_out_of_the_repository(repository, tmp_path, command):
    outside = tmp_path / "profile"
    outside.write_text("mine")
    symlink(repository / "STATE.md", outside)
    git(repository, "add", ".")
    assert "committed link" in cli(command, "-o", "STATE.md", cwd=repository, code=2).stderr
    assert outside.read_text() == "mine"

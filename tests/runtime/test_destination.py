"""A write never lands somewhere unexpected without saying so."""

import pytest
from support import git, store_resource

from memgraph import Memory, StoreError
from memgraph.facades.shared.environment import read_settings
from memgraph.features.distill.folder import context_folder
from memgraph.runtime import runner
from memgraph.runtime.session import Session


def said_by_two_writes(folder, store=None):
    with Session(read_settings(store, folder=folder)) as session:
        results = [
            runner.call(session, "memory_store_resource", {"model": "Person", "properties": {"name": name}})
            for name in ("Ada", "Bo")
        ]
    return [remark["message"] for result in results for remark in result["remarks"] if remark["code"] == "destination"]


def commit_store(repository):
    with Memory(repository / ".memgraph") as memory:
        store_resource(memory, "Project", "Kiln")
    git(repository, "add", ".")
    git(repository, "commit", "-q", "-m", "Remember")


def test_outside_git_a_write_says_once_that_it_is_personal(tmp_path):
    [said] = said_by_two_writes(tmp_path)
    assert "personal memory" in said


def test_a_repository_without_a_store_and_one_inside_another(repository):
    [said] = said_by_two_writes(repository)
    assert "for you alone" in said and "memgraph init" in said
    commit_store(repository)
    git(repository, "init", "-q", "vendored")
    [said] = said_by_two_writes(repository / "vendored")
    assert f"{repository / '.memgraph'}, outside this repository" in said


def test_a_sparse_checkout_names_the_remedy(repository, tmp_path):
    commit_store(repository)
    git(tmp_path, "clone", "-q", "--sparse", str(repository), "sparse")
    [said] = said_by_two_writes(tmp_path / "sparse")
    assert "git sparse-checkout add .memgraph" in said


def test_the_repositorys_own_store_and_a_named_one_go_without_saying(repository, tmp_path):
    commit_store(repository)
    assert said_by_two_writes(repository) == said_by_two_writes(repository, str(tmp_path / "named")) == []


def test_a_renamed_repository_is_not_made_again(repository):
    commit_store(repository)
    with Memory(repository / ".memgraph") as memory:
        repository.rename(repository.with_name("renamed"))
        for call in (lambda: store_resource(memory, "Person", "Ada"), lambda: memory.search("Kiln")):
            with pytest.raises(StoreError, match="moved or removed"):
                call()
    assert not repository.exists()


@pytest.mark.parametrize("main_has_the_store", [True, False])
def test_a_worktrees_context_file_outlives_it(repository, tmp_path, main_has_the_store):
    worktree = tmp_path / "feature"
    if main_has_the_store:
        commit_store(repository)
    git(repository, "worktree", "add", "-q", str(worktree))
    if not main_has_the_store:
        commit_store(worktree)
    folder = context_folder(read_settings(folder=worktree))
    folder.prepare()
    (folder.path / "a.md").write_text("- a note\n")
    assert folder.files() == [folder.path / "a.md"]
    assert (repository / ".memgraph").exists() == main_has_the_store

    git(repository, "merge", "-q", "feature")
    assert not git(repository, "status", "--porcelain")
    assert context_folder(read_settings(folder=repository)).files() == []  # still the branch's business
    git(repository, "worktree", "remove", str(worktree))
    [kept] = context_folder(read_settings(folder=repository)).files()
    assert kept.read_text() == "- a note\n"

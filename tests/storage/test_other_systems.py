"""Where Windows and macOS differ from Linux."""

import errno
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from support import MEMGRAPH, cli, commit_files, store_resource

from memgraph import Memory, StoreError
from memgraph.facades.setup.clients import client_for
from memgraph.facades.shared.environment import user_folder
from memgraph.storage.programs import find_program

windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


def test_windows_finds_programs_on_the_path_and_never_in_the_working_folder(tmp_path, monkeypatch):
    for path in (Path("git.exe"), Path("stray.exe"), tmp_path / "git.exe", tmp_path / "agent.cmd"):
        path.touch()
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", f'"{tmp_path}"']))
    monkeypatch.setattr(sys, "platform", "win32")
    assert [Path(find_program(name)) for name in ("git", "agent")] == [tmp_path / "git.exe", tmp_path / "agent.cmd"]
    with pytest.raises(FileNotFoundError):
        find_program("stray")


def test_macos_folders_do_not_move_with_the_shells_variables(home, monkeypatch):
    client_for("claude-desktop", home)  # platformdirs chooses its system when it is first imported
    monkeypatch.delenv("MEMGRAPH_HOME")
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(home / "elsewhere"))
    monkeypatch.setattr(sys, "platform", "darwin")
    support = home / "Library" / "Application Support"
    assert user_folder() == support / "memgraph"
    assert client_for("claude-desktop", home).server_files[0].path.parent == support / "Claude"


def test_every_spelling_of_a_project_is_one_folder(store):
    decomposed = unicodedata.normalize("NFD", "Café")
    with Memory(store, project=decomposed) as memory:
        store_resource(memory, "Person", "Ada")
    (store / "Café").rename(store / decomposed)  # as HFS+ keeps it
    for spelling in ("Café", "CAFÉ", decomposed):
        with Memory(store, project=spelling) as memory:
            assert memory.recall("Ada").name == "Ada"
            assert memory._session.project.name == decomposed


def test_output_is_utf8_with_line_feeds_whatever_the_code_page(memory, store):
    store_resource(memory, "Person", "Zoë 李", role="lead")
    printed = cli("recall", "Zoë 李", store=store, env={"PYTHONIOENCODING": "cp437"}).stdout
    assert printed.startswith("Zoë 李")
    assert "\r" not in printed


@pytest.mark.parametrize("arguments", [["export"], ["log"]])
def test_a_reader_that_leaves_ends_the_command_quietly(harbour, store, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        done = subprocess.run([*MEMGRAPH, "--store", store, *arguments], stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"")


def test_json_that_a_windows_shell_stripped_gets_a_remedy(store):
    assert "@FILE" in cli("call", "memory_recall", "'{name:Ada}'", store=store, code=2).stderr


@windows
def test_a_store_on_a_drive_that_is_not_there():
    drive = next(f"{letter}:\\" for letter in "QRSTUVW" if not os.path.exists(f"{letter}:\\"))
    with Memory(drive + "store") as memory, pytest.raises(StoreError, match="the drive is there"):
        store_resource(memory, "Person", "Ada")


def test_a_file_system_without_locks_is_refused_with_the_cause(memory, store, monkeypatch):
    def flock(*arguments):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    store_resource(memory, "Person", "Ada")
    before = commit_files(store)
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    with pytest.raises(StoreError, match="has no file locks"):
        store_resource(memory, "Person", "Grace")
    assert commit_files(store) == before

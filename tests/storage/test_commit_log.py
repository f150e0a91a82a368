"""The contract of CommitLog, for both of its implementations."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks.corpus import commits
from memgraph import StoreError
from memgraph.limits import Limits
from memgraph.storage.erasure import Erasures
from memgraph.storage.file_log import FileLog
from memgraph.storage.index import parallel
from memgraph.storage.index.cache import CacheFolder
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.log import FileStat, NewFile
from memgraph.storage.postgres.address import Address

LIMITS = Limits(max_lock_seconds=0.3)


@pytest.fixture(params=["files", "postgres"])
def open_log(request, tmp_path):
    """Each call is another process's, or with a database another machine's, log of the same project."""
    if request.param == "files":

        def in_folder(project="notes"):
            CacheFolder(tmp_path / project, reserved=False).prepare()
            return FileLog(tmp_path / project, LIMITS)

        yield in_folder
        return

    cluster = request.getfixturevalue("cluster")
    url, databases = cluster.url(cluster.empty_database()), []

    def in_database(project="notes"):
        address = Address(url, tmp_path / f"machine-{len(databases)}")
        databases.append(address.open(LIMITS))
        return databases[-1].log(address.folder / project)

    yield in_database
    for database in databases:
        database.close()


@pytest.fixture
def catalog():
    with closing(Catalog.create(None)) as catalog:
        yield catalog


def add(log, catalog, name, data=b"text", **more):
    with log.write_lock():
        return log.add(NewFile(name, data, **more), catalog)


def follow(log, catalog, depth="folders"):
    """As an index does. Gives the names that arrived and those that vanished."""
    scanner = log.scanner()
    changes = scanner.changes(catalog, depth)
    catalog.executemany("REPLACE INTO files VALUES(?, ?, ?, ?, 'held', '', NULL)", changes.arrived)
    catalog.executemany("DELETE FROM files WHERE folder = ? AND name = ?", changes.vanished)
    scanner.record(catalog, changes.position)
    return sorted(file.name for file in changes.arrived), sorted(name for _, name in changes.vanished)


def test_an_empty_log_has_nothing(open_log, catalog):
    log = open_log()
    assert (log.exists, log.paths(), log.last_erasure(), follow(log, catalog)) == (False, [], 0, ([], []))
    with pytest.raises(FileNotFoundError):
        log.read("0000/none.nq")
    assert not log.exists


def test_what_one_adds_another_reads_byte_for_byte(open_log, catalog):
    reader, data = open_log(), bytes(range(256)) * 50
    assert not reader.exists
    file = add(open_log(), catalog, "a.nq", data)
    assert reader.exists and reader.paths() == [file.path] and reader.read(file.path) == data
    assert reader.scanner().changes(catalog).arrived == [file]
    assert "a.nq" in reader.place(file.path)
    assert not open_log("other").exists


def test_many_files_are_read_in_the_order_asked(open_log):
    log = open_log()
    log.add_unsealed(NewFile(f"{number:03}.nq", b"%d" % number) for number in range(210))
    missing, *found = log.read_each(["none.nq", *reversed(log.paths())])
    assert isinstance(missing, FileNotFoundError) and found == [b"%d" % number for number in reversed(range(210))]
    assert log.holds_more_than(209, 10_000) and log.holds_more_than(1_000, 100)
    assert not log.holds_more_than(210, 10_000)


def test_a_follower_learns_of_each_change_once(open_log, catalog):
    writer, follower = open_log(), open_log()
    first, second = (add(writer, catalog, name) for name in ("a.nq", "b.nq"))
    assert follow(follower, catalog) == (["a.nq", "b.nq"], [])
    assert follow(follower, catalog) == ([], [])
    for file in (second, first):  # the one that it saw last, then an earlier one
        with writer.write_lock():
            writer.replace(file.path, b"other text")
        assert follow(follower, catalog) == ([file.name], [])
        assert follower.read(file.path) == b"other text"
    assert follow(follower, catalog, "all") == (["a.nq", "b.nq"], [])
    with writer.write_lock():
        writer.remove([second.path])
    assert follow(follower, catalog) == ([], ["b.nq"])
    with writer.write_lock():
        writer.remove([first.path])
    assert follow(follower, catalog) == ([], ["a.nq"]) and not writer.exists


def test_an_erasure_has_its_own_folder_and_a_time(open_log, catalog):
    log = open_log()
    assert add(log, catalog, "e.nq", is_erasure=True).path == "erasures/e.nq"
    assert abs(open_log().last_erasure() - time.time()) < 600


@pytest.mark.parametrize("fails", [False, True])
def test_files_added_together_appear_at_once_or_never(open_log, fails):
    log, other = open_log(), open_log()

    def files():
        yield from (NewFile(f"{number}.nq", b"text", is_erasure=not number) for number in range(201))
        assert other.paths() == []
        if fails:
            raise KeyboardInterrupt

    if fails:
        with pytest.raises(KeyboardInterrupt):
            log.add_together(files())
    else:
        log.add_together(files())
        assert "erasures/0.nq" in other.paths()
    assert len(log.paths()) == len(other.paths()) == (0 if fails else 201)


def test_the_write_lock_keeps_out_only_the_projects_other_writers(open_log, catalog):
    holder, rival = open_log(), open_log()
    with holder.write_lock(), ThreadPoolExecutor(1) as thread:
        for log in (rival, holder):
            with pytest.raises(StoreError, match="has held the write lock") as refusal:
                thread.submit(add, log, catalog, "a.nq").result()
            assert refusal.value.code == "locked"
            assert thread.submit(log.paths).result() == []
        add(open_log("other"), catalog, "a.nq")
    with pytest.raises(ZeroDivisionError), holder.write_lock():
        raise ZeroDivisionError
    assert rival.paths() == [] and add(rival, catalog, "a.nq")


def test_helper_processes_read_its_files_in_order_and_say_which_are_unusable(open_log, catalog, monkeypatch):
    log, written = open_log(), list(commits(3))
    files = [add(log, catalog, commit.file_name, commit.serialise()) for commit in written]
    files += [FileStat("0000", "gone.nq", 1, 0), add(log, catalog, "damaged.nq", b"\xff no commit")]
    monkeypatch.setattr(parallel, "_BYTES_PER_REQUEST", 1)
    monkeypatch.setattr(parallel, "_answer", None)  # here, but not in the helpers
    *entries, gone, damaged = parallel.read_entries(log, files, Erasures(), reserved=False, processes=2)
    assert [entry.id for entry in entries] == [commit.id for commit in written]
    assert str(gone).startswith("it cannot be read (") and "None" not in str(gone)
    assert (damaged.state, str(damaged)) == ("damaged", "it is not UTF-8 text")


def test_helper_processes_keep_to_the_limit_on_a_files_size(tmp_path, catalog):
    [commit] = commits(1)
    CacheFolder(tmp_path, reserved=False).prepare()
    file = add(FileLog(tmp_path, LIMITS), catalog, commit.file_name, commit.serialise())
    strict = FileLog(tmp_path, Limits(max_commit_bytes=100))
    [refused] = parallel.read_entries(strict, [file], Erasures(), reserved=False, processes=1)
    assert "over the limit of 100 bytes" in str(refused)

"""Small and seeded. FULL_SIZE=1 runs them at full size."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest
from random_work import index_contents, rebuilt
from support import cli, commit_files, link, store_resource

from memgraph import Memory, StoreError
from memgraph.storage.index import triples

FULL_SIZE = bool(os.environ.get("FULL_SIZE"))
WRITER = Path(__file__).with_name("writer.py")
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals or POSIX permissions")


def start_writer(store, prefix, amount, *options):
    return subprocess.Popen(
        [sys.executable, WRITER, store, prefix, str(amount), *options], stdout=subprocess.PIPE, text=True
    )


def assert_whole(store, acknowledged):
    """Every acknowledged write is there, no batch is half there, and the index is right without repair."""
    with Memory(store) as memory:
        tasks = {
            node["name"]
            for node in memory._session.read(lambda view: [n._asdict() for n in view.nodes("WHERE model = 'Task'")])
        }
        shared = memory.recall("Shared")
        assert shared.notices == shared.conflicts == []
        assert {entry.name for entry in shared.links} == tasks >= set(acknowledged)
        assert set(shared.properties) == {name for name in tasks if name.endswith("0")}
        assert len(commit_files(store)) == len(tasks)
        assert index_contents(memory) == index_contents(rebuilt(memory))


def litter(store):
    return [
        path.name
        for pattern in ("**/*.tmp", "*/.cache/*/clone-*/", "*/.cache/index-*/", "*/.cache/*/triples-*/")
        for path in store.glob(pattern)
    ]


def test_racing_writers_lose_nothing_and_make_no_duplicate(store):
    processes, writes = (8, 200) if FULL_SIZE else (4, 25)
    writers = [start_writer(store, f"w{number}", writes) for number in range(processes)]
    acknowledged = [name for writer in writers for name in writer.communicate()[0].split()]
    assert [writer.returncode for writer in writers] == [0] * processes
    assert len(acknowledged) == processes * writes
    assert_whole(store, acknowledged)


def test_kills_at_random_moments(store):
    dice, acknowledged = random.Random(3), []
    for turn in range(200 if FULL_SIZE else 6):
        writer = start_writer(store, f"k{turn}", 10_000, "publish-often")
        acknowledged.append(writer.stdout.readline().strip())
        time.sleep(dice.uniform(0, 0.25))
        writer.kill()
        acknowledged += writer.stdout.read().split()
        writer.communicate()
        assert len(litter(store)) <= 8
    assert_whole(store, acknowledged)


# Forks once per step, so that Python and pyshacl are loaded once.
CRASH_AT_EACH_STEP = """
import os, sys, itertools, writer, memgraph.gates.judge, memgraph.gates.shapes as shapes, pathlib
from memgraph.runtime.registry import all_operations
store, stride = sys.argv[1], int(sys.argv[2])
all_operations(), shapes.builtin_shapes(), writer.publish_often()
for step in itertools.count(1, stride):
    if not (child := os.fork()):
        with writer.Memory(store) as memory:
            writer.write_pair(memory, f"before{step}")
        writer.die_at_step(step)
        with writer.Memory(store) as memory:
            for number in range(2):
                writer.write_pair(memory, f"s{step}n{number}")
        os._exit(0)
    if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != 9:
        print(f"crashed at {step // stride} steps", file=sys.stderr)
        sys.exit(code)
"""


@posix
def test_a_crash_at_each_step_of_commit_and_publish(store):
    command = [sys.executable, "-c", CRASH_AT_EACH_STEP, store, "1" if FULL_SIZE else "13"]
    done = subprocess.run(command, cwd=WRITER.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    print(done.stderr)
    assert int(done.stderr.split()[-2]) > 12
    assert len(litter(store)) <= 3
    assert_whole(store, done.stdout.split())


@pytest.fixture
def mount(tmp_path):
    """Mounts a real, small file system, where the user may."""
    folder = tmp_path / "disk"
    folder.mkdir()

    def run(options):
        if (
            not shutil.which("mount")
            or subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], capture_output=True).returncode
        ):
            pytest.skip("mounting a tmpfs needs root on Linux")
        return folder

    yield run
    if os.path.ismount(folder):
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk(mount):
    disk = mount("size=4m")
    with Memory(disk / "store") as memory:
        store_resource(memory, "Person", "Ada")
        with pytest.raises(OSError, match="No space"):
            (disk / "ballast").write_bytes(bytes(5_000_000))
        with pytest.raises(StoreError, match=r"Nothing was stored.*free space"):
            store_resource(memory, "Person", "Bo")
        assert memory.recall("Ada").name == "Ada"
    assert "Ada" in cli("recall", "Ada", store=disk / "store").stdout
    (disk / "ballast").unlink()
    with Memory(disk / "store") as memory:
        assert memory.search("Bo") == []
        store_resource(memory, "Person", "Bo")
    assert len(commit_files(disk / "store")) == 2


@pytest.mark.parametrize("with_cache", [True, False])
def test_a_read_only_store(harbour, store, mount, with_cache):
    harbour.close()
    copy = shutil.copytree(
        store, mount("size=8m") / "store", ignore=None if with_cache else shutil.ignore_patterns(".cache")
    )
    subprocess.run(["mount", "-o", "remount,ro", copy.parent], check=True)
    with Memory(copy) as memory:
        assert "Poll the queue" in memory.recall("Ada", depth=2).text
        assert memory.query("ASK { ?a mem:worksOn ?b }")
        with pytest.raises(StoreError, match=r"Cannot write.*Nothing was stored"):
            store_resource(memory, "Person", "Bo")
        assert memory.search("queue")


@pytest.mark.parametrize("victims", ["catalog.db", "*.sst", "MANIFEST-*", "current-*", "*"])
@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:100] + bytes(len(data))]
)
def test_a_damaged_index(harbour, store, monkeypatch, victims, damage):
    monkeypatch.setattr(triples, "READER_LAG", 1)
    harbour.close()
    expected = harbour.recall("Ada", depth=2).links
    index_contents(harbour)  # publishes a generation
    harbour.close()
    damaged = [path for path in (store / "default" / ".cache").rglob(victims) if path.is_file()]
    assert damaged
    for path in damaged:
        path.write_bytes(damage(path.read_bytes()))
    assert harbour.recall("Ada", depth=2).links == expected
    link(harbour, "Harbour", "uses", "Redis")
    assert index_contents(harbour) == index_contents(rebuilt(harbour))


def test_the_cache_is_deleted_under_a_running_memory(harbour, store):
    shutil.rmtree(store / "default" / ".cache", ignore_errors=True)
    link(harbour, "Harbour", "uses", "Redis")
    assert "uses Redis" in cli("recall", "Harbour", store=store).stdout


STOP_BEFORE_RENAME = """
import os, signal, sys, writer
from memgraph.storage import durable
replace = durable.replace
durable.replace = lambda *paths: (os.kill(os.getpid(), signal.SIGSTOP), replace(*paths))
with writer.Memory(sys.argv[1]) as memory:
    writer.write_pair(memory, "Late")
"""


@posix
def test_a_stopped_process_that_holds_the_lock(harbour, store):
    holder = subprocess.Popen([sys.executable, "-c", STOP_BEFORE_RENAME, store], cwd=WRITER.parent)
    try:
        os.waitpid(holder.pid, os.WUNTRACED)
        with Memory(store, limits={"max_lock_seconds": 0.3}) as memory:
            assert memory.search("queue")
            assert memory.recall("Ada").notices == []
            with pytest.raises(StoreError, match=f"Process {holder.pid} .*MAX_LOCK_SECONDS"):
                store_resource(memory, "Person", "Bo")
    finally:
        holder.send_signal(signal.SIGCONT)
    assert holder.wait() == 0
    store_resource(harbour, "Person", "Bo")
    assert harbour.recall("Late").links


def test_a_clock_that_jumps_back(harbour, store):
    store_resource(harbour, "Person", "Ada", role="intern")
    session, clock = harbour._session, harbour._session.settings.clock
    session.settings = session.settings._replace(clock=lambda: clock() - timedelta(days=400))
    store_resource(harbour, "Person", "Ada", role="lead")
    link(harbour, "Ada", "employedBy", "Northwind")
    assert rebuilt(harbour).recall("Ada").properties["role"] == "lead"
    assert harbour.call("graph_history").commits[0]["message"] == "Link Ada employedBy Northwind"
    assert b"employedBy" in commit_files(store)[-1].read_bytes()

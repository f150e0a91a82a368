"""Machines with separate disks on one database."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import anyio
import pytest
from scenarios import write_harbour
from support import cli, commit_files, files_with, mcp_client, store_resource, text_of

from memgraph import Memory, NotFound, StoreError
from memgraph.features.maintenance.doctor import diagnose
from memgraph.features.maintenance.erasing import erase
from memgraph.features.transfer.backup import history_nquads
from memgraph.features.transfer.importing import writing
from memgraph.features.transfer.importing.running import import_path

SECRET = "zebra7quartz9lantern"
NAMES = "SELECT ?name WHERE { ?node a mem:Person; mem:name ?name } ORDER BY ?name"


def session_of(memory):
    return memory._session.for_call()


def history(memory):
    return session_of(memory).read(lambda view: "".join(history_nquads(view)))


def people(memory):
    return [row["name"] for row in memory.query(NAMES)]


def test_a_write_is_seen_by_the_next_read_elsewhere(machine, tmp_path):
    here, there = machine("here"), machine("there")
    assert there.search("Ada") == []
    store_resource(here, "Person", "Ada", role="pilot")
    assert "pilot" in str(there.recall("Ada"))
    store_resource(there, "Person", "Ada", role="captain")
    assert "captain" in str(here.recall("Ada")) and people(here) == ["Ada"]
    assert "pilot" in str(here.call("node_get_revisions", {"nodeId": "Ada"}))
    assert history(here) == history(there) and not list(tmp_path.rglob("*.nq"))


def test_projects_stay_apart_and_go_by_any_case(machine):
    store_resource(machine("here", "Büro"), "Person", "Ada")
    there = machine("there")
    store_resource(there, "Person", "Bo")
    assert [project["name"] for project in there.call("project_list")["projects"]] == ["Büro", "default"]
    assert machine("there", "BÜRO").recall("Ada")
    with pytest.raises(NotFound):
        there.recall("Ada")
    assert len(there.call("memory_query", {"sparql": NAMES, "projects": ["*"]})["rows"]) == 2


def test_machines_that_start_at_once_make_one_schema_and_one_chain(machine, cluster, database):
    memories, together = [machine(f"m{number}") for number in range(6)], Barrier(6)

    def write(number):
        together.wait()
        return store_resource(memories[number], "Person", "Ada", **{f"fact{number}": "known"})

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(write, range(6)))
    assert cluster.execute(database, "SELECT * FROM memgraph.version") == [(1,)]
    assert history(memories[0]).count("<urn:memgraph:ns:parent>") == 5
    assert all(f"fact{number}" in str(memories[0].recall("Ada")) for number in range(6))


def test_newer_tables_are_refused(machine, cluster, database):
    store_resource(machine("here"), "Person", "Ada")
    cluster.execute(database, "UPDATE memgraph.version SET version = 2")
    with pytest.raises(StoreError, match=r"version 2.*Upgrade memgraph-memory"):
        store_resource(machine("there"), "Person", "Bo")
    assert cluster.execute(database, "SELECT count(*) FROM memgraph.files") == [(1,)]


def test_a_role_needs_only_its_schema(machine, cluster, database):
    cluster.execute(database, f"CREATE ROLE {database} LOGIN PASSWORD 'p@ss/w?rd'")
    memory = machine("here", url=f"postgres://{database}:p%40ss%2Fw%3Frd@127.0.0.1:{cluster.port}/{database}")
    with pytest.raises(StoreError, match=r"permission denied.*must own the database or its schema"):
        memory.search("Ada")
    cluster.execute(database, f"CREATE SCHEMA memgraph AUTHORIZATION {database}")
    assert store_resource(memory, "Person", "Ada")["commit"]


def test_a_store_moves_in_and_out_with_the_same_bytes(machine, url, store, tmp_path):
    with Memory(store) as files:
        write_harbour(files)
        store_resource(files, "Person", "Mole", note=SECRET)
        erase(session_of(files), "Mole", confirmed=True)
        original = history(files)
    (store / "default/shapes").mkdir()
    (store / "default/shapes/own.ttl").write_text("")
    cli("export", "--history", "--output", tmp_path / "in.nq", store=store)

    said = cli("import", tmp_path / "in.nq", store=url).stdout
    assert "A database holds no shapes of its own: own.ttl" in said and "Stored in postgresql://" in said
    assert history(machine("there")) == original
    (tmp_path / "out.nq").write_text(cli("export", "--history", env={"MEMGRAPH_STORE": url}).stdout, "utf-8")
    cli("import", tmp_path / "out.nq", store=tmp_path / "back")
    back, before = ([file.read_bytes() for file in commit_files(one)] for one in (tmp_path / "back", store))
    assert back == before


@pytest.mark.parametrize("indexed_in_place", [1, 1_000])
def test_an_import_appears_elsewhere_only_when_sealed(machine, tmp_path, monkeypatch, indexed_in_place):
    here, there = machine("here"), machine("there", limits={"max_lock_seconds": 0.2})
    source = tmp_path / "memory.jsonl"
    entities = ({"type": "entity", "name": name, "entityType": "Person", "observations": []} for name in ("Ada", "Bo"))
    source.write_text("\n".join(map(json.dumps, entities)))
    seal = writing.Group.seal

    def look_then_seal(*arguments):
        assert there.search("Ada") == []
        with pytest.raises(StoreError, match="import lock"):
            import_path(session_of(there), source)
        return seal(*arguments)

    monkeypatch.setattr(writing, "INDEXED_IN_PLACE", indexed_in_place)
    monkeypatch.setattr(writing.Group, "seal", look_then_seal)
    import_path(session_of(here), source)
    assert there.recall("Ada") and history(here) == history(there)


def test_erased_text_leaves_the_rows_and_every_machines_disk(machine, cluster, database, tmp_path):
    here, running, stopped = machine("here"), machine("running"), machine("stopped")
    store_resource(here, "Person", "Ada")
    store_resource(here, "Person", "Mole", note=SECRET)
    assert people(running) == people(stopped) == ["Ada", "Mole"]
    stopped.close()
    assert files_with(tmp_path / "running", SECRET) and files_with(tmp_path / "stopped", SECRET)

    assert "VACUUM" in str(erase(session_of(here), "Mole", confirmed=True))
    assert running.search(SECRET) == machine("stopped").search(SECRET) == []
    assert not files_with(tmp_path, SECRET) and people(running) == ["Ada"]
    assert not any(SECRET.encode() in data for (data,) in cluster.execute(database, "SELECT data FROM memgraph.files"))


def test_users_stay_apart_and_leave_no_text_on_any_disk(machine, cluster, database, tmp_path):
    ada, again, bo = machine("here", user="ada"), machine("there", user="ada"), machine("there", user="bo")
    store_resource(ada, "Person", "Mole", note=SECRET)
    store_resource(bo, "Person", "Vole")
    assert people(again) == ["Mole"] and people(bo) == ["Vole"] and SECRET in again.export_user()["default"]
    assert machine("here").call("project_list")["projects"] == [] and not files_with(tmp_path, SECRET)
    ada.erase_user()
    assert again.search("Mole") == people(again) == []
    assert cluster.execute(database, "SELECT count(*) FROM memgraph.files") == [(1,)]


def test_machines_follow_a_database_that_was_restored_from_a_backup(machine, cluster, database):
    here, there = machine("here"), machine("there")
    store_resource(here, "Person", "Ada")
    here.close()
    cluster.execute("postgres", f"CREATE DATABASE backup TEMPLATE {database}")
    store_resource(there, "Person", "Bo")
    cluster.execute("postgres", f"DROP DATABASE {database} (FORCE)")
    cluster.execute("postgres", f"ALTER DATABASE backup RENAME TO {database}")
    for name in ("Cy", "Di"):
        store_resource(machine("here"), "Person", name)
    assert people(there) == ["Ada", "Cy", "Di"]


def test_doctor_finds_and_adopts_an_edited_row(machine, cluster, database):
    here, there = machine("here"), machine("there")
    store_resource(here, "Person", "Ada", role="pilot")
    assert there.recall("Ada")
    edited = "convert_to(replace(convert_from(data, 'utf8'), 'pilot', 'rower'), 'utf8')"
    cluster.execute(database, f"UPDATE memgraph.files SET data = {edited}")
    assert not diagnose(session_of(here))["ok"] and diagnose(session_of(here), repair=True)["ok"]
    assert "rower" in str(there.recall("Ada"))


def test_an_agent_and_its_hooks_use_it_but_keep_preferences_private(machine, url, hook, repository, monkeypatch):
    monkeypatch.chdir(repository)
    (repository / "ferry.py").write_text("KNOTS = 12\n")

    async def agent():
        async with mcp_client(env={"MEMGRAPH_STORE": url}) as client:
            await text_of(client, "memory_remember", {"text": "KNOTS is capped at 12 in port", "files": ["ferry.py"]})
            await text_of(client, "memory_remember", {"text": "Prefers short answers", "kind": "preference"})

    anyio.run(agent)
    shared = history(machine("there"))
    assert "ferry.py" in shared and "short answers" not in shared
    assert "KNOTS is capped" in hook("SessionStart", store=url)


def test_a_context_file_stays_on_its_machine_until_it_is_distilled(machine, url, tmp_path):
    store_resource(machine("here", "ferries"), "Person", "Ada")
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/default__monday.md").write_text("- The crane needs grease every spring\n")
    (tmp_path / "logs/ferries__monday.md").write_text("- The ferry leaves the quay at noon\n")
    cli(
        "distill",
        store=url,
        env={"MEMGRAPH_HOME": str(tmp_path / "here"), "CLAUDE_CONTEXT_DIR": str(tmp_path / "logs")},
    )
    assert machine("there").search("crane grease") and not machine("there").search("ferry quay")


def test_what_needs_git_is_refused(url, repository):
    assert "no branches" in cli("dispatch", "open", store=url, cwd=repository, code=2).stderr
    assert "has none" in cli("check", "--since", "HEAD", store=url, cwd=repository, code=2).stderr


def sessions(cluster, database):
    return cluster.execute(database, "SELECT pid FROM pg_stat_activity WHERE application_name LIKE 'memgraph %'")


def test_users_share_their_connections(machine, cluster, database):
    for user in range(10):
        machine("here", user=str(user)).remember(f"Sits in row {user}")
    assert len(sessions(cluster, database)) <= 4


FORKING = """
import os, sys
from memgraph import Memory

memory = Memory(sys.argv[1], user="ada", options={"MEMGRAPH_HOME": sys.argv[2]})
connections = memory._session.pool.database._connections
def backend():
    return connections.ask("SELECT pg_backend_pid()")
parents = backend()
for first_step in (lambda: None, memory.close):
    if not os.fork():
        first_step()
        os._exit(backend() == parents)
    assert os.wait()[1] == 0
assert backend() == parents
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_a_forked_process_leaves_its_parents_connection_alone(url, tmp_path):
    subprocess.run([sys.executable, "-c", FORKING, url, tmp_path], check=True, timeout=120)


def test_shapes_on_one_machine_are_refused(machine):
    memory = machine("here")
    shapes = session_of(memory).project.path / "shapes"
    shapes.mkdir(parents=True)
    (shapes / "own.ttl").write_text("")
    with pytest.raises(StoreError, match="no other machine would heed"):
        memory.remember("Ferries stop at ten")


def test_review_and_diff_do_not_show_the_password(machine, cluster, url, repository):
    for minutes in (30, 60):
        machine("here").remember(f"Access tokens for the mobile app expire after {minutes} minutes.")
    listed, refused = cli("--store", url, "review").stdout, cli("--store", url, "diff", "main", code=2).stderr
    assert "`memgraph --store ADDRESS keep " in listed and "does not follow git's branches" in refused
    assert cluster.password not in listed + refused

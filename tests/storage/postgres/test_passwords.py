"""No message, traceback, file or child's argument shows a password."""

import sys
import traceback
from pathlib import Path

import psutil
import pytest
from support import cli, store_resource

from benchmarks.cluster import free_port
from memgraph import InvalidInput, MemgraphError, Memory, StoreError
from memgraph.facades.hooks import background
from memgraph.facades.shared.environment import read_settings


def failure_of(address):
    with pytest.raises(MemgraphError) as failure, Memory(address) as memory:
        store_resource(memory, "Person", "Ada")
    assert "hush" not in "".join(traceback.format_exception(failure.value)) + repr(failure.value.details)
    assert not list(Path.cwd().iterdir())
    return failure.value


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://ada:hush@hush@HOST/db",
        "postgresql://ada:hush/hush@HOST/db",
        "postgresql://ada:hush?hush@HOST/db",
        "postgresql://ada:hush%zz@HOST/db",
        "postgresql://ada:hush%ff@HOST/db",
        "postgresql://ada:hush/db",
        "postgresql://HOST/db?password=x@hush",
        "postgresql://HOST/db?password=x&hush",
        "postgresql:/ada:hush@HOST/db",
        '"postgresql://ada:hush@HOST/db"',
        "jdbc:postgresql://HOST/db?password=hush",
        "ada:hush@HOST/db",
        "mysql://ada:hush@HOST/db",
        "host=127.0.0.1 password=hush",
    ],
)
def test_a_malformed_address_is_not_repeated(form):
    pytest.importorskip("psycopg", reason="the postgres extra is not installed")
    error = failure_of(form.replace("HOST", f"127.0.0.1:{free_port()}"))
    assert isinstance(error, InvalidInput) and "%40" in str(error)


def test_an_address_given_as_the_project_is_not_repeated():
    said = cli("--project", "postgresql://ada:hush@127.0.0.1/db", "orient", code=2).stderr
    assert "cannot name a project" in said and "hush" not in said


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://keeper:hush@HOST/db",
        " Postgres://keeper@HOST/db?password=hush\n",
        "postgresql+psycopg://keeper:hush@HOST/db",
    ],
)
def test_a_wrong_password_is_explained(cluster, form):
    error = failure_of(form.replace("HOST", f"127.0.0.1:{cluster.port}"))
    assert f"postgresql://keeper@127.0.0.1:{cluster.port}/db: FATAL: password authentication failed" in str(error)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    for name in [name for name in sys.modules if name.startswith("memgraph.storage.postgres.")]:
        monkeypatch.delitem(sys.modules, name)
    error = failure_of(f"postgresql://ada:hush@127.0.0.1:{free_port()}/db")
    assert isinstance(error, StoreError) and "[postgres]" in str(error)


def test_commands_and_their_files_do_not_show_it(cluster, url, repository, home):
    def run(*arguments, **more):
        return cli(*arguments, cwd=repository, **more)

    variables = {"MEMGRAPH_STORE": url}
    runs = [
        run("remember", "The ferry leaves at noon", env=variables),
        run("doctor", "--json", store=url),
        run("show", store=url),
        run("--project", "none", "export", "--history", store=url, code=1),
        run("import", url, code=2),
        run("orient", url, code=2),
        run(url, "orient", code=2),
        run("init", store=url, code=2),
        run("init", env=variables),
    ]
    assert url.replace(f":{cluster.password}", "") in runs[1].stdout
    assert not any(cluster.password in done.stdout + done.stderr for done in runs)
    assert (repository / ".memgraph").is_dir()
    for path in (*home.rglob("*"), *repository.rglob("*")):
        assert cluster.password.encode() not in bytes(path) + (path.read_bytes() if path.is_file() else b"")


def test_children_get_it_by_no_argument(cluster, url, machine, monkeypatch):
    here = machine("here")
    store_resource(here, "Person", "Ada")
    assert here.query('ASK { ?node mem:name "Ada" }')
    commands = [" ".join(child.cmdline()) for child in psutil.Process().children() if child.status() != "zombie"]
    assert any("sparql.worker" in command for command in commands) and cluster.password not in str(commands)

    monkeypatch.setenv("MEMGRAPH_STORE", url)
    assert cluster.password not in repr(read_settings())
    monkeypatch.delenv("MEMGRAPH_STORE")
    earlier = set(psutil.Process().children())
    with Memory(url) as fresh:
        project = fresh._session.project
        background.start_indexing(project)
        [job] = set(psutil.Process().children()) - earlier
        assert cluster.password not in str(job.cmdline())
        job.wait(60)
        assert project.cache.current()

"""A PostgreSQL of one's own, on loopback and in a scratch folder."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_ROLE, _DATABASE = "keeper", "memory"
_SETTINGS = "listen_addresses = '127.0.0.1'\nport = {port}\nunix_socket_directories = ''\nfsync = {fsync}\n"


def find_programs() -> Path | None:
    """The folder that has initdb. Debian keeps it off PATH."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    return max((path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Cluster:
    def __init__(self, programs: Path, folder: Path, *, fsync: bool) -> None:
        self.port = free_port()
        self.password = secrets.token_hex(12)
        self._programs = programs
        self._folder = folder
        self._running = False
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        (folder / "password").write_text(self.password)
        (folder / "password").chmod(0o644)
        self._run("initdb", "-U", _ROLE, "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--locale=C", "-N")
        with (folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(_SETTINGS.format(port=self.port, fsync=fsync))

    def url(self, database: str) -> str:
        return f"postgresql://{_ROLE}:{self.password}@127.0.0.1:{self.port}/{database}"

    def empty_database(self) -> str:
        """Gives its name. Emptying one is much quicker than making another."""
        self.execute(_DATABASE, "DROP SCHEMA IF EXISTS memgraph CASCADE")
        return _DATABASE

    def execute(self, database: str, statement: str) -> list[Any]:
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def start(self) -> None:
        self._run("pg_ctl", "--wait", "--log=log", "start")
        self._running = True

    def crash(self) -> None:
        """Stops it without a checkpoint, so that it recovers from its write-ahead log at the next start."""
        if self._running:
            self._run("pg_ctl", "--wait", "--mode=immediate", "stop")
            self._running = False

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(self._programs / program), "-D", "data", *arguments]
        with tempfile.TemporaryFile() as output:  # a pipe would stay open in the server
            done = subprocess.run(command, cwd=self._folder, user=self._user, stdout=output, stderr=output)
            output.seek(0)
            if done.returncode:
                raise RuntimeError(f"{program} failed: {output.read().decode(errors='replace')}")


@contextmanager
def running_cluster(programs: Path, *, fsync: bool = True) -> Iterator[Cluster]:
    """Without `fsync` it still survives its own crash, though not the machine's."""
    with tempfile.TemporaryDirectory(prefix="memgraph-postgres-", ignore_cleanup_errors=True) as folder:
        cluster = Cluster(programs, Path(folder), fsync=fsync)
        cluster.start()
        try:
            cluster.execute("postgres", f"CREATE DATABASE {_DATABASE}")
            yield cluster
        finally:
            cluster.crash()

"""Lost connections and a database that is down."""

import socket
import threading
from contextlib import suppress

import pytest
from support import cli, concept, connect, store_resource

from benchmarks import postgres
from memgraph import StoreError

INSERT = b"INSERT INTO memgraph.files"


class Relay:
    """Stands between memgraph and the database, and breaks the connection at the next statement with `trigger`."""

    def __init__(self, target):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.trigger = self.fault = None
        self.stays_down = self.is_down = False
        self._target, self._sockets = target, [self._listener]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._cut(*self._sockets)
        for one in self._sockets:
            one.close()

    def _cut(self, *sockets):
        for one in sockets:
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                if self.is_down:
                    client.close()
                    continue
                server, deaf = socket.create_connection(("127.0.0.1", self._target)), threading.Event()
                self._sockets += [client, server]
                for work in (self._pass_requests, self._pass_replies):
                    threading.Thread(target=work, args=(client, server, deaf), daemon=True).start()

    def _pass_requests(self, client, server, deaf):
        with suppress(OSError):
            while data := client.recv(1 << 20):
                if self.trigger and self.trigger in data:
                    self.trigger, self.is_down = None, self.stays_down
                    if self.fault == "request lost":
                        return self._cut(client)  # and the database still thinks that it has a client
                    deaf.set()
                server.sendall(data)
        return None if deaf.is_set() else self._cut(server)

    def _pass_replies(self, client, server, deaf):
        with suppress(OSError):
            while data := server.recv(1 << 20):
                if not deaf.is_set():
                    client.sendall(data)
                elif data[-6:-5] == b"Z":  # ready for the next query, so this one is committed
                    break
        self._cut(client)


@pytest.fixture
def relay(cluster):
    relay = Relay(cluster.port)
    yield relay
    relay.close()


@pytest.fixture
def relayed(machine, relay, cluster, url):
    memory = machine("here", url=url.replace(f":{cluster.port}/", f":{relay.port}/"), limits={"max_lock_seconds": 3})
    store_resource(memory, "Person", "Ada")
    return memory


def commits(memory):
    return [commit["id"] for commit in memory.call("graph_history")["commits"]]


@pytest.mark.parametrize("fault", ["request lost", "reply lost"])
def test_a_write_is_stored_once_whichever_half_is_lost(relayed, relay, machine, fault):
    relay.trigger, relay.fault = INSERT, fault
    written = store_resource(relayed, "Person", "Bo")["commit"]["id"]
    assert relay.trigger is None
    assert commits(relayed) == commits(machine("there")) and commits(relayed)[:-1] == [written]


@pytest.mark.parametrize("trigger", [b"pg_advisory_lock", b"ORDER BY revision", b"pg_advisory_unlock_all"])
def test_a_loss_around_the_write_goes_unnoticed(relayed, relay, machine, trigger):
    relay.trigger, relay.fault = trigger, "reply lost"
    store_resource(relayed, "Person", "Bo")
    store_resource(machine("there"), "Person", "Cy")
    assert relay.trigger is None and len(commits(relayed)) == 3


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("memory_remember", {"text": "The ferry leaves at noon"}),
        ("memory_forget", {"name": "Ada", "reason": "Left"}),
        ("graph_batch", {"operations": [concept("Tides"), connect("Tides", "Ada")], "commit_message": "Tides"}),
    ],
)
def test_an_outage_just_after_a_commit_does_not_fail_the_write(relayed, relay, tool, arguments):
    relay.trigger, relay.fault, relay.stays_down = b"pg_advisory_unlock_all", "reply lost", True
    assert relayed.call(tool, arguments)["commit"] and relay.is_down


def test_a_write_that_cannot_be_confirmed_names_its_commit(relayed, relay, machine):
    relay.trigger, relay.fault, relay.stays_down = INSERT, "reply lost", True
    with pytest.raises(StoreError, match=r"whole or not at all.*memgraph show") as failure:
        store_resource(relayed, "Person", "Bo")
    assert failure.value.code == "unconfirmed"
    relay.is_down = False
    assert commits(relayed)[:-1] == [failure.value.details["commit"]]


def test_while_it_is_down_calls_are_refused_and_private_memory_still_arrives(machine, cluster, url, hook, monkeypatch):
    monkeypatch.setattr("memgraph.storage.postgres.connections._RESTART_SECONDS", 0.1)
    memory = machine("here")
    store_resource(memory, "Person", "Ada")
    cli("remember", "Prefers short answers", "--scope", "personal", store=url)
    cluster.crash()
    try:
        for call in (lambda: store_resource(memory, "Person", "Bo"), lambda: memory.recall("Ada")):
            with pytest.raises(StoreError, match=r"Cannot connect to postgresql://.*nothing is stored or read"):
                call()
        brief = hook("SessionStart", store=url)
        assert "short answers" in brief and "could not be read" in brief, brief
    finally:
        cluster.start()
    assert len(commits(memory)) == 1


def test_three_servers_lose_and_double_nothing_through_a_kill_and_a_crash(cluster, tmp_path):
    report = postgres.run(cluster, tmp_path, clients=12, seconds=8, nodes=50, faults=True)
    assert report["violations"] == []
    assert report["write"]["calls"] >= 12 and report["failed_writes"]["unreachable"]

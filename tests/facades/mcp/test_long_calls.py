import anyio
import pytest
from mcp import Client
from support import commit_files

from memgraph.facades.mcp import progress
from memgraph.facades.mcp.server import build_server
from memgraph.limits import Limits
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings
from memgraph.storage import locks


def person(name):
    return "memory_store_resource", {"model": "Person", "properties": {"name": name}}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_write_that_waits_reports_progress_and_can_be_cancelled(harbour, store, monkeypatch, mode):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_REPORTS", 0.05)
    before = len(commit_files(store))
    reports = []

    async def converse(session):
        async with Client(build_server(session), mode=mode) as client:
            await client.call_tool(*person("Early"))
            waiting = anyio.CancelScope()

            async def on_progress(done, total, message):
                reports.append(done)
                if len(reports) == 3:
                    waiting.cancel()

            with locks.write_lock(store / "default/.cache", Limits()):
                with waiting:
                    await client.call_tool(*person("Withdrawn"), progress_callback=on_progress)
                await client.call_tool("memory_help", {})  # by its answer, the server has read the cancellation
            await client.call_tool(*person("Later"))  # writes keep their order, so the other has ended by now

    with Session(Settings(store)) as session:
        anyio.run(converse, session)
    assert reports[:3] == [1, 2, 3]
    assert len(commit_files(store)) == before + 2 and not harbour.search("Withdrawn")

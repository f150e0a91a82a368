"""An application in which no expression has the type Any."""

import asyncio

from memgraph import AsyncMemory, Hit, MemgraphError, Memory, Recalled, Remembered


def best(hits: list[Hit]) -> str:
    return max((hit.score, hit.id) for hit in hits)[1]


def relations(node: Recalled) -> list[str]:
    return [link.relation.upper() for link in node.links if link.holds]


with Memory("store", user="ada", mode="agent", limits={"max_operations": 10}) as memory:
    storm: Remembered = memory.remember("All workers retried at once", kind="gotcha")
    retry = memory.remember("Retry with jitter", kind="decision", why="It spreads the load")
    assert retry.commit and retry.commit.id.isalnum() and not retry.text.isspace()
    assert memory.link(retry.id, "learnedFrom", storm.id).created
    assert best(memory.search("jitter", limit=3, agent="python")) == retry.id
    assert "LEARNEDFROM" in relations(memory.recall(retry.name))
    assert memory.recall(retry.id).origin.agent.title() == "Python"

    rows = memory.query("SELECT (COUNT(*) AS ?total) { ?a mem:learnedFrom ?b }")
    assert not isinstance(rows, bool)
    total = rows[0].total
    assert isinstance(total, int) and total == rows[0]["total"] == 1

    assert "memory_search" in [tool.name for tool in memory.tools() if tool.input_schema["type"] == "object"]
    assert "jitter" in memory.call("memory_search", {"text": "jitter"}).text
    assert memory.batch([{"tool": "memory_remember", "params": {"text": "Ferries stop at ten"}}]).total + 1 == 2
    assert memory.forget(storm.id).name == storm.name
    try:
        memory.recall("Nothing")
    except MemgraphError as error:
        print(error.code.upper())


async def main() -> str:
    async with AsyncMemory("store", user="ada") as memory:
        note = await memory.remember("Trams run all night", title="Trams")
        assert best(await memory.search("trams")) == note.id
        assert (await memory.export_user())["default"].startswith("<")
        await memory.erase_user()
        return note.name


print(asyncio.run(main()))

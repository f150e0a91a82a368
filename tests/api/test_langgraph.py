import asyncio
import random
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pytest
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore
from support import cli, commit_files

from memgraph import InvalidInput, Memory
from memgraph.langgraph import MemgraphStore

LABELS = ["a", "A", "b/c", "é", "e\u0301", "%"]
KEYS = ["k", "K", "", "k.1", "ключ", "a\0b"]
SECRET = "ghp_" + "a1B2c3D4e5" * 4
ODD = {
    "secret": f"token={SECRET}",
    "text": ' "quoted"\r\n\t\\ \0 \x85 \u2028 \ufeff \uffff e\u0301 😀 \ud800 ',
    "numbers": [1, 1.0, -0.0, 1e300, 10**40, float("inf"), True, None, "01"],
    "z before a": {"z": (1, (2,)), "a": {3}, 7: frozenset({b"\xff"})},
    "typed": [date(2026, 3, 1), datetime(2026, 3, 1, 1, 2, 3, 4, UTC), Decimal("1.10"), UUID(int=5)],
    "like a tag": {"$date": "soon"},
}


def plain(result):
    if isinstance(result, list):
        return [plain(entry) for entry in result]
    return (result.namespace, result.key, repr(result.value)) if hasattr(result, "key") else result


@pytest.mark.parametrize("seed", range(4))
def test_random_operations_agree_with_the_in_memory_store(store, seed):
    dice, ours, theirs = random.Random(seed), MemgraphStore(store), InMemoryStore()
    labels = dice.sample(LABELS, 3)

    def namespace(fewest=1, choices=labels):
        return tuple(dice.choices(choices, k=dice.randint(fewest, 3)))

    def operation():
        number, word = dice.randint(0, 4), dice.choice(["red", "blue"])
        value = {"n": number, "word": word, "inner": {"list": [number % 2, word]}}
        ordering = {dice.choice(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]): number}
        filters = [None, {"word": word}, {"n": ordering}, {"inner": value["inner"]}, {"absent": None}]
        return dice.choice(
            [
                *[PutOp(namespace(), dice.choice(KEYS), value, dice.choice([None, False, ["word"]]))] * 3,
                PutOp(namespace(), dice.choice(KEYS), None),
                GetOp(namespace(), dice.choice(KEYS)),
                SearchOp(namespace(0)[:2], dice.choice(filters), dice.randint(1, 9), dice.randint(0, 2)),
            ]
        )

    for turn in range(120):
        batch = [operation() for _ in range(dice.randint(1, 3))]
        known = set(theirs._data)
        assert plain(ours.batch(batch)) == plain(theirs.batch(batch)), batch
        # The reference lists a namespace once it has been read, and for ever after.
        for unused in [name for name, items in theirs._data.items() if not items and name not in known]:
            del theirs._data[unused]
        filled = InMemoryStore()
        filled._data.update({name: items for name, items in theirs._data.items() if items})
        asked = {
            "prefix": namespace(0, [*labels, "*"])[:2],
            "suffix": namespace(0, [*labels, "*"])[:1],
            "max_depth": dice.choice([None, 1, 2]),
            "limit": dice.randint(1, 9),
            "offset": dice.randint(0, 1),
        }
        assert ours.list_namespaces(**asked) == filled.list_namespaces(**asked), asked
        if turn % 40 == 0:
            ours.close()
            ours = MemgraphStore(store)
    ours.close()


def test_values_come_back_exactly_from_the_commit_files(store):
    with MemgraphStore(store, user="ada") as first:
        first.put(("odd",), "one", ODD)
        first.put(("odd",), "empty", {})
    with MemgraphStore(store, user="ada") as second, MemgraphStore(store, user="bo") as other:
        assert repr(second.get(("odd",), "one").value) == repr(ODD)
        assert second.get(("odd",), "empty").value == {}
        assert other.search(()) == []


def test_a_batch_with_what_cannot_be_stored_stores_nothing(store):
    endless = {}
    endless["self"] = endless
    with MemgraphStore(store) as items:
        for key, value in (("k", {"thing": object()}), ("k", endless), ("\ud800", {})):
            with pytest.raises(InvalidInput):
                items.batch([PutOp(("a",), "fine", {}), PutOp(("a",), key, value)])
        with pytest.raises(InvalidNamespaceError):
            items.batch([PutOp(("a.b",), "k", {})])
        assert items.search(()) == []


def test_items_have_a_history_and_leave_the_project_sound(store, memory):
    with MemgraphStore(store) as items:
        for key, text in (("home", "Lives in Porto"), ("home", "Lives in Graz"), ("twin", "Lives in Graz")):
            items.put(("people", "ada"), key, {"text": text})
        item = items.get(("people", "ada"), "home")
        assert item.created_at < item.updated_at
        [row] = memory.query('SELECT ?i ?v { ?i sys:namespace "people.ada" ; sys:key "home" ; sys:value ?v }')
        assert row.v == '{"text": "Lives in Graz"}'
        node = row.i.removeprefix("urn:memgraph:")
        assert "Porto" in str(memory.call("node_get_revisions", {"nodeId": node}))
        assert "Graz" in str(memory.recall(node)) and len(commit_files(store)) == 3
        cli("check", store=store)
        memory.forget(node)
        assert items.get(("people", "ada"), "home") is None


def test_a_query_is_memgraphs_search_within_the_namespace_and_filter(store):
    with MemgraphStore(store) as items:
        items.put(("ada",), "train", {"text": "Took the night train to Vienna", "year": 2025})
        items.put(("ada",), "trains", {"text": "Trains, trains and more trains", "year": 2026})
        items.put(("ada",), "hidden", {"text": "A train"}, index=False)
        items.put(("ada",), "field", {"text": "A train", "title": "Ferries"}, index=["title"])
        items.put(("ada",), "other", {"text": "Drives a van"})
        items.put(("bo",), "theirs", {"text": "Collects trains"})

        def keys(query, **more):
            return [item.key for item in items.search(("ada",), query=query, **more)]

        assert keys("trains") == ["trains", "train"]
        assert keys("trains", offset=1) == keys("trains", filter={"year": {"$lt": 2026}}) == ["train"]
        with Memory(store) as memory:
            memory.link(memory.search("more trains")[0].id, "refines", "Collects trains")
        assert "theirs" not in keys("trains")
        assert (keys("ferry"), keys("volcano")) == (["field"], [])
        first, second = asyncio.run(items.asearch(("ada",), query="trains"))
        assert first.score > second.score > 0


def test_a_query_finds_by_meaning_at_once(store, model, monkeypatch):
    for name, value in model.items():
        monkeypatch.setenv(name, value)
    with MemgraphStore(store) as items:
        items.put(("ada",), "food", {"text": "Allergic to peanuts and shellfish"})
        items.put(("ada",), "car", {"text": "Drives a blue van"})
        assert items.search(("ada",), query="Which food must be avoided?")[0].key == "food"


GRAPH = """
import sys
from typing import TypedDict
from langgraph.graph import START, StateGraph
from memgraph.langgraph import MemgraphStore

class State(TypedDict):
    said: str
    known: list

def listen(state, *, store):
    known = [item.value["text"] for item in store.search(("ada",), query=state["said"])]
    store.put(("ada",), state["said"], {"text": state["said"]})
    return {"known": known}

graph = StateGraph(State).add_node(listen).add_edge(START, "listen").compile(store=MemgraphStore(sys.argv[1]))
print(graph.invoke({"said": sys.argv[2]})["known"])
"""


def test_a_graph_remembers_across_a_restart(store, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")

    def say(text):
        return subprocess.check_output([sys.executable, "-c", GRAPH, store, text], text=True).strip()

    assert say("I like night trains") == "[]"
    assert say("Book me a train") == "['I like night trains']"
    with Memory(store) as memory:
        assert memory.search("night")[0].name == "I like night trains"


def test_an_indexed_field_may_hold_what_json_lacks(store):
    with MemgraphStore(store) as items:
        items.put(("ada",), "trip", {"trip": {"to": "Vienna", "seats": {4, 5}}}, index=["trip"])
        assert [item.key for item in items.search(("ada",), query="Vienna")] == ["trip"]


def test_review_does_not_merge_an_item_away(store, memory):
    with MemgraphStore(store) as items:
        for user in ("ada", "bo"):
            items.put((user,), "taste", {"text": "Likes night trains to Vienna"})
    assert memory.call("memory_review")["items"] == []
    one, other = (hit.id for hit in memory.search("trains"))
    with pytest.raises(InvalidInput, match="use the adapter"):
        memory.call("memory_merge", {"node": one, "into": other})

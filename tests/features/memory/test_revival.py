import random

import pytest
from planting import plant
from support import link, step

from memgraph import Memory
from memgraph.graph.resolve import resolve
from memgraph.graph.revival import revived_by_forgetting
from memgraph.graph.validity import CURRENT


def revived(memory, result):
    return [memory.recall(remark["node"]).name for remark in result.remarks if remark["code"] == "revived"]


def forget(memory, name):
    return memory.call("memory_forget", {"name": name, "reason": "Gone"})


@pytest.fixture
def chain(store):
    links = [("Second", "supersedes", "First"), ("Third", "supersedes", "Second")]
    with Memory(plant(store, {"First": "one", "Second": "two", "Third": "three", "Trial": "four"}, links)) as memory:
        yield memory


def test_forgetting_the_middle_of_a_chain_revives_nothing_until_its_end_goes(chain):
    assert revived(chain, forget(chain, "Second")) == []
    assert chain.recall("First").status.startswith("superseded by Third")
    last = forget(chain, "Third")
    assert revived(chain, last) == ["First"]
    assert "is current again" in last.text


@pytest.mark.parametrize("mode", ["worldChange", "correction", "remove"])
def test_unlinking_says_what_it_revives(chain, mode):
    ends = {"source_name": "Third", "relation": "supersedes", "target_name": "Second", "mode": mode}
    assert revived(chain, chain.call("memory_unlink", ends)) == ["Second"]


def test_reverting_says_what_it_revives(chain):
    commit = link(chain, "Trial", "invalidates", "Third", why="It failed").commit["id"]
    assert revived(chain, chain.call("graph_revert", {"commit": commit})) == ["Third"]


def test_a_batch_that_outdates_it_again_revives_nothing(chain):
    steps = [
        step("memory_forget", name="Third", reason="Gone"),
        step("graph_connect", from_="Trial", to="Second", type="supersedes", why="Newer"),
    ]
    assert revived(chain, chain.batch(steps)) == []


@pytest.mark.parametrize("seed", range(4))
def test_what_is_foretold_is_what_a_forget_revives_and_says(store, seed):
    dice, names = random.Random(seed), [f"Belief {letter}" for letter in "ABCDEFG"]
    relations = ["supersedes", "supersedes", "invalidates"]
    links = [(dice.choice(names), dice.choice(relations), dice.choice(names)) for _ in range(9)]
    with Memory(plant(store, dict.fromkeys(names, "text"), links)) as memory:
        read, total = memory._session.read, 0

        def current(view):
            return {node.name for node in view.nodes(f"WHERE {CURRENT}")}

        for name in dice.sample(names, len(names)):
            before = read(current)
            foretold = read(lambda view, name=name: revived_by_forgetting(view, resolve(view, name)))
            said = revived(memory, forget(memory, name))
            assert said == [node.name for node in foretold] == sorted(read(current) - before)
            total += len(said)
        assert total

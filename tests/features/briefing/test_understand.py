import pytest
from support import concept, connect, step

from memgraph import Memory
from memgraph.errors import InvalidInput
from memgraph.text.budget import estimate_tokens

TASK = "Speed up the queue workers"


@pytest.fixture
def worked_on(harbour):
    push = {
        "new_name": "Push from the queue",
        "new_understanding": "The broker calls workers.",
        "why": "Polling lagged",
    }
    harbour.batch(
        [
            step("graph_supersede", old="Poll the queue", **push),
            concept("Fairness against throughput", "tension", "Big customers starve small ones"),
            connect("Fairness against throughput", "Push from the queue", "questions"),
            concept("Threads will speed up queue workers", "hypothesis"),
            connect("Threads will speed up queue workers", "Harbour", "affects"),
            concept("Thread trial", "experiment", "Eight threads were no quicker"),
            connect("Thread trial", "Threads will speed up queue workers", "invalidates", "The lock serialises them"),
            concept("Paint the office green", "decision"),
            connect("Paint the office green", "Northwind", "affects"),
        ],
        "Moved to pushing",
        "builder",
    )
    return harbour


def understand(memory, **params):
    return memory.call("graph_understand", {"task": TASK, **params})


def section(packet, name):
    return [entry["name"] for entry in packet[name]]


def test_the_packet_holds_what_bears_on_the_task(worked_on):
    packet = understand(worked_on)
    assert section(packet, "decisions") == ["Push from the queue"]
    assert packet.decisions[0]["line"].endswith("The broker calls workers. Why: Polling lagged")
    assert set(section(packet, "open")) == {"Is the queue ordered?", "Fairness against throughput"}
    assert section(packet, "dead_ends") == ["Threads will speed up queue workers"]
    [old] = packet.outdated
    assert "superseded by Push from the queue" in old["line"]
    assert old["line"].endswith("Why: Polling lagged")
    assert "office" not in str(packet)


def test_an_answered_question_is_not_open(worked_on):
    worked_on.call("graph_answer", {"question": "Is the queue ordered?", "answer": "Per key", "explanation": "Seen"})
    packet = understand(worked_on, task="Are queue workers ordered?")
    assert section(packet, "open") == ["Fairness against throughput"]
    assert "settled by Per key" in str(packet)


def test_commits_are_those_of_other_agents(worked_on):
    assert "Moved to pushing" in section(understand(worked_on, agent_name="planner"), "commits")
    own = section(understand(worked_on, agent_name="Builder"), "commits")
    assert "Moved to pushing" not in own
    assert "Chose polling for the first version" in own


def test_it_is_the_same_from_a_rebuilt_index(worked_on, store):
    before = str(understand(worked_on))
    worked_on.close()
    for pointer in store.glob("default/.cache/current-*"):
        pointer.unlink()
    with Memory(store) as again:
        assert str(understand(again)) == before


def test_the_budget_is_kept(worked_on):
    for budget in (50, 80, 150, 200):
        packet = understand(worked_on, tokenBudget=budget)
        assert estimate_tokens(packet.text) <= budget
        assert packet.text.endswith(f"({packet.left_out} more; raise max_tokens)")
        assert packet.decisions or budget == 50


def test_the_workflow_chooses_what_leads(worked_on):
    assert understand(worked_on, workflow="research").text.splitlines()[1] == "Open questions and tensions:"
    assert understand(worked_on, task="Fix the queue bug").workflow == "coding"
    assert understand(worked_on).workflow == "general"


def test_focus_adds_a_starting_point(worked_on):
    assert "Paint the office green" in section(understand(worked_on, focusNodeIds=["Northwind"]), "decisions")


def test_a_blank_task_is_refused(harbour):
    with pytest.raises(InvalidInput, match="task is blank"):
        understand(harbour, task=" ")

import pytest
from support import cli, concept, connect, step

from memgraph import Memory

RESOURCES = {
    "Person": ["Ada", "Lin", "O'Neil"],
    "Project": ["Harbour", "Beacon", "Old Mill"],
    "Technology": ["Postgres", "Redis", "C++", "Node.js"],
    "Company": ["Northwind"],
    "Task": ["Ship it"],
    "Concept": ["caching"],
}
LINKS = """Ada worksOn Harbour; Lin worksOn Harbour; Lin worksOn Beacon; O'Neil worksOn Old Mill; Harbour uses Postgres;
Beacon uses Redis; Beacon uses C++; Old Mill uses Postgres; Old Mill uses Node.js; Ada employedBy Northwind;
Use Postgres affects Harbour; Cache sessions affects Beacon; Use Postgres madeBy Ada; Cache sessions madeBy Lin;
Ship it assignedTo Lin; Ada owns Harbour; Ada hasSkill C++; Cache sessions hasConcept caching;
Shard early affects Old Mill"""


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    steps = [
        step("memory_store_resource", model=m, properties={"name": n}) for m, names in RESOURCES.items() for n in names
    ]
    for name in ("Use Postgres", "Cache sessions", "Shard early"):
        steps.append(
            step("memory_store_resource", model="Decision", properties={"name": name, "rationale": f"{name} for speed"})
        )
    steps.append(step("memory_store_resource", model="Project", properties={"name": "Harbour", "status": "Active"}))
    for entry in LINKS.split(";"):
        relation = next(word for word in entry.split() if word[0].islower() and word not in ("it", "sessions", "early"))
        source, target = entry.strip().split(f" {relation} ")
        steps.append(step("memory_link", source_name=source, relation=relation, target_name=target))
    steps += [concept("Is it fast?", "question"), connect("Is it fast?", "Use Postgres", "questions")]
    steps += [concept("Who pays?", "question"), connect("Who pays?", "Harbour", "questions")]
    steps += [step("graph_answer", question="Who pays?", answer="Northwind does", explanation="The contract")]
    store = tmp_path_factory.mktemp("office")
    with Memory(store) as memory:
        memory.batch(steps, "An invented office")
        memory.call("memory_forget", {"name": "Shard early", "reason": "A mistake"})
        yield memory, store


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("what decisions affect the projects that use Postgres?", "Use Postgres"),
        ("Which projects use postgres", "Harbour, Old Mill"),
        ("who works on Harbour?", "Ada, Lin"),
        ("Who's working on the Beacon project?", "Lin"),
        ("what does Lin work on?", "Beacon, Harbour"),
        ("Lin works on what?", "Beacon, Harbour"),
        ("on which projects does Lin work?", "Beacon, Harbour"),
        ("where does Ada work?", "Northwind"),
        ("which technologies are used by Beacon?", "C++, Redis"),
        ("Which technologies do the projects Ada works on use?", "Postgres"),
        ("who made the decisions that affect Beacon?", "Lin"),
        ("who is Ship it assigned to?", "Lin"),
        ("which projects are owned by Ada?", "Harbour"),
        ("who works on Harbour and Beacon?", "Lin"),
        ("who works on Beacon or Old Mill?", "Lin, O'Neil"),
        ("who works on Harbour and knows C++?", "Ada"),
        ("which projects don't use Postgres?", "Beacon"),
        ("who does not work on Harbour?", "Northwind, O'Neil"),
        ("what uses Node.js?", "Old Mill"),
        ("what does O'Neil work on?", "Old Mill"),
        ("people working on projects using Redis", "Lin"),
        ("which decisions that affect projects were made by Lin?", "Cache sessions"),
        ("what decisions are about caching?", "Cache sessions"),
        ("list all companies", "Northwind"),
        ("what are the open questions?", "Is it fast?"),
        ("which questions are still open?", "Is it fast?"),
        ("how many people work on Harbour?", "Ada, Lin"),
        ('what does "Use Postgres" affect?', "Harbour"),
        ("who works on projects that use C++ and Postgres?", ""),
        ("what are Lin's tasks?", "Ship it"),
        ("decisions about Harbour", "Use Postgres"),
        ("what decisions have we made for Beacon?", "Cache sessions"),
        ("which tasks does Lin have?", "Ship it"),
        ("which people have no tasks?", "Ada, O'Neil"),
        ("projects without decisions", "Old Mill"),
        ("what is connected to Redis?", "Beacon"),
        ("can you tell me who is the owner of Harbour?", "Ada"),
        ("which projects use Redis, C++ or Node.js?", "Beacon, Old Mill"),
        ("which projects use neither Redis nor Node.js?", "Harbour"),
        ("who works on Mill?", "O'Neil"),
        ("what are the open tasks?", "Ship it"),
        ("which active projects use Postgres?", "Harbour"),
    ],
)
def test_planned_answers(office, question, expected):
    result = office[0].call("memory_ask", {"question": question, "explain": True})
    assert result.planned, str(result)
    assert ", ".join(answer["name"] for answer in result.answers) == expected, str(result)


def test_yes_and_no(office):
    assert office[0].call("memory_ask", {"question": "does Ada work on a project that uses Postgres?"}).answer is True
    assert office[0].call("memory_ask", {"question": "Is Lin employed by Northwind?"}).answer is False


@pytest.mark.parametrize(
    "question",
    [
        "why did we choose Postgres?",
        "which secret projects use Postgres?",
        'Postgres" } ; DROP ALL #',
        "Postgres",
        "Postgres " + "projects that use " * 12,
        "Postgres " * 5_000,
    ],
)
def test_what_cannot_be_planned_is_searched(office, question):
    result = office[0].call("memory_ask", {"question": question})
    assert not result.planned and str(result).startswith("Searched instead")
    assert "Postgres" in [hit["name"] for hit in result.answers]


def test_a_new_verb_form_is_understood(harbour):
    question = {"question": "who hacks on Harbour?"}
    assert "'hacks'" in str(harbour.call("memory_ask", question))
    harbour.call("memory_amend_relation", {"relation": "worksOn", "add_verb_forms": ["hacks on"]})
    assert str(harbour.call("memory_ask", question)).startswith("Ada [Person")


def test_the_explained_query_can_be_run(office):
    memory, store = office
    printed = cli("ask", "--explain", "what decisions affect the projects that use Postgres?", store=store).stdout
    sparql = printed[printed.index("SELECT") : printed.index("\n}") + 2]
    assert [row.answer for row in memory.query(sparql)] == [f"urn:memgraph:{memory.recall('Use Postgres').id}"]
    assert "Nothing is stored" in cli("ask", "who", "owns", "Beacon", store=store, code=1).stdout


def test_current_leaves_out_what_was_superseded(harbour):
    def names(question):
        result = harbour.call("memory_ask", {"question": question})
        assert result.planned, str(result)
        return [answer["name"] for answer in result.answers]

    change = {"old": "Poll the queue", "new_name": "Push jobs", "new_understanding": "Notify.", "why": "Latency"}
    harbour.call("graph_supersede", change)
    assert names("what are the current decisions?") == names("which decisions still affect Harbour?") == ["Push jobs"]
    assert names("what do the current decisions supersede?") == ["Poll the queue"]
    assert names("what does Poll the queue currently affect?") == ["Harbour"]
    counted = harbour.call("memory_ask", {"question": "how many decisions affect Harbour?"})
    assert str(counted).startswith("2 answers, 1 superseded.")


def test_both_and_either(office):
    for question, total in (
        ("who works on both Harbour and Beacon?", 1),
        ("who works on either Harbour or Beacon?", 2),
    ):
        result = office[0].call("memory_ask", {"question": question})
        assert result.planned and result.total == total

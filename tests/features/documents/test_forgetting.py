import pytest
from support import step


def forget(memory, name):
    return memory.call("memory_forget", {"name": name, "reason": "Withdrawn"})


def remembered(memory):
    rows = memory.call("memory_search", {"query": "walrus", "limit": 20}).hits
    return {row.name for row in rows}


@pytest.fixture
def guide(memory):
    memory.batch(
        [
            step("doc_create", title="Field guide", content="A walrus guide.", isDocRoot=True),
            step("doc_create", title="Habitat", content="The walrus lives on ice.", parentId="Field guide"),
            step("doc_create", title="Winter", content="In winter a walrus drifts south.", parentId="Habitat"),
            step("doc_create", title="Diet", content="Clams feed the walrus.", parentId="Field guide"),
        ],
        "Write the guide",
    )
    return memory


def test_a_document_takes_its_passages_along_and_a_revert_brings_them_back(guide):
    result = forget(guide, "Field guide")
    assert [remark["code"] for remark in result["remarks"]] == ["passages_forgotten"]
    assert remembered(guide) == set()
    guide.call("graph_revert", {"commit": result["commit"]["id"]})
    assert remembered(guide) == {"Field guide", "Habitat", "Winter", "Diet"}


def test_a_section_takes_only_its_own(guide):
    forget(guide, "Habitat")
    assert remembered(guide) == {"Field guide", "Diet"}


def test_a_passage_that_another_document_holds_stays(guide):
    guide.call("doc_create", {"title": "Cookbook", "content": "Recipes.", "isDocRoot": True})
    guide.call("graph_connect", {"from": "Cookbook", "to": "Diet", "type": "contains", "why": "It is shared"})
    forget(guide, "Field guide")
    assert remembered(guide) - {"Cookbook"} == {"Diet"}


@pytest.mark.parametrize(
    ("name", "left"), [("Field guide", set()), ("Habitat", {"Field guide", "Range", "Winter", "Diet"})]
)
def test_a_successor_keeps_its_children_and_goes_with_the_document(guide, name, left):
    guide.call("doc_create", {"title": "Range", "content": "Each walrus roams.", "parentId": "Field guide"})
    guide.call("graph_connect", {"from": "Range", "to": "Habitat", "type": "supersedes", "why": "It is newer"})
    forget(guide, name)
    assert remembered(guide) == left


def test_a_source_is_found_by_model_and_name_and_forgotten_whole(memory):
    memory.call("source_load", {"title": "Ship log", "content": "We saw a walrus.\n"})
    memory.call("source_read", {"sourceId": "Document/Ship log"})
    assert memory.call("source_position", {"sourceId": "Document/Ship log"}).done
    assert remembered(memory)
    forget(memory, "Ship log")
    assert remembered(memory) == set()

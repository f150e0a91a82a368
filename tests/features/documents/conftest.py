import pytest

from memgraph import Memory


@pytest.fixture
def run(harbour):
    return lambda tool, **params: harbour.call(tool, params)


@pytest.fixture
def guide(run):
    """Guide > One (> Inner), Two, Three"""
    run("doc_create", title="Guide", content="Intro.", isDocRoot=True)
    for title, parent in (("One", "Guide"), ("Two", "Guide"), ("Three", "Guide"), ("Inner", "One")):
        run("doc_create", title=title, content=f"Text {title.lower()}.", parentId=parent)
    return lambda root="Guide": [entry.name for entry in run("doc_get_tree", rootId=root).outline]


@pytest.fixture
def reader(harbour, store):
    with Memory(store, mode="synthetic_reader") as memory:
        yield lambda tool, **params: memory.call(tool, params)

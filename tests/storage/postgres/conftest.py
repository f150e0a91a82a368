from contextlib import ExitStack

import pytest

from memgraph import Memory


@pytest.fixture
def database(cluster):
    return cluster.empty_database()


@pytest.fixture
def url(cluster, database):
    return cluster.url(database)


@pytest.fixture
def machine(url, tmp_path):
    """Opens the database from a machine of that name, which has a disk of its own."""
    with ExitStack() as opened:

        def open_memory(name, project=None, *, url=url, **more):
            return opened.enter_context(Memory(url, project, options={"MEMGRAPH_HOME": str(tmp_path / name)}, **more))

        yield open_memory

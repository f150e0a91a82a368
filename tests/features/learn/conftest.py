import pytest
from learning import Past


@pytest.fixture
def past(repository, home):
    return Past(repository, home)

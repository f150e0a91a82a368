import pytest
from serving import TOKENS, served

from memgraph.facades.http.tokens import Tokens


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def token_file(tmp_path):
    path = tmp_path / "tokens.toml"
    path.write_text(TOKENS)
    return path


@pytest.fixture
def url(harbour, store, token_file):
    with served(store, Tokens(file=token_file)) as url:
        yield url

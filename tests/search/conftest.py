import pytest
from support import ROOT

MODEL = ROOT / ".tools" / "model"


@pytest.fixture
def model():
    """Options, or environment variables, that turn the real model on."""
    pytest.importorskip("onnxruntime", reason="the embeddings extra is not installed")
    if not (MODEL / "tokenizer.json").exists():
        pytest.skip("the embedding model is missing; .ci/setup-search fetches it")
    return {"MEMGRAPH_EMBEDDINGS": "auto", "MEMGRAPH_EMBEDDING_MODEL": str(MODEL)}

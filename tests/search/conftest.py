import pytest
from support import ROOT

MODEL = ROOT / ".tools" / "model"


@pytest.fixture
def model(monkeypatch):
    """Options, or environment variables, that turn the real model on."""
    pytest.importorskip("onnxruntime", reason="the embeddings extra is not installed")
    if not (MODEL / "tokenizer.json").exists():
        pytest.skip("the embedding model is missing; .ci/setup-search fetches it")
    monkeypatch.setattr("memgraph.operations.meaning._WRITE_SECONDS", 30)  # however busy the machine is
    return {"MEMGRAPH_EMBEDDINGS": "auto", "MEMGRAPH_EMBEDDING_MODEL": str(MODEL)}

"""A sentence-embedding model in ONNX form, from a folder or the Hugging Face hub."""

import json
import zlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgraph.text.decode import decode_unicode

Vector = NDArray[np.float32]

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 256
_MOST_CHARACTERS = 2_000


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path


def in_folder(folder: Path) -> ModelFiles:
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if not weights or not (folder / _TOKENIZER).is_file():
        raise FileNotFoundError(f"it needs {_TOKENIZER} and model.onnx or onnx/model.onnx")
    return ModelFiles(weights, folder / _TOKENIZER)


def in_hub_cache(name: str) -> ModelFiles | None:
    """Opens no connection."""
    from huggingface_hub import try_to_load_from_cache

    def cached(file: str) -> Path | None:
        return Path(path) if isinstance(path := try_to_load_from_cache(name, file), str) else None

    weights, tokenizer = next(filter(None, map(cached, _WEIGHTS)), None), cached(_TOKENIZER)
    return ModelFiles(weights, tokenizer) if weights and tokenizer else None


def download(name: str) -> ModelFiles:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    tokenizer = Path(hf_hub_download(name, _TOKENIZER))
    for file in _WEIGHTS:
        try:
            return ModelFiles(Path(hf_hub_download(name, file)), tokenizer)
        except EntryNotFoundError:
            continue
    raise FileNotFoundError("no ONNX weights could be fetched")


class Model:
    """Safe to share between threads. `tag` differs for any other weights or tokenizer."""

    def __init__(self, files: ModelFiles) -> None:
        import onnxruntime

        weights, tokenizer = files.weights.read_bytes(), decode_unicode(files.tokenizer.read_bytes())
        self._tokenizer = _tokenizer(tokenizer)
        self.tag = f"{zlib.crc32(weights):08x}{zlib.crc32(json.dumps(json.loads(tokenizer)).encode()):08x}"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # catching up must leave the other cores to the user
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(str(files.weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        # The Unique gate embeds a new node, and catching up meets the same text again.
        self._remembered: Callable[[str], Vector] = lru_cache(512)(self._embed)
        self.dimensions = len(self.embed("a first text"))

    def embed(self, text: str) -> Vector:
        """Of length 1. Texts go one by one: in a quantised model, a text's vector depends on its batch."""
        return self._remembered(text[:_MOST_CHARACTERS])

    def _embed(self, text: str) -> Vector:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return unit(output.mean(axis=0) if output.ndim == 2 else output)


def unit(vectors: NDArray[Any]) -> Vector:
    scaled: Vector = vectors.astype(np.float32)
    scaled /= np.maximum(np.linalg.norm(scaled, axis=-1, keepdims=True), 1e-9)
    return scaled


def _tokenizer(description: str) -> Any:
    from tokenizers import Tokenizer

    # Settings are changed in the file's terms, because tokenizers 1.0 changed every method for them.
    truncation = {"direction": "Right", "max_length": _MOST_TOKENS, "strategy": "LongestFirst", "stride": 0}
    tokenizer: Any = Tokenizer.from_str(
        json.dumps(json.loads(description) | {"padding": None, "truncation": truncation})
    )
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

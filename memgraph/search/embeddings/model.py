"""A sentence-embedding model in ONNX form, from a folder or the Hugging Face hub."""

import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgraph.search.embeddings.calibration import Calibration, calibrate, calibrate_tokens
from memgraph.text.decode import decode_unicode
from memgraph.text.tokens import STOP_WORDS, words

Vector = NDArray[np.float32]

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_CONFIG, _POOLING, _PROMPTS = "config.json", "1_Pooling/config.json", "config_sentence_transformers.json"
# The checksum of the default model, which sets the scale of cosines and so needs no calibration.
_DEFAULT_WEIGHTS = "df4d1c08"
_MOST_TOKENS = 256
_MOST_CHARACTERS, _MOST_CHARACTERS_BY_TOKEN = 2_000, 400


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path
    # The hub's name or the folder's.
    name: str

    def setting(self, file: str) -> dict[str, Any]:
        """One of the files in which sentence-transformers describes a model. Many models lack them."""
        path = self.tokenizer.parent / file
        return dict(json.loads(decode_unicode(path.read_bytes()))) if path.is_file() else {}


class Usage(NamedTuple):
    """How a model was trained to be used."""

    pooling: str = "mean"  # or "cls" or "lasttoken"
    query_prefix: str = ""
    text_prefix: str = ""


# For well-known models whose files do not say, by a word of the name.
_FAMILIES = {
    "e5": Usage("mean", "query: ", "passage: "),
    "bge": Usage("cls"),
    "nomic": Usage("mean", "search_query: ", "search_document: "),
    "arctic": Usage("cls", "Represent this sentence for searching relevant passages: "),
}


def usage_of(files: ModelFiles) -> Usage:
    named = words(f"{files.name} {files.setting(_CONFIG).get('_name_or_path', '')}")
    usage = next((_FAMILIES[word] for word in named if word in _FAMILIES), Usage())
    modes = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls", "pooling_mode_lasttoken": "lasttoken"}
    pooling = files.setting(_POOLING)
    prompts = files.setting(_PROMPTS).get("prompts") or {}
    return Usage(
        pooling.get("pooling_mode") or next((mode for key, mode in modes.items() if pooling.get(key)), usage.pooling),
        prompts.get("query") or usage.query_prefix,
        prompts.get("document") or prompts.get("passage") or usage.text_prefix,
    )


def in_folder(folder: Path) -> ModelFiles:
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if not weights or not (folder / _TOKENIZER).is_file():
        raise FileNotFoundError(f"it needs {_TOKENIZER} and model.onnx or onnx/model.onnx")
    return ModelFiles(weights, folder / _TOKENIZER, folder.name)


def in_hub_cache(name: str) -> ModelFiles | None:
    """Opens no connection. It reads the cache's documented layout, as the hub's client takes too long to import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
    try:
        revision = (repository / "refs" / "main").read_text("utf-8").strip()
        return in_folder(repository / "snapshots" / revision)._replace(name=name)
    except FileNotFoundError:
        return None


def download(name: str) -> ModelFiles:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    # Offline, this fails at once and says why. A download would retry for half a minute.
    get_hf_file_metadata(hf_hub_url(name, _TOKENIZER))
    tokenizer = Path(hf_hub_download(name, _TOKENIZER))
    for file in (_CONFIG, _POOLING, _PROMPTS):
        with suppress(EntryNotFoundError):
            hf_hub_download(name, file)
    for file in _WEIGHTS:
        with suppress(EntryNotFoundError):
            return ModelFiles(Path(hf_hub_download(name, file)), tokenizer, name)
    raise FileNotFoundError("no ONNX weights could be fetched")


class Model:
    """Safe to share between threads. `tag` differs for any other weights, tokenizer or usage."""

    def __init__(self, files: ModelFiles) -> None:
        import onnxruntime

        weights, description = files.weights.read_bytes(), files.tokenizer.read_bytes()
        self.usage = usage_of(files)
        self._tokenizer = _tokenizer(decode_unicode(description))
        self.tag = f"{zlib.crc32(weights):08x}{zlib.crc32(description + ' '.join(self.usage).encode()):08x}"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # catching up must leave the other cores to the user
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(str(files.weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        # The Unique gate embeds a new node, and catching up meets the same text again.
        self._remembered: Callable[[str], Vector] = lru_cache(512)(self._embed)
        self._remembered_tokens: Callable[[str], Vector] = lru_cache(64)(self._embed_tokens)
        self.dimensions = len(self.embed("a first text"))
        self._is_default = self.tag.startswith(_DEFAULT_WEIGHTS)
        self.calibration = Calibration() if self._is_default else calibrate(self.embed)

    @cached_property
    def token_calibration(self) -> Calibration:
        return Calibration() if self._is_default else calibrate_tokens(self.embed_tokens)

    def embed(self, text: str) -> Vector:
        """Of length 1. Texts go one by one: in a quantised model, a text's vector depends on its batch."""
        return self._remembered(self.usage.text_prefix + text[:_MOST_CHARACTERS])

    def embed_query(self, text: str) -> Vector:
        if self.usage.query_prefix == self.usage.text_prefix:
            return self.embed(text)
        return self._remembered(self.usage.query_prefix + text[:_MOST_CHARACTERS])

    def embed_tokens(self, text: str) -> Vector:
        """A unit vector for each token of the text's opening, as its context shapes it. Stop words have none."""
        return self._remembered_tokens(text[:_MOST_CHARACTERS_BY_TOKEN])

    def _run(self, token_ids: list[int]) -> NDArray[Any]:
        ids = np.array([token_ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output: NDArray[Any] = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return output

    def _embed_tokens(self, text: str) -> Vector:
        ids = self._tokenizer.encode(text).ids
        output = self._run(ids)
        if output.ndim == 1:  # the model has pooled by itself, so each word takes a run
            vectors = [self.embed(word) for word in words(text) if word not in STOP_WORDS]
        else:
            vectors = [vector for token_id, vector in zip(ids, output, strict=True) if self._has_content(token_id)]
        return unit(np.reshape(vectors, (-1, self.dimensions)))

    def _has_content(self, token_id: int) -> bool:
        """Special tokens, such as [CLS], decode to nothing."""
        piece = self._tokenizer.decode([token_id], skip_special_tokens=True).strip().lower()
        return piece not in STOP_WORDS and any(map(str.isalnum, piece))

    def _embed(self, text: str) -> Vector:
        output = self._run(self._tokenizer.encode(text).ids)
        if output.ndim == 1:  # the model has pooled by itself
            return unit(output)
        return unit({"cls": output[0], "lasttoken": output[-1]}.get(self.usage.pooling, output.mean(axis=0)))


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

"""Load and run a small ONNX sentence model on the CPU. Only `fetch` uses the network."""

import json
import os
import platform
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recall.model.errors import RecallError
from recall.system.config import data_dir
from recall.system.files import expanded
from recall.text.terms import ATOM, UNSPACED_RUN

SHORT_NAMES = {
    "english": "Xenova/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
_ARM = platform.machine().lower() in ("arm64", "aarch64")
# The quantised builds first: a quarter of the size, and faster.
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_qint8_arm64.onnx" if _ARM else "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)
_POOLING = "1_Pooling/config.json"
_MAX_TOKENS = 192
_MAX_TOKENS_PER_WORD = 1.8
_MULTILINGUAL_VOCABULARY = 100_000
_KEPT_TEXTS = 64

Vectors = NDArray[np.float32]

_loaded: dict[str, "EmbeddingModel"] = {}
_loading = threading.Lock()


class EmbeddingModel:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / "tokenizer.json").is_file():
            raise RecallError(
                f"{folder} needs a tokenizer.json and a model.onnx: check the folder."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = max(1, (os.cpu_count() or 2) // 2)  # the rest is for typing
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
            tokenizer.truncation, tokenizer.padding = Truncation(max_length=_MAX_TOKENS), None
            self._tokenizer = tokenizer.compile()
        except Exception as error:  # both libraries raise bare Exceptions
            raise RecallError(f"The model in {folder} is damaged: delete it and retry.") from error
        self._inputs = [each.name for each in self._session.get_inputs()]
        # A question that grows as it is typed has mostly the same passages read again.
        self.embed_tokens = lru_cache(_KEPT_TEXTS)(self._embed_tokens)
        self._first_token_only = False
        with suppress(OSError, ValueError):
            pooling = json.loads((folder / _POOLING).read_bytes())
            self._first_token_only = bool(pooling.get("pooling_mode_cls_token"))

    @property
    def multilingual(self) -> bool:
        return bool(self._tokenizer.get_vocab_size() > _MULTILINGUAL_VOCABULARY)

    def tokens(self, text: str, *, framed: bool = True) -> list[int]:
        """Split a text into token ids. The model reads them `framed` by its start and end marks."""
        return list(self._tokenizer.encode(text, add_special_tokens=framed).ids)

    def knows_language(self, text: str) -> bool:
        """Tell whether a text is in the model's language. Foreign words split into many tokens."""
        if UNSPACED_RUN.search(text):
            return self.multilingual
        most = _MAX_TOKENS_PER_WORD * len(ATOM.findall(text)) + 3
        return len(self.tokens(text, framed=False)) <= most

    def embed(self, text: str) -> Vectors:
        """Return one unit vector for a text."""
        output = self._run(text)
        if output.ndim == 2:
            output = output[0] if self._first_token_only else output.mean(axis=0)
        return _unit(output)

    def _embed_tokens(self, text: str) -> Vectors | None:
        """Return a unit vector for each token, or None if the model gives only their mean."""
        output = self._run(text)
        return _unit(output) if output.ndim == 2 else None

    def _run(self, text: str) -> Vectors:
        # One text at a time: a batch would alter a quantised result.
        ids = np.array([self.tokens(text)], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed = {name: given.get(name, np.zeros_like(ids)) for name in self._inputs}
        return np.asarray(self._session.run(None, feed)[0][0], np.float32)


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return unit


def available(name: str) -> EmbeddingModel | None:
    """Load a model once. Return None if its files or the `semantic` extra are missing."""
    with _loading, suppress(ImportError, RecallError, OSError):
        if name not in _loaded:
            _loaded[name] = EmbeddingModel(folder_of(name))
        return _loaded[name]
    return None


def fetch(given: str) -> str:
    """Download the model unless it is here already, try it, and return the name to remember."""
    folder = expanded(given)
    local = given not in SHORT_NAMES and folder.is_dir()
    name = str(folder.resolve()) if local else SHORT_NAMES.get(given, given)
    try:
        if available(name) is None:
            import onnxruntime  # noqa: F401 (before a download that would be of no use)

            if not local:
                _download(name)
            EmbeddingModel(folder_of(name))
    except ImportError as error:
        raise RecallError(
            "Search by meaning needs the extra: install recall again with [semantic], "
            "as in pip install '.[semantic]'."
        ) from error
    return name


def folder_of(name: str) -> Path:
    return (
        Path(name) if Path(name).is_absolute() else data_dir() / "models" / name.replace("/", "--")
    )


def _download(name: str) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    if Path(name).is_absolute() or name.startswith((".", "~")):
        raise RecallError(f"There is no folder {name}: check the path.")

    def download(file: str) -> Any:
        return hf_hub_download(name, file, local_dir=folder_of(name))

    def offered(file: str) -> bool:
        with suppress(EntryNotFoundError, HfHubHTTPError):
            return bool(download(file))
        return False

    try:
        download("tokenizer.json")
        offered(_POOLING)
        has_weights = any(map(offered, _WEIGHTS))
    except Exception as error:  # the hub's client passes on those of its HTTP library
        raise RecallError(
            f"{name} could not be downloaded from Hugging Face ({type(error).__name__}): "
            "check the name and the network, or give a folder."
        ) from error
    if not has_weights:
        raise RecallError(f"No ONNX weights of {name} could be downloaded: choose another model.")

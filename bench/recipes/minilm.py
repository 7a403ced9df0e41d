"""all-MiniLM-L6-v2 embeddings, of unit length, of the text set's definitions."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

from bench.recipes import Rows, hold_out_queries
from bench.recipes.text import definitions

# OpenVINO reports its use through this package as it is imported, unless the package is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino  # noqa: E402

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSION = 384
# The model's own limit.
MAX_TOKENS = 256
# The layers' inputs and outputs then stay in the cache.
BATCH_TOKENS = 512


def embed(texts: Sequence[str]) -> Rows:
    """OpenVINO computes in bfloat16 where the processor has it."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding = None
    tokenizer.truncation = Truncation(MAX_TOKENS)
    tokens = [encoding.ids for encoding in tokenizer.compile().encode_batch(list(texts))]
    # Texts of one length need no padding.
    by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        by_length[len(ids)].append(row)

    vectors = np.empty((len(texts), DIMENSION), np.float32)

    def keep(request: Any, rows: list[int]) -> None:
        vectors[rows] = request.get_output_tensor(0).data.mean(axis=1)

    model = openvino.compile_model(
        hf_hub_download(MODEL, "onnx/model.onnx"),
        "CPU",
        {"PERFORMANCE_HINT": "THROUGHPUT", "ENABLE_CPU_PINNING": False},
    )
    requests = openvino.AsyncInferQueue(model)
    requests.set_callback(keep)
    for length, rows in sorted(by_length.items()):
        step = BATCH_TOKENS // length
        for batch in (rows[start : start + step] for start in range(0, len(rows), step)):
            ids = np.array([tokens[row] for row in batch])
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            requests.start_async(inputs, batch)
    requests.wait_all()
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def make() -> tuple[Rows, Rows]:
    # The model ignores case and spacing, and rounding could hide that two such rows are the same.
    distinct = dict.fromkeys(" ".join(text.lower().split()) for text in definitions())
    return hold_out_queries(embed(list(distinct)))

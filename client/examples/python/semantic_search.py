"""Semantic search over the lines of a text file, with sentence-transformers/all-MiniLM-L6-v2.

pip install ../../python -r requirements.txt
python semantic_search.py "my bike has a flat tyre"
"""

import argparse
import uuid
from itertools import batched
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer, Truncation

from sixhop import Client

# The model's ONNX export, which runs without PyTorch.
MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSION = 384
MAX_TOKENS = 256
BATCH_TEXTS = 32


class Encoder:
    def __init__(self) -> None:
        self.model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
        tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
        tokenizer.truncation = Truncation(MAX_TOKENS)
        tokenizer.padding = Padding()
        self.tokenizer = tokenizer.compile()

    def embed(self, texts: list[str]) -> NDArray[np.float32]:
        """Returns one row a text: the mean of its tokens' vectors."""
        encodings = self.tokenizer.encode_batch(texts)
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self.model.run(None, inputs)[0]
        return np.asarray(tokens.mean(axis=1, where=mask[:, :, None] == 1), np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description="Finds the lines that answer each question.")
    parser.add_argument("questions", nargs="+")
    parser.add_argument("--file", type=Path, default=Path(__file__).with_name("passages.txt"))
    parser.add_argument("--address", default="127.0.0.1:6606")
    parser.add_argument("-k", type=int, default=3, help="lines for each question")
    arguments = parser.parse_args()

    lines = [line for line in arguments.file.read_text("utf-8-sig").splitlines() if line.strip()]
    encoder = Encoder()

    with Client(arguments.address) as db:
        passages = db.create_collection(f"passages-{uuid.uuid4()}", DIMENSION, "cosine")
        try:
            for ids in batched(range(len(lines)), BATCH_TEXTS, strict=False):
                texts = [lines[row] for row in ids]
                passages.upsert(ids, encoder.embed(texts), [{"text": text} for text in texts])

            for question in arguments.questions:
                print(question)
                for hit in passages.search(encoder.embed([question])[0], arguments.k):
                    assert hit.payload
                    print(f"  {hit.distance:.2f} {hit.payload['text']}")
        finally:
            db.drop_collection(passages.name)


if __name__ == "__main__":
    main()

"""Latent semantic vectors, of unit length, of the definitions in GCIDE and WordNet."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from bench.recipes import Rows, hold_out_queries

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")
WORDNET = Path("/usr/share/wordnet")

DIMENSION = 384
MIN_GCIDE_WORDS = 10
MIN_WORDNET_WORDS = 8
MIN_DEFINITIONS_PER_TERM = 5
# A definition made of rare words alone has no direction to normalise.
MIN_LENGTH = 1e-3

# GCIDE puts etymologies and sources in brackets, and pronunciations between backslashes.
MARKUP = re.compile(r"\[[^\]]*\]|\\[^\\]*\\")
BLANK_LINE = re.compile(r"\n\s*\n")


def gcide() -> Iterator[str]:
    with gzip.open(GCIDE, "rt", encoding="latin-1") as file:
        for paragraph in BLANK_LINE.split(file.read()):
            plain = MARKUP.sub(" ", paragraph)
            if len(plain.split()) >= MIN_GCIDE_WORDS:
                yield plain


def wordnet() -> Iterator[str]:
    for word_class in ("adj", "adv", "noun", "verb"):
        with (WORDNET / f"data.{word_class}").open(encoding="utf-8") as file:
            for synset in file:
                gloss = synset.partition("|")[2]
                if len(gloss.split()) >= MIN_WORDNET_WORDS:
                    yield gloss


def definitions() -> Iterator[str]:
    yield from gcide()
    yield from wordnet()


def make(dimension: int = DIMENSION) -> tuple[Rows, Rows]:
    weights = TfidfVectorizer(
        min_df=MIN_DEFINITIONS_PER_TERM, sublinear_tf=True, dtype=np.float32
    ).fit_transform(definitions())
    _, _, topics = randomized_svd(weights, dimension, n_iter=1, random_state=0)
    vectors = weights @ topics.T
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    usable = lengths[:, 0] > MIN_LENGTH
    return hold_out_queries(vectors[usable] / lengths[usable])

"""The benchmark's rows. Each input is made on first use, and kept as a .npy file."""

import gzip
from pathlib import Path

import numpy as np

FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
WORDNET = Path("/usr/share/wordnet")
MODEL = "Xenova/all-MiniLM-L6-v2"


class Unavailable(Exception):
    pass


def _installed(path, package):
    if not path.exists():
        raise Unavailable(f"needs Debian's package {package}")
    return path


def blobs(count, columns, groups, spread, dtype):
    random = np.random.default_rng(0)
    centres = random.normal(size=(groups, columns))
    rows = centres[random.integers(groups, size=count)]
    return (rows + spread * random.normal(size=rows.shape)).astype(dtype)


def heavy_tails(count, columns):
    random = np.random.default_rng(0)
    mixing = random.normal(size=(columns, columns)) / np.arange(1, columns + 1)[:, None] ** 0.5
    return (random.standard_t(3, (count, columns)) @ mixing).astype(np.float32)


def _photos():
    from skimage import data

    return [data.astronaut(), data.coffee(), data.chelsea(), data.rocket()]


def pixels():
    return np.concatenate([photo.reshape(-1, 3) for photo in _photos()]).astype(np.float32)


def patches():
    from skimage.color import rgb2gray

    views = [np.lib.stride_tricks.sliding_window_view(rgb2gray(p), (8, 16)) for p in _photos()]
    every = np.concatenate([view.reshape(-1, 128) for view in views])
    rows = np.random.default_rng(0).choice(every, 200_000, replace=False)
    return (rows - rows.mean(1, keepdims=True)).astype(np.float32)


def fashion():
    content = gzip.decompress(_installed(FASHION, "dataset-fashion-mnist").read_bytes())
    return np.frombuffer(content, np.uint8, offset=16).reshape(-1, 784).astype(np.float32)


def definitions():
    """The first clause of each of WordNet's 117,659 definitions."""
    folder = _installed(WORDNET, "wordnet-base")
    files = [folder / f"data.{part}" for part in ("noun", "verb", "adj", "adv")]
    lines = [line for file in files for line in file.read_text("latin1").splitlines()]
    glosses = [line.partition("|")[2] for line in lines if "|" in line and line[0] != " "]
    return [gloss.partition(";")[0].strip() for gloss in glosses]


def embedded_definitions():
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer, Truncation

    texts = definitions()
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.truncation, tokenizer.padding = Truncation(32), None
    model = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    tokens = [encoding.ids for encoding in tokenizer.compile().encode_batch(texts)]
    lengths, rows = np.array([len(ids) for ids in tokens]), np.empty((len(texts), 384), np.float32)
    for length in np.unique(lengths):  # texts of one length need no padding
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, len(alike) // 128 + 1):
            ids = np.array([tokens[row] for row in batch])
            feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            rows[batch] = model.run(None, feed)[0].mean(1)
    return np.random.default_rng(0).permutation(rows / np.linalg.norm(rows, axis=1, keepdims=True))


MAKERS = {
    "pixels3": pixels,
    "blobs2": lambda: blobs(1_000_000, 2, 100, 0.05, np.float64),
    "blobs16": lambda: blobs(1_000_000, 16, 30, 1, np.float64),
    "blobs32": lambda: blobs(500_000, 32, 200, 1, np.float32),
    "noise64": lambda: np.random.default_rng(0).random((200_000, 64), np.float32),
    "patches128": patches,
    "fashion784": fashion,
    "wordnet384": embedded_definitions,
    "noise6": lambda: np.random.default_rng(0).random((2_000_000, 6), np.float32),
    "tails11": lambda: heavy_tails(400_000, 11),
    "blobs50": lambda: blobs(150_000, 50, 500, 1.5, np.float64),
    "tails300": lambda: heavy_tails(80_000, 300),
    "blobs1536": lambda: blobs(30_000, 1536, 400, 2, np.float32),
}

# An input and its number of clusters.
MAIN_CASES = [
    ("pixels3", 64),
    ("blobs2", 100),
    ("blobs16", 10),
    ("blobs32", 100),
    ("noise64", 256),
    ("patches128", 256),
    ("fashion784", 10),
    ("fashion784", 256),
    ("wordnet384", 1024),
]
FURTHER_CASES = [
    ("noise6", 20),
    ("tails11", 500),
    ("blobs50", 40),
    ("tails300", 100),
    ("blobs1536", 128),
]


def load(name, folder):
    path = folder / f"{name}.npy"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.save(path, MAKERS[name]())
    return np.load(path)


def starting_centres(rows, k):
    return rows[np.random.default_rng(1).choice(len(rows), k, replace=False)]

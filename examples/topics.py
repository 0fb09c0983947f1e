"""Find topics in short texts, one to a line: python examples/topics.py [TEXTS.txt [K]]

Without a file it takes the first line of each docstring in some of Python's own modules.
"""

import inspect
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from keenmeans import KMeans

MODULES = "math cmath os time calendar socket threading logging operator tarfile zlib statistics"


def summaries():
    for name in MODULES.split():
        for _, member in inspect.getmembers(import_module(name), callable):
            yield (inspect.getdoc(member) or "").partition("\n")[0]


lines = Path(sys.argv[1]).read_text("utf-8-sig").splitlines() if sys.argv[1:] else summaries()
texts, k = sorted(set(filter(None, lines))), int(sys.argv[2]) if sys.argv[2:] else 12

vectorizer = TfidfVectorizer(stop_words=[*ENGLISH_STOP_WORDS, "return", "returns"], min_df=2)
rows = vectorizer.fit_transform(texts)  # sparse, and it stays so
model = KMeans(k, metric="cosine", random_state=0).fit(rows)

words, typical = vectorizer.get_feature_names_out(), model.exemplars(rows)[:, 0]
sizes = np.bincount(model.labels_[rows.getnnz(1) > 0], minlength=k)
for centre, size, row in zip(model.cluster_centers_, sizes, typical, strict=True):
    print(f"{size:4} texts: {', '.join(words[np.argsort(-centre)[:4]])}\n      {texts[row]}")
print(f"{len(texts) - sizes.sum():4} texts share no word with another.")

"""What a user would write in place of each command: by_hand.py JOB TABLE K FOLDER."""

import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

_SAMPLED = 5000


def _read(path):
    return pd.read_csv(path, engine="pyarrow")


def _silhouette(rows, labels):
    from sklearn.metrics import silhouette_score

    return silhouette_score(rows, labels, sample_size=min(_SAMPLED, len(rows)))


def fit(path, k, folder):
    table, model = _read(path), make_pipeline(StandardScaler(), KMeans(k, random_state=0))
    table.assign(segment=model.fit_predict(table)).to_csv(folder / "out.csv", index=False)
    (folder / "model.pickle").write_bytes(pickle.dumps(model))


def predict(path, _, folder):
    table, model = _read(path), pickle.loads((folder / "model.pickle").read_bytes())
    table.assign(segment=model.predict(table)).to_csv(folder / "out.csv", index=False)


def report(path, k, folder):
    from matplotlib.figure import Figure
    from sklearn.decomposition import PCA

    rows = StandardScaler().fit_transform(table := _read(path))
    labels = KMeans(k, random_state=0).fit_predict(rows)
    elbow, plane = (figure := Figure()).subplots(2)
    elbow.plot([KMeans(each).fit(rows).inertia_ for each in range(1, 11)])
    plane.scatter(*PCA(2).fit_transform(rows[:_SAMPLED]).T, 2, labels[:_SAMPLED])
    plane.set_title(f"silhouette {_silhouette(rows, labels):.2f}")
    figure.savefig(folder / "report.png")
    table.groupby(labels).mean().to_html(folder / "report.html")


def choose(path, *_):
    rows = StandardScaler().fit_transform(_read(path))
    print(max(range(2, 21), key=lambda k: _silhouette(rows, KMeans(k).fit_predict(rows))))


if __name__ == "__main__":
    job, path, k, folder = sys.argv[1:]
    {"fit": fit, "predict": predict, "report": report, "choose": choose}[job](
        path, int(k), Path(folder)
    )

"""How often the diagnosis and the choice of k are right. Each suite takes the folder given as
--sets, or None. The thresholds were set on seeds below 100."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from benchmarks import shapes
from benchmarks.timing import heading, line
from keenmeans import KMeans, centroid_index, choose_k, diagnose

SEED = 100
_FITS = {}, {"refine": "none"}, {"init": "random", "n_init": 1, "refine": "none"}


def _report(title, outcomes):
    heading(title, "sets", "cases", "share")
    for name, found in outcomes.items():
        line(name, len(found), f"{fmean(found):.1%}")


def _kinds(rows, labels):
    return {finding.kind for finding in diagnose(rows, labels).findings}


def _blobs(folder, rounds):
    for _, rows, labels in shapes.blob_sets(SEED, 2 * rounds):
        yield "generated blobs", rows, labels
    for _, rows, labels in shapes.public_sets(folder, shapes.TRUE_BLOBS):
        yield "public blobs", rows, labels


def findings(folder, rounds):
    faults, shape, empty = (defaultdict(list) for _ in range(3))
    for family, rows, labels in _blobs(folder, rounds):
        true = np.array([rows[labels == label].mean(0) for label in np.unique(labels)])
        for seed, options in enumerate(_FITS * (rounds if "public" in family else 1)):
            model = KMeans(len(true), random_state=seed, **options).fit(rows)
            kinds = _kinds(rows, model.labels_)
            misses = centroid_index(model.cluster_centers_, true)
            case = f"{family}, {'a true cluster missed' if misses else 'right'}"
            faults[case].append(bool(kinds & {"merged", "split"}))
            shape[family].append("shape" in kinds)
            empty[family].append("no-structure" in kinds)
    shaped = {
        "generated shapes": shapes.shaped_sets(SEED, rounds),
        "public shapes": shapes.public_sets(folder, shapes.TRUE_SHAPES),
    }
    for family, sets in shaped.items():
        for name, rows, labels in sets:
            found = KMeans(labels.max() + 1, random_state=0).fit_predict(rows)
            shape[name if "public" in family else family].append("shape" in _kinds(rows, found))
    for k, (_, rows, _) in enumerate(shapes.empty_sets(SEED, 2 * rounds)):
        kinds = _kinds(rows, KMeans(2 + k % 9, random_state=0).fit_predict(rows))
        empty["no groups"].append("no-structure" in kinds)
    _report('"merged" or "split"', faults)
    _report('"shape"', shape)
    _report('"no-structure"', empty)


def true_k(folder, rounds):
    right = defaultdict(list)
    for sets in shapes.blob_sets(SEED, 2 * rounds), shapes.empty_sets(SEED, 2 * rounds):
        for kind, rows, labels in sets:
            right[kind].append(choose_k(rows).k == labels.max() + 1)
    for _, rows, labels in shapes.public_sets(folder, shapes.TRUE_BLOBS):
        for seed in range(rounds):
            right["public blobs"].append(choose_k(rows, random_state=seed).k == labels.max() + 1)
    _report("choose_k finds the true k", right)

"""Fitting, seeding, predicting and memory on dense rows. Each suite takes (name, rows, k) cases."""

import tracemalloc
from functools import partial

import numpy as np
import sklearn.cluster

import keenmeans
from benchmarks.inputs import MAIN_CASES, starting_centres
from benchmarks.peers import ITERATIONS, lloyd_rivals
from benchmarks.timing import ceilings, heading, lead, line, race, repeated, summarise

LIBRARIES = ("keenmeans", "scikit-learn", "intelex", "FAISS", "SuperKMeans")
_SINGLE_CALLS = 200


def lloyd(cases, rounds):
    operations, reading = ceilings()
    print(f"\nCeilings: {operations / 1e9:.0f} GFLOP/s, and {reading / 1e9:.0f} GB/s")
    heading("25 iterations, seconds", "input", "rows", "k", *LIBRARIES, "lead", "of the ceiling")
    leads = {}
    for name, rows, k in cases:
        times = race(lloyd_rivals(rows, starting_centres(rows, k)), rounds)
        leads[name, k] = lead(times)
        cells = [
            min((t for rival, t in times.items() if rival.split("/")[0] == library), default="")
            for library in LIBRARIES
        ]
        plain = (ITERATIONS + 1) * max(2 * rows.size * k / operations, rows.nbytes / reading)
        share = f"{plain / times['keenmeans']:.0%}"
        line(name, f"{len(rows):,}", k, *cells, f"{leads[name, k]:.1f}x", share)
    summarise("Main cases", [leads[case] for case in MAIN_CASES if case in leads])
    summarise("All cases", list(leads.values()))


def fitted(kind, rows, centres):
    model = kind(len(centres), init=centres, n_init=1, max_iter=1).fit(rows[: 2 * len(centres)])
    model.cluster_centers_ = centres
    return model


def _seed_both(rows, k, rounds):
    seeds = {keenmeans: [], sklearn.cluster: []}

    def seeding(library):
        found = seeds[library]
        return lambda: found.append(library.kmeans_plusplus(rows, k, random_state=len(found))[0])

    times = race({library: seeding(library) for library in seeds}, rounds)
    ours, theirs = (
        np.mean([fitted(keenmeans.KMeans, rows, each).score(rows) for each in found[:rounds]])
        for found in seeds.values()
    )
    return times, ours / theirs


def seeding(cases, rounds):
    heading("Greedy k-means++, seconds", "input", "k", *LIBRARIES[:2], "lead", "our cost / theirs")
    leads = []
    for name, rows, k in cases:
        times, cost = _seed_both(rows, k, rounds)
        leads.append(lead(times))
        line(name, k, *times.values(), f"{leads[-1]:.1f}x", f"{cost:.3f}")
    summarise("Seeding", leads)


def _race_method(models, method, rows, calls, rounds):
    rivals = {place: partial(getattr(model, method), rows) for place, model in enumerate(models)}
    return race(repeated(rivals, calls), rounds)


def predict(cases, rounds):
    leads = "predict", "predict, one row", "transform", "score"
    heading("New rows", "input", "k", "predict, ms", "one row, µs", *leads)
    for name, rows, k in cases:
        centres = keenmeans.KMeans(k, init=starting_centres(rows, k), max_iter=5).fit(rows)
        kinds = keenmeans.KMeans, sklearn.cluster.KMeans
        models = [fitted(kind, rows, centres.cluster_centers_) for kind in kinds]
        many = _race_method(models, "predict", rows, 1, 2 * rounds)
        one = _race_method(models, "predict", rows[:1], _SINGLE_CALLS, rounds)
        others = [_race_method(models, method, rows, 1, rounds) for method in leads[2:]]
        ratios = (f"{lead(times):.1f}x" for times in (many, one, *others))
        line(name, k, many[0] * 1e3, one[0] / _SINGLE_CALLS * 1e6, *ratios)


def memory(cases, _):
    heading("Extra memory in a default fit, MB", "input", "k", "input's size", "peak", "allowed")
    for name, rows, k in cases:
        model = keenmeans.KMeans(k, random_state=0).fit(rows)  # compiling takes memory too
        tracemalloc.start()
        model.fit(rows)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        line(name, k, rows.nbytes / 1e6, peak / 1e6, (rows.nbytes / 2 + 40 * len(rows)) / 1e6)

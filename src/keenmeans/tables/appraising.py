"""The slower measures that a report shows: why this k, stability, and a map."""

import math
from collections.abc import Iterable

import numpy as np

from keenmeans.algorithms.results import Observer
from keenmeans.arrays import Ints, stratified
from keenmeans.points.blocks.points import BlockPoints
from keenmeans.points.memory import MemoryPoints
from keenmeans.points.protocol import TRIMMED
from keenmeans.quality.choice import Choice
from keenmeans.quality.choosing import choose
from keenmeans.quality.diagnosis import measure_clusters
from keenmeans.quality.examination import Examination
from keenmeans.quality.plane import find_plane
from keenmeans.quality.resampling import stability
from keenmeans.tables.model import Appraisal, Numbers

_MAPPED, _LEAST_MAPPED, _MOST_MAPPED = 3000, 10, 20_000
_RESAMPLES, _MOST_RESAMPLED = 20, 100
_MEASURES = "silhouette", "elongation", "within_between"


def _numbers(values: Iterable[float]) -> Numbers:
    return tuple(float(each) if math.isfinite(each) else None for each in values)


def appraise(
    points: MemoryPoints | BlockPoints,
    witnesses: MemoryPoints,
    places: Ints,
    numbers: Ints,
    names: list[str],
    seen: Examination | None,
    choice: Choice | None,
    seed: int,
) -> Appraisal:
    """`names` are those of the points' columns."""
    random, measures = np.random.RandomState(seed), {}
    choice = choice or choose(witnesses, None, random, Observer())
    if seen:
        found = measure_clusters(seen, random)
        found = {name: found[name] for name in _MEASURES}
        if len(seen.names) <= _MOST_RESAMPLED:
            found["stability"] = stability(seen.points, seen.stage.labels, _RESAMPLES, random)
        for name, values in found.items():  # an empty segment has none
            every = np.full(len(numbers), np.nan)
            every[numbers.searchsorted(seen.names)] = values
            measures[name] = _numbers(every)
    kept = np.flatnonzero(places != TRIMMED)
    plane, sizes = find_plane(witnesses), np.bincount(places[kept])
    least = min(_LEAST_MAPPED, _MOST_MAPPED // len(sizes))
    rows = kept[stratified(places[kept], (sizes * _MAPPED // len(kept)).clip(least), random)]
    mapped = plane.place_all(points.subset(rows)).tolist()
    return Appraisal(
        why_k=choice.verdict,
        best_k=choice.k,
        scores={name: _numbers(values) for name, values in choice.columns.items()},
        measures=measures,
        axes=plane.axis_names(names),
        places=tuple(
            (x, y, n) for (x, y), n in zip(mapped, numbers[places[rows]].tolist(), strict=True)
        ),
    )

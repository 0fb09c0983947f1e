"""One look at a clustering, which its findings and its table both draw on."""

from typing import NamedTuple

import numpy as np

from keenmeans.algorithms.sweep import Stage
from keenmeans.arrays import Array
from keenmeans.points.memory import MemoryPoints
from keenmeans.quality.grouping import Labels, impose
from keenmeans.quality.halves import Halves, halve
from keenmeans.quality.sample import Clusters, Sample, as_sample, group

MOST_CLUSTERS = 2000
_LEAST_SAMPLE, _LEAST_EACH, _MOST_EACH, _SAMPLE_VALUES = 4000, 40, 250, 1 << 21


class Examination(NamedTuple):
    points: MemoryPoints
    names: Array
    stage: Stage
    sampled: Array  # the numbers of the rows in the sample
    sample: Sample
    clusters: Clusters
    halves: Halves


def examine(points: MemoryPoints, labels: Labels, random: np.random.RandomState) -> Examination:
    """Every row must have weight."""
    (count, columns), k = points.shape, len(labels.names)
    if k > MOST_CLUSTERS:
        raise ValueError(
            f"There are {k:,} clusters, and a diagnosis takes up to {MOST_CLUSTERS:,}."
        )
    stage, partition = impose(points, labels.numbers, k)
    size = max(_LEAST_SAMPLE, _LEAST_EACH * k, min(_MOST_EACH * k, _SAMPLE_VALUES // columns))
    sampled, some = np.arange(count), points
    if count > 2 * size:
        sampled, weights = partition.summarise(stage.measures, size, int(random.randint(2**31)))
        some = points.subset(sampled, weights)
    sample = as_sample(some, random)
    clusters = group(sample, labels.numbers[sampled])
    return Examination(points, labels.names, stage, sampled, sample, clusters, halve(clusters))

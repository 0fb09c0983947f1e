"""BIC for clusters that share one oval shape, as round groups do once their columns are scaled or
mixed. BIC for round clusters would cut each of them up."""

import math

import numpy as np

from keenmeans.arrays import Array, Doubles, sums_by_label
from keenmeans.quality.indices import misfits
from keenmeans.quality.sample import Sample, count_of, group

MOST_COLUMNS = 256
_MOST_TILTED, _ROWS_PER_COLUMN = 64, 10  # beyond these, ovals lie along the columns
_NOTHING, _THINNEST = 1e-12, 1e-8  # variances, beside the largest and beside that of all rows


class Ovals:
    def __init__(self, sample: Sample) -> None:
        self._count, columns = count_of(sample.weights), sample.rows.shape[1]
        weights = sample.weights * (self._count / sample.weights.sum())
        rows = sample.rows - weights @ sample.rows / self._count
        self._tilted = columns <= min(_MOST_TILTED, self._count / _ROWS_PER_COLUMN)
        variances, rows = self._along_axes(rows, weights)
        varies = variances > _NOTHING * variances.max()
        self._deviations = np.sqrt(variances[varies])
        self._sample = Sample(rows[:, varies] / self._deviations, weights)

    def _along_axes(self, offsets: Doubles, weights: Doubles) -> tuple[Doubles, Doubles]:
        if not self._tilted:
            return weights @ np.square(offsets) / self._count, offsets
        variances, axes = np.linalg.eigh((offsets.T * weights) @ offsets / self._count)
        return variances, offsets @ axes

    def bics(self, labels: Array) -> tuple[float, float]:
        """For round clusters and for oval ones, in the sample's units."""
        clusters, columns = group(self._sample, labels), len(self._deviations)
        offsets = clusters.rows - clusters.centres.repeat(clusters.sizes, axis=0)
        owners = np.arange(len(clusters.totals)).repeat(clusters.sizes)

        def bic(squares: Doubles) -> float:
            errors = sums_by_label(owners, squares * clusters.weights) / columns
            pooled = errors.sum() / max(self._count - len(errors), 1) + 1e-300
            return float(misfits(clusters.totals, errors, self._count, pooled, columns).sum())

        variances, turned = self._along_axes(offsets, clusters.weights)
        variances = variances.clip(_THINNEST)
        volume = np.log(variances).sum() + 2 * np.log(self._deviations).sum()
        shape = (columns * (columns + 1) / 2 if self._tilted else columns) - 1
        oval = bic(np.square(turned) @ (1 / variances)) + self._count * volume
        return bic(np.square(offsets) @ self._deviations**2), oval + shape * math.log(self._count)

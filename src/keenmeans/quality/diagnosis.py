"""What `diagnose` returns: a table of the clusters, and the findings."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from keenmeans.arrays import Array, Doubles, stratified
from keenmeans.points.dense.points import DensePoints
from keenmeans.points.memory import MemoryPoints
from keenmeans.quality.examination import Examination, examine
from keenmeans.quality.findings import Finding, Verdict, judge
from keenmeans.quality.grouping import NOISE, Labels, number_labels
from keenmeans.quality.indices import distances_between
from keenmeans.quality.showing import Shown, as_table
from keenmeans.quality.silhouette import mean_distances

if TYPE_CHECKING:
    import polars as pl

_PAIRED_ROWS, _LEAST_PAIRED = 2000, 10  # for the measures that compare all pairs of rows


@dataclass(frozen=True, repr=False, eq=False)
class Diagnosis(Shown):
    """
    Attributes
    ----------
    clusters : polars.DataFrame
        A line for each cluster.
    findings : list of Finding
        Empty if no problem was found.
    verdict : str
    """

    clusters: "pl.DataFrame"
    _verdict: Verdict
    _points: MemoryPoints
    _labels: Labels

    @property
    def findings(self) -> list[Finding]:
        return list(self._verdict.findings)

    @property
    def verdict(self) -> str:
        return " ".join(self._verdict.sentences)

    def covariance(self, cluster: Any) -> Doubles:
        """The covariance matrix of the rows with this label, divided by their number."""
        names = self._labels.names.tolist()
        if cluster not in names:
            raise ValueError(f"There is no cluster {cluster!r}.")
        rows = self._points.take(np.flatnonzero(self._labels.numbers == names.index(cluster)))
        return np.atleast_2d(np.cov(rows, rowvar=False, bias=True, dtype=np.float64))

    def _parts(self) -> tuple[list[str], "pl.DataFrame"]:
        return self._verdict.sentences, self.clusters


def clustered_rows(points: MemoryPoints, given: Any) -> tuple[MemoryPoints, Labels, Array | None]:
    """Without the rows labelled as noise, or with no weight. If there are any, it also returns
    the numbers of the others."""
    labels, weights = number_labels(given, points.shape[0]), points.weights()
    if (weights is None or weights.all()) and NOISE not in labels.names.tolist():
        return points, labels, None
    names = labels.names[labels.numbers]
    kept = np.flatnonzero((names != NOISE) & (True if weights is None else weights > 0))
    if not len(kept):
        raise ValueError("Every row is labelled -1, as noise, so there is no cluster.")
    weights = None if weights is None else weights[kept] / points.frame.weight_scale
    return points.subset(kept, weights), number_labels(names[kept], len(kept)), kept


def diagnose(points: MemoryPoints, given: Any, random: np.random.RandomState) -> Diagnosis:
    count, (points, labels, kept) = points.shape[0], clustered_rows(points, given)
    seen, dense = examine(points, labels, random), isinstance(points, DensePoints)
    verdict = judge(seen, random, trimmed=1 - points.shape[0] / count if dense else None)
    if kept is not None:
        findings = tuple(replace(each, rows=kept[each.rows]) for each in verdict.findings)
        verdict = replace(verdict, findings=findings)
    return Diagnosis(as_table(measure_clusters(seen, random)), verdict, points, labels)


def measure_clusters(seen: Examination, random: np.random.RandomState) -> dict[str, Any]:
    stage, k, columns = seen.stage, len(seen.names), seen.clusters.rows.shape[1]
    closest, gaps = np.full(k, np.inf), distances_between(stage.centres, stage.centres)
    np.minimum.at(closest, stage.labels, stage.distances)
    np.fill_diagonal(gaps, np.inf)
    shares, (silhouettes, ratios) = seen.halves.axes.shares, _paired_measures(seen, random)
    with np.errstate(over="ignore", divide="ignore"):
        variances = stage.measures.radii**2
        stretch = shares * (columns - 1) / np.maximum(1 - shares, 0) if columns > 1 else shares
    return {
        "cluster": seen.names.tolist(),
        "size": np.bincount(stage.labels),
        "radius": stage.measures.radii,
        "nearest": seen.names[gaps.argmin(1)].tolist() if k > 1 else [None],
        "silhouette": silhouettes,
        "closest": closest,
        "axis_gap": seen.halves.axes.gaps,
        "variance": variances,
        "elongation": np.sqrt(np.maximum(stretch, 1)),
        "within_between": ratios,
    }


def _paired_measures(seen: Examination, random: np.random.RandomState) -> Doubles:
    """Each cluster's silhouette, and its mean distance within over that to the nearest other."""
    k, labels = len(seen.names), seen.stage.labels[seen.sampled]
    if k == 1:
        return np.full((2, 1), np.nan)
    each = len(labels) if len(labels) <= 2 * _PAIRED_ROWS else _PAIRED_ROWS // k
    some = stratified(labels, np.full(k, max(each, _LEAST_PAIRED)), random)
    labels, weights = labels[some], seen.sample.weights[some]
    means = mean_distances(seen.points.subset(seen.sampled[some]), labels, weights)
    silhouettes, within, between = (
        np.bincount(labels, weights * values) for values in (means.silhouettes, *means)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.array([silhouettes / np.bincount(labels, weights), within / between])

"""What the two estimators share."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from keenmeans.algorithms.exemplars import exemplars
from keenmeans.algorithms.settings import Start, check_count
from keenmeans.arrays import Array
from keenmeans.devices import device_points, is_tensor, like_input, on_gpu, to_host, wants_gpu
from keenmeans.inputs import as_array, check_shape
from keenmeans.large import as_any_points, is_dask
from keenmeans.points.blocks.points import BlockPoints
from keenmeans.points.memory import MemoryPoints
from keenmeans.points.protocol import Rule

if TYPE_CHECKING:
    from keenmeans.points.device.points import DevicePoints

type Held = MemoryPoints | BlockPoints | DevicePoints


def _dense(centres: Any) -> Array:
    return np.asarray(centres.toarray() if issparse(centres) else to_host(centres))


def _outline(collection: Any) -> Any:
    """The columns of a Dask collection or a tensor, with no rows."""
    check_shape(np.empty((1,) * collection.ndim))
    return (
        collection._meta if hasattr(collection, "columns") else np.empty((0, collection.shape[1]))
    )


def as_start(init: Any, points: Held) -> Start:
    if isinstance(init, str):
        return init
    if not callable(init):
        return _dense(init)
    if not isinstance(points, MemoryPoints):
        raise ValueError("init can't be a function where the rows are not in memory.")
    return lambda k, random: _dense(init(points.matrix, k, random_state=random))


class CentresBase(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """All that follows from fitted centres. Arrays are of X's kind if that is Dask's or a GPU's."""

    def predict(self, X: Any) -> Any:
        """Each row's nearest centre. A tie goes to the lower number. After a fit with `trim` or
        size limits, `cutoff_` or `handicaps_` applies as well."""
        points, centres = self._beside_centres(X)
        return self._like(X, points.nearest(centres, self._rule()))

    def transform(self, X: Any) -> Any:
        """The distance from each row to each centre, of shape (n_samples, n_clusters)."""
        points, centres = self._beside_centres(X)
        return self._like(X, points.distances(centres))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The weighted sum of squared distances to the centres that `predict` gives, negated."""
        points, centres = self._beside_centres(X, sample_weight)
        return -points.error(centres, self._rule())

    def exemplars(self, X: Any, n: int = 1) -> Array:
        """The numbers of each cluster's n rows that lie nearest its centre, the nearest first. The
        shape is (n_clusters, n), with -1 where a cluster has too few."""
        check_count("n", n)
        points, centres = self._beside_centres(X)
        return exemplars(points, centres, self._rule(), n)

    def _like(self, X: Any, values: Any) -> Any:
        return like_input(values, X, getattr(self, "device", None))

    def _rule(self) -> Rule | None:
        cutoff, handicaps = getattr(self, "cutoff_", None), getattr(self, "handicaps_", None)
        if handicaps is None:
            return None if cutoff is None else Rule(cutoff=cutoff)
        if np.shape(handicaps) != np.shape(self.cluster_centers_)[:1]:
            raise ValueError("handicaps_ needs one number for each of cluster_centers_.")
        return Rule(handicaps=np.asarray(handicaps, np.float64))

    def _beside_centres(self, X: Any, weights: Any = None) -> tuple[Held, Array]:
        if not hasattr(self, "cluster_centers_"):
            check_is_fitted(self, "cluster_centers_")
        points = self._points(X, weights, reset=False)
        centres = np.asarray(to_host(self.cluster_centers_))  # users may have replaced them
        centres = np.require(centres, "f4" if centres.dtype == "f4" else "f8", ["C", "A"])
        if not len(centres) or centres.shape[1:] != points.shape[1:]:
            raise ValueError(
                f"X has {points.shape[1]} columns, but cluster_centers_ has shape {centres.shape}."
            )
        return points, centres

    def _points(self, X: Any, weights: Any, reset: bool) -> Held:
        device = getattr(self, "device", None)
        gpu = wants_gpu(device, X)
        if is_dask(X) or (gpu and (on_gpu(X) or is_tensor(X))):
            values, X = X, _outline(X)
        else:
            values = as_array(X := to_host(X), self)
        unnamed = values is X and not hasattr(self, "feature_names_in_")
        if unnamed and reset:
            self.n_features_in_ = X.shape[1]
        # These checks take longer than predicting a row, so they are skipped where they must pass.
        if not (unnamed and X.shape[1] == getattr(self, "n_features_in_", None)):
            validate_data(
                self, X if hasattr(X, "shape") else values, reset=reset, skip_check_array=True
            )
        limit, weights = getattr(self, "max_memory", None), to_host(weights)
        if gpu:
            return device_points(values, weights, self.metric, self.n_threads, limit, device)
        return as_any_points(values, weights, self.metric, self.n_threads, limit)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        return tags
